"""Evenly spread directions, pieces of a long list, and the scatter of a sample."""

import numpy as np

from metrology_kit.arrays import Floats

CHUNK = 2**15


def spiral(heights: Floats) -> Floats:
    """(n, 3) unit vectors with these z, each turned from the last by the golden angle."""
    reach, turn = np.sqrt(1 - heights**2), np.arange(len(heights)) * np.pi * (3 - 5**0.5)
    return np.column_stack([reach * np.cos(turn), reach * np.sin(turn), heights])


def chunks(points: Floats) -> list[Floats]:
    """So few at a time that the work on them stays in the processor's cache."""
    return [points[start : start + CHUNK] for start in range(0, len(points), CHUNK)]


def deviation_of(errors: Floats) -> float:
    """The standard deviation of Gaussian errors about 0, from their median size, which outliers hardly move."""
    return 1.483 * float(np.median(np.abs(errors)))
