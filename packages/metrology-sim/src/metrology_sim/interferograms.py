"""Camera frames from a point-diffraction interferometer."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import j1

from metrology_kit.arrays import Array, Floats, Mask
from metrology_sim.grid import Circle, Shape, inscribed_circle, unit_coordinates
from metrology_sim.masks import aperture

AIRY_ZERO = 3.8317


@dataclass(frozen=True)
class Bench:
    """An interferometer and its faults. Light levels are shares of the camera's full scale."""

    frames: int = 7
    step: float = np.pi / 2
    step_error: float = 0.0
    """Every step is too long by this share."""
    jitter: float = 0.0
    """Deviation of each frame's phase shift, in radians."""
    flicker: float = 0.0
    """Relative deviation of each frame's brightness."""
    airy_fill: float = 0.5
    """Pupil radius over the radius of the Airy pattern's first dark ring; 0 is even light."""
    misalignment: tuple[float, float] = (0.0, 0.0)
    """Where the pinhole puts the Airy pattern's centre: x and y in pupil radii."""
    visibility: float = 0.9
    exposure: float = 0.92
    """The brightest fringe. Above 1 it saturates."""
    nonlinearity: float = 0.0
    """The camera reads I - nonlinearity * I^2."""
    noise: float = 0.01
    bits: int | None = 8
    """None gives float frames that are neither rounded nor clipped."""
    dust: int = 0
    """Specks, each with its shadow and diffraction rings."""
    obstruction: float = 0.0
    vanes: int = 0
    vane_px: float = 4.0
    halo: float = 0.0
    """Light without fringes outside the pupil, relative to the light inside."""


@dataclass(frozen=True)
class Interferograms:
    """Frames `a + b cos(phase + step)`, and the truth behind them."""

    frames: Array
    phase: Floats
    steps: Floats
    circle: Circle
    valid: Mask
    """Pixels wholly inside the aperture."""

    def height_nm(self, wavelength_nm: float, wedge: float = 0.5) -> Floats:
        """The true surface, NaN outside the aperture."""
        return np.where(self.valid, self.phase * wedge * wavelength_nm / (2 * np.pi), np.nan)


def expose(phase: Floats, bench: Bench, rng: Generator, *, circle: Circle | None = None) -> Interferograms:
    """Photograph `phase` on `bench`. The pupil fills 90% of the frame unless `circle` says otherwise."""
    shape = (phase.shape[0], phase.shape[1])
    circle = circle or inscribed_circle(shape, 0.9)
    steps = np.arange(bench.frames) * bench.step * (1 + bench.step_error)
    steps = steps + rng.normal(0, bench.jitter, bench.frames)
    gains = 1 + rng.normal(0, bench.flicker, bench.frames)

    opening = aperture(shape, circle, obstruction=bench.obstruction, vanes=bench.vanes, vane_px=bench.vane_px)
    dust = _dust(shape, bench.dust, rng)
    light = _airy(shape, circle, bench) * bench.exposure / (1 + bench.visibility)
    background = light * (opening * (1 + np.abs(dust) ** 2) / 2 + bench.halo * (1 - opening))
    fringes = light * opening * bench.visibility * dust * np.exp(1j * phase)
    frames = [
        _camera(gain * (background + (fringes * np.exp(1j * step)).real), bench, rng)
        for gain, step in zip(gains, steps, strict=True)
    ]
    return Interferograms(np.stack(frames), phase, steps, circle, opening == 1)


def _airy(shape: Shape, circle: Circle, bench: Bench) -> Floats:
    x, y = unit_coordinates(shape, circle)
    argument = AIRY_ZERO * bench.airy_fill * np.hypot(x - bench.misalignment[0], y - bench.misalignment[1])
    argument = np.maximum(argument, 1e-9)
    return np.asarray((2 * j1(argument) / argument) ** 2)


def _dust(shape: Shape, count: int, rng: Generator) -> Array:
    """The complex factor that out-of-focus specks put on the test wave."""
    x, y = unit_coordinates(shape)
    factor = np.ones(shape, complex)
    for _ in range(count):
        x0, y0 = rng.uniform(-0.7, 0.7, 2)
        squared = ((x - x0) ** 2 + (y - y0) ** 2) / rng.uniform(0.008, 0.025) ** 2
        shadow = rng.uniform(0.5, 1) * np.exp(-squared)
        rings = 0.1 * np.exp(-squared / 12 + 1j * squared)
        factor *= (1 - shadow) * (1 - rings)
    return factor


def _camera(light: Floats, bench: Bench, rng: Generator) -> Array:
    signal = light - bench.nonlinearity * light**2 + rng.normal(0, bench.noise, light.shape)
    if bench.bits is None:
        return signal
    levels = np.round(np.clip(signal, 0, 1) * (2**bench.bits - 1))
    return np.asarray(levels, dtype=np.uint8 if bench.bits <= 8 else np.uint16)
