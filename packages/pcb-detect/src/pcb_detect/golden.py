"""Judging the network's calls against a good board of the same design."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.tiles import tiles
from pcb_detect.alignment import Alignment, Landmarks, align, misaligned, sample_windows
from pcb_detect.boxes import shared_areas
from pcb_detect.detections import UNCLASSIFIED, Comparison, Detections
from pcb_detect.differences import Likeness, difference
from pcb_detect.view import View

CHANGED = 0.2
"""The least difference that counts, where 1 is from gap to track."""
CONFIRMING, STANDING_ALONE = 0.006, 0.08
"""Amounts of difference, in square trace widths: to keep a call, and to be reported with none."""
MOST_CHANGED_SHARE = 0.03
LEAST_COVERED_SHARE = 0.5
RIM_SHARE = 0.05


@dataclass(frozen=True)
class Golden:
    view: View
    landmarks: Landmarks

    @classmethod
    def of(cls, view: View) -> "Golden":
        return cls(view, Landmarks.of(view))


class _Changes(NamedTuple):
    """Maps at the working scale."""

    amount: Array
    """The difference in hundredths, where it counts."""
    excused: Mask
    """Solder, silkscreen and the board's surroundings, which differ between good boards."""
    covered: Mask


def compare(calls: Detections, view: View, golden: Golden, trace_px: float, min_score: float) -> Detections:
    """Drop the calls with no difference under them, raise those with one, and add the differences that are left."""
    alignment = align(view, golden.view, golden.landmarks)
    changes = _changes(view, golden.view, alignment, trace_px)
    covered = float(changes.covered.mean())
    if covered < LEAST_COVERED_SHARE:
        raise misaligned(f"it covers only {covered:.0%} of the picture")
    if (changed := np.count_nonzero(changes.amount[~changes.excused]) / changes.covered.sum()) > MOST_CHANGED_SHARE:
        raise misaligned(f"{changed:.0%} of the two pictures differ")

    unit, scores = 100 * trace_px**2, calls.scores.copy()
    unexplained, kept = np.where(changes.excused, 0, changes.amount), np.ones(len(calls), bool)
    left = changes.amount.copy()
    for index, box in enumerate(calls.boxes):
        window = _window(box)
        if not changes.covered[window].all():
            unexplained[window] *= scores[index] < min_score
            continue
        # A difference confirms only the surest call on it. Solder differs on every board, so it raises none.
        kept[index] = left[_window(box, -0.12)].sum() / unit >= CONFIRMING
        if kept[index]:
            scores[index] = 1 - (1 - scores[index]) * (1 - _surety(unexplained[window].sum() / unit))
            left[window] = 0
            unexplained[window] *= scores[index] < min_score
    confirmed = replace(calls, scores=scores).where(kept)

    boxes, amounts = _patches(unexplained, trace_px)
    apart = ~shared_areas(boxes, confirmed.above(min_score).boxes).any(1) & (amounts / unit >= STANDING_ALONE)
    confirmed = confirmed.where((confirmed.scores >= min_score) | ~shared_areas(confirmed.boxes, boxes[apart]).any(1))
    return Detections(
        np.concatenate([confirmed.boxes, boxes[apart]]),
        np.concatenate([confirmed.scores, _surety(amounts[apart] / unit)]),
        confirmed.labels + (UNCLASSIFIED,) * int(apart.sum()),
        comparison=Comparison(
            covered, alignment.misalignment / view.scale, int((calls.scores[~kept] >= min_score).sum())
        ),
    ).ranked()


def _surety(amount: Floats) -> Floats:
    return np.asarray(0.99 * amount**2 / (amount**2 + (STANDING_ALONE / 2) ** 2))


def _window(box: Floats, growth: float = 0.0) -> tuple[slice, slice]:
    left, top, right, bottom = (box + growth * np.outer([-1, 1], box[2:] - box[:2]).ravel()).round().clip(0).astype(int)
    return np.s_[top:bottom, left:right]


def _changes(view: View, golden: View, alignment: Alignment, trace_px: float) -> _Changes:
    likeness = Likeness.of(
        [(view.crop(window), *alignment.warp(golden, window)) for window in sample_windows(view.shape)]
    )
    changes = _Changes(np.zeros(view.shape, np.uint8), *np.zeros((2, *view.shape), bool))
    for window, core in tiles(view.shape, side=640, margin=16, multiple=16):
        warped, reached = alignment.warp(golden, window)
        seen = view.crop(window)
        amount, on_metal = difference(*likeness.apply(seen, warped), view.traces, trace_px)
        reached = cv2.erode(reached.view(np.uint8), np.ones((9, 9), np.uint8), borderValue=0) > 0
        least = (
            max(CHANGED, 3 * float(np.percentile(amount[::3, ::3][reached[::3, ::3]], 90)))
            if reached[::3, ::3].any()
            else np.inf
        )
        counted = np.where(reached & (amount > least), np.minimum(100 * amount, 100), 0)
        inner = tuple(
            slice(own.start - part.start, own.stop - part.start) for own, part in zip(core, window, strict=True)
        )
        for whole, part in zip(changes, (counted, on_metal, reached), strict=True):
            whole[core] = part[inner]
    np.logical_or(changes.excused, _surroundings(changes), out=changes.excused)
    return changes


def _surroundings(changes: _Changes) -> Mask:
    """Differences near the edge of what both pictures show, if they reach it or the table round the board."""
    shrink, shape = 4, changes.amount.shape
    uncovered, other = (
        np.pad(
            cv2.dilate(each.view(np.uint8), np.ones((2 * shrink,) * 2, np.uint8))[::shrink, ::shrink],
            1,
            constant_values=1,
        )
        for each in (~changes.covered, changes.excused | (changes.amount > 0))
    )
    rim = cv2.distanceTransform(1 - uncovered, cv2.DIST_C, 3) < RIM_SHARE * max(shape) / shrink
    _, groups = cv2.connectedComponents((uncovered | other) * rim)
    return np.asarray((groups == groups[0, 0])[1:, 1:].repeat(shrink, 0).repeat(shrink, 1)[: shape[0], : shape[1]])


def _patches(amount: Array, trace_px: float) -> tuple[Floats, Floats]:
    """The box and the summed amount of each group of differing pixels."""
    reach = round(0.8 * trace_px)
    count, groups, sizes, _ = cv2.connectedComponentsWithStats(
        cv2.dilate(amount, np.ones((2 * reach + 1,) * 2, np.uint8))
    )
    corners = sizes[1:, :4].astype(float)
    corners[:, 2:] += corners[:, :2]
    return corners, np.bincount(groups[amount > 0], amount[amount > 0], count)[1:].astype(float)
