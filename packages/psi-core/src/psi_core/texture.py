"""Slope and power spectral density. Without a pixel size, lengths across the surface are in pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import fft

from metrology_kit.arrays import Floats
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
    pixel_mm = surface.raw.pixel_mm
    height = surface.height_nm * (0.5 / (pixel_mm or 1))
    x, y = np.full((2, *height.shape), np.nan)
    x[:, 1:-1], y[1:-1] = height[:, 2:] - height[:, :-2], height[:-2] - height[2:]
    x[np.isnan(height)] = y[np.isnan(height)] = np.nan
    squared = x * x + y * y
    squared = squared[np.isfinite(squared)]
    return Slope(x, y, float(np.sqrt(squared.mean())) if len(squared) else None, "urad" if pixel_mm else "nm/px")


def psd(surface: Surface) -> Spectrum:
    """The spectrum of `height_nm`, tapered towards its edge and its holes so that they add no false detail."""
    valid = np.isfinite(surface.height_nm)
    left, top, width, height = cv2.boundingRect(valid.view(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    inside = np.pad(valid[window], 1).view(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 5)[1:-1, 1:-1]
    taper = np.sin(np.pi / 2 * np.minimum(depth / (0.3 * depth.max()), 1)) ** 2
    values = np.where(valid[window], surface.height_nm[window], 0).astype(np.float32)
    values = taper * (values - np.float32(np.average(values, weights=taper)))

    pitch = surface.raw.pixel_mm or 1.0
    shape = tuple(fft.next_fast_len(side, real=True) for side in values.shape)
    density = np.abs(fft.rfft2(values, shape)) ** 2 * (pitch**2 / float((taper**2).sum()))
    rings = max(min(shape), 4)
    ring = np.rint(np.hypot(fft.fftfreq(shape[0])[:, None], fft.rfftfreq(shape[1])) * rings).astype(int).ravel()
    mirrored = np.broadcast_to(np.where(np.arange(density.shape[1]) == 0, 1.0, 2.0), density.shape).ravel()
    total, count = (np.bincount(ring, part)[1 : rings // 2 + 1] for part in (density.ravel() * mirrored, mirrored))
    kept = np.flatnonzero(count)
    return Spectrum((kept + 1) / (rings * pitch), total[kept] / count[kept], "mm" if surface.raw.pixel_mm else "px")
