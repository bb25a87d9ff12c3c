"""Defects planted on a photo of a good board whose mask is coloured, and brighter over copper."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Array, Floats
from metrology_sim.boards.defects import ADD_COPPER, KINDS, Board, board_of, invent_defects
from metrology_sim.boards.drawing import stroke
from metrology_sim.boards.layout import print_marks
from metrology_sim.boards.shading import random_ink


def plant_defects(
    photo: Array, rng: Generator, *, trace_px: float, defects: int, kinds: Sequence[str] = KINDS, decoys: int = 0
) -> Board:
    """Paint up to `defects` defects in the colours found beside each. Decoys are paint that changes no outline."""
    copper, metal, hidden = _segment(photo, trace_px)
    found = list(invent_defects(copper, metal, hidden, rng, trace_px, defects, kinds))
    core = np.ones((2 * round(0.2 * trace_px) + 1,) * 2, np.uint8)
    sources = [cv2.erode(side & ~hidden, core) for side in (copper ^ 1, copper)]
    image = photo.copy()
    for _ in range(decoys):
        shape, side = np.zeros_like(copper), sources[rng.integers(2)]
        start = complex(*rng.uniform(0, copper.shape[::-1]))
        stroke(shape, [start, start + complex(*rng.normal(0, 2 * trace_px, 2))], rng.uniform(1, 3) * trace_px)
        _paint(image, shape & side, side, rng, trace_px, 0.08)
    painted = [
        defect
        for defect in found
        if _paint(
            image,
            defect.shape,
            sources[defect.kind in ADD_COPPER],
            rng,
            trace_px,
            rng.uniform(0.08, 0.2) if defect.kind == "missing_hole" else rng.uniform(0.03, 0.13),
        )
    ]
    return board_of(image, painted, np.array([cv2.mean(photo, side)[:3] for side in sources]))


def overprint(photo: Array, rng: Generator, *, trace_px: float, track_level: float, spared: Floats) -> Array:
    """Add silkscreen, which is no defect, anywhere but in the `spared` boxes."""
    rows, columns = photo.shape[:2]
    count = 1 + rng.poisson(rows * columns / (9 * trace_px) ** 2)
    marks = print_marks((2 * rows, 2 * columns), rng, 2 * trace_px, count)
    share = cv2.resize(marks.astype(np.float32), (columns, rows), interpolation=cv2.INTER_AREA)
    for left, top, right, bottom in spared.round().astype(int):
        share[top:bottom, left:right] = 0
    opacity, ink = random_ink(rng, track_level)
    share = opacity * cv2.GaussianBlur(share, (0, 0), rng.uniform(0.03, 0.16) * trace_px)[..., None]
    return np.asarray(photo + share * (ink.astype(np.float32) - photo) + 0.5, np.uint8)


def _segment(photo: Array, unit: float) -> tuple[Array, Array, Array]:
    """Copper, bare metal, and what is near metal or silkscreen. Copper is empty if two levels do not stand apart."""
    red, green, blue = cv2.split(cv2.GaussianBlur(photo, (0, 0), 0.08 * unit))
    bright, dim = cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue)
    floor, level = np.percentile(dim[::3, ::3], 30), np.percentile(bright[::3, ::3], 40)
    grown = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(0.35 * unit) + 1,) * 2)
    metal = cv2.morphologyEx((dim > floor + 0.6 * (level - floor)).view(np.uint8), cv2.MORPH_CLOSE, grown)
    metal = cv2.morphologyEx(metal, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    hidden = cv2.dilate(metal, grown)
    covered = bright[hidden == 0]
    if len(covered) < 100:
        return np.zeros_like(metal), metal, hidden
    threshold = cv2.threshold(covered, 0, 1, cv2.THRESH_OTSU)[0]
    low, high = covered[covered <= threshold], covered[covered > threshold]
    apart = min(len(low), len(high)) > 0.03 * len(covered) and high.mean() - low.mean() > max(
        1.8 * (low.std() + high.std()), 12
    )
    return ((bright > threshold).view(np.uint8) | metal) * np.uint8(apart), metal, hidden


def _paint(image: Array, shape: Array, source: Array, rng: Generator, unit: float, softness: float) -> bool:
    """Fill `shape` with the local colour of `source`, flat or with its grain."""
    left, top, width, height = cv2.boundingRect(shape)
    margin = round(2 * unit)
    window = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
    samples: Floats = image[window][source[window] > 0].astype(np.float32)
    if not width or len(samples) < unit:
        return False
    colour = np.median(samples, axis=0)
    grain = np.median(np.abs(samples - colour), axis=0) * rng.choice([0, 1])
    paint = colour * rng.normal(1, 0.035) + grain * rng.standard_normal((*shape[window].shape, 1))
    share = cv2.GaussianBlur(shape[window].astype(np.float32), (0, 0), softness * unit)[..., None]
    image[window] = np.rint(image[window] + share * (paint - image[window])).clip(0, 255)
    return True
