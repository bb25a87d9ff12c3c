"""Ways to spoil a phase map. Each takes the true phase and returns it wrapped into [-pi, pi]."""

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Array, Floats, Mask
from metrology_sim.grid import Shape


def wrap(phase: Floats) -> Floats:
    """The phase with no noise."""
    return np.asarray(phase - 2 * np.pi * np.round(phase / (2 * np.pi)))


def gaussian(phase: Floats, rng: Generator, *, snr_db: float | Floats) -> Floats:
    """The angle of exp(i phase) plus complex noise of total variance 10^(-snr_db/10), a number or a map."""
    real, imaginary = rng.normal(size=(2, *phase.shape)) * np.sqrt(10 ** (-snr_db / 10) / 2)
    return np.asarray(np.arctan2(np.sin(phase) + imaginary, np.cos(phase) + real))


def speckle_field(shape: Shape, rng: Generator, *, grain_px: float) -> Array:
    """Complex Gaussian noise of variance 1, blurred with a deviation of `grain_px`."""
    pairs = rng.standard_normal((*shape, 2), np.float32)
    if grain_px:
        pairs = cv2.GaussianBlur(pairs, (0, 0), grain_px)
    return np.asarray(pairs.view(np.complex64)[..., 0] / float(np.sqrt(2 * np.mean(pairs**2))))


def speckle(phase: Floats, rng: Generator, *, contrast: float, grain_px: float = 1.0) -> Floats:
    """The angle of exp(i phase) (1 + speckle), where the speckle's amplitude is `contrast` RMS."""
    return wrap(phase + np.angle(1 + contrast * speckle_field((len(phase), len(phase.T)), rng, grain_px=grain_px)))


def salt_and_pepper(phase: Floats, rng: Generator, *, density: float) -> Floats:
    """That share of the pixels set to -pi or pi."""
    return np.where(rng.random(phase.shape) < density, rng.choice([-np.pi, np.pi], phase.shape), wrap(phase))


def impulses(phase: Floats, rng: Generator, *, density: float) -> Floats:
    """That share of the pixels set to random phases."""
    return scramble(phase, rng, where=rng.random(phase.shape) < density)


def at_random(phase: Floats, rng: Generator, *, speckled: float) -> Floats:
    """Any of these, from none to heavy, and at times two. `speckled` is the chance of speckle."""
    if rng.random() < speckled:
        noisy = speckle(phase, rng, contrast=rng.uniform(0.05, 1.1), grain_px=rng.choice([0, 0.6, 1, 1.5, 2.5]))
    elif rng.random() < 0.6:
        snr_db = rng.uniform(-7, -2) if rng.random() < 0.5 * (1 - speckled) else rng.uniform(-3, 25)
        noisy = speckle(phase, rng, contrast=10 ** (-snr_db / 20), grain_px=0)
    else:
        return (impulses if rng.random() < 0.5 else salt_and_pepper)(phase, rng, density=max(rng.uniform(-0.1, 0.5), 0))
    if rng.random() < 0.15:
        return (impulses if rng.random() < 0.5 else salt_and_pepper)(noisy, rng, density=rng.uniform(0, 0.3))
    return noisy


def scramble(phase: Floats, rng: Generator, *, where: Mask) -> Floats:
    """Pure noise inside `where`."""
    return np.where(where, rng.uniform(-np.pi, np.pi, phase.shape), wrap(phase))
