"""Orthogonal-distance fits that need no start value."""

from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ct_quadric.points.fit import Fit, nudges
from ct_quadric.points.sampling import chunks, deviation_of
from ct_quadric.points.starts import STARTS, Cloud
from ct_quadric.points.surfaces import Surface
from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, Mask, real_array

Shape = TypeVar("Shape", bound=Surface)

SHAPES = {"plane": 3, "sphere": 4, "cylinder": 5, "cone": 6, "paraboloid": 8, "ellipsoid": 9, "quadric": 9}
"""And the points that each needs."""
MOST_POINTS = 50_000_000
SAMPLE = 400
TRIALS, AGREEING = 150, 0.4
"""A robust fit tries this many small subsets, and judges each by the nearest share of the points."""
OUTLYING = 3.5
LARGEST = 1e5
"""A shape may be this many times as large as the points' extent."""


def fit_points(points: ArrayLike, shape: str, *, robust: bool = False) -> Fit:
    """Find the surface with the least sum of squared orthogonal distances.

    Args:
        points: (n, 3) as x, y, z. Rows with NaN are left out.
        shape: "plane", "sphere", "cylinder", "cone", "paraboloid", "ellipsoid" or "quadric".
        robust: Leave out points that lie far from the surface on which the others agree.

    Raises:
        MetrologyError: If the points cannot settle such a shape.
    """
    check_shape(shape)
    given = real_array("points", points).astype(np.float64, "F", copy=False)  # numpy is slow along rows of three
    if given.ndim != 2 or given.shape[1] != 3 or len(given) > MOST_POINTS:
        raise MetrologyError(f"points must be (n, 3) as x, y, z, up to {MOST_POINTS:,}; got shape {given.shape}")
    given = given if np.isfinite(given).all() else given[np.isfinite(given).all(1)]
    if len(given) < SHAPES[shape]:
        raise MetrologyError(f"a {shape} needs at least {SHAPES[shape]} points, got {len(given)}")
    cloud = Cloud(given)
    if cloud.spreads[int(shape == "plane")] <= 1e-7 * cloud.scale:
        where = "on a line" if cloud.spreads[1] <= 1e-7 * cloud.scale else "in a plane"
        raise MetrologyError(f"the points lie {where}, which settles no {shape}; add points away from it")
    if robust:
        surface, inliers = without_outliers(consensus(sample_of(given), shape), given)
    else:
        surface, inliers = refined(_best(STARTS[shape](cloud), given), given), np.ones(len(given), bool)
    if shape != "quadric" and not np.abs(surface.origin - cloud.middle).max() < LARGEST * cloud.scale:
        raise MetrologyError(f"the points curve too little for a {shape}: it grows without end; fit a simpler shape")
    return fit_of(surface, given, inliers)


def check_shape(shape: str) -> None:
    if shape not in SHAPES:
        raise MetrologyError(f"unknown shape {shape!r}; choose from {', '.join(SHAPES)}")


def sample_of(points: Floats, count: int = SAMPLE) -> Floats:
    return (
        points
        if len(points) <= count
        else points[(np.arange(count) * 0.6180339887498949 % 1 * len(points)).astype(int)]
    )


def fit_of(surface: Surface, points: Floats, inliers: Mask, scale_uncertainty: float | None = None) -> Fit:
    used = points if inliers.all() else points[inliers]
    surface = surface.settled(used.mean(0))
    return Fit(surface, points, inliers, partial(_neighbours, surface, used), scale_uncertainty)


def refined(surface: Shape, points: Floats, rounds: int = 200, tolerance: float = 1e-11) -> Shape:
    """Levenberg and Marquardt's descent, until no point moves by `tolerance` of their extent."""
    normal, slope, cost = _normal_equations(surface, points)
    damping, settled = (
        1e-14,
        len(points) * (tolerance * np.ptp(points[:: len(points) // SAMPLE + 1], axis=0).max()) ** 2,
    )
    for _ in range(rounds):
        scale = np.sqrt(normal.diagonal()) + 1e-150
        step = -np.linalg.solve(normal / scale / scale[:, None] + damping * np.eye(len(scale)), slope / scale) / scale
        if not step @ normal @ step > settled:
            break
        tried = _normal_equations(moved := surface.moved(step), points)
        if tried[2] <= cost * (1 + 1e-13):
            surface, (normal, slope, cost), damping = moved, tried, max(damping / 10, 1e-14)
        else:
            damping = max(10 * damping, 1e-9)
    return surface


def consensus(points: Floats, shape: str, least_bulge: float = 0) -> Surface:
    """The surface that passes nearest to a good share of the points. Those must be `least_bulge` thick."""
    rng, size = np.random.default_rng(0), min(SHAPES.get(shape, 3) + 1, len(points))
    kept = max(int(AGREEING * len(points)), min(2 * size, (len(points) + size + 1) // 2))

    def nearest(surface: Surface) -> Floats:
        return np.asarray(points[np.argsort(np.abs(surface.distances(points)))[:kept]])

    def misfit(surface: Surface) -> float:
        near = nearest(surface)
        worst = float(np.abs(surface.distances(near[-1:]))[0])
        return worst if worst < np.inf and (not least_bulge or Cloud(near).spreads[0] >= least_bulge) else np.inf

    subsets = [points, *(points[rng.choice(len(points), size, replace=False)] for _ in range(TRIALS))]
    with np.errstate(all="ignore"):
        tried = sorted((start for subset in subsets for start in STARTS[shape](Cloud(subset))[:1]), key=misfit)[:8]
        for _ in range(4):
            tried = [refined(each, nearest(each), 4) if misfit(each) < np.inf else each for each in tried]
        return min(tried, key=misfit)


def without_outliers(surface: Shape, points: Floats, least: float = 0) -> tuple[Shape, Mask]:
    """Refit to the points within a few of their own deviations, or within `least`, until they stay the same."""
    sizes = np.abs(surface.distances(points))
    floor = max(least, 1e-9 * np.ptp(sample_of(points), axis=0).max())
    inliers = sizes <= np.sort(sizes)[min(max(int(AGREEING * len(sizes)), 2 * surface.parameters), len(sizes) - 1)]
    for _ in range(20):
        count = int(inliers.sum())
        deviation = deviation_of(sizes[inliers]) * (1 + 5 / max(count - surface.parameters, 1))
        earlier, inliers = inliers, sizes <= max(OUTLYING * deviation, floor)
        surface = refined(surface, points[inliers], 30)
        sizes = np.abs(surface.distances(points))
        if np.array_equal(earlier, inliers):
            break
    return surface, inliers


def _best(starts: list[Surface], points: Floats) -> Surface:
    if len(starts) == 1:
        return starts[0]
    points = sample_of(points)
    with np.errstate(all="ignore"):
        ends = [refined(start, points, 40, 1e-5) for start in starts]
        return min(ends, key=lambda each: float(np.nan_to_num(np.sum(each.distances(points) ** 2), nan=np.inf)))


def _normal_equations(surface: Surface, points: Floats) -> tuple[Floats, Floats, float]:
    total: Floats = np.zeros(())
    for distances, rises in map(surface.linearised, chunks(points)):
        both = np.vstack([rises, distances])
        total = total + both @ both.T
    return total[:-1, :-1], total[-1, :-1], float(total[-1, -1])


def _neighbours(surface: Surface, points: Floats) -> list[Surface]:
    normal, _, cost = _normal_equations(surface, points)
    scale, spare = np.sqrt(normal.diagonal()) + 1e-150, len(points) - surface.parameters
    covariance = np.linalg.pinv(normal / scale / scale[:, None], 1e-13, hermitian=True) / scale / scale[:, None]
    steps = nudges(covariance) * (np.sqrt(cost / spare) if spare > 0 else np.nan)
    return [surface.moved(step) for step in steps]
