"""Estimating the noise-free phase.

A map that is the true phase plus white noise is smoothed as far as cross-validation allows, and gets back any detail
that stands clear of that noise. With no noise, nothing changes. Under light noise the unwrapped map is such a map,
once its outliers are repaired. Under heavy noise, pixels wrap; so each round asks them how far the estimate is off
by the sine of their misfit, which no wrap can mislead.
"""

import cv2
import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.denoising.detail import detail, noise_variance
from psi_core.denoising.outliers import quiet_pixels, repaired, stuck
from psi_core.denoising.splines import best_reach, smooth
from psi_core.unwrapping.gaps import closed, extend

MOST_ROUNDS = 6
SETTLED = 0.12
"""Radians RMS. After a change this small the sine was straight, and another round would add nothing."""
LEAST_COHERENCE = 0.3
WINDOW = (25, 25)
BLOCK, BAND = 8, 64


def denoised(wrapped: Floats, valid: Mask, unwrapped: Floats) -> Floats:
    """From a map that is unwrapped but still noisy."""
    measured = valid & ~stuck(wrapped, valid)
    return np.where(valid, refine(unwrapped, measured, closed(valid), despeckled(unwrapped, measured)), np.nan)


def despeckled(unwrapped: Floats, known: Mask) -> Floats:
    """A first estimate under light noise."""
    return np.asarray(cv2.medianBlur(extend(unwrapped, known).astype(np.float32), 5).astype(np.float64))


def refine(unwrapped: Floats, measured: Mask, domain: Mask, phase: Floats) -> Floats:
    """`phase` is a smooth estimate on `domain`, and is used up. Only `measured` pixels of `unwrapped` are consulted."""
    phase[~domain] = 0
    misfit = _misfit(unwrapped, phase, measured)
    quiet = quiet_pixels(misfit, measured)
    if np.count_nonzero(quiet) > np.count_nonzero(measured) / 2:
        return _filtered(repaired(phase + misfit, misfit, measured, quiet, domain), measured, domain)
    if not _has_fringes(unwrapped, measured):
        raise MetrologyError("the map holds only noise, so there is no phase to estimate; check the light and the mask")
    for _ in range(MOST_ROUNDS):
        earlier = phase[::3, ::3].copy()
        phase += _correction(misfit, measured, domain)
        phase = _filtered(phase, measured, domain)
        if np.sqrt(np.mean((phase[::3, ::3] - earlier) ** 2)) < SETTLED:
            break
        misfit = _misfit(unwrapped, phase, measured)
    return phase


def _has_fringes(phase: Floats, measured: Mask) -> bool:
    """Whether the steps within small blocks agree better than chance, in one block or on average over a band.

    For pure noise, the squared length of a block's summed unit steps is exponential, with their number as its mean.
    """
    for top in range(0, len(phase), BAND):
        known = measured[top : top + BAND]
        field, powers = known * np.exp(1j * np.where(known, phase[top : top + BAND], 0).astype(np.float32)), []
        for steps in field[1:] * field[:-1].conj(), field[:, 1:] * field[:, :-1].conj():
            starts = [np.arange(0, side, BLOCK) for side in steps.shape]
            sums, counts = (
                np.add.reduceat(np.add.reduceat(each, starts[0], 0), starts[1], 1) for each in (steps, np.abs(steps))
            )
            powers += list(np.abs(sums[counts > 8]) ** 2 / counts[counts > 8])
        if powers and (max(powers) > 22 or (np.mean(powers) - 1) * len(powers) ** 0.5 > 5):
            return True
    return False


def _filtered(noisy: Floats, measured: Mask, domain: Mask) -> Floats:
    reach = best_reach(noisy, domain)
    phase = smooth(noisy, domain, reach)
    left = np.subtract(noisy, phase, out=np.empty(phase.shape, np.float32))
    variance = noise_variance(left, domain)
    phase += detail(left, variance * _doubt(measured, domain)) * domain
    return phase


def _doubt(measured: Mask, domain: Mask) -> Floats:
    """On the noise's grid. Filled gaps hide noise from its estimate, and leave the pixels between them standing out."""
    inside, known = (cv2.blur(each[::2, ::2].astype(np.float32), (5, 5))[::2, ::2] for each in (domain, measured))
    return np.asarray(((inside + 0.01) / (known + 0.01)) ** 4)


def _correction(misfit: Floats, measured: Mask, domain: Mask) -> Floats:
    """Fisher's scoring: the sine, over the local mean of the cosine by which noise and gaps weaken it."""
    cosine, sine = cv2.polarToCart(measured.astype(np.float32), misfit)
    coherence = cv2.blur(cosine, WINDOW)
    if not domain.all():
        coherence /= cv2.blur(domain.astype(np.float32), WINDOW) + 1e-6
    return np.asarray(sine / np.maximum(coherence, LEAST_COHERENCE))


@kernel
def _misfit(unwrapped: Floats, phase: Floats, measured: Mask) -> Floats:
    misfit = np.empty(phase.shape, np.float32)
    for r in range(len(phase)):
        for c in range(phase.shape[1]):
            misfit[r, c] = unwrapped[r, c] - phase[r, c] if measured[r, c] else 0.0
    return misfit
