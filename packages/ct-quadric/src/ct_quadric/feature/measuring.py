"""From a point near a feature to its fitted shape."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ct_quadric.feature.edges import Edges, Profile, locate, patches_near
from ct_quadric.feature.rays import first_edges
from ct_quadric.points.fit import Fit
from ct_quadric.points.fitting import SHAPES, check_shape, consensus, fit_of, without_outliers
from ct_quadric.points.starts import Cloud
from ct_quadric.points.surfaces import Surface
from ct_quadric.volume import Volume, as_volume, relative
from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, Mask

SEARCHES = ((1, 48), (2, 96), (1, 400), (4, 400), (3, 1600), (8, 6400))
"""The blur and the reach of each look round the point, in voxels."""
LEAST_CELL, CELLS_ACROSS, MOST_ROUNDS = 4.0, 14, 40
LEAST_SOUND, MOST_ROUGHNESS = 0.6, 0.12
"""Of the patches that lie among the edge's points, and of the edge's RMS deviation against its bulge."""


def measure_feature(
    values: ArrayLike,
    *,
    spacing_mm: ArrayLike | None,
    shape: str,
    near_mm: ArrayLike,
    spacing_uncertainty: float | None = None,
) -> Fit:
    """Fit a shape to the edge that fills most of the view from a point, as far as that edge goes.

    Args:
        values: (z, y, x), or one slice, in which a cylinder lies along z.
        spacing_mm: (z, y, x), or one number for cubes.
        shape: As in `fit_points`.
        near_mm: x, y, z from the centre of the first voxel. For a closed shape, anywhere inside it.
        spacing_uncertainty: The voxel size's relative standard deviation. None leaves it out of the uncertainties.

    Raises:
        MetrologyError: If no such shape is found there.
    """
    check_shape(shape)
    volume, scale = as_volume(values, spacing_mm), relative(spacing_uncertainty)
    start, size = np.ravel(near_mm).astype(np.float64), volume.size * volume.pitch
    if start.shape != (3,) or not ((start >= -volume.pitch / 2) & (start <= size)).all():
        raise MetrologyError(
            f"near_mm is x, y, z within the volume, which spans {size[0]:g} x {size[1]:g} x {size[2]:g} mm; "
            f"got {start.tolist()}"
        )
    flat, voxel = len(volume.values) == 1, volume.pitch.min() if len(volume.values) > 1 else volume.pitch[:2].min()
    if flat and shape != "cylinder":
        raise MetrologyError(f"one slice settles no {shape}; only a cylinder can be measured in it")
    kind = "circle" if flat else shape
    for blur, hits in _views(volume, start, voxel):
        if len(hits) < 4 * SHAPES[shape]:
            continue
        rough = consensus(hits, kind, 0 if flat or shape == "plane" else 0.5 * blur * voxel)
        seeds = hits[np.abs(rough.distances(hits)) < (1 + blur / 2) * voxel]
        if len(seeds) > max(0.25 * len(hits), 2 * SHAPES[shape]) and (found := follow_edge(volume, rough, seeds, blur)):
            surface, points, inliers = found
            if _plausible(surface, points[inliers], flat):
                return fit_of(surface, points, inliers, scale)
    raise MetrologyError(
        f"no {shape} was found round {start.round(3).tolist()} mm; give a point inside the feature as x, y, z, "
        "or try another shape"
    )


def _views(volume: Volume, start: Floats, voxel: float) -> Iterator[tuple[int, Floats]]:
    """Each look's blur with the edges that it finds, and then with the nearest of them alone."""
    diagonal = float(np.linalg.norm(volume.size * volume.pitch))
    for blur, reach in SEARCHES:
        hits = first_edges(volume, start, blur, min(reach * voxel, diagonal))
        yield blur, hits
        if len(hits):
            nearest = hits[np.linalg.norm(hits - start, axis=1).argmin()]
            yield blur, hits[np.argsort(np.linalg.norm(hits - nearest, axis=1))[: len(hits) // 3]]


def follow_edge(
    volume: Volume, surface: Surface, known: Floats, blur: float = 1
) -> tuple[Surface, Floats, Mask] | None:
    """Fit to the edge near the `known` points, then to the patches beside those, until it ends.

    Returns the surface, the edge's points and which of them are inliers, or None if there is no such edge.
    """
    profile, voxel, counts = Profile(blur=max(blur / 2, 1)), volume.pitch[:2].min(), list[int]()
    cells = CELLS_ACROSS * (3 if len(volume.values) == 1 else 1)
    cell = max(LEAST_CELL * voxel, np.ptp(known, axis=0).max() / cells)
    for number in range(MOST_ROUNDS):
        wanted = np.ptp(known, axis=0).max() / cells
        if wanted > 1.2 * cell:
            cell, counts = wanted, []
        centres = patches_near(volume, surface, known, cell) if number else surface.project(known)[0]
        edges = (
            locate(volume, surface, centres, cell, profile)
            if len(centres)
            else Edges(centres, centres[:, 0] > 0, profile)
        )
        points, profile = edges.points[edges.sound], edges.profile
        if len(points) < 2 * surface.parameters or (not number and edges.sound.mean() < LEAST_SOUND):
            return None
        surface, inliers = without_outliers(surface, points, 0.6 * voxel)
        known = points[inliers]
        if number > 2 and counts and len(known) <= 1.01 * max(counts):
            break
        counts += [len(known)] if number else []
    return surface, points, inliers


def _plausible(surface: Surface, points: Floats, flat: bool) -> bool:
    """A curved shape must explain far more of the points' bulge than it leaves."""
    spreads = Cloud(points).spreads
    bulge = spreads[1] / 2 if flat or surface.shape == "plane" else spreads[0]
    return bool(np.std(surface.distances(points)) < 2 * MOST_ROUGHNESS * bulge)
