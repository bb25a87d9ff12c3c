"""What a network is shown of a wrapped map."""

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.bands import over_bands
from psi_core.unwrapping.jumps import TAU

FEATURES = 6


def slope_features(wrapped: Floats, valid: Mask, multiple: int = 1) -> Array:
    """Cosine and sine of the phase, of its step to the right and of its step down, as int8.

    Unknown ones are 0, like those that are added to make each side a `multiple`.
    """
    features = np.zeros((FEATURES, *(side + -side % multiple for side in wrapped.shape)), np.int8)

    def fill(band: slice) -> None:
        wider = slice(band.start, band.stop + 1)
        _fill(*phasors(wrapped[wider], valid[wider]), features, band.start, band.stop)

    over_bands(fill, wrapped.shape, 128, heavy=True)
    return features


def plain_phase(wrapped: Floats, valid: Mask) -> Floats:
    """The published networks' one channel: the phase from -1 to 1, and 0 where it is unknown."""
    return (centred(np.where(valid, wrapped, 0)) / np.pi).astype(np.float32)[None]


def centred(wrapped: Floats) -> Floats:
    """Moved by whole cycles into -pi to pi. Values at either end stay."""
    return np.asarray(wrapped - TAU * np.rint(wrapped / (TAU + 1e-6)) if np.abs(wrapped).max() > 3.142 else wrapped)


def phasors(wrapped: Floats, valid: Mask) -> tuple[Floats, Floats]:
    """Cosine and sine, both 0 where the phase is unknown."""
    angle = np.where(valid, wrapped, 0).astype(np.float32, copy=False)
    return cv2.polarToCart(valid.astype(np.float32), angle)  # type: ignore[no-any-return]


@kernel
def _fill(cosine: Floats, sine: Floats, features: Array, top: int, bottom: int) -> None:
    rows, columns = cosine.shape
    full = np.float32(127)
    for r in range(bottom - top):
        x, y = cosine[r], sine[r]
        for c in range(columns):
            features[0, top + r, c], features[1, top + r, c] = np.int32(full * x[c]), np.int32(full * y[c])
        for axis in range(2 if r + 1 < rows else 1):
            next_x, next_y = cosine[r + axis, 1 - axis :], sine[r + axis, 1 - axis :]
            real, imaginary = features[2 + 2 * axis, top + r], features[3 + 2 * axis, top + r]
            for c in range(len(next_x)):
                real[c] = np.int32(full * (next_x[c] * x[c] + next_y[c] * y[c]))
                imaginary[c] = np.int32(full * (next_y[c] * x[c] - next_x[c] * y[c]))
