"""Noise-free phase maps, in radians."""

from collections.abc import Mapping
from math import comb

import cv2
import numpy as np
from numpy.random import Generator
from scipy.special import erf

from metrology_kit.arrays import Floats
from metrology_sim.grid import Circle, Shape, turned, unit_coordinates


def sphere(shape: Shape, rng: Generator, *, max_span: float = 60.0) -> Floats:
    """A spherical cap of either sign, off-centre by up to a tenth of the width."""
    x, y = unit_coordinates(shape)
    x0, y0 = rng.uniform(-0.2, 0.2, 2)
    squared = (x - x0) ** 2 + (y - y0) ** 2
    cap = np.sqrt(rng.uniform(1.5, 20) * squared.max() - squared)
    span = rng.choice([-1, 1]) * rng.uniform(0.1, 1) * max_span
    return np.asarray(span * (cap - cap.min()) / np.ptp(cap))


def polynomial(shape: Shape, terms: Mapping[tuple[int, int], float], circle: Circle | None = None) -> Floats:
    """A sum of unnormalised Zernike polynomials, keyed by (n, m); m < 0 is the sine term."""
    x, y = unit_coordinates(shape, circle)
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    total = np.zeros(shape)
    for (n, m), size in terms.items():
        half = (n - abs(m)) // 2
        radial = sum(
            (-1) ** k * comb(n - k, k) * comb(n - 2 * k, half - k) * radius ** (n - 2 * k) for k in range(half + 1)
        )
        total += size * radial * (np.cos(m * angle) if m >= 0 else np.sin(-m * angle))
    return total


def random_terms(rng: Generator, *, size: float) -> dict[tuple[int, int], float]:
    """Coefficients like a polished mirror's: Fringe Z5 to Z36, falling with the order from about `size`."""
    return {
        (n, m): size * rng.normal() * (2 / n) ** 2
        for n in range(2, 11)
        for m in range(-n, n + 1, 2)
        if n + abs(m) <= 10 and (n, m) != (2, 0)
    }


def tilted(shape: Shape, rng: Generator, *, steepest: float) -> Floats:
    """Tilt, power and higher orders in any proportion, rising by at most `steepest` from one pixel to the next."""
    degree = np.add.outer(np.arange(7), np.arange(7))
    sizes = np.array([0, *rng.random(2) ** 2, *rng.random() ** 3 * 0.6 ** np.arange(10)])[degree]
    terms = sizes * rng.normal(size=degree.shape)
    terms[[0, 2], [2, 0]] += rng.normal() * rng.random() ** 2
    down, across = (np.vander(np.linspace(-1, 1, side), 7, increasing=True) for side in shape)
    total = down @ terms @ across.T
    return np.asarray(total * (steepest / max(np.abs(np.diff(total, axis=axis)).max() for axis in (0, 1))))


def hills(shape: Shape, rng: Generator, *, count: int = 8, height: float = 30.0) -> Floats:
    """Gaussian hills and hollows, each up to `height`."""
    x, y = unit_coordinates(shape)
    total = np.zeros(shape)
    for _ in range(count):
        x0, y0 = rng.uniform(-0.8, 0.8, 2)
        width = rng.uniform(0.15, 0.5)
        total += rng.uniform(-height, height) * np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * width**2))
    return total


def terrain(shape: Shape, rng: Generator, *, height: float = 20.0, min_knots: int = 2, max_knots: int = 20) -> Floats:
    """A uniform or Gaussian matrix, `min_knots` to `max_knots` square, spanning 0 to `height`, enlarged bicubically."""
    side = int(rng.integers(min_knots, max_knots + 1))
    knots = rng.random((side, side)) if rng.random() < 0.5 else rng.normal(size=(side, side))
    knots = height * (knots - knots.min()) / np.ptp(knots)
    return np.asarray(cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC), dtype=np.float64)


def cliffs(shape: Shape, rng: Generator, *, count: int = 3, cycles: float = 5.0, aliased_slopes: int = 1) -> Floats:
    """Smooth terrain cut by curved steps of 2 to `cycles` cycles that fade to nothing along their length.

    An aliased slope is such a step spread over a few pixels, rising by 1.2 to 2 pi per pixel at its steepest.
    """
    x, y = unit_coordinates(shape)
    pixel = 2 / min(shape)
    total = terrain(shape, rng, max_knots=8)
    for index in range(count + aliased_slopes):
        x0, y0 = rng.uniform(-0.6, 0.6, 2)
        along, across = turned(x - x0, y - y0, rng.uniform(0, 2 * np.pi))
        across = across + rng.uniform(-0.5, 0.5) * along**2
        fade = np.cos(np.pi / 2 * np.clip(along / rng.uniform(0.35, 0.8), -1, 1)) ** 2
        rise = 2 * np.pi * rng.uniform(2, cycles)
        if index < count:
            profile = np.sign(across)
        else:
            steepest = rng.uniform(1.2, 2) * np.pi
            profile = erf(across / pixel * steepest * np.sqrt(np.pi) / rise)
        total += rise / 2 * fade * profile * np.exp(-((across / 0.5) ** 2))
    return total
