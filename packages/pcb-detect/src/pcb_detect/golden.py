"""Judging the network's calls against a good board of the same design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.networks import two_at_once
from metrology_kit.tiles import Tile, tiles
from pcb_detect.alignment import Alignment, Landmarks, a_few, alignments, sample_windows
from pcb_detect.detections import UNCLASSIFIED, Comparison, Detections
from pcb_detect.differences import TRACE_PX, Likeness, difference, on_metal
from pcb_detect.pairing import paired, paired_traces
from pcb_detect.traces import Traces
from pcb_detect.view import View

CHANGED = 0.2, 0.55
"""The least difference that counts, without noise and in heavy noise, where 1 is from gap to track."""
CONFIRMING, STANDING_ALONE = 0.006, 0.08
"""Amounts of difference, in square trace widths: to keep a call, and to be reported with none."""
SLACKS_PX = 0.6, 1.0, 1.5, 2.0
SLIVERS = 1e-4
"""The share of the pixels that may differ for want of more slack."""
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
    finest: Array
    """`amount` with the least slack, which alone may clear a call."""


class Overlay(NamedTuple):
    """A golden board laid over a board."""

    view: View
    golden: View
    alignment: Alignment
    changes: _Changes

    def paired(self) -> View:
        """At the working scale. Where the golden board does not reach, the board is paired with itself."""
        traces, both = self.view.traces, np.empty((*self.view.shape, 3), np.uint8)
        for window, _ in tiles(self.view.shape, side=640, margin=0, multiple=1):
            own, (other, reached) = self.view.crop(window), self.alignment.warp(self.golden, window)
            alone = paired(own, own, traces, traces)
            both[window] = np.where(reached[..., None], paired(own, other, traces, self.golden.traces), alone)
        return View.of(both, 1, paired_traces(traces))


def compare(calls: Detections, overlay: Overlay, min_score: float) -> Detections:
    """Drop the calls with no difference under them, raise those with one, and add the differences that are left."""
    view, _, alignment, changes = overlay
    unit, scores, kept = 100 * TRACE_PX**2, calls.scores.copy(), np.ones(len(calls), bool)
    unclaimed, unexplained = changes.finest.copy(), np.where(changes.excused, 0, changes.amount)
    groups, boxes, amounts = _groups(unexplained)
    for index, box in enumerate(calls.boxes):
        window = _window(box)
        if changes.covered[window].all():
            # A difference confirms only the surest call on it, and raises that only if the call holds much of it.
            kept[index] = unclaimed[_window(box, -0.12)].sum() / unit >= CONFIRMING
            if not kept[index]:
                continue
            held = np.bincount(groups[window].ravel(), unexplained[window].ravel(), len(amounts))
            scores[index] = 1 - (1 - scores[index]) * (1 - _surety(held[held > 0.35 * amounts].sum() / unit))
        if scores[index] >= min_score:
            unclaimed[window] = unexplained[window] = 0

    left = np.bincount(groups[unexplained > 0], unexplained[unexplained > 0], len(amounts))
    alone = (left > 0.65 * amounts) & (left / unit >= STANDING_ALONE)
    confirmed = replace(calls, scores=scores).where(kept)
    dropped = int((calls.scores[~kept] >= min_score).sum())
    return Detections(
        np.concatenate([confirmed.boxes, boxes[alone]]),
        np.concatenate([confirmed.scores, _surety(left[alone] / unit)]),
        confirmed.labels + (UNCLASSIFIED,) * int(alone.sum()),
        comparison=Comparison(
            float(changes.covered.mean()), alignment.misalignment and alignment.misalignment / view.scale, dropped
        ),
    ).ranked()


def overlaid(view: View, golden: Golden) -> Overlay:
    faults = []
    for alignment in alignments(view, golden.view, golden.landmarks):
        places = alignment.places(np.s_[::8, ::8])
        if (covered := np.mean(((places > 0) & (places < golden.view.shape[::-1])).all(2))) < LEAST_COVERED_SHARE:
            faults.append(f"it covers only {covered:.0%} of the picture")
            continue
        changes = _changes(view, golden.view, alignment)
        judged = changes.covered & ~changes.excused
        changed = np.count_nonzero(changes.amount[judged]) / (np.count_nonzero(judged) or 1)
        if changed <= MOST_CHANGED_SHARE and judged.any():
            return Overlay(view, golden.view, alignment, changes)
        faults.append(f"{changed:.0%} of the two pictures differ")
    raise MetrologyError(
        f"the golden board does not align: {[*faults, 'too few landmarks match'][0]}; "
        "check that both show the same side of the same design"
    )


def _surety(amount: Floats) -> Floats:
    return np.asarray(0.99 * amount**2 / (amount**2 + (STANDING_ALONE / 2) ** 2))


def _window(box: Floats, growth: float = 0.0) -> tuple[slice, slice]:
    left, top, right, bottom = (box + growth * np.outer([-1, 1], box[2:] - box[:2]).ravel()).round().clip(0).astype(int)
    return np.s_[top:bottom, left:right]


class _Pair(NamedTuple):
    """One window of both pictures, made alike."""

    own: Floats
    other: Floats
    traces: Traces
    excused: Mask
    covered: Mask

    @classmethod
    def of(cls, board: Array, golden: Array, reached: Mask, likeness: Likeness, traces: Traces) -> "_Pair":
        own, other = likeness.apply(board, golden)
        covered = cv2.erode(reached.view(np.uint8), np.ones((9, 9), np.uint8), borderValue=0) > 0
        return cls(own, other, traces, on_metal(own, other, traces), covered)

    def amount(self, slack_px: float) -> Array:
        """As in `_Changes`."""
        amount = difference(self.own, self.other, self.traces, slack_px) * self.covered
        least = np.clip(3 * np.percentile(amount[::3, ::3], 90), *CHANGED)
        return np.where(amount > least, np.minimum(100 * amount, 100), 0)


def _changes(view: View, golden: View, alignment: Alignment) -> _Changes:
    def both(window: tuple[slice, slice]) -> tuple[Array, Array, Mask]:
        return view.crop(window), *alignment.warp(golden, window)

    samples = [both(window) for window in sample_windows(view.shape)]
    likeness = Likeness.of(samples)
    slack_px = _slack([_Pair.of(*each, likeness, view.traces) for each in a_few(samples)])
    changes = _Changes(*(np.zeros(view.shape, kind) for kind in (np.uint8, bool, bool, np.uint8)))

    def fill(tile: Tile) -> None:
        pair = _Pair.of(*both(tile.window), likeness, view.traces)
        finest = pair.amount(SLACKS_PX[0])
        found = finest if slack_px == SLACKS_PX[0] else pair.amount(slack_px), pair.excused, pair.covered, finest
        for whole, part in zip(changes, found, strict=True):
            whole[tile.core] = part[tile.own]

    list(two_at_once(fill, tiles(view.shape, side=640, margin=16, multiple=16)))
    np.logical_or(changes.excused, _surroundings(changes), out=changes.excused)
    return changes


def _slack(pairs: Sequence[_Pair]) -> float:
    """The least that leaves few slivers along the edges, as etching or a camera's threshold makes them."""

    def differing(slack_px: float) -> list[Array]:
        return [((pair.amount(slack_px) > 0) & ~pair.excused).view(np.uint8) for pair in pairs]

    defects = [cv2.dilate(each, np.ones((2 * TRACE_PX + 1,) * 2, np.uint8)) for each in differing(SLACKS_PX[-1])]
    for slack_px in SLACKS_PX[:-1]:
        if np.mean([np.mean(own > near) for own, near in zip(differing(slack_px), defects, strict=True)]) < SLIVERS:
            return slack_px
    return SLACKS_PX[-1]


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


def _groups(amount: Array) -> tuple[Array, Floats, Floats]:
    """Differing pixels that lie together: a map of the groups' numbers, and by number their boxes and amounts."""
    near = np.ones((2 * round(0.8 * TRACE_PX) + 1,) * 2, np.uint8)
    count, groups, sizes, _ = cv2.connectedComponentsWithStats(cv2.dilate(amount, near))
    boxes = sizes[:, :4].astype(float)
    boxes[:, 2:] += boxes[:, :2]
    return groups, boxes, np.bincount(groups[amount > 0], amount[amount > 0], count).astype(float)
