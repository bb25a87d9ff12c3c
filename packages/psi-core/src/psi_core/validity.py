"""Which pixels count."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, Mask
from psi_core.phase.fringes import Fringes
from psi_core.phase.motion import saturated
from psi_core.phase.sampling import scattered

MIN_PIXELS = 100
MIN_MODULATION = 0.05
"""Of the typical modulation, inside a pupil whose edge is known."""
MIN_MODULATION_IN_FIELD = 0.12
"""Where modulation alone must tell the part from the stray light round it."""
MIN_MODULATION_OF_CARRIER = 0.18
"""One frame's modulation is blurred across edges."""
NYQUIST_SLOPE = 0.92 * np.pi


class Screened(NamedTuple):
    valid: Mask
    faint_share: float
    clipped_share: float


def screen(fringes: Fringes, region: Mask, *, edge_known: bool, min_modulation: float | None) -> Screened:
    """Keep the pixels of `region` whose fringe is clear of the noise and not clipped."""
    area = np.count_nonzero(region)
    if area < MIN_PIXELS:
        raise MetrologyError(f"nothing valid: the pupil and mask leave {area} pixels, and {MIN_PIXELS} are needed")
    at = scattered(region.shape, int(4000 * region.size / area))
    levels = fringes.modulation[at][region[at]]
    typical = float(np.median(levels[levels >= 0.25 * np.percentile(levels, 99.5)]))
    if min_modulation is None:
        share = MIN_MODULATION if edge_known else MIN_MODULATION_IN_FIELD
        share = MIN_MODULATION_OF_CARRIER if fringes.carrier else share
        least = max(share * typical, min(4 * fringes.noise, 0.3 * typical))
    else:
        least = min_modulation * typical
    clear = region & (fringes.modulation > least)
    # Noise alone passes now and then, but not on average. Its grain tells it from a misfit of the steps.
    grain = min(fringes.noise, float(np.median(np.abs(fringes.modulation[at[0], at[1] - 1][region[at]] - levels))))
    if min_modulation is None and least < 4 * grain:
        clear &= cv2.blur(np.nan_to_num(fringes.modulation), (7, 7)) > min(2.8 * grain, 0.6 * typical)
    valid = clear & ~fringes.clipped
    kept, clipped = np.count_nonzero(valid), np.count_nonzero(region & fringes.clipped)
    if clipped > kept:
        raise saturated(clipped / (clipped + kept))
    if kept < max(MIN_PIXELS, 0.05 * area * edge_known):
        raise MetrologyError(f"nothing valid: only {kept} of {area} pixels in the pupil show fringes; check the pupil")
    return Screened(valid, (area - kept - clipped) / area, clipped / area)


def check_resolved(phase: Floats, valid: Mask) -> None:
    """Refuse fringes that reach two pixels a cycle, or that are mere noise. Scattered 4x4 patches decide."""
    corners = scattered((phase.shape[0] - 3, phase.shape[1] - 3), 2000)
    patches, usable = (sliding_window_view(each, (4, 4))[corners] for each in (phase, valid))
    patches = patches[usable.all((1, 2))]
    if len(patches) < 20:
        return
    steps = np.stack([np.diff(patches, axis=axis).reshape(len(patches), -1) for axis in (1, 2)])
    slopes = np.cos(steps).mean(2) + 1j * np.sin(steps).mean(2)
    coherence = np.abs(slopes).mean(0)
    if np.mean((coherence > 0.8) & (np.abs(np.angle(slopes)).max(0) > NYQUIST_SLOPE)) > 0.002:
        raise MetrologyError(
            "the fringes are too dense to resolve: in places they reach two pixels a cycle; "
            "take out tilt or focus, magnify, or mask the steep part"
        )
    if np.median(coherence) < 0.45:
        raise MetrologyError(
            "no fringes that the pixels resolve: the phase of neighbouring pixels is unrelated, so the fringes "
            "are too dense or lost in noise; take out tilt or focus, or add light"
        )


def without_specks(valid: Mask) -> tuple[Mask, int]:
    """Drop islands under a thousandth of the valid area. Also returns the number that remain."""
    count, labels = cv2.connectedComponents(valid.view(np.uint8), connectivity=4)
    if count == 2:
        return valid, 1
    areas = np.bincount(labels[valid], minlength=count)
    large = areas >= max(areas.sum() / 1000, 16)
    if areas[large].sum() < 0.5 * areas.sum():
        raise MetrologyError(
            "nothing valid but scattered specks: the fringes are too faint or saturated in most places"
        )
    return large[labels], int(large.sum())
