"""Pixels that say nothing of the phase: finding them, and filling them in from the others."""

import cv2
import numpy as np

from metrology_kit.arrays import Floats, Mask
from psi_core.denoising.splines import smooth
from psi_core.phase.sampling import scattered

FAR, QUIET = 1.5, 0.35
"""Radians. A pixel this far from the estimate, among neighbours whose median is this near, is an impulse."""
HARMLESS = 0.003
"""Impulses are let through if together they add less than this to the RMS error."""
SPREADS = 4.5
"""An impulse is this many times as far off as its neighbours are on average."""
REACHES = (2.0, 2.0, 1.7, 1.7, 1.4, 1.4, 1.2, 1.2, 1.0, 1.0, 0.85, 0.85, 0.7, 0.7)
"""Stiff splines first settle wide gaps, and supple ones then follow the detail."""
BLOCK, WINDOW = 16, (11, 11)


def stuck(wrapped: Floats, valid: Mask) -> Mask:
    """Salt and pepper: pixels at the very ends of the interval, if there are far more of them than next to the ends."""
    sample = wrapped[at := scattered(wrapped.shape, 4000)][valid[at]]
    low, high = (sample.min(), sample.max()) if len(sample) else (0, 0)
    counts = np.count_nonzero(sample == low), np.count_nonzero(sample == high)
    beside = np.count_nonzero((sample < low + 0.1) | (sample > high - 0.1)) - sum(counts)
    if high - low < 2 * np.pi - 0.03 or min(counts) < 2 or not beside / 2 < sum(counts) < 0.9 * len(sample):
        return np.zeros_like(valid)
    return np.asarray(valid & ((wrapped == low) | (wrapped == high)))


def quiet_pixels(misfit: Floats, measured: Mask) -> Mask:
    """Those among which an impulse would stand out."""
    return np.asarray((cv2.medianBlur(cv2.convertScaleAbs(misfit, alpha=80), 5) < 80 * QUIET) & measured)


def repaired(observed: Floats, misfit: Floats, measured: Mask, quiet: Mask, domain: Mask) -> Floats:
    """`observed`, with impulses and unmeasured pixels interpolated. `misfit` is its excess over a rough estimate."""
    size = cv2.convertScaleAbs(misfit, alpha=80)
    far, ring = quiet & (size > 80 * FAR), np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
    measured = measured & ~(far & (cv2.dilate(size, ring) < 80 * QUIET))
    share = _typical_share(far, quiet) * np.pi / (np.pi - FAR)
    if not share and np.array_equal(measured, domain):
        return observed

    phase: Floats = observed - misfit
    weight: Floats = measured.astype(np.float32)
    limit: Floats | float = 1.0
    for reach in REACHES:
        if share:
            weight, limit = _trust(misfit, measured, limit, (3 * np.pi * HARMLESS**2 / share) ** (1 / 3))
        phase = smooth(phase + _spread(misfit, weight), domain, reach)
        misfit = (observed - phase).astype(np.float32)
    return np.asarray(phase + _spread(misfit, (weight > 0.5).astype(np.float32)))


def _typical_share(far: Mask, quiet: Mask) -> float:
    """The median over blocks. Impulses fall everywhere, while the estimate's own errors keep to edges."""
    counts, areas = (
        cv2.blur(part.astype(np.float32), (BLOCK, BLOCK), anchor=(0, 0))[::BLOCK, ::BLOCK] for part in (far, quiet)
    )
    return float(np.median(counts[areas > 0] / areas[areas > 0]))


def _trust(misfit: Floats, measured: Mask, limit: Floats | float, least: float) -> tuple[Floats, Floats]:
    """1 for a pixel that fits as its neighbours do and 0 for an impulse, and the misfit that parts them."""
    size = np.abs(misfit)
    weight = ((size < limit) & measured).astype(np.float32)
    spread = cv2.blur(weight * size, WINDOW) / (cv2.blur(weight, WINDOW) + 1e-3)
    limit = np.clip(SPREADS * spread, least, FAR)
    return ((size < limit) & measured).astype(np.float32), limit


def _spread(misfit: Floats, weight: Floats) -> Floats:
    """Pixels of weight 0 take their neighbours' misfit."""
    known = weight * misfit
    total, share = (cv2.GaussianBlur(part, (5, 5), 0.8) for part in (known, weight))
    return np.asarray(known + (1 - weight) * total / (share + 1e-3))
