"""Whole cycles between neighbouring pixels: the quantity that every path-following method decides.

`jumps[ACROSS, r, c]` is the number of cycles to add when stepping from pixel (r, c) to (r, c + 1), and
`jumps[DOWN, r, c]` likewise to (r + 1, c). Steps that leave the map hold 0. Cell (r, c) is the square of four
pixels whose top left is (r, c); its charge is the sum of the jumps round it, and a charged cell is a residue.
"""

import numpy as np

from metrology_kit.arrays import Array, Floats
from metrology_kit.compiled import inlined, kernel
from psi_core.bands import over_bands

ACROSS, DOWN = 0, 1
TAU = 2 * np.pi


def nearest_congruent(wrapped: Floats, estimate: Floats) -> Floats:
    """`wrapped` plus the multiples of 2 pi that bring it nearest to `estimate`, a map of the same shape."""
    _fill_congruent(wrapped, estimate, unwrapped := np.empty(wrapped.shape))
    return unwrapped


def shortest_jumps(phase: Floats) -> Array:
    """The jumps that keep every step within pi. `phase` spans at most 2 pi; steps to NaN get 0."""
    jumps = np.zeros((2, *phase.shape), np.int16)
    over_bands(lambda band: _fill_shortest(phase, jumps, band.start, band.stop), phase.shape)
    return jumps


def charges(jumps: Array) -> Array:
    """The charge of each cell. The last row and column, which are no cells, hold 0."""
    charge = np.zeros(jumps.shape[1:], np.int16)
    inner, across, down = charge[:-1, :-1], jumps[ACROSS, :, :-1], jumps[DOWN, :-1]

    def fill(band: slice) -> None:
        np.subtract(across[:-1][band], across[1:][band], out=inner[band])
        inner[band] += down[band, 1:]
        inner[band] -= down[band, :-1]

    over_bands(fill, charge.shape)
    return charge


@kernel
def _fill_congruent(wrapped: Floats, estimate: Floats, unwrapped: Floats) -> None:
    for r in range(len(wrapped)):
        for c in range(wrapped.shape[1]):
            unwrapped[r, c] = wrapped[r, c] + TAU * np.rint((np.float64(estimate[r, c]) - wrapped[r, c]) * (1 / TAU))


@inlined
def _shortest(step: float) -> int:
    return int(step < -np.pi) - int(step > np.pi)


@kernel
def _fill_shortest(phase: Floats, jumps: Array, top: int, bottom: int) -> None:
    rows, columns = phase.shape
    for r in range(top, bottom):
        here, below = phase[r], phase[min(r + 1, rows - 1)]
        across, down = jumps[ACROSS, r], jumps[DOWN, r]
        for c in range(columns - 1):
            across[c] = _shortest(here[c + 1] - here[c])
        for c in range(columns):
            down[c] = _shortest(below[c] - here[c])
