"""Giving back what smoothing took, wherever it stands clear of the local noise."""

import cv2
import numpy as np

from metrology_kit.arrays import Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.unwrapping.gaps import extend

LEVELS = ((0.89, 2.2), (0.052, 2.8), (0.0105, 3.2), (0.0025, 3.5), (0.0006, 3.5))
"""For each level of a Laplacian pyramid: its variance under white noise of variance 1, and the multiple that counts."""
CORNER = np.array([1, -2, 1], np.float32) / np.float32(6**0.5)
"""Along both axes, this passes white noise at full strength and almost no surface."""
MEDIAN_OVER_MEAN = 0.8


def noise_variance(left: Floats, domain: Mask) -> Floats:
    """Of white noise, on a grid four times as coarse. It is taken from the finest scale, by medians."""
    whole = cv2.erode(domain.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=(0,)).astype(np.float32)
    power, share = (
        cv2.blur(part, (4, 4), anchor=(0, 0))[::4, ::4]
        for part in (np.square(cv2.sepFilter2D(left, -1, CORNER, CORNER)) * whole, whole)
    )
    known = share > 0.3
    if not known.any():
        return np.asarray(np.zeros_like(power))
    variance = cv2.medianBlur(extend(power / np.maximum(share, 0.3), known), 5)
    # Running sums leave noise-free ground a hair below zero.
    return np.maximum(cv2.blur(variance, (5, 5)), 0) / MEDIAN_OVER_MEAN  # type: ignore[no-any-return]


def detail(left: Floats, variance: Floats, level: int = 0) -> Floats:
    """The part of `left` that noise of this variance cannot explain."""
    size, (share, multiple) = left.shape[::-1], LEVELS[level]
    band = left
    if deeper := level + 1 < len(LEVELS) and min(size) >= 4:
        coarse = cv2.pyrDown(left)
        band = left - cv2.pyrUp(coarse, dstsize=size)
    kept = _gated(band, cv2.blur(band * band, (5, 5)), cv2.resize(variance * (share * multiple), size))
    return np.asarray(kept + cv2.pyrUp(detail(coarse, variance, level + 1), dstsize=size) if deeper else kept)


@kernel
def _gated(band: Floats, power: Floats, threshold: Floats) -> Floats:
    """Nothing passes up to the threshold, and nearly all from twice that."""
    kept = np.empty_like(band)
    for r in range(len(band)):
        for c in range(band.shape[1]):
            ratio = threshold[r, c] / power[r, c] if power[r, c] > threshold[r, c] else np.float32(1)
            kept[r, c] = band[r, c] * (np.float32(1) - ratio * ratio * ratio)
    return kept
