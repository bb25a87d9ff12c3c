"""From a user's picture to what the network sees."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, check_size, real_array
from metrology_kit.images import read_image

NEUTRAL, SPREAD = 128, 40
"""The levelled value midway between track and gap, and its unit."""
LEAST_CONTRAST = 4.0


def as_rgb(picture: ArrayLike | str | Path) -> Array:
    """8-bit RGB, from a file or from a grey, RGB or RGBA array of any depth."""
    array = read_image(Path(picture)) if isinstance(picture, str | Path) else np.asanyarray(picture)
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))):
        raise MetrologyError(f"a picture is (row, column) or (row, column, 3) RGB, got shape {array.shape}")
    check_size("the picture", *array.shape[:2])
    array = real_array("the picture", np.atleast_3d(array)[..., :3])
    if array.dtype != np.uint8:
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise MetrologyError("the picture has NaN or masked pixels, which might hide a defect; crop them away")
        # The file does not say how many of its bits the camera filled.
        full = next((top for top in (1, 255, 1023, 4095, 16383, 65535) if top >= array.max()), array.max())
        array = np.atleast_3d(cv2.convertScaleAbs(array.astype(np.float32).clip(0), alpha=255 / float(full)))
    return array if array.shape[2] == 3 else cv2.cvtColor(array, cv2.COLOR_GRAY2RGB)


def brightest(image: Array) -> Array:
    """Each pixel's highest channel."""
    red, green, blue = cv2.split(image)
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def halved(image: Array) -> Array:
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    return np.asarray(cv2.resize(image[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA))


def resized(image: Array, scale: float) -> Array:
    """Without aliasing. Lengths change by exactly `scale`, whatever the rounding of the sides."""
    while scale <= 0.5 and min(image.shape[:2]) > 3:
        image, scale = halved(image), 2 * scale
    return np.asarray(
        cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    )


def levelled(image: Array, colour: ArrayLike, step: ArrayLike) -> Array:
    """Each pixel's highest, middle and lowest channel, in units of the tracks' contrast.

    So the mask's hue, the exposure and the contrast drop out. A soft limit keeps bright pads in range.
    """
    red, green, blue = cv2.split(image)
    high, low = cv2.max(red, green), cv2.min(red, green)
    ranked = cv2.merge([cv2.max(high, blue), cv2.max(low, cv2.min(high, blue)), cv2.min(low, blue)])
    contrast = max(float(np.abs(step).max()), LEAST_CONTRAST)
    table = NEUTRAL + SPREAD * np.arcsinh(
        np.subtract.outer(np.arange(256), np.sort(colour)[::-1]) * (np.array([2, 1, 1]) / contrast)
    )
    return np.asarray(cv2.LUT(ranked, table.round().clip(0, 255).astype(np.uint8)[:, None]))
