"""Slope and power spectral density. Without a pixel size, lengths across the surface are in pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from metrology_kit.arrays import Array, Floats
from psi_core.bands import banded, cached_rows, over_bands
from psi_core.surface import Surface


@dataclass(frozen=True)
class Slope:
    x: Floats
    """To the right; NaN where a neighbour is missing."""
    y: Floats
    """Upwards."""
    rms: float | None
    """Of the magnitude; None if no pixel has all four neighbours."""
    unit: str


@dataclass(frozen=True)
class Spectrum:
    frequency: Floats
    """Cycles per `length_unit`."""
    density: Floats
    """nm^2 length^2, averaged over rings. Its integral over the frequency plane is the variance."""
    length_unit: str


def slope(surface: Surface) -> Slope:
    """Central differences of `height_nm`, in microradians."""
    height, pixel_mm = surface.height_nm, surface.raw.pixel_mm
    x, y = np.empty(height.shape), np.empty(height.shape)

    def fill(band: slice) -> tuple[float, int]:
        rows = height[max(band.start - 1, 0) : band.stop + 1] * (0.5 / (pixel_mm or 1))
        framed = np.pad(rows, [(int(band.start == 0), int(band.stop == len(x))), (1, 1)], constant_values=np.nan)
        gaps = 0 * framed[1:-1, 1:-1]
        x[band], y[band] = framed[1:-1, 2:] - framed[1:-1, :-2] + gaps, framed[:-2, 1:-1] - framed[2:, 1:-1] + gaps
        squared = x[band] ** 2 + y[band] ** 2
        known = np.isfinite(squared)
        return squared[known].sum(), int(np.count_nonzero(known))

    total, count = np.sum(over_bands(fill, x.shape, cached_rows(x.shape)), 0)
    return Slope(x, y, float(np.sqrt(total / count)) if count else None, "urad" if pixel_mm else "nm/px")


def psd(surface: Surface) -> Spectrum:
    """The spectrum of `height_nm`, tapered towards its edge and its holes so that they add no false detail."""
    values, energy = _tapered(surface.height_nm)
    shape = tuple(fft.next_fast_len(side, real=True) for side in values.shape)
    spectrum = fft.rfft2(values, shape, workers=cv2.getNumThreads())
    rings, pitch = max(min(shape), 4), surface.raw.pixel_mm or 1.0
    down, across = (rings * fft.fftfreq(shape[0])[:, None]) ** 2, (rings * fft.rfftfreq(shape[1])) ** 2

    def ring_sums(band: slice) -> list[Array]:
        ring = np.rint(np.sqrt(down[band] + across)).astype(int)
        mirrored = np.broadcast_to(np.where(across == 0, 1.0, 2.0), ring.shape)
        parts = mirrored * np.abs(spectrum[band]) ** 2, mirrored
        return [np.bincount(ring.ravel(), part.ravel(), rings)[1 : rings // 2 + 1] for part in parts]

    total, count = np.sum(over_bands(ring_sums, spectrum.shape, cached_rows(spectrum.shape), heavy=True), 0)
    kept = np.flatnonzero(count)
    density = total[kept] / count[kept] * (pitch**2 / energy)
    return Spectrum((kept + 1) / (rings * pitch), density, "mm" if surface.raw.pixel_mm else "px")


def _tapered(heights: Floats) -> tuple[Floats, float]:
    """Cropped to the known ones and about their mean, with the sum of the taper's squares."""
    valid = np.isfinite(heights)
    left, top, width, height = cv2.boundingRect(valid.view(np.uint8))
    heights, valid = (each[top : top + height, left : left + width] for each in (heights, valid))
    depth = cv2.distanceTransform(np.pad(valid, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    reach = 0.3 * depth.max()
    taper = banded(lambda band: np.sin(np.pi / 2 * np.minimum(depth[band] / reach, 1)) ** 2, valid.shape)
    values = banded(lambda band: taper[band] * np.where(valid[band], heights[band], 0), valid.shape)
    return cv2.scaleAdd(taper, -float(values.sum() / taper.sum()), values, values), cv2.norm(taper, cv2.NORM_L2SQR)
