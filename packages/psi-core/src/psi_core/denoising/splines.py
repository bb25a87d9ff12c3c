"""Smoothing splines along rows and then columns (Whittaker's, on third differences), and how stiff to make them.

They pass any parabola unchanged, and need nothing beyond the border or the mask.
"""

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import inlined, kernel
from psi_core.bands import over_bands

REACHES = 2.0 ** np.arange(-0.5, 5.01, 0.25)
"""The choice of how many pixels a spline averages over, to either side."""
SAMPLE_SIDE, BLOCK = 128, 16
LANES, FEW = 32, 8
"""Lines that are solved at once, and places that are copied at once, so that either direction suits the cache."""
STEP = np.dtype([(name, np.float64, LANES) for name in ("value", "stiff", "bend", "l1", "l2", "l3", "inverse_d", "x")])
"""What the solver keeps of one place along its lanes. Fields at fixed offsets show the compiler that none overlap."""


def smooth(values: Floats, domain: Mask, reach: float) -> Floats:
    """Each run of `domain` on its own. Other pixels keep their values."""
    smoothed = values.copy()
    over_bands(lambda band: _smooth(smoothed, domain, True, band.start, band.stop, reach**6), values.shape, heavy=True)
    over_bands(
        lambda band: _smooth(smoothed, domain, False, band.start, band.stop, reach**6), values.shape[::-1], heavy=True
    )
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


@kernel
def _smooth(values: Floats, domain: Mask, rows: bool, start: int, stop: int, stiffness: float) -> None:
    """These rows or columns, `LANES` at a time, so that the compiler can vectorise across them.

    What smoothing takes away solves (1 + T'S T) x = T'S T values, by L D L'. T takes third differences, and S is the
    stiffness of those that lie within the domain. Solving for that, and not for what stays, spares precision.
    """
    lines, inside = (values[:, :], domain[:, :]) if rows else (values.T, domain.T)
    length = lines.shape[1]
    work = np.zeros(length + 6, STEP)
    for first in range(start, stop, LANES):
        given, known = lines[first : min(first + LANES, stop)], inside[first:]
        for block in range(0, length, FEW):
            w, part, counts = work[block + 3 :], given[:, block : block + FEW], known[:, block:]
            for i in range(len(part)):
                for at in range(part.shape[1]):
                    w[at].stiff[i], w[at].value[i] = counts[i, at], part[i, at] if counts[i, at] else 0.0
        for at in range(length):
            _eliminate(work[at:], stiffness)
        for at in range(length - 1, -1, -1):
            w = work[at + 3 :]
            for i in range(LANES):
                later = w[1].l1[i] * w[1].x[i] + w[2].l2[i] * w[2].x[i] + w[3].l3[i] * w[3].x[i]
                w[0].x[i] = w[0].x[i] * w[0].inverse_d[i] - later
        for block in range(0, length, FEW):
            w, part = work[block + 3 :], given[:, block : block + FEW]
            for i in range(len(part)):
                for at in range(part.shape[1]):
                    part[i, at] -= w[at].x[i]


@inlined
def _eliminate(w: Array, stiffness: float) -> None:
    """At `w[3]`. After that place, `stiff` still holds the domain."""
    for i in range(LANES):
        s0 = stiffness * w[3].stiff[i] * w[4].stiff[i] * w[5].stiff[i] * w[6].stiff[i]
        s1, s2, s3 = w[2].stiff[i], w[1].stiff[i], w[0].stiff[i]
        bend = s0 * (w[6].value[i] - w[3].value[i] - 3 * (w[5].value[i] - w[4].value[i]))
        second = 3 * (s2 + s3) + s3 * w[1].l1[i]
        first = -3 * (s1 + 3 * s2 + s3) + s3 * w[2].l2[i] - second * w[2].l1[i]
        l1, l2, l3 = first * w[2].inverse_d[i], second * w[1].inverse_d[i], -s3 * w[0].inverse_d[i]
        w[3].stiff[i], w[3].bend[i], w[3].l1[i], w[3].l2[i], w[3].l3[i] = s0, bend, l1, l2, l3
        w[3].inverse_d[i] = 1 / (1 + s0 + 9 * (s1 + s2) + s3 - first * l1 - second * l2 + s3 * l3)
        source = w[0].bend[i] - bend + 3 * (w[2].bend[i] - w[1].bend[i])
        w[3].x[i] = source - l1 * w[2].x[i] - l2 * w[1].x[i] - l3 * w[0].x[i]
