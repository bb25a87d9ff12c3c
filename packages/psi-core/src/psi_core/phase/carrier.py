"""Wrapped phase from one frame with carrier fringes.

The Fourier sideband is right in the open, but blurs the pupil's edge and rings there and where the fringes
widen. So it only starts a local fit of `a + b cos(phase)` that uses the valid pixels alone.
"""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from psi_core import zernike
from psi_core.bands import pointwise
from psi_core.phase.angles import angles, exp_i
from psi_core.phase.fringes import Fringes
from psi_core.phase.sideband import Carrier, find_carrier, local_mean, no_carrier, sideband
from psi_core.pupil import Pupil
from psi_core.pupil_search import find_pupil, sharpen_pupil
from psi_core.unwrapping import unwrap
from psi_core.unwrapping.jumps import TAU
from psi_core.zernike_fit import ZernikeFit

METHOD = "one frame: Fourier sideband, refined by a local fit"
WINDOW_PERIODS = 0.3
"""Deviation of the local fit's window, in fringe periods. It sets the lateral resolution."""


class LocalFit(NamedTuple):
    """Maps of `window`, which reaches a fringe period past the valid pixels."""

    window: tuple[slice, slice]
    phase: Floats
    background: Floats
    fringe: Floats


def carrier_fringes(frame: Array, allowed: Mask | None) -> Fringes:
    """The sideband's phase and modulation."""
    usable = np.isfinite(frame) if allowed is None else np.isfinite(frame) & allowed
    if not usable.any():
        raise no_carrier("nothing valid is left of it")
    picture = np.where(usable, frame, frame[usable].mean()).astype(np.float32)
    carrier = find_carrier(picture)
    field = sideband(picture, carrier)
    modulation = np.where(usable, np.abs(field), np.float32(0))
    return Fringes(angles(field), modulation, np.zeros(frame.shape, bool), 0.0, METHOD, np.zeros(1), carrier=carrier)


def find_carrier_pupil(frame: Array, fringes: Fringes, carrier: Carrier) -> Pupil | None:
    """Find the pupil roughly in the modulation, and then where the fitted fringes stop explaining the frame."""
    period = 1 / float(np.hypot(*carrier))
    rough = find_pupil(fringes.modulation, 0.7 * period)
    if rough is None:
        return None
    known = fringes.modulation > 0
    inside = known & rough.mask(frame.shape, inset_px=0.15 * period)
    if np.count_nonzero(inside) < 100:
        return rough
    fit = _local_fit(frame, fringes.phase, inside, rough, period, rounds=2)
    picture = np.where(known, frame, 0)[fit.window].astype(np.float32)
    beyond = (known & ~rough.mask(frame.shape, inset_px=-0.15 * period))[fit.window]
    surround = local_mean(beyond.astype(np.float32), 0.5 * period)(picture)
    contrast = fit.background + fit.fringe - surround
    lit, scale = (cv2.blur(contrast * part, (3, 3)) for part in (picture - surround, contrast))
    share = np.zeros(frame.shape, np.float32)
    share[fit.window] = np.clip(lit / (scale + 1e-3 * scale.mean()), 0, 1.5)
    return sharpen_pupil(share, rough, 0.3 * period + 2)


def refine(frame: Array, fringes: Fringes, carrier: Carrier, valid: Mask, pupil: Pupil) -> Fringes:
    """Improve the phase on the valid pixels, and refuse if they turn out to hold no open fringes."""
    fit = _local_fit(frame, fringes.phase, valid, pupil, 1 / float(np.hypot(*carrier)), rounds=4)
    inside = valid[fit.window]
    swing = (frame[fit.window] - fit.background)[inside]
    if np.var(swing - fit.fringe[inside]) > 0.6 * np.var(swing):
        raise no_carrier("it shows no fringes that stand out from the noise")
    # Where the slope along the carrier reaches zero, one frame cannot tell which way the surface goes on.
    down, along = np.array(np.gradient(fit.phase))
    slope = (down * carrier[0] + along * carrier[1])[inside] / (TAU * (carrier[0] ** 2 + carrier[1] ** 2))
    if np.mean(slope < 0.3) > 0.035:
        raise no_carrier("its fringes close on themselves or turn back")
    phase = fringes.phase.copy()
    phase[fit.window] = (fit.phase + np.pi) % TAU - np.pi
    return replace(fringes, phase=phase)


def _local_fit(frame: Array, wrapped: Floats, valid: Mask, pupil: Pupil, period: float, rounds: int) -> LocalFit:
    """Each round demodulates by the last round's smoothed phase, and moves that by what is left."""
    sigma, margin = WINDOW_PERIODS * period, int(period) + 12
    whole = unwrap(wrapped, valid=valid)
    fit = ZernikeFit(whole, pupil, margin=margin)
    picture, weight = (np.where(fit.valid, frame[fit.window], 0).astype(np.float32), fit.valid.astype(np.float32))
    narrow, wide, widest = (local_mean(weight, factor * sigma) for factor in (1, 3, 4))
    background = widest(picture)
    modulation = np.sqrt(2 * np.abs(widest((picture - background) ** 2)))
    for _ in range(rounds):
        phase = fit.draw(fit.fitted(zernike.terms()))
        phase += narrow(pointwise(_known_difference, fit.valid, fit.values, phase))
        wave = pointwise(_wave, phase)
        field = modulation.astype(np.complex64)
        for _ in range(2):
            field += narrow(pointwise(_demodulated, picture, background, field, wave))
            background += wide(pointwise(_unexplained, picture, background, field, wave))
        modulation = wide(pointwise(np.abs, field))
        phase += pointwise(angles, field)
        np.copyto(whole[fit.window], phase, where=fit.valid)
        fit = ZernikeFit(whole, pupil, margin=margin)
    return LocalFit(fit.window, phase, background, modulation * pointwise(_wave, phase).real)


def _known_difference(valid: Mask, values: Floats, figure: Floats) -> Floats:
    return np.where(valid, values - figure, 0).astype(np.float32)


def _wave(phase: Floats) -> Array:
    return exp_i((phase - TAU * np.rint(phase / TAU)).astype(np.float32))


def _unexplained(picture: Floats, background: Floats, field: Array, wave: Array) -> Floats:
    return np.asarray(picture - background - (field * wave).real)


def _demodulated(picture: Floats, background: Floats, field: Array, wave: Array) -> Array:
    return np.asarray(2 * _unexplained(picture, background, field, wave) * wave.conj())
