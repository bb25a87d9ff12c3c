"""Unwrapping with either network."""

from pathlib import Path

from numpy.typing import ArrayLike

from metrology_kit.arrays import Floats
from metrology_kit.models import Shelf
from pdi_unwrap.orders import predict_orders, unwrap_by_orders
from psi_core.learned.family import GUIDED, Family

SHELF = Shelf("pdi-unwrap", (GUIDED, "aspp-cnn"), Path(__file__).with_name("shipped"))
FAMILY = Family(SHELF, predict_orders, unwrap_by_orders)


def unwrap(
    wrapped: ArrayLike, *, valid: ArrayLike | None = None, denoise: bool = False, model: str | Path = GUIDED
) -> Floats:
    """Unwrap a map of any size.

    Args:
        wrapped: (row, column) radians in any interval 2 pi wide. NaN and masked pixels are left out.
        valid: True where a pixel is usable.
        denoise: False adds only multiples of 2 pi. True estimates the noise-free phase.
        model: "guided", "aspp-cnn" (the published network), or a folder that `pdi-unwrap train` wrote.

    Returns:
        Float64 radians: finite wherever the input is finite and valid, NaN elsewhere.

    Raises:
        MetrologyError: If the input is no wrapped phase, or if it is to be denoised and holds only noise.
    """
    return FAMILY.unwrap(wrapped, valid, denoise, model)


def predict(wrapped: ArrayLike, *, model: str | Path, valid: ArrayLike | None = None) -> Floats:
    """A network's own output, with nothing after it.

    "aspp-cnn" gives each pixel's fringe order, unrounded, against the phase wrapped into -pi to pi. "guided" gives
    (4, row, column) radians: the step to the right, the step down, and the mean error to expect of each.
    """
    return FAMILY.predict(wrapped, valid, model)
