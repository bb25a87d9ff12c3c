"""Refocusing by the angular spectrum."""

from collections.abc import Callable

import cv2
import numpy as np
from scipy import fft, optimize

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, Mask

MARGIN = 0.15
"""Of each side, added so that light which leaves the picture does not come back in."""
SEARCHED_BLUR, SEARCH_STEPS, SEARCHED_SIDE = 0.2, 61, 512


def refocus(field: Array, distance_um: float, *, wavelength_nm: float, pixel_um: float) -> Array:
    """The field that much further along the light's way, in air. The phase that a plane wave would gain is left out.

    The field's phase is a delay, so it is positive for cells.
    """
    return _propagator(field, wavelength_nm, pixel_um, MARGIN)(distance_um)


def best_focus(field: Array, objects: Mask, *, wavelength_nm: float, pixel_um: float) -> float:
    """The distance at which the amplitude varies least round `objects`, against its local mean.

    A clear object then vanishes, and a dark one loses its fringes. The search ends where the finest detail would
    be blurred over a fifth of the picture.
    """
    if not objects.any():
        raise MetrologyError("nothing stands out from the slide to focus on; give the distance")
    weight = cv2.dilate(objects.view(np.uint8), np.ones((9, 9), np.uint8)).astype(np.float32)
    window = _fullest(weight)
    propagate, weight = _propagator(field[window], wavelength_nm, pixel_um, 0), weight[window]

    def variation(distance_um: float) -> float:
        amplitude = np.abs(propagate(distance_um))
        slope = cv2.magnitude(*(cv2.Sobel(amplitude, -1, *order) for order in ((1, 0), (0, 1))))
        return float(np.sum(weight * slope / (cv2.blur(amplitude, (25, 25)) + 1e-20)))

    farthest = SEARCHED_BLUR * min(field.shape) * 2000 * pixel_um**2 / wavelength_nm
    even = np.linspace(-1, 1, SEARCH_STEPS)
    tried = farthest * even * (0.15 + 0.85 * np.abs(even))
    best = int(np.clip(np.argmin([variation(each) for each in tried]), 1, SEARCH_STEPS - 2))
    options = {"xatol": farthest / min(field.shape) / 4}
    return float(optimize.minimize_scalar(variation, bounds=(tried[best - 1], tried[best + 1]), options=options).x)  # type: ignore[call-overload]


def _fullest(weight: Floats) -> tuple[slice, slice]:
    size = np.minimum(weight.shape, SEARCHED_SIDE)
    held = cv2.GaussianBlur(weight[::8, ::8], (0, 0), SEARCHED_SIDE / 32, borderType=cv2.BORDER_CONSTANT)
    top, left = np.clip(8 * np.array(np.unravel_index(held.argmax(), held.shape)) - size // 2, 0, weight.shape - size)
    return np.s_[top : top + size[0], left : left + size[1]]


def _propagator(field: Array, wavelength_nm: float, pixel_um: float, margin: float) -> Callable[[float], Array]:
    rows, columns = field.shape
    shape = [fft.next_fast_len(int(side * (1 + 2 * margin))) for side in field.shape]
    top, left = (shape[0] - rows) // 2, (shape[1] - columns) // 2
    spectrum = fft.fft2(np.pad(field, [(top, shape[0] - rows - top), (left, shape[1] - columns - left)], "edge"))
    sines = np.add.outer(*((fft.fftfreq(side, pixel_um) * wavelength_nm / 1000) ** 2 for side in shape))
    lag: Floats = (2000 * np.pi / wavelength_nm * (np.sqrt(np.maximum(1 - sines, 0)) - 1)).astype(np.float32)
    spectrum[sines >= 1] = 0

    def propagate(distance_um: float) -> Array:
        angle = lag * float(distance_um)
        moved = spectrum * (np.cos(angle) + 1j * np.sin(angle))
        return np.asarray(
            fft.ifft2(moved, workers=cv2.getNumThreads(), overwrite_x=True)[top : top + rows, left : left + columns]
        )

    return propagate
