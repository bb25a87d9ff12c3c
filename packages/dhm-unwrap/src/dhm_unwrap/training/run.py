"""How each network is built and taught."""

from pathlib import Path

import numpy as np
from torch import nn

from dhm_unwrap.training.networks import PhaseNetwork, Umnet, phase_loss
from dhm_unwrap.training.scenes import GUIDED_SIDE, PAPER_SIDE, guided_scene, paper_scene
from dhm_unwrap.unwrapping import SHELF
from metrology_kit.arrays import Array
from metrology_kit.training.dense import Course, train_dense, widened
from metrology_kit.training.loop import Schedule
from metrology_kit.training.runs import Recipe
from metrology_kit.training.slopes import SlopeNetwork, slope_loss
from psi_core.learned.features import FEATURES, plain_phase
from psi_core.learned.pairs import Pair, examples_from, for_slopes

PAPER_WIDTHS = 16, 24, 40, 64, 80, 96
OPTIMIZER = {"type": "AdamW", "lr": 3e-3, "weight_decay": 0.02}


def guided_course(width: float) -> Course:
    widths = widened((24, 32, 48, 56, 64, 64), width)
    return Course(SlopeNetwork(Umnet(widths, local=True), FEATURES, widths[0], patch=2), slope_loss, OPTIMIZER)


def paper_course(width: float) -> Course:
    widths = widened(PAPER_WIDTHS, width)
    return phase_course(Umnet(widths), widths[0])


def phase_course(body: nn.Module, width: int) -> Course:
    return Course(PhaseNetwork(body, width), phase_loss, OPTIMIZER, Schedule(settled=0.6))


def for_phase(pair: Pair) -> tuple[Array, Array]:
    return plain_phase(pair.wrapped, np.isfinite(pair.wrapped)), pair.truth - np.nanmean(pair.truth)


def train_unwrapper(data: Path | None, folder: Path, kind: str, recipe: Recipe) -> None:
    if kind == "guided":
        course, examples = guided_course, examples_from(data, guided_scene, GUIDED_SIDE, for_slopes)
    else:
        course, examples = paper_course, examples_from(data, paper_scene, PAPER_SIDE, for_phase)
    train_dense(SHELF, kind, course, examples, folder, recipe, examples.source)
