"""Finding the container: its axis and its inner wall."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np
from scipy import ndimage

from ct_quadric.feature.edges import Profile, locate
from ct_quadric.points.fit import Fit
from ct_quadric.points.fitting import fit_of, without_outliers
from ct_quadric.points.surfaces import Circle
from ct_quadric.volume import Volume
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats

COARSE_SIDE, COARSE_SLICES = 256, 24
LEAST_CONCENTRIC = 0.7
"""Of the edges' strength, which must point at one axis."""
WALL_PATCHES = 72


@dataclass(frozen=True)
class Container:
    wall: Fit
    """The inner one, as a circle."""

    @property
    def center(self) -> Floats:
        return np.asarray(self.wall.surface.origin[:2])

    @property
    def radius(self) -> float:
        return float(self.wall.surface.sizes[0])


def binned(picture: Floats, factors: tuple[int, int]) -> Floats:
    """Means of whole blocks, down and across. NaN counts as 0."""
    rows, columns = picture.shape[0] // factors[0], picture.shape[1] // factors[1]
    with np.errstate(over="ignore"):
        whole = np.asarray(picture[: rows * factors[0], : columns * factors[1]], np.float32)
    small = cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)
    return np.asarray(small if np.isfinite(small).all() else binned(np.nan_to_num(whole, posinf=0, neginf=0), factors))


def find_container(volume: Volume) -> Container:
    """It is upright, round, and the innermost edge that stays the same from slice to slice."""
    count, pitch = len(volume.values), volume.pitch[1::-1]
    pixel = max((volume.values.shape[1:] * pitch).max() / COARSE_SIDE, pitch.max())
    down, across = np.maximum(np.rint(pixel / pitch), 1).astype(int).tolist()
    chosen = np.unique(np.linspace(0, count - 1, COARSE_SLICES if count > 2 * COARSE_SLICES else 8).round().astype(int))
    coarse, size = (
        np.stack([binned(volume.values[index], (down, across)) for index in chosen]),
        pitch[::-1] * [across, down],
    )
    y, x = (np.indices(coarse.shape[1:]) + 0.5) * size[::-1, None, None] - pitch[:, None, None] / 2
    centre = _axis(np.median(coarse, 0), x, y, size)
    rings = np.hypot(x - centre[0], y - centre[1]) / size.max()
    radius = size.max() * _inner_wall(coarse, rings)
    return Container(_wall(volume, centre, radius, size.max()))


def no_container(reason: str) -> MetrologyError:
    return MetrologyError(
        f"no round container along z was found: {reason}; give a region that holds just one, with its wall"
    )


def _axis(picture: Floats, x: Floats, y: Floats, size: Floats) -> Floats:
    """The point at which the edges' normals meet."""
    smooth = cv2.GaussianBlur(picture, (0, 0), 1.2)
    along_x, along_y = (
        cv2.Scharr(smooth, -1, *order) / step for order, step in zip(((1, 0), (0, 1)), size, strict=True)
    )
    strength = np.hypot(along_x, along_y)
    edges = strength > max(0.15 * np.percentile(strength, 99.5), 1e-6 * np.abs(picture).max(), 3 * np.median(strength))
    if np.count_nonzero(edges) < 20:
        raise no_container("the slices show no edges")
    across, weight = np.column_stack([-along_y[edges], along_x[edges]]) / strength[edges, None], strength[edges] ** 2.0
    places, trust = np.column_stack([x[edges], y[edges]]), weight
    for _ in range(8):
        centre = np.linalg.lstsq(across.T * trust @ across, across.T * trust @ (across * places).sum(1))[0]
        sines = np.abs((across * (places - centre)).sum(1)) / (np.linalg.norm(places - centre, axis=1) + 1e-9)
        trust = weight / (1 + (sines / 0.05) ** 2)
    if weight[sines < 0.2].sum() < LEAST_CONCENTRIC * weight.sum():
        raise no_container("the edges in the slices are not rings round one axis")
    return np.asarray(centre)


def _inner_wall(coarse: Floats, rings: Floats) -> float:
    """In ring widths. An interface's edge moves from slice to slice, and a ring artefact is no lasting step."""
    number = np.rint(rings).astype(int).ravel()
    counts = np.bincount(number).clip(1)
    whole = int(np.flatnonzero(counts > 0.5 * np.pi * np.arange(len(counts))).max()) + 1
    profiles = np.array([np.bincount(number, each.ravel()) / counts for each in coarse])[:, :whole]
    profiles = ndimage.median_filter(profiles, (1, 5), mode="nearest")
    # Against the slope on either side, so that cupping gives nothing.
    steps = ndimage.correlate1d(profiles, [1 / 3, 0, -1, 0, 0, 0, 0, 0, 1, 0, -1 / 3], mode="nearest")
    sharp = np.abs(np.median(np.gradient(profiles, axis=1), 0))
    lasting = np.abs(np.median(steps, 0))
    strong = np.flatnonzero(sharp > 0.3 * sharp[3:].max(initial=0))
    if whole < 8 or not len(strong):
        raise no_container("it is too small")
    peaks = (sharp == ndimage.maximum_filter1d(sharp, 5)) & (np.arange(whole) > max(0.2 * strong[-1], 5))
    peaks &= (sharp > 0.04 * sharp.max()) & (sharp > 5 * np.median(sharp)) & (lasting > 0.3 * sharp)
    if not peaks.any():
        raise no_container("no wall stands out")
    return float(peaks.argmax())


def _wall(volume: Volume, centre: Floats, radius: float, doubt: float) -> Fit:
    """On the mean of the slices, of which only the voxels near the wall, and a few rays, are read."""
    voxel, turn = volume.pitch[:2].min(), np.linspace(0, 2 * np.pi, WALL_PATCHES, endpoint=False)
    mean = _MeanSlice(volume.values[:: len(volume.values) // 40 + 1], volume.spacing_mm)
    circle = Circle(np.append(centre, 0), np.eye(3), np.array([radius]))
    profile, rays = Profile(blur=max(0.7 * doubt / voxel, 1)), np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    for number in range(4):
        seen = mean.uncupped(circle, rays, profile.blur * voxel) if number == 3 else mean
        edges = locate(seen, circle, circle.origin + circle.radius * rays, circle.radius * turn[1], profile)
        if edges.sound.sum() < WALL_PATCHES / 2:
            raise no_container("its inner wall is not round, or is cut by the volume's border")
        profile, (circle, inliers) = edges.profile, without_outliers(circle, edges.points[edges.sound], 0.6 * voxel)
    return fit_of(circle, edges.points[edges.sound], inliers)


@dataclass(frozen=True)
class _MeanSlice(Volume):
    cusp: Callable[[Floats], Floats | float] = lambda _: 0.0
    """Of x, y, z: what is taken off."""

    @property
    def size(self) -> Array:
        return np.array([*self.values.shape[:0:-1], 1])

    def uncupped(self, wall: Circle, rays: Floats, blur_mm: float) -> Self:
        """Beam hardening adds a multiple of the chord, which ends in a cusp and so would draw the edge outwards."""
        reach = np.linspace(0.4 * wall.radius, wall.radius - 4 * blur_mm, 40)
        levels = np.median(np.nan_to_num(self.at(wall.origin + reach[:, None, None] * rays)[0]), 1)
        design = np.column_stack([np.sqrt(1 - (reach / wall.radius) ** 2), reach**2, reach**0])
        size = np.linalg.lstsq(design, levels)[0][0] * (wall.radius > 30 * blur_mm)
        across = np.linspace(-20, 20, 801) * blur_mm
        chords = ndimage.gaussian_filter1d(np.sqrt(np.maximum(1 - (1 + across / wall.radius) ** 2, 0)), 20)
        return replace(self, cusp=lambda points: size * np.interp(wall.distances(points), across, chords))

    def read(self, index: Array) -> Floats:
        flat = index.reshape(-1, 3)
        values = self.values[:, flat[:, 1], flat[:, 0]].mean(0, np.float64) - self.cusp(flat * self.pitch)
        return np.asarray(values.reshape(index.shape[:-1]))
