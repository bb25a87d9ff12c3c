"""A few thousand pixels that stand for the whole stack."""

from typing import NamedTuple

import numpy as np

from metrology_kit.arrays import Array, Floats, Mask

PLASTIC = 1.324717957244746
"""Multiples of its inverse powers cover a square evenly and repeat with no fringe period."""


class Sample(NamedTuple):
    levels: Floats
    """(pixel, frame)."""
    rows: Array
    columns: Array


def scattered(shape: tuple[int, ...], count: int) -> tuple[Array, Array]:
    """Rows and columns of about `count` evenly scattered pixels; every pixel of a smaller picture."""
    if shape[0] * shape[1] <= count:
        return np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    rows, columns = (np.arange(count) / PLASTIC**power for power in (1, 2))
    return (rows * shape[0]).astype(int) % shape[0], (columns * shape[1]).astype(int) % shape[1]


def sample_fringes(frames: Array, allowed: Mask | None, count: int) -> Sample:
    """Up to `count` pixels among those that change most from frame to frame."""
    for tried in count, 4 * count, 32 * count:
        rows, columns = scattered(frames.shape[1:], tried)
        levels = frames[:, rows, columns].astype(np.float64)
        keep = np.isfinite(levels).all(0) & (True if allowed is None else allowed[rows, columns])
        if keep.any():
            swing = np.where(keep, levels, 0).std(0)
            keep &= swing >= 0.3 * np.percentile(swing[keep], 99.5)
        if keep.sum() >= count / 2:
            break
    chosen = np.flatnonzero(keep)[:count]
    return Sample(levels.T[chosen], rows[chosen], columns[chosen])
