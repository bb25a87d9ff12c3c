"""Smoothing splines along rows and then columns (Whittaker's, on third differences), and how stiff to make them.

They pass any parabola unchanged, and need nothing beyond the border or the mask.
"""

import cv2
import numpy as np

from metrology_kit.arrays import Floats, Mask
from metrology_kit.compiled import inlined, kernel
from psi_core.bands import over_bands

REACHES = 2.0 ** np.arange(-0.5, 5.01, 0.25)
"""The choice of how many pixels a spline averages over, to either side."""
SAMPLE_SIDE, BLOCK = 128, 16


def smooth(values: Floats, domain: Mask, reach: float) -> Floats:
    """Each run of `domain` on its own. Other pixels keep their values."""
    smoothed, stiffness = values.copy(), reach**6
    across, down = (_factors(length, stiffness) for length in values.shape[::-1])

    def smooth_columns(band: slice) -> None:
        turned = cv2.transpose(smoothed[:, band])
        _smooth_rows(turned, cv2.transpose(domain.view(np.uint8)[:, band]).view(bool), down, stiffness)
        smoothed[:, band] = cv2.transpose(turned)

    over_bands(lambda band: _smooth_rows(smoothed[band], domain[band], across, stiffness), values.shape, heavy=True)
    over_bands(smooth_columns, values.shape[::-1], 64, heavy=True)
    return smoothed


def best_reach(values: Floats, domain: Mask) -> float:
    """By generalised cross-validation on a few squares. Each small block has its own noise, and an equal vote."""
    values, domain = _sample(values, domain)
    blocks = -(-values.shape[1] // BLOCK), -(-values.shape[0] // BLOCK)
    share = cv2.resize(domain.astype(np.float64), blocks, interpolation=cv2.INTER_AREA)
    runs = [np.count_nonzero(np.diff(domain, axis=axis, prepend=False)) / 2 / domain.sum() for axis in (0, 1)]
    waves = (2 - 2 * np.cos(np.pi * (np.arange(512) + 0.5) / 512)) ** 3

    def risk(reach: float) -> float:
        left = cv2.resize((smooth(values, domain, reach) - values) ** 2, blocks, interpolation=cv2.INTER_AREA)
        kept = np.mean(1 / (1 + reach**6 * waves))
        freedom = min((kept + 1.5 * runs[0]) * (kept + 1.5 * runs[1]), 0.95)
        return float(np.average(np.log(left + 1e-12), weights=share) - 2 * np.log(1 - freedom))

    best, risks = len(REACHES) // 2, dict[int, float]()
    for stride in 4, 4, 2, 1:
        near = [index for index in (best - stride, best, best + stride) if 0 <= index < len(REACHES)]
        risks |= {index: risk(REACHES[index]) for index in near if index not in risks}
        best = min(near, key=risks.__getitem__)
    return float(REACHES[best])


def _sample(values: Floats, domain: Mask) -> tuple[Floats, Mask]:
    """A small map whole, and of a large one four squares side by side, spread over the domain."""
    if values.size <= 5 * SAMPLE_SIDE**2:
        return values, domain
    rows, columns = np.nonzero(domain[::7, ::7]) if domain[::7, ::7].any() else np.array(np.nonzero(domain)) // 7
    chosen = (len(rows) * (np.arange(4) + 0.38) / 4.1).astype(int)
    size = np.minimum(values.shape, SAMPLE_SIDE)
    corners = np.clip(7 * np.column_stack([rows, columns])[chosen] - size // 2, 0, values.shape - size)
    first, second = (
        np.hstack([np.pad(each[r : r + size[0], c : c + size[1]], ((0, 0), (0, 1))) for r, c in corners])
        for each in (values, domain)
    )
    return np.asarray(first), np.asarray(second)


@inlined
def _factor_row(factors: Floats, at: int, row: int, length: int, stiffness: float) -> None:
    """Put at `at` one row of L and 1/D, where L D L' = 1 + stiffness T'T and T takes third differences."""
    s0, s1 = stiffness * (row + 3 < length), stiffness * (row >= 1 and row + 2 < length)
    s2, s3 = stiffness * (row >= 2 and row + 1 < length), stiffness * (row >= 3)
    third = -s3
    second = 3 * (s2 + s3) - third * factors[at - 2, 0]
    first = -3 * (s1 + 3 * s2 + s3) - third * factors[at - 1, 1] - second * factors[at - 1, 0]
    l1, l2, l3 = first * factors[at - 1, 3], second * factors[at - 2, 3], third * factors[at - 3, 3]
    factors[at, 0], factors[at, 1], factors[at, 2] = l1, l2, l3
    factors[at, 3] = 1 / (1 + s0 + 9 * (s1 + s2) + s3 - first * l1 - second * l2 - third * l3)


@kernel
def _factors(length: int, stiffness: float) -> Floats:
    """Of an endless run, after three rows of zeros. A finite one differs only in its last three rows."""
    factors = np.zeros((length + 3, 4))
    for row in range(length):
        _factor_row(factors, row + 3, row, length + 3, stiffness)
    return factors


@kernel
def _smooth_rows(values: Floats, domain: Mask, endless: Floats, stiffness: float) -> None:
    factors = endless.copy()
    for r in range(len(values)):
        start, inside = 0, domain[r]
        for stop in range(len(inside) + 1):
            if stop < len(inside) and inside[stop]:
                continue
            length = stop - start
            if length > 3:
                for row in range(length - 3, length):
                    _factor_row(factors, row + 3, row, length, stiffness)
                _solve(values[r, start:stop], factors[3:])
                factors[length : length + 3] = endless[length : length + 3]
            start = stop + 1


@inlined
def _solve(run: Floats, factors: Floats) -> None:
    # The first value is taken off, so that a high level costs no precision.
    level, first, second, third = run[0], 0.0, 0.0, 0.0
    for c in range(len(run)):
        value = run[c] - level - factors[c, 2] * third - factors[c, 1] * second - factors[c, 0] * first
        run[c], first, second, third = value * factors[c, 3], value, first, second
    first, second, third = 0.0, 0.0, 0.0
    for back in range(len(run)):
        c = np.uint64(len(run) - 1 - back)  # type: ignore[assignment]
        value = run[c] - first
        first, second, third = second + factors[c, 0] * value, third + factors[c, 1] * value, factors[c, 2] * value
        run[c] = value + level
