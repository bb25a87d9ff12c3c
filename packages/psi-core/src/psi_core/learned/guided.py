"""From a network's slopes to a phase.

The flow solver unwraps the map, expecting those slopes. Under heavy noise, each pixel is first averaged with its
neighbours, their phases carried to it along the slopes, so that dense fringes lose their noise and keep their
contrast; cuts then go where the network is in doubt. Elsewhere they go where the steps stray from the slopes, which
shows cliffs too thin for the network to see.
"""

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.bands import over_bands, widened
from psi_core.denoising import denoised, despeckled, refine
from psi_core.denoising.outliers import stuck
from psi_core.learned.features import phasors
from psi_core.learned.slopes import Network, predict_slopes
from psi_core.phase.angles import fill_angles
from psi_core.unwrapping.auto import route
from psi_core.unwrapping.branch_cuts import unwrap_branch_cuts
from psi_core.unwrapping.gaps import cells_touching, closed
from psi_core.unwrapping.integrate import integrate
from psi_core.unwrapping.jumps import ACROSS, DOWN, charges, nearest_congruent, shortest_jumps
from psi_core.unwrapping.prices import price_expected_steps

CARRIED = 0.6
"""The share of a phasor that passes one step of which the network is sure."""
DOUBT = 0.5
"""The error in radians at which half as much passes."""
NOISY, AREA, FILLING = 0.22, (9, 9), 0.02
"""Noise is heavy where this share of steps strays by a radian, in an area of every third pixel. Elsewhere only
enough passes to fill gaps."""
BAND, MARGIN = 128, 16
FEW, MOST, CLOSE = 5e-4, 200, 5
"""Residues for each pixel and in all, and the pixels between partners."""


def unwrap_guided(network: Network, wrapped: Floats, valid: Mask, *, denoise: bool) -> Floats:
    """A map with no residues, or only a few close pairs, leaves the network nothing to decide."""
    jumps = shortest_jumps(wrapped)
    direct = integrate(wrapped, valid, jumps)
    if direct is None and _only_close_pairs(jumps, valid):
        direct = unwrap_branch_cuts(wrapped, valid, None)
    del jumps
    if direct is not None:
        return denoised(wrapped, valid, direct) if denoise else direct
    measured, domain = valid & ~stuck(wrapped, valid), closed(valid)
    slopes = predict_slopes(network, wrapped, measured)
    noisy = _noisy(wrapped, valid, slopes)
    estimate = integrate_slopes(wrapped, measured, domain, slopes, noisy)
    del slopes
    unwrapped = nearest_congruent(wrapped, estimate)
    unwrapped[~valid] = np.nan
    if denoise:
        if not noisy[valid].all():
            np.copyto(estimate, despeckled(estimate, domain), where=~noisy)
        np.copyto(unwrapped, refine(unwrapped, measured, domain, estimate), where=valid)
    return unwrapped


def integrate_slopes(wrapped: Floats, measured: Mask, domain: Mask, slopes: Floats, noisy: Mask) -> Floats:
    """An unwrapped phase on `domain`, from the pixels that are `measured`. It is smoothed where they are `noisy`."""
    averaged, variance = np.empty(wrapped.shape, np.float32), np.empty((2, *wrapped.shape), np.float32)

    def average(band: slice) -> None:
        wider, own = widened(band, MARGIN, MARGIN)
        x, y = phasors(wrapped[wider], measured[wider])
        most = np.where(noisy[wider], np.float32(CARRIED), np.float32(FILLING))
        for axis, carry in (ACROSS, _carry_across), (DOWN, _carry_down):
            share = most / (1 + np.square(slopes[2 + axis, wider] * (1 / DOUBT)))
            carry(x, y, *cv2.polarToCart(share, slopes[axis, wider]))
        x, y = x[own], y[own]
        fill_angles(y.ravel(), x.ravel(), averaged[band].ravel())
        variance[:, band] = (4 * np.square(slopes[2:, band]) + 1 / (x * x + y * y + np.float32(0.1))) * noisy[band]

    over_bands(average, wrapped.shape, BAND, heavy=True)
    return route(averaged, domain, price_expected_steps(averaged, domain, slopes, variance))


def _noisy(wrapped: Floats, valid: Mask, slopes: Floats) -> Mask:
    start, right, below = np.s_[:-1:3, :-1:3], np.s_[:-1:3, 1::3], np.s_[1::3, :-1:3]
    known = valid[start] & valid[right] & valid[below]
    if not known.any():
        return np.zeros_like(valid)
    strays = sum(
        (np.cos((wrapped[end] - wrapped[start]).astype(np.float32) - slopes[axis][start]) < np.cos(1)) * known
        for axis, end in ((ACROSS, right), (DOWN, below))
    )
    strayed, counted = (cv2.blur(np.float32(part), AREA) for part in (strays, 2 * known))
    heavy = (strayed > NOISY * counted + 1e-4).view(np.uint8)
    return np.asarray(cv2.resize(heavy, wrapped.shape[::-1], interpolation=cv2.INTER_NEAREST).view(bool))


def _only_close_pairs(jumps: Array, valid: Mask) -> bool:
    """Whether each residue lies in a small group whose charges cancel, or is next to the border or a gap."""
    ground = cells_touching(~valid)
    ground[0] = ground[:, 0] = True
    charge = charges(jumps) * ~ground
    if not 0 < np.count_nonzero(charge) <= min(FEW * charge.size, MOST):
        return False
    rows, columns = np.divmod(np.flatnonzero(charge), charge.shape[1])
    apart = np.maximum(np.abs(rows - rows[:, None]), np.abs(columns - columns[:, None]))
    group = (apart <= CLOSE).astype(np.float32)
    for _ in range(3):
        group = np.minimum(group @ group, 1)
    unpaired = np.flatnonzero(group @ charge[rows, columns])
    return bool((group * apart).max() <= 3 * CLOSE) and all(
        ground[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3].any()
        for row, column in zip(rows[unpaired], columns[unpaired], strict=True)
    )


@kernel
def _carry_across(x: Floats, y: Floats, turn_x: Floats, turn_y: Floats) -> None:
    """Add to each phasor all that reaches it from the left and from the right. A step multiplies by its turn."""
    ahead = np.empty(x.shape[1], np.complex64)
    for r in range(x.shape[0]):
        carried = 0j
        for c in range(x.shape[1]):
            ahead[c] = carried
            carried = (carried + complex(x[r, c], y[r, c])) * complex(turn_x[r, c], turn_y[r, c])
        carried = 0j
        for c in range(x.shape[1] - 1, -1, -1):
            carried = carried * complex(turn_x[r, c], -turn_y[r, c]) + complex(x[r, c], y[r, c])
            x[r, c], y[r, c] = carried.real + ahead[c].real, carried.imag + ahead[c].imag


@kernel
def _carry_down(x: Floats, y: Floats, turn_x: Floats, turn_y: Floats) -> None:
    """The same from above and below, a whole row at a time."""
    above_x, above_y = np.zeros_like(x), np.zeros_like(y)
    for r in range(len(x) - 1):
        for c in range(x.shape[1]):
            real, imaginary = x[r, c] + above_x[r, c], y[r, c] + above_y[r, c]
            above_x[r + 1, c] = real * turn_x[r, c] - imaginary * turn_y[r, c]
            above_y[r + 1, c] = real * turn_y[r, c] + imaginary * turn_x[r, c]
    for r in range(len(x) - 2, -1, -1):
        below_x, below_y, here_x, here_y = x[r + 1], y[r + 1], x[r], y[r]
        for c in range(x.shape[1]):
            here_x[c] += below_x[c] * turn_x[r, c] + below_y[c] * turn_y[r, c]
            here_y[c] += below_y[c] * turn_x[r, c] - below_x[c] * turn_y[r, c]
    x += above_x
    y += above_y
