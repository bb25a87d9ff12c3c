"""Judging each call again, turned and resized. A defect stays and its box steadies; a chance likeness seldom does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from math import ceil, isqrt
from typing import TypeAlias

import numpy as np

from metrology_kit.arrays import Array, Floats
from metrology_kit.networks import two_at_once
from pcb_detect.boxes import centres, overlaps
from pcb_detect.detections import Detections
from pcb_detect.view import View

Guess: TypeAlias = Callable[[Array], tuple[Floats, Floats]]
"""From RGB at the working scale to boxes, and their (guess, class) scores."""

TURNS = np.array([[[-1.15, 0], [0, -1.15]], [[0, -1], [1, 0]], [[0, 0.9], [0.9, 0]]])
LARGEST_BOX, SURROUNDINGS = 56, 24
"""A mosaic's cells are this much wider than its largest box."""
CALLS_A_MOSAIC = 12
"""Few enough that the network's proposals suffice for all."""
LEAST_SCORE = 0.2
SAME_DEFECT = 0.4


def looked_again(calls: Detections, view: View, guess: Guess, classes: Sequence[str]) -> Detections:
    """Scores, boxes and classes become their means over all the looks. Faint calls and large ones stay as they are."""
    boxes, scores, labels = calls.boxes.copy(), calls.scores.copy(), list(calls.labels)
    sizes = (boxes[:, 2:] - boxes[:, :2]).max(1, initial=0)
    chosen = np.flatnonzero((scores >= LEAST_SCORE) & (sizes <= LARGEST_BOX))
    if not len(chosen):
        return calls.ranked()
    groups = np.array_split(chosen[np.argsort(sizes[chosen], kind="stable")], -(-len(chosen) // CALLS_A_MOSAIC))

    def look(group: Array) -> tuple[Floats, tuple[Floats, Floats]]:
        mosaic, offsets = _mosaic(view, centres(calls.boxes[group]), 8 * ceil((sizes[group[-1]] + SURROUNDINGS) / 8))
        return offsets, guess(mosaic)

    for group, (offsets, guesses) in zip(groups, two_at_once(look, groups), strict=True):
        for index, own in zip(group, offsets, strict=True):
            first = np.append(boxes[index], np.equal(classes, labels[index])) * scores[index]
            total = first + sum(_look(boxes[index], *guesses, *each) for each in zip(TURNS, own, strict=True))
            boxes[index], scores[index] = total[:4] / total[4:].sum(), total[4:].sum() / (len(TURNS) + 1)
            labels[index] = classes[total[4:].argmax()]
    return replace(calls, boxes=boxes, scores=scores.clip(0, 1), labels=tuple(labels)).ranked()


def _mosaic(view: View, places: Floats, cell: int) -> tuple[Array, Floats]:
    """With (place, turn, 2) offsets: a point of the view lies at `turn @ point + offset` in it."""
    count = len(places) * len(TURNS)
    across = 2 * max(isqrt(count) // 2, 1)
    mosaic = np.full((-(-count // across) * cell, across * cell, 3), view.traces.colour, np.uint8)
    offsets = []
    for number, (place, turn) in enumerate(product(places, TURNS)):
        left, top = corner = cell * np.array(divmod(number, across)[::-1])
        shift = np.round(cell / 2 - turn @ place)
        mosaic[top : top + cell - 2, left : left + cell - 2] = view.warp(turn, shift, (cell - 2, cell - 2))
        offsets.append(shift + corner)
    return mosaic, np.reshape(offsets, (len(places), len(TURNS), 2))


def _look(box: Floats, boxes: Floats, scores: Floats, turn: Floats, offset: Floats) -> Floats:
    """The box and the classes' shares that one look gives, all times its score."""
    corners = (boxes.reshape(-1, 2, 2) - offset) @ np.linalg.inv(turn).T
    boxes, sure = np.hstack([corners.min(1), corners.max(1)]), scores.sum(1)
    sure = sure * (overlaps(box[None], boxes)[0] > SAME_DEFECT)
    if not sure.any():
        return np.zeros(4 + scores.shape[1])
    weight = sure.astype(np.float64) ** 2
    return np.asarray(sure.max() * np.append(weight @ boxes / weight.sum(), weight @ scores / (weight @ sure)))
