"""A second opinion on single pixels, from 24 neighbours where the flow consults four."""

import numpy as np

from metrology_kit.arrays import Floats
from metrology_kit.compiled import inlined, kernel
from psi_core.unwrapping.jumps import TAU

DOUBTFUL = 2.3
"""Radians from the neighbours' mean at which a pixel is looked at again."""


@kernel
def polish(unwrapped: Floats) -> None:
    """Move lone outliers by whole cycles towards their 5x5 window. Windows with a NaN are left alone."""
    rows, columns = unwrapped.shape
    if min(rows, columns) < 5:
        return
    stacked, excess, middles = np.empty(columns), np.empty(columns - 4), np.empty(12)
    for r in range(2, rows - 2):
        band, row = unwrapped[r - 2 : r + 3], unwrapped[r, 2:]
        for c in range(columns):
            stacked[c] = band[0, c] + band[1, c] + band[2, c] + band[3, c] + band[4, c]
        for c in range(columns - 4):
            window = stacked[c] + stacked[c + 1] + stacked[c + 2] + stacked[c + 3] + stacked[c + 4]
            excess[c] = (25 * row[c] - window) * (1 / 24)
        for c in range(columns - 4):
            if abs(excess[c]) > DOUBTFUL:
                moved = row[c] + TAU * np.rint((_expected(band, c, middles) - row[c]) / TAU)
                # A pixel at the edge of a cliff has company at its own level; an outlier has none.
                if moved != row[c] and _within(band, c, row[c], 1.5) <= 8 and _within(band, c, moved, 4.5) >= 14:
                    row[c] = moved


@inlined
def _expected(band: Floats, left: int, middles: Floats) -> float:
    """The median midpoint of opposite neighbours, which no slope and few outliers can move."""
    for pair in range(12):
        i, j = pair // 5, pair % 5
        middle = (band[i, left + j] + band[4 - i, left + 4 - j]) / 2
        for slot in range(pair):
            middles[slot], middle = min(middles[slot], middle), max(middles[slot], middle)
        middles[pair] = middle
    return float(middles[5] + middles[6]) / 2


@inlined
def _within(band: Floats, left: int, level: float, tolerance: float) -> int:
    count = 0
    for i in range(5):
        for j in range(5):
            count += abs(band[i, left + j] - level) < tolerance
    return count
