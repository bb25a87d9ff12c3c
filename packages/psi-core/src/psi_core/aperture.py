"""What a user may say about the pupil, turned into a circle and a mask."""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import Mask, mask_of_shape
from psi_core.pupil import Pupil

PupilLike: TypeAlias = Pupil | ArrayLike | Literal["field"] | None


class Aperture(NamedTuple):
    circle: Pupil | None
    allowed: Mask | None
    """None allows every pixel."""
    kind: Literal["search", "field", "circle", "mask"]


def given_aperture(pupil: PupilLike, valid: ArrayLike | None, shape: tuple[int, ...]) -> Aperture:
    allowed = None if valid is None else mask_of_shape("valid", valid, shape)
    if pupil is None or (isinstance(pupil, str) and pupil == "field"):
        return Aperture(None, allowed, "search" if pupil is None else "field")
    if not isinstance(pupil, Pupil | str) and np.shape(pupil) in ((3,), (4,)):
        row, column, radius, *obstruction = np.asarray(pupil, float).tolist()
        pupil = Pupil(row, column, radius, sum(obstruction))
    if isinstance(pupil, Pupil):
        circle, inside = pupil, pupil.mask(shape)
    elif np.ndim(pupil) == 2:
        circle, inside = None, mask_of_shape("the pupil mask", pupil, shape)
    else:
        raise MetrologyError(f'pupil must be (row, column, radius), a Pupil, a mask or "field", got {pupil!r}')
    inside = inside if allowed is None else inside & allowed
    if not inside.any():
        raise MetrologyError(f"nothing valid: the given pupil covers no pixel of the {shape[1]} x {shape[0]} picture")
    return Aperture(circle, inside, "circle" if circle else "mask")
