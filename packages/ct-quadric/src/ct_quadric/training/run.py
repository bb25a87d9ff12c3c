"""How the U-Net is built and taught."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ct_quadric.paper.labelled import labelled_scans
from ct_quadric.paper.segmenting import SHELF
from ct_quadric.training.networks import Unet, segment_loss
from metrology_kit.arrays import Array, Floats
from metrology_kit.training.dense import Course, train_dense, widened
from metrology_kit.training.loop import Schedule
from metrology_kit.training.runs import Recipe

SIDE, SIMULATED_SCANS, MOST_SLICES = 128, 40, 24
SHARES = np.linspace(0.01, 1, 34)
POLY_DECAY = Schedule((0, *SHARES), (0.02, *(1 - SHARES) ** 0.9))


def course(width: float) -> Course:
    network = Unet(widened((8, 16, 32, 64, 64), width))
    return Course(network, segment_loss, {"type": "SGD", "lr": 0.01, "momentum": 0.9, "weight_decay": 4e-5}, POLY_DECAY)


@dataclass(frozen=True)
class Crops:
    """Scaled by 0.5 to 2 and flipped. Half of them lie on an edge."""

    slices: list[Array]
    """Each is (row, column, 2): the levelled picture and its truth."""

    def __call__(self, rng: Generator) -> tuple[Floats, Floats]:
        both = self.slices[rng.integers(len(self.slices))]
        edges = np.argwhere(np.diff(both[::4, ::4, 1])) * 4
        near = len(edges) and rng.random() < 0.5
        middle = rng.choice(edges) + rng.uniform(-40, 40, 2) if near else rng.uniform(0, both.shape[:2])
        steps = np.diag(2 ** rng.uniform(-1, 1) * rng.choice([-1, 1], 2))
        place = np.column_stack([steps, middle[::-1] - steps.sum(1) * SIDE / 2])
        how = cv2.WARP_INVERSE_MAP | int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR]))
        crop = cv2.warpAffine(both.astype(np.float32), place, (SIDE, SIDE), flags=how, borderValue=(-1, 0))
        return crop[None, ..., 0].copy(), crop[..., 1].copy()


def train_unet(data: Path | None, folder: Path, recipe: Recipe) -> None:
    slices = []
    for levelled, truth in labelled_scans(data, SIMULATED_SCANS, recipe.seed):
        pairs = enumerate(zip(levelled, truth, strict=True))
        stride = -(-len(truth) // MOST_SLICES)
        slices += [np.stack(pair, 2).astype(np.float16) for index, pair in pairs if not index % stride]
    train_dense(
        SHELF, "unet", course, Crops(slices), folder, recipe, f"{len(slices)} {'' if data else 'simulated '}slices"
    )
