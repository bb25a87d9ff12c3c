"""Joining islands of valid pixels by carrying their slopes across the gaps between them."""

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.bands import over_bands
from psi_core.unwrapping.jumps import TAU
from psi_core.unwrapping.offsets import flatten, link

SHORE = 12
"""Pixels on each side of a gap that give its level and slope."""
PIXEL_VARIANCE = 0.1
SLOPE_CHANGE = 0.003
"""Radians per square pixel by which the ground may curve unseen; it makes wide gaps count for little."""


def bridge_islands(unwrapped: Floats, valid: Mask) -> None:
    """Shift each island by whole cycles, in place, trusting the best-supported crossings first."""
    count, labels = cv2.connectedComponents(valid.view(np.uint8), connectivity=4)
    along = over_bands(lambda rows: _crossings(unwrapped[rows], labels[rows]), labels.shape)
    down = over_bands(
        lambda columns: _crossings(cv2.transpose(unwrapped[:, columns]), cv2.transpose(labels[:, columns])),
        labels.shape[::-1],
        64,
    )
    crossings = np.concatenate(along + down)
    first, second, lead, weight = crossings.T
    swapped = first > second
    keys = np.where(swapped, second * count + first, first * count + second).astype(np.int64)
    pairs, pair = np.unique(keys, return_inverse=True)
    support = np.bincount(pair, weight)
    leads = np.rint(np.bincount(pair, np.where(swapped, -lead, lead) * weight) / support / TAU).astype(np.int64)
    order = np.argsort(-support)
    shifts = TAU * _cycles(count, pairs[order], leads[order])
    over_bands(lambda rows: np.add(unwrapped[rows], shifts[labels[rows]], out=unwrapped[rows]), labels.shape, 64)


@kernel
def _cycles(count: int, pairs: Array, leads: Array) -> Array:
    parent, cycles = np.arange(count), np.zeros(count, np.int64)
    for index in range(len(pairs)):
        link(pairs[index] // count, pairs[index] % count, leads[index], parent, cycles)
    flatten(parent, cycles)
    return cycles


@kernel
def _shore(values: Floats, labels: Array, start: int, direction: int) -> tuple[float, float, float, float]:
    """A line through the pixels inland of `start`: its middle, level and slope, and that slope's weight."""
    count, total, moment = 0, 0.0, 0.0
    position = start
    while count < SHORE and 0 <= position < len(values) and labels[position]:
        total, moment = total + values[position], moment + count * values[position]
        count, position = count + 1, position + direction
    middle, spread = (count - 1) / 2, count * (count**2 - 1) / 12 + 0.01
    return start + direction * middle, total / count, direction * (moment - middle * total) / spread, spread


@kernel
def _crossings(unwrapped: Floats, labels: Array) -> Floats:
    """For each gap in a row between two islands: both labels, what the second lacks, and a weight."""
    found = []
    for r in range(len(labels)):
        row, last = labels[r], -1
        for c in range(len(row)):
            if not row[c]:
                continue
            if last >= 0 and row[c] != row[last]:
                near, near_level, near_slope, near_spread = _shore(unwrapped[r], row, last, -1)
                far, far_level, far_slope, far_spread = _shore(unwrapped[r], row, c, 1)
                # With equal shores this is the mean slope, which is exact on a parabola.
                spread = near_spread + far_spread
                slope = (near_slope * near_spread + far_slope * far_spread) / spread
                span = far - near
                variance = PIXEL_VARIANCE * (1 + span**2 / spread) + (SLOPE_CHANGE * span**2) ** 2
                found.append((row[last], row[c], near_level + slope * span - far_level, 1 / variance))
            last = c
    table = np.empty((len(found), 4))
    for index, crossing in enumerate(found):
        table[index, 0], table[index, 1], table[index, 2], table[index, 3] = crossing
    return table
