"""Filtered back-projection for a fan beam and a flat line detector (Kak and Slaney, section 3.4.2)."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy import fft

from metrology_kit.arrays import Floats
from metrology_kit.compiled import kernel

TILE = 16


@dataclass(frozen=True)
class Geometry:
    """The defaults are the paper's. The detector is as fine as the picture, once scaled to the axis."""

    pixels: int = 2048
    pixel_mm: float = 0.2 * 1650 / 1950
    slices: int = 20
    spacing_mm: float = 1.0
    thickness_mm: float = 1.0
    views: int = 360
    source_mm: float = 1650.0
    """From the axis."""

    @property
    def places(self) -> Floats:
        """Of the pixels' centres and of the detector's, from the axis."""
        return (np.arange(self.pixels) - (self.pixels - 1) / 2) * self.pixel_mm

    @property
    def angles(self) -> Floats:
        """The source is at `source_mm` (cos, sin), and the detector runs along (-sin, cos)."""
        return np.arange(self.views) * (2 * np.pi / self.views)


def reconstruct(sinogram: Floats, geometry: Geometry, places: Floats | None = None) -> Floats:
    """From line integrals (slice, view, detector) to attenuation per mm (slice, y, x).

    `places` stand in for the geometry's along x and y, and must be as symmetric about the axis.
    """
    places = geometry.places if places is None else places
    # Views a quarter turn apart meet the turned grid alike, so they are back-projected side by side, like the slices.
    turns = 1 if geometry.views % 4 else 4
    count, angles = len(sinogram), geometry.angles[: geometry.views // turns]
    filtered = np.zeros((len(angles), geometry.pixels + 2, count, turns), np.float32)
    weight, size = geometry.source_mm / np.hypot(geometry.source_mm, geometry.places), 2 * geometry.pixels
    lag = fft.fftfreq(size, 1 / size)
    ramp = fft.rfft(-2 / (np.pi**2 * geometry.pixel_mm * (4 * lag**2 - 1))).real  # Shepp and Logan's
    for index, views in enumerate(sinogram):
        rows = fft.irfft(fft.rfft(views * weight, size) * ramp)[:, : geometry.pixels] * (np.pi / geometry.views)
        filtered[:, 1:-1, index] = np.moveaxis(rows.reshape(turns, len(angles), -1), 0, 2)
    lanes = filtered.reshape(*filtered.shape[:2], -1)
    volume, tops = np.zeros((count, len(places), len(places)), np.float32), range(0, len(places), TILE)

    def project(top: int) -> Floats:
        y = places[top : top + TILE]
        blocks = [
            _back_project(lanes, angles, places[left : left + TILE], y, geometry.source_mm, geometry.pixel_mm)
            for left in range(0, len(places), TILE)
        ]
        return np.concatenate(blocks, 1).reshape(len(y), -1, count, turns)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for top, sums in zip(tops, pool.map(project, tops), strict=True):  # added in order, so that a seed repeats
            for turn in range(turns):
                np.rot90(volume, turn, (1, 2))[:, top : top + TILE] += np.moveaxis(sums[..., turn], 2, 0)
    return volume


@kernel
def _back_project(filtered: Floats, angles: Floats, x: Floats, y: Floats, source_mm: float, pixel_mm: float) -> Floats:
    lanes, last = filtered.shape[2], filtered.shape[1] - 1
    sums = np.zeros((len(y), len(x), lanes), np.float32)
    for view in range(len(angles)):
        cosine, sine, line = np.cos(angles[view]), np.sin(angles[view]), filtered[view]
        for r in range(len(y)):
            for c in range(len(x)):
                nearness = source_mm / (source_mm - x[c] * cosine - y[r] * sine)
                place = nearness * (y[r] * cosine - x[c] * sine) / pixel_mm + last / 2
                if 0 <= place < last:
                    cell = np.uint64(place)
                    upper = np.float32((place - cell) * nearness**2)
                    lower = np.float32(nearness**2) - upper
                    for lane in range(lanes):
                        sums[r, c, lane] += lower * line[cell, lane] + upper * line[cell + np.uint64(1), lane]
    return sums
