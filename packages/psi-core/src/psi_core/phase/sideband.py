"""Fourier demodulation of one picture with carrier fringes (Takeda, Ina and Kobayashi, JOSA 72, 1982)."""

from collections.abc import Callable
from typing import TypeAlias

import cv2
import numpy as np
from scipy import fft

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from psi_core.bands import banded, cached_rows, widened

Carrier: TypeAlias = tuple[float, float]
"""Cycles per pixel, down the rows and along the columns."""

MIN_FRINGES = 9


def find_carrier(picture: Floats) -> Carrier:
    """The fringes' mean frequency, of the `rising` sideband."""
    taper = np.sqrt(np.outer(*(np.hanning(side + 2)[1:-1] for side in picture.shape))).astype(np.float32)
    power = np.abs(fft.rfft2((picture - picture.mean()) * taper)) ** 2
    down, along = fft.fftfreq(picture.shape[0])[:, None], fft.rfftfreq(picture.shape[1])
    # Weighing by frequency lifts the fringes over the skirt of the background.
    weight = np.maximum(power - 30 * np.median(power), 0) * (down**2 + along**2)
    rows, columns = np.nonzero(weight > 0.02 * weight.max())
    weight, frequency = weight[rows, columns], along[columns] + 1j * down[rows, 0]
    cycles = np.hypot(frequency.real * picture.shape[1], frequency.imag * picture.shape[0])
    faint = power[rows, columns].sum() < (1e-3 * picture.mean() * picture.size) ** 2 / 16
    if faint or not len(weight) or np.average(cycles, weights=weight) < MIN_FRINGES:
        raise no_carrier("it shows no fringes, or too few")
    axis = np.average((frequency / np.abs(frequency)) ** 2, weights=weight)
    if abs(axis) < 0.35:
        raise no_carrier("it shows no fringes that run one way")
    carrier = np.average(frequency * np.sign((frequency / np.sqrt(axis)).real), weights=weight)
    return rising((float(carrier.imag), float(carrier.real)))


def rising(carrier: Carrier) -> Carrier:
    """Of a carrier and its opposite, the one whose phase rises to the right, or upwards if the fringes lie flat."""
    down, across = carrier
    return carrier if (across if abs(across) >= abs(down) else -down) >= 0 else (-down, -across)


def no_carrier(reason: str) -> MetrologyError:
    return MetrologyError(
        f"one frame needs carrier fringes, but {reason}; tilt until there are 20 or more open fringes, "
        "or give three or more phase-shifted frames"
    )


def sideband(picture: Floats, carrier: Carrier, radius: float | None = None) -> Array:
    """The complex field `b exp(i phase)`, with the carrier still in its phase.

    The window is a soft disc of `radius` cycles per pixel round the carrier (by default 1.3 times its
    frequency), less the background and everything nearer to the other sideband.
    """
    size = float(np.hypot(*carrier))
    down, along = (fft.fftfreq(side).astype(np.float32) for side in picture.shape)

    def distance(sign: int) -> Floats:
        rise, run = (
            (axis - sign * centre + 0.5) % 1 - 0.5 for axis, centre in zip((down, along), carrier, strict=True)
        )
        return np.asarray(np.sqrt(rise[:, None] ** 2 + run**2))

    near, twin = distance(1), distance(-1)
    window = _ramp((twin - near) / (twin + near + 1e-9), 0.1, 0.35)
    window *= _ramp(-near / (radius or 1.3 * size), -1.2, -0.8)
    return np.asarray(2 * fft.ifft2(fft.fft2(picture - picture.mean()) * window))


def _ramp(values: Floats, low: float, high: float) -> Floats:
    rise = np.clip((values - low) / (high - low), 0, 1)
    return np.asarray(rise * rise * (3 - 2 * rise))


def local_mean(weight: Floats, sigma: float) -> Callable[[Array], Array]:
    """A weighted, nearly Gaussian mean of real or complex values, at a cost that `sigma` does not change."""
    side = max(2 * round(sigma) + 1, 3)
    reach = 3 * (side // 2)
    height = max(cached_rows(weight.shape), min(16 * reach, len(weight) // 2 + 1))

    def blur(values: Array, band: slice) -> Array:
        rows, own = widened(band, reach, reach)
        weighted = np.multiply(values[rows], weight[rows], dtype=_single(values), order="C")
        part = weighted.view(np.float32).reshape(*weighted.shape, -1)
        for _ in range(3):
            part = cv2.blur(part, (side, side), borderType=cv2.BORDER_CONSTANT)
        return part.reshape(len(part), -1).view(weighted.dtype)[own]

    ones = np.broadcast_to(np.float32(1), weight.shape)
    gain = banded(lambda band: 1 / np.maximum(blur(ones, band), 1e-4), weight.shape, np.float32, height)
    return lambda values: banded(lambda band: blur(values, band) * gain[band], weight.shape, _single(values), height)


def _single(values: Array) -> type:
    return np.complex64 if np.iscomplexobj(values) else np.float32
