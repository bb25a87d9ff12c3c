"""From a map of heights to its figures."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import float_map, positive
from psi_core.aperture import PupilLike, given_aperture
from psi_core.heightmap import HeightMap
from psi_core.pupil import Pupil, enclosing_pupil
from psi_core.pupil_search import pupil_of_mask
from psi_core.surface import DEFAULT_REMOVED, Record, Surface, Terms, describe


def analyze(
    heights: HeightMap | ArrayLike,
    *,
    remove: Terms = DEFAULT_REMOVED,
    pupil: PupilLike = None,
    valid: ArrayLike | None = None,
    diameter_mm: float | None = None,
) -> Surface:
    """Fit a map of heights and work out its figures.

    Args:
        heights: What `read_map` returns, or a (row, column) array in nanometres with NaN where it is empty.
        remove: Terms to take out, as in `measure`.
        pupil: As in `measure`. By default it is the circle of a round map, or the one that encloses any other.
        valid: True where a pixel may count.
        diameter_mm: The pupil's size, which replaces the map's own pixel size.
    """
    raw = heights if isinstance(heights, HeightMap) else HeightMap(float_map("heights", heights))
    aperture = given_aperture(pupil, valid, raw.height_nm.shape)
    usable = np.isfinite(raw.height_nm)
    if aperture.allowed is not None:
        usable &= aperture.allowed
    if not usable.any():
        raise MetrologyError("nothing valid: every pixel of the map is empty or masked")
    circle = aperture.circle or (enclosing_pupil if aperture.kind == "field" else pupil_of_mask)(usable)
    raw = replace(raw, height_nm=np.where(usable, raw.height_nm, np.float64("nan")))
    return describe(scaled(raw, circle, diameter_mm), circle, remove, Record())


def scaled(raw: HeightMap, pupil: Pupil, diameter_mm: float | None) -> HeightMap:
    """`raw` with the pixel size that the pupil's diameter implies."""
    if diameter_mm is None:
        return raw
    return replace(raw, pixel_mm=positive("diameter_mm", diameter_mm) / (2 * pupil.radius_px))
