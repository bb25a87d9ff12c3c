"""Drawing on masks. Points are complex, column + i row, in fractions of a pixel."""

from collections.abc import Sequence

import cv2
import numpy as np

from metrology_kit.arrays import Array

FRACTION_BITS = 3


def _fixed(points: Sequence[complex] | Array) -> Array:
    return np.asarray(
        np.rint(np.asarray(points, complex).view(float).reshape(-1, 2) * 2**FRACTION_BITS).astype(np.int32)
    )


def stroke(mask: Array, points: Sequence[complex] | Array, width: float, value: int = 1) -> None:
    """A line with round ends and joints; one point gives a disc."""
    path = _fixed(points)
    cv2.polylines(mask, [np.vstack([path, path[-1:]])], False, value, max(round(width) - 1, 1), shift=FRACTION_BITS)


def polygon(mask: Array, points: Sequence[complex] | Array, value: int = 1) -> None:
    cv2.fillPoly(mask, [_fixed(points)], value, shift=FRACTION_BITS)


def rectangle(centre: complex, direction: complex, length: float, breadth: float) -> Array:
    return np.asarray(
        centre + direction * (np.array([1, -1, -1, 1]) * length + np.array([1j, 1j, -1j, -1j]) * breadth) / 2
    )


def levels_at(mask: Array, points: Array, outside: int = 0) -> Array:
    """The nearest pixel's value at each point."""
    rows, columns = np.rint(points.imag).astype(int), np.rint(points.real).astype(int)
    inside = (rows >= 0) & (rows < mask.shape[0]) & (columns >= 0) & (columns < mask.shape[1])
    return np.where(inside, mask[rows * inside, columns * inside], outside)


def distance_to(mask: Array) -> Array:
    return np.asarray(cv2.distanceTransform((mask == 0).view(np.uint8), cv2.DIST_L2, 5))
