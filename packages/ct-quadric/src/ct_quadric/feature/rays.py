"""The edges that are seen first from a point."""

import numpy as np
from scipy import ndimage

from ct_quadric.points.sampling import deviation_of, spiral
from ct_quadric.volume import Volume
from metrology_kit.arrays import Floats

RAYS, BUNDLE = 300, 12
SIGNIFICANT = 4.5


def first_edges(volume: Volume, start: Floats, blur: float, reach: float) -> Floats:
    """(n, 3) places, on rays in all directions. `blur` is in the finest voxels, and `reach` in millimetres."""
    step, flat = volume.pitch.min() * blur / 2, len(volume.values) == 1
    headings = spiral(((np.arange(RAYS) + 0.5) / RAYS * 2 - 1) * (not flat))
    places = start + step * np.arange(-4, reach / step)[:, None] * headings[:, None]
    # A bundle of parallel rays averages the noise, and reads only the voxels that it passes.
    offsets = np.random.default_rng(0).normal(0, 1, (BUNDLE // 2, 3)) * np.maximum(1.6 * step, 0.4 * volume.pitch)
    offsets[:, 2] *= not flat
    profiles = np.mean([volume.at(places + offset)[0] for offset in (*offsets, *-offsets)], 0)
    slopes = ndimage.gaussian_filter1d(profiles, 2, order=1, truncate=3, mode="nearest")[:, 4:]
    sizes = np.nan_to_num(np.abs(slopes))
    if not sizes.any():
        return np.empty((0, 3))
    changes = np.diff(slopes[:, ::4], axis=1)
    noise = deviation_of(changes[known]) / 1.6 if (known := np.isfinite(changes)).any() else np.inf
    # Weak ripples are passed over if a much stronger edge follows closely.
    peaks = (sizes == ndimage.maximum_filter1d(sizes, 5)) & (sizes > 0.35 * ndimage.maximum_filter1d(sizes, 21))
    peaks &= sizes > max(SIGNIFICANT * noise, 1e-3 * sizes.max())
    hit = np.flatnonzero(peaks.any(1))
    return np.asarray(places[hit, 4 + peaks[hit].argmax(1)])
