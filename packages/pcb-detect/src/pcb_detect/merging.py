"""From the network's many overlapping guesses to one box for each defect."""

from collections.abc import Sequence

import numpy as np

from metrology_kit.arrays import Floats
from pcb_detect.boxes import areas, overlaps, shared_areas
from pcb_detect.detections import Detections

SAME_DEFECT = 0.25
CONTAINED = 0.6
VOTING = 0.5
"""Guesses that overlap the surest by this much share in its box and its class."""


def merge(boxes: Floats, scores: Floats, classes: Sequence[str]) -> Detections:
    """`scores` is (guess, class). A defect's score is the chance that it is one of any class."""
    order = np.argsort(boxes[:, 1])
    boxes, scores = boxes[order].astype(np.float64), scores[order].astype(np.float64)
    sure, size, waiting = scores.sum(1), areas(boxes), np.ones(len(boxes), bool)
    tallest = (boxes[:, 3] - boxes[:, 1]).max(initial=0)
    found, surety, labels = [], [], []
    for best in np.argsort(-sure):
        if not waiting[best]:
            continue
        first, last = np.searchsorted(boxes[:, 1], [boxes[best, 1] - tallest, boxes[best, 3]], "right")
        near = first + np.flatnonzero(waiting[first:last])
        near = np.union1d(near, [best])
        overlap, shared = (overlaps(boxes[None, best], boxes[near])[0], shared_areas(boxes[None, best], boxes[near])[0])
        waiting[near[(overlap > SAME_DEFECT) | (shared > CONTAINED * np.minimum(size[near], size[best]))]] = False
        voters = near[(overlap > VOTING) | (near == best)]
        weight = sure[voters] ** 2
        found.append(weight @ boxes[voters] / weight.sum())
        surety.append(min(sure[best], 1.0))
        labels.append(classes[(weight @ scores[voters]).argmax()])
    return Detections(np.reshape(found, (-1, 4)), np.array(surety), tuple(labels))
