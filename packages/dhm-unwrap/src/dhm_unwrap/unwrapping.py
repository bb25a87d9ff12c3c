"""Unwrapping with either network."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit.arrays import Floats, Mask
from metrology_kit.models import Shelf
from psi_core.learned.family import GUIDED, Family
from psi_core.learned.slopes import Network
from psi_core.learned.stitching import stitched
from psi_core.unwrapping.poisson import congruent

SIDE = 256


def regress(network: Network, wrapped: Floats, valid: Mask) -> Floats:
    return np.asarray(stitched(network, wrapped, valid, SIDE, float)[0])


def _round_regressed(network: Network, wrapped: Floats, valid: Mask) -> Floats:
    return congruent(wrapped, valid, regress(network, wrapped, valid))


SHELF = Shelf("dhm-unwrap", (GUIDED, "umnet"), Path(__file__).with_name("shipped"))
FAMILY = Family(SHELF, regress, _round_regressed)


def unwrap(
    wrapped: ArrayLike, *, valid: ArrayLike | None = None, denoise: bool = False, model: str | Path = GUIDED
) -> Floats:
    """Unwrap a map of cells or other small objects, of any size.

    `model` is "guided", "umnet" (the published network), or a folder that `dhm-unwrap train` wrote. With `denoise`
    the result estimates the noise-free phase; without, it adds only multiples of 2 pi. All else is as in
    `psi_core.unwrap`.
    """
    return FAMILY.unwrap(wrapped, valid, denoise, model)


def predict(wrapped: ArrayLike, *, model: str | Path, valid: ArrayLike | None = None) -> Floats:
    """A network's own output, with nothing after it.

    "umnet" gives the phase, but for a constant. "guided" gives (4, row, column) radians: the step to the right, the
    step down, and the mean error to expect of each.
    """
    return FAMILY.predict(wrapped, valid, model)
