"""Averaging, reference subtraction, the conic null and the sign. Each returns a new `Surface`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import ndimage

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, positive
from psi_core.bands import banded, pointwise
from psi_core.heightmap import HeightMap
from psi_core.surface import Conic, Record, Surface, describe

REGISTERED_PX = 0.5
"""Pupils that differ by less are taken as lying on the same pixels."""


def flip(surface: Surface) -> Surface:
    """Turn hills into holes, which also settles an unknown sign."""
    if surface.record.conic or surface.record.reference_subtracted:
        raise MetrologyError("this surface is already corrected; set the sign before the null or the reference")
    turned = replace(surface.raw, height_nm=-surface.raw.height_nm, sign_known=True)
    return describe(turned, surface.pupil, surface.removed, surface.record)


def average(surfaces: Iterable[Surface]) -> Surface:
    """The mean, on the pixels that all share. A round pupil that has moved is laid onto the first one.

    Surfaces are taken one at a time, so a generator keeps memory flat.
    """
    remaining = iter(surfaces)
    first = next(remaining, None)
    if first is None:
        raise MetrologyError("there is no surface to average")
    total, drift, squares = first.raw.height_nm.astype(np.float64), *np.zeros((2, *first.height_nm.shape))
    count, known, notes = 1, first.sign_known, dict.fromkeys(first.record.notes)
    for surface in remaining:
        count, known = count + 1, known and surface.sign_known
        if _corrections(surface) != _corrections(first):
            raise MetrologyError(
                f"surface {count} has other removed terms, null or reference than the first; treat all alike"
            )
        figure = _onto(first, surface, surface.height_nm)
        if not (first.sign_known and surface.sign_known):
            _check_same_sign(first.height_nm, figure, count)
        total += _onto(first, surface, surface.raw.height_nm)
        drift += (change := figure - first.height_nm)
        squares += np.square(change, out=change)
        notes.update(dict.fromkeys(surface.record.notes))
    if count == 1:
        return first
    if not np.isfinite(total).any():
        raise MetrologyError("the surfaces have no valid pixel in common")
    spread = pointwise(lambda square, plain: square - plain**2 / count, squares, drift)
    scatter = float(np.sqrt(max(float(np.mean(spread, where=np.isfinite(spread))), 0) / (count - 1)))
    record = replace(first.record, evidence=None, averaged=count, repeatability_nm=scatter, notes=tuple(notes))
    return describe(replace(first.raw, height_nm=total / count, sign_known=known), first.pupil, first.removed, record)


def subtract(surface: Surface, reference: Surface | HeightMap) -> Surface:
    """Take out the interferometer's own error, pixel by pixel of the camera."""
    error = reference.raw if isinstance(reference, Surface) else reference
    if error.sign_known != surface.sign_known:
        raise MetrologyError(
            f"the sign of the {'reference' if surface.sign_known else 'surface'} is unknown and the other's is known, "
            "so subtracting might add; give the steps or the sign for both"
        )
    if error.pixel_mm and surface.raw.pixel_mm and abs(error.pixel_mm / surface.raw.pixel_mm - 1) > 0.01:
        raise MetrologyError(
            f"the reference has pixels of {error.pixel_mm:.4g} mm and the surface of {surface.raw.pixel_mm:.4g}; "
            "measure both at the same zoom"
        )
    difference = surface.raw.height_nm - _on_camera_pixels(surface.raw, error)
    share = np.isfinite(difference).sum() / np.isfinite(surface.height_nm).sum()
    if share < 0.8:
        raise MetrologyError(f"the reference covers only {share:.0%} of the surface; measure it over the same pupil")
    return _corrected(surface, difference, replace(surface.record, reference_subtracted=True))


def null_conic(surface: Surface, conic: Conic) -> Surface:
    """Leave the departure from a conic, for a concave mirror tested at its centre of curvature.

    The null is balanced by focus, so the measured power stays as it is.
    """
    if not surface.sign_known:
        raise MetrologyError("a conic null needs the sign, or it may double the error; give the steps or the sign")
    if surface.record.conic:
        raise MetrologyError("this surface has a conic null already")
    radius, edge = positive("radius_mm", conic.radius_mm), positive("diameter_mm", conic.diameter_mm) / 2
    if not max(1 + conic.constant, 1) * edge**2 < radius**2:
        raise MetrologyError(f"{conic} is no mirror that can exist; check the radius of curvature and the diameter")

    def departure_nm(share: Floats) -> Floats:
        """From the vertex sphere, along its radii, at squared pupil radius `share`."""
        squared = edge**2 * share
        sag = squared / (radius + np.sqrt(np.maximum(radius**2 - (1 + conic.constant) * squared, 0)))
        return np.asarray(1e6 * (radius - np.sqrt(squared + (radius - sag) ** 2)))

    pupil, (rows, columns) = surface.pupil, surface.height_nm.shape
    zones = pupil.obstruction**2 + (1 - pupil.obstruction**2) * (np.arange(500) + 0.5) / 500
    focus = np.polyfit(zones, departure_nm(zones), 1)
    down, across = (np.arange(rows) - pupil.row) ** 2, (np.arange(columns) - pupil.column) ** 2

    def nulled(band: slice) -> Floats:
        share = np.add.outer(down[band], across) / pupil.radius_px**2
        return np.asarray(surface.raw.height_nm[band] - (departure_nm(share) - np.polyval(focus, share)))

    return _corrected(surface, banded(nulled, (rows, columns), np.float64), replace(surface.record, conic=conic))


def _corrected(surface: Surface, height_nm: Floats, record: Record) -> Surface:
    return describe(replace(surface.raw, height_nm=height_nm), surface.pupil, surface.removed, record)


def _corrections(surface: Surface) -> tuple[object, ...]:
    return surface.removed, surface.record.conic, surface.record.reference_subtracted


def _check_same_sign(first: Floats, other: Floats, number: int) -> None:
    if np.nansum((first + other) ** 2) < 0.5 * np.nansum((first - other) ** 2):
        raise MetrologyError(
            f"surface {number} is the first one turned over, and their signs are unknown; give each its steps or sign"
        )


def _onto(target: Surface, source: Surface, values: Floats) -> Floats:
    """A map of `source` on the pixels of `target`."""
    to, start = target.pupil, source.pupil
    if "enclosing" in (to.source, start.source):
        return _on_camera_pixels(target.raw, replace(source.raw, height_nm=values))
    moved = max(abs(to.row - start.row), abs(to.column - start.column), abs(to.radius_px - start.radius_px))
    if moved < REGISTERED_PX and values.shape == target.height_nm.shape:
        return values
    zoom = start.radius_px / to.radius_px
    offset = start.row - zoom * to.row, start.column - zoom * to.column
    return np.asarray(
        ndimage.affine_transform(values, np.full(2, zoom), offset, target.height_nm.shape, order=1, cval=np.nan)
    )


def _on_camera_pixels(target: HeightMap, source: HeightMap) -> Floats:
    shape = target.height_nm.shape
    if source.height_nm.shape != shape and source.origin_px == target.origin_px == (0, 0):
        raise MetrologyError(f"maps of shape {shape} and {source.height_nm.shape} are not from one camera setting")
    offset = np.subtract(target.origin_px, source.origin_px)
    return np.asarray(ndimage.affine_transform(source.height_nm, np.ones(2), offset, shape, order=0, cval=np.nan))
