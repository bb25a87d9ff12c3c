"""PV and RMS of a map under several removals, in one pass over it."""

from typing import NamedTuple, TypeAlias

import numpy as np

from metrology_kit.arrays import Floats, Mask
from metrology_kit.compiled import inlined, kernel
from psi_core.zernike_fit import ZernikeFit

Tally: TypeAlias = tuple[float, float, float, float]
"""Lowest, highest, sum and sum of squares."""


class Span(NamedTuple):
    pv: float
    rms: float


def spans(fit: ZernikeFit, taken: Floats, alternative: Floats, figure: Floats, kept: Floats) -> list[Span]:
    """Of the map less `taken`, the map less `alternative`, `figure` less `taken`, and the map less `figure`.

    The three are Chebyshev series of `fit`. The first of those maps is also written into `kept`.
    """
    # Sums are taken about one pixel's values, so that a large piston costs no digits.
    row, column = np.unravel_index(fit.valid.argmax(), fit.valid.shape)
    value = fit.values[row, column]
    one, two, three = (fit.draw(each, slice(row, row + 1))[0, column] for each in (taken, alternative, figure))
    origins = np.array([value - one, value - two, three - one, value - three])
    tallies = []
    for band in fit.bands():
        drawn = fit.draw(taken, band), fit.draw(alternative, band), fit.draw(figure, band)
        tallies.append(_tally(fit.values[band], fit.valid[band], *drawn, origins, kept[band]))
    low, high, total, squares = np.array(tallies).transpose(2, 0, 1)
    mean, power = (each.sum(0) / np.count_nonzero(fit.valid) for each in (total, squares))
    pv, rms = high.max(0) - low.min(0), np.sqrt(np.maximum(power - mean**2, 0))
    return list(map(Span, pv.tolist(), rms.tolist()))


@inlined
def _add(tally: Tally, value: float) -> Tally:
    return min(tally[0], value), max(tally[1], value), tally[2] + value, tally[3] + value * value


@kernel
def _tally(
    values: Floats, valid: Mask, taken: Floats, alternative: Floats, figure: Floats, origins: Floats, kept: Floats
) -> tuple[Tally, Tally, Tally, Tally]:
    shown = other = smooth = residual = (np.inf, -np.inf, 0.0, 0.0)
    for r in range(values.shape[0]):
        for c in range(values.shape[1]):
            if valid[r, c]:
                kept[r, c] = left = values[r, c] - taken[r, c]
                shown = _add(shown, left - origins[0])
                other = _add(other, values[r, c] - alternative[r, c] - origins[1])
                smooth = _add(smooth, figure[r, c] - taken[r, c] - origins[2])
                residual = _add(residual, values[r, c] - figure[r, c] - origins[3])
    return shown, other, smooth, residual
