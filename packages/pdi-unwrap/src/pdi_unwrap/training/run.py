"""How each network is built and taught."""

from pathlib import Path

import numpy as np

from metrology_kit.arrays import Array
from metrology_kit.training.dense import Course, train_dense, widened
from metrology_kit.training.loop import Schedule
from metrology_kit.training.runs import Recipe
from metrology_kit.training.slopes import SlopeNetwork, slope_loss
from pdi_unwrap.training.networks import AsppCnn, OrderNetworks, order_loss
from pdi_unwrap.training.scenes import GUIDED_SIDE, PAPER_SIDE, guided_scene, paper_scene
from pdi_unwrap.unwrapping import SHELF
from psi_core.learned.features import FEATURES, plain_phase
from psi_core.learned.pairs import Pair, examples_from, for_slopes
from psi_core.unwrapping.jumps import TAU

PUBLISHED_OPTIMIZER = {"type": "Adam", "lr": 0.01}
PUBLISHED_SCHEDULE = Schedule(
    (0, 0.01, *np.repeat(np.arange(1, 24) / 24, 2), 1), (0.02, *np.repeat(0.85 ** np.arange(24), 2)), settled=0.55
)
"""Times 0.85 after every 5 of 120 epochs. The paper has no warm-up."""


def guided_course(width: float) -> Course:
    widths = widened((40, 64, 96), width)
    network = SlopeNetwork(AsppCnn(widths, (2, 4), 8), FEATURES, widths[0], patch=4)
    return Course(network, slope_loss, {"type": "AdamW", "lr": 4e-3, "weight_decay": 0.02}, quantized="body")


def paper_course(width: float) -> Course:
    network = OrderNetworks(widened((8, 16, 32, 64, 96, 128), width), widened((8, 8), width))
    return Course(network, order_loss, PUBLISHED_OPTIMIZER, PUBLISHED_SCHEDULE)


def for_orders(pair: Pair) -> tuple[Array, Array]:
    return plain_phase(pair.wrapped, np.isfinite(pair.wrapped)), np.rint((pair.truth - pair.wrapped) / TAU)


def train_unwrapper(data: Path | None, folder: Path, kind: str, recipe: Recipe) -> None:
    if kind == "guided":
        course, examples = guided_course, examples_from(data, guided_scene, GUIDED_SIDE, for_slopes)
    else:
        course, examples = paper_course, examples_from(data, paper_scene, PAPER_SIDE, for_orders)
    train_dense(SHELF, kind, course, examples, folder, recipe, examples.source)
