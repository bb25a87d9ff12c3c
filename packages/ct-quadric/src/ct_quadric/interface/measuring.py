"""From a volume to its interface."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ct_quadric.interface.choosing import fit_grey
from ct_quadric.interface.container import find_container
from ct_quadric.interface.graphs import FAMILIES
from ct_quadric.interface.result import Interface
from ct_quadric.points.fit import NUDGE
from ct_quadric.volume import Volume, as_volume, relative
from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats

LEAST_SLICES = 5
WALL_ERROR = 0.025
"""Voxels: where an edge seems to lie depends on the beam's hardening, whatever the noise."""


def measure_interface(
    values: ArrayLike,
    *,
    spacing_mm: ArrayLike | None,
    shape: str = "auto",
    method: str = "grey",
    region_mm: ArrayLike | None = None,
    up: str | None = None,
    spacing_uncertainty: float | None = None,
    model: str | Path = "unet",
) -> Interface:
    """Measure the interface between two materials in a round container that stands along z.

    Args:
        values: (z, y, x), at any grey scale.
        spacing_mm: (z, y, x), or one number for cubes.
        shape: "auto" takes the simplest that the data supports, of "plane", "sphere", "paraboloid", "spheroid",
            "elliptic paraboloid", "tilted paraboloid", "ellipsoid", "tilted spheroid" and "quadric".
        method: "grey" fits the grey values. "paper" segments the slices, and fits a polynomial to their ellipses.
        region_mm: x0, y0, z0, x1, y1, z1 round one container with its wall, and one interface. Or z0, z1 alone.
        up: "+z" or "-z". Without it, the interface is called neither convex nor concave.
        spacing_uncertainty: The voxel size's relative standard deviation. None leaves it out of the uncertainties.
        model: For "paper": a folder that `ct-quadric train` wrote, in place of the shipped U-Net.

    Raises:
        MetrologyError: If there is no container, no interface, more than one, or one of another shape.
    """
    check_choices(shape, method, up)
    scale = relative(spacing_uncertainty)
    volume, corner = _within(as_volume(values, spacing_mm), region_mm)
    if len(volume.values) < LEAST_SLICES:
        raise MetrologyError(f"an interface needs {LEAST_SLICES} slices or more, got {len(volume.values)}")
    container = find_container(volume)
    if method == "grey":
        found = fit_grey(volume, container, shape)
    else:
        from ct_quadric.paper.ellipses import fit_ellipses
        from ct_quadric.paper.segmenting import levelled, segment

        slices = levelled(volume, container)
        found = fit_ellipses(slices, segment(slices, model))
    doubt = np.hypot(container.wall.uncertainty["radius"], WALL_ERROR * volume.pitch[:2].max())
    aside = [found.graph.shifted(NUDGE * doubt * axis) for axis in np.eye(3)[:2]]
    neighbours = [*found.neighbours, *aside, found.graph.widened(NUDGE * doubt)]
    return replace(found, neighbours=neighbours, up=up, scale_uncertainty=scale).shifted(corner)


def check_choices(shape: str, method: str, up: str | None) -> None:
    for name, given, choices in (
        ("method", method, ("grey", "paper")),
        ("shape", shape, ("auto", *FAMILIES) if method == "grey" else ("auto", "elliptic paraboloid")),
        ("up", up or "+z", ("+z", "-z")),
    ):
        if given not in choices:
            raise MetrologyError(f"{name} is one of {', '.join(choices)}; got {given!r}")


def _within(volume: Volume, region_mm: ArrayLike | None) -> tuple[Volume, Floats]:
    """The region, and the place of its first voxel."""
    if region_mm is None:
        return volume, np.zeros(3)
    given = np.ravel(region_mm).astype(np.float64)
    if given.size not in (2, 6) or np.isnan(given).any():
        raise MetrologyError(f"a region is x0, y0, z0, x1, y1, z1, or z0, z1 alone; got {given.tolist()}")
    corners = np.array([[-np.inf] * 3, [np.inf] * 3])
    corners[:, 3 - given.size // 2 :] = np.sort(given.reshape(2, -1), 0)
    low, high = (np.clip(np.rint(corners / volume.pitch) + np.c_[[0, 1]], 0, volume.size)).astype(int)
    if (high - low < [8, 8, 1]).any():
        span = " x ".join(f"{side:g}" for side in volume.size * volume.pitch)
        raise MetrologyError(f"the region {given.tolist()} holds almost none of the volume, which spans {span} mm")
    return replace(volume, values=volume.values[*map(slice, low[::-1], high[::-1])]), low * volume.pitch
