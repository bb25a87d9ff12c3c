"""Ways to spoil a phase map. Each takes the true phase and returns it wrapped into [-pi, pi]."""

import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Floats, Mask


def wrap(phase: Floats) -> Floats:
    """The phase with no noise."""
    return np.asarray(phase - 2 * np.pi * np.round(phase / (2 * np.pi)))


def gaussian(phase: Floats, rng: Generator, *, snr_db: float | Floats) -> Floats:
    """The angle of exp(i phase) plus complex noise of total variance 10^(-snr_db/10), a number or a map."""
    real, imaginary = rng.normal(size=(2, *phase.shape)) * np.sqrt(10 ** (-snr_db / 10) / 2)
    return np.asarray(np.arctan2(np.sin(phase) + imaginary, np.cos(phase) + real))


def salt_and_pepper(phase: Floats, rng: Generator, *, density: float) -> Floats:
    """That share of the pixels set to -pi or pi."""
    return np.where(rng.random(phase.shape) < density, rng.choice([-np.pi, np.pi], phase.shape), wrap(phase))


def impulses(phase: Floats, rng: Generator, *, density: float) -> Floats:
    """That share of the pixels set to random phases."""
    return scramble(phase, rng, where=rng.random(phase.shape) < density)


def scramble(phase: Floats, rng: Generator, *, where: Mask) -> Floats:
    """Pure noise inside `where`."""
    return np.where(where, rng.uniform(-np.pi, np.pi, phase.shape), wrap(phase))
