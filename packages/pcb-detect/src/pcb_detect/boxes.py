"""Arithmetic on boxes (n, 4) as x0, y0, x1, y1."""

import numpy as np

from metrology_kit.arrays import Floats


def areas(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1))


def affine(matrix: Floats, offset: Floats) -> Floats:
    """For `cv2.warpAffine`, which counts from pixel centres where boxes count from corners."""
    return np.column_stack([matrix, offset + matrix.sum(1) / 2 - 0.5])


def centres(boxes: Floats) -> Floats:
    return np.asarray((boxes[..., :2] + boxes[..., 2:]) / 2)


def shared_areas(first: Floats, second: Floats) -> Floats:
    """(n, m)."""
    corners = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    return areas(np.concatenate(corners, -1))


def overlaps(first: Floats, second: Floats) -> Floats:
    """Intersection over union, (n, m)."""
    shared = shared_areas(first, second)
    return np.asarray(shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9))
