"""The default unwrapper: direct integration where that is exact, and minimum-cost flow where it is not."""

import cv2
import numpy as np

from metrology_kit.arrays import Floats, Mask
from psi_core.unwrapping.flow import cancel_residues
from psi_core.unwrapping.gaps import cells_touching, extend, outside
from psi_core.unwrapping.integrate import integrate, integrate_consistent
from psi_core.unwrapping.jumps import nearest_congruent, shortest_jumps
from psi_core.unwrapping.polish import polish
from psi_core.unwrapping.prices import Priced, price_steps


def unwrap_auto(phase: Floats, valid: Mask, weight: Floats | None) -> Floats:
    direct = integrate(phase, valid, shortest_jumps(phase))
    if direct is not None:
        return direct

    priced = price_steps(phase, valid, weight)
    if priced.pure_noise is None:
        return _solve(phase, valid, priced)

    # Pure noise holds no information and costs the solver dearly, so it follows its surroundings.
    informative = valid & ~priced.pure_noise
    del priced
    if not informative.any():
        return np.where(valid, phase.astype(np.float64), np.nan)
    unwrapped = _solve(phase, informative, price_steps(phase, informative, weight))
    noise = valid & ~informative
    left, top, width, height = cv2.boundingRect(noise.view(np.uint8))
    around: tuple[slice, slice] = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
    around = around if informative[around].any() else np.s_[:, :]
    following = nearest_congruent(
        np.where(noise[around], phase[around], 0), extend(unwrapped[around], informative[around])
    )
    np.copyto(unwrapped[around], following, where=noise[around])
    return unwrapped


def route(phase: Floats, valid: Mask, priced: Priced) -> Floats:
    """Unwrap along the cheapest cuts."""
    cancel_residues(priced.jumps, priced.prices, cells_touching(outside(valid)), cells_touching(~valid))
    return integrate_consistent(phase, valid, priced.jumps)


def _solve(phase: Floats, valid: Mask, priced: Priced) -> Floats:
    unwrapped = route(phase, valid, priced)
    polish(unwrapped)
    return unwrapped
