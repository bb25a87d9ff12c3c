"""The phase that the bare slide would have.

Objects pull a least-squares fit. So the first fit is to slopes, where objects are few and cancel. The later ones
start from the narrowest crowd of levels, which is the bare slide, and leave out what stands apart from it.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.polynomial import legendre

from metrology_kit.arrays import Floats, Mask

SAMPLES, FOLLOWING_SAMPLES = 9000, 3000
DEGREES = (2, 3, 4, 6)
GAIN = 0.95
"""Each further term must leave at most this share of the variance."""
APART = 3.5
"""Deviations of the bare slide at which an object begins."""
LEAST_SHARE, MOST_UNEVENNESS = 0.12, 0.3


@dataclass(frozen=True)
class Background:
    terms: Floats
    """Legendre coefficients, by degree down and across."""
    noise: float
    """The deviation in radians of the bare slide about the fit."""
    unevenness: float
    """What is left of that once speckle is averaged away. A carpet of cells is no bare slide."""
    share: float
    """Of the picture that is bare."""
    excess: float
    """From -1, if all that stands out is below the slide, to 1 if above."""

    @property
    def degree(self) -> int:
        return len(self.terms) - 1

    @property
    def sufficient(self) -> bool:
        return self.share >= LEAST_SHARE and self.unevenness <= MOST_UNEVENNESS

    def mirrored(self) -> "Background":
        return replace(self, terms=-self.terms, excess=-self.excess)

    def draw(self, shape: tuple[int, ...]) -> Floats:
        down, across = (_basis(side, self.degree) for side in shape)
        return np.asarray(down @ self.terms @ across.T)


def find_background(phase: Floats, least_degree: int) -> Background:
    """Of the lowest degree that serves, and never so high that it could follow the largest object."""
    grid = _Grid(phase, SAMPLES)
    best, rest = grid.fit_levels(least_degree, grid.roughly_flat(2, rounds=5), rounds=4)
    for degree in (each for each in DEGREES if each > least_degree):
        weight, radius = grid.clearance(rest, best.noise)
        if 2 * radius * degree > min(grid.map.shape):
            break
        finer, finer_rest = grid.fit_levels(degree, rest, rounds=4)
        added = _within(degree).sum() - _within(best.degree).sum()
        if weight @ finer_rest**2 < GAIN**added * (weight @ rest**2):
            best, rest = finer, finer_rest
    return best


def follow_background(phase: Floats, earlier: Background) -> Background:
    """The drift in a later frame, from which the `earlier` background has been taken already."""
    grid = _Grid(phase, FOLLOWING_SAMPLES)
    return grid.fit_levels(int(np.clip(earlier.degree, 1, 2)), grid.roughly_flat(1, rounds=3), rounds=2)[0]


class _Grid:
    """Evenly spread samples of a phase map."""

    def __init__(self, phase: Floats, samples: int) -> None:
        self.shape, self.step = phase.shape, max(round((phase.size / samples) ** 0.5), 1)
        self.map = phase[*(_sampled(side, self.step) for side in phase.shape)].astype(np.float64)
        self.levels = self.map.ravel()

    def roughly_flat(self, degree: int, rounds: int) -> Floats:
        """The levels less a fit to their slopes, with the crowd of the flattest places at 0."""
        design, slopes = _designs(self.shape, self.step, degree)
        steps = np.concatenate([np.diff(self.map, axis=axis).ravel() for axis in (0, 1)])
        terms = _solve(slopes, steps, np.ones(len(steps)))
        for _ in range(rounds):
            misfit = np.abs(steps - terms @ slopes)
            terms = _solve(slopes, steps, 1 / (1 + (misfit / (_median(misfit) + 1e-6)) ** 2))
        rest = self.levels - terms @ design[1:]
        span = cv2.morphologyEx(rest.reshape(self.map.shape), cv2.MORPH_GRADIENT, None).ravel()
        return np.asarray(rest - _crowd(rest, 1 / (1 + (2 * span / (_median(span) + 1e-6)) ** 2)))

    def fit_levels(self, degree: int, rest: Floats, rounds: int) -> tuple[Background, Floats]:
        """From what an earlier fit left. Returns what this one leaves too."""
        design, matrix = _designs(self.shape, self.step, degree)[0], np.zeros((degree + 1, degree + 1))
        for later in reversed(range(rounds + 1)):
            noise = _noise(rest)
            weight = self.clearance(rest, noise)[0] * (
                np.maximum(1 - (rest / (APART * noise)) ** 2, 1e-3) ** 2 if later else 1
            )
            matrix[_within(degree)] = terms = _solve(design, self.levels, weight)
            rest = self.levels - terms @ design
        noise = _noise(rest)
        near = (np.abs(rest) < 3 * noise).astype(np.float32).reshape(self.map.shape)
        bare = cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
        swell = cv2.blur(rest.reshape(near.shape) * near, (max(min(near.shape) // 16, 3),) * 2)[bare > 0]
        above, below = (float(np.maximum(side * rest - 3 * noise, 0).mean()) for side in (1, -1))
        unevenness, excess = (
            float(np.sqrt(swell @ swell / max(len(swell), 1))),
            (above - below) / (above + below + 0.02 * noise),
        )
        return Background(matrix, noise, unevenness, float(bare.mean()), excess), rest

    def clearance(self, rest: Floats, noise: float) -> tuple[Floats, float]:
        """A weight that rises from 0 on objects to 1 at the largest one's radius from them, and that radius.

        Their skirts and diffraction rings lie within the noise, and would still move the fit.
        """
        apart = (np.abs(rest) > APART * noise).reshape(self.map.shape).view(np.uint8)
        objects = cv2.morphologyEx(apart, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)) & apart
        inward, outward = (cv2.distanceTransform(part, cv2.DIST_L2, 3) for part in (objects, 1 - objects))
        radius = min(max(float(inward.max()), 1), min(self.map.shape))
        return np.asarray(np.minimum((outward - 0.9) / radius, 1) * (1 - apart) + 1e-9).ravel(), radius


def _sampled(side: int, step: int) -> slice:
    step = min(step, max(side // 12, 1))
    return slice((side - 1) % step // 2, side, step)


@lru_cache(maxsize=16)
def _basis(side: int, degree: int) -> Floats:
    return np.asarray(legendre.legvander((2 * np.arange(side) + 1) / side - 1, degree))


@lru_cache(maxsize=8)
def _designs(shape: tuple[int, ...], step: int, degree: int) -> tuple[Floats, Floats]:
    """Each term at the samples, and all but the constant's steps between them."""
    down, across = (_basis(side, degree)[_sampled(side, step)].T for side in shape)
    first, second = np.nonzero(_within(degree))
    maps = down[first, :, None] * across[second, None]
    steps = [np.diff(maps, axis=axis).reshape(len(maps), -1) for axis in (1, 2)]
    return maps.reshape(len(maps), -1), np.hstack(steps)[1:]


def _within(degree: int) -> Mask:
    return np.add.outer(np.arange(degree + 1), np.arange(degree + 1)) <= degree


def _solve(design: Floats, values: Floats, weight: Floats) -> Floats:
    weighted = design * weight
    return np.asarray(np.linalg.lstsq(weighted @ design.T, weighted @ values)[0])


def _median(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _noise(rest: Floats) -> float:
    """From the side of 0 that has no objects."""
    return max(min(1.483 * _median(side) for side in (rest[rest > 0], -rest[rest <= 0]) if len(side)), 1e-3)


def _crowd(levels: Floats, weight: Floats) -> float:
    """The middle of the shortest range that holds a fifth of the weight."""
    order = np.argsort(levels)
    total = np.cumsum(weight[order])
    marks = np.interp(np.linspace(0, total[-1], 101), total, levels[order])
    return float(marks[np.argmin(marks[20:] - marks[:-20]) + 10])
