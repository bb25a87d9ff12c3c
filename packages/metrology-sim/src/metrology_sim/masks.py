"""Apertures and patches."""

import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Floats, Mask
from metrology_sim.grid import Circle, Shape, turned, unit_coordinates


def aperture(shape: Shape, circle: Circle, *, obstruction: float = 0.0, vanes: int = 0, vane_px: float = 4.0) -> Floats:
    """The open share of each pixel in a round aperture with a central obstruction and spider vanes."""
    x, y = unit_coordinates(shape, circle)
    radius = np.hypot(x, y)
    clearance = 1 - radius
    if obstruction:
        clearance = np.minimum(clearance, radius - obstruction)
    for vane in range(vanes):
        along, across = turned(x, y, 0.3 + 2 * np.pi * vane / vanes)
        clearance = np.minimum(clearance, np.hypot(np.minimum(along, 0), across) - vane_px / 2 / circle[2])
    return np.asarray(np.clip(clearance * circle[2] + 0.5, 0, 1))


def at_random(shape: Shape, rng: Generator) -> Mask:
    """Usable pixels: a part of an aperture, a field with holes, or one with scattered dropouts."""
    kind = rng.random()
    if kind < 0.55:
        radius = min(shape) * rng.choice([rng.uniform(0.3, 0.5), rng.uniform(0.5, 2)])
        row, column = np.array(shape) / 2 + rng.uniform(-0.7, 0.7, 2) * max(radius - 0.3 * min(shape), 0)
        obstruction, vanes = rng.choice([0, rng.uniform(0.1, 0.4)]), int(rng.choice([0, 0, 3, 4]))
        return np.asarray(
            aperture(shape, (row, column, radius), obstruction=obstruction, vanes=vanes, vane_px=rng.uniform(1, 9)) == 1
        )
    if kind < 0.8:
        return ~patches(shape, rng, count=int(rng.integers(1, 5)), size=rng.uniform(0.05, 0.4))
    return np.asarray(rng.random(shape) > rng.uniform(0, 0.5))


def patches(shape: Shape, rng: Generator, *, count: int, size: float = 0.2) -> Mask:
    """Ellipses whose half-axes reach `size` times half the shorter side."""
    x, y = unit_coordinates(shape)
    covered = np.zeros(shape, bool)
    for _ in range(count):
        x0, y0 = rng.uniform(-0.9, 0.9, 2)
        along, across = turned(x - x0, y - y0, rng.uniform(0, np.pi))
        first, second = rng.uniform(0.3, 1, 2) * size
        covered |= np.hypot(along / first, across / second) < 1
    return covered
