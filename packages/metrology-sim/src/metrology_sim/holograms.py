"""Camera frames from an off-axis holographic microscope."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from metrology_kit.arrays import Array, Floats
from metrology_sim.grid import unit_coordinates
from metrology_sim.noise import speckle_field


@dataclass(frozen=True)
class Microscope:
    """Frequencies are in cycles per pixel."""

    carrier: tuple[float, float] = (0.23, 0.27)
    """Down the rows and along the columns. The fringes are `cos(phase + 2 pi carrier . position)`."""
    bandwidth: float = 0.11
    """The radius of the objective's pupil."""
    curvature: float = 0.0
    """Radians by which a tube lens out of place bends the wave, half the shorter side from the middle."""
    defocus: float = 0.0
    """Distance from focus times wavelength, over the square of the pixel's size."""
    speckle: float = 0.03
    """RMS amplitude of stray coherent light. It stays the same from frame to frame."""
    vignetting: float = 0.2
    """Share of the amplitude that is lost, half the shorter side from the middle."""
    reference: float = 1.0
    """The reference wave's amplitude against the object's."""
    electrons: float = 8000.0
    """At full scale, for shot noise."""
    bits: int = 8
    seed: int = 0
    """Of the speckle."""


def through_pupil(field: Array, bandwidth: float, defocus: float = 0.0) -> Array:
    """Keep the frequencies up to `bandwidth`, and propagate them as `Microscope.defocus` says."""
    squared = np.add.outer(*(fft.fftfreq(side).astype(np.float32) ** 2 for side in field.shape))
    transfer = (squared <= bandwidth**2) * (np.exp(-1j * np.pi * defocus * squared) if defocus else np.float32(1))
    return np.asarray(fft.ifft2(fft.fft2(field) * transfer))


def record(phase: Floats, microscope: Microscope, rng: Generator, *, amplitude: Floats | float = 1.0) -> Array:
    """The hologram of an object that delays light by `phase` and lets `amplitude` through."""
    shape, margin = (phase.shape[0], phase.shape[1]), 32
    wave = np.pad(amplitude * np.exp(1j * phase), margin, "edge")
    stray = speckle_field(wave.shape, np.random.default_rng(microscope.seed), grain_px=0.25 / microscope.bandwidth)
    wave = through_pupil(wave * (1 + microscope.speckle * stray), microscope.bandwidth, microscope.defocus)
    x, y = unit_coordinates(shape)
    squared = x**2 + y**2
    tilt = 2 * np.pi * np.add.outer(*(f * np.arange(side) for f, side in zip(microscope.carrier, shape, strict=True)))
    wave = wave[margin:-margin, margin:-margin] * np.exp(1j * (tilt + microscope.curvature * squared))
    light = np.abs((wave + microscope.reference) * (1 - microscope.vignetting) ** squared) ** 2
    counted = rng.poisson(0.75 * microscope.electrons * light / (1 + microscope.reference) ** 2)
    levels = np.rint(np.minimum(counted / microscope.electrons, 1) * (2**microscope.bits - 1))
    return np.asarray(levels, np.uint8 if microscope.bits <= 8 else np.uint16)
