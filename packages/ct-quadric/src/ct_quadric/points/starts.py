"""Start values, from algebraic fits to the points' moments."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from ct_quadric.points.quadric import FIRST, SECOND, Quadric, monomials
from ct_quadric.points.sampling import chunks, spiral
from ct_quadric.points.surfaces import Circle, Cone, Cylinder, Paraboloid, Plane, Sphere, Surface, frame_along
from metrology_kit.arrays import Floats

DIRECTIONS, MOST_STARTS = 120, 6
RIVAL = 20.0
"""Another axis is tried if its algebraic misfit is within this factor of the best one's."""


class Cloud:
    """Points about their centroid, in units of their RMS distance from it."""

    def __init__(self, points: Floats) -> None:
        self.middle, self.count = points.mean(0), len(points)
        scatter = sum(np.square(each - self.middle).sum() for each in chunks(points))
        self.scale = float(np.sqrt(scatter / self.count)) or 1.0
        terms = (monomials((each - self.middle).T / self.scale) for each in chunks(points))
        self.moments = sum((each @ each.T for each in terms), np.zeros((10, 10))) / self.count
        variances, axes = np.linalg.eigh(self.moments[6:9, 6:9])
        self.spreads, self.axes = self.scale * np.sqrt(np.abs(variances)), axes.T

    def quadric(self) -> Quadric:
        """Taubin's fit: the least algebraic misfit for a given mean gradient."""
        second = self.moments[np.ix_([6, 7, 8, 9], [6, 7, 8, 9])]
        rises = np.zeros((3, 9, 4))
        for term in range(9):
            for axis, other in (FIRST[term], SECOND[term]), (SECOND[term], FIRST[term]):
                rises[axis % 3, term, other] += axis < 3
        slopes = np.einsum("aij,jk,alk->il", rises, second, rises)
        scatter = self.moments[:9, :9] - np.outer(self.moments[9, :9], self.moments[9, :9])
        whiten = np.linalg.inv(np.linalg.cholesky(slopes + 1e-12 * np.eye(9)))
        terms = whiten.T @ np.linalg.eigh(whiten @ scatter @ whiten.T)[1][:, 0]
        sizes = np.append(terms, -terms @ self.moments[9, :9]) * self.scale ** np.repeat([-1, 0, 1], [6, 3, 1])
        return Quadric(self.middle, np.eye(3), sizes)

    def along_axes(self, frames: Floats, target: Floats, basis: list[int]) -> Iterator[tuple[Floats, Floats]]:
        """In each frame, fit a sum of its monomials by those in `basis`. Yields the best few frames and their fits."""
        rows = _turning(frames)
        rows = np.concatenate([(target @ rows)[:, None], rows[:, basis]], 1)
        gram = rows @ self.moments @ rows.transpose(0, 2, 1)
        fits = np.linalg.solve(gram[:, 1:, 1:] + 1e-13 * np.eye(len(basis)), gram[:, 1:, :1])[..., 0]
        misfit = np.abs(gram[:, 0, 0] - (fits * gram[:, 0, 1:]).sum(1))
        if target[0]:  # a circle's algebraic misfit grows with its radius
            misfit /= gram[:, 0, -1] + (fits[:, :2] ** 2).sum(1) / 4 + 1e-12
        best = misfit.min() if self.count > 30 else np.inf
        for _ in range(MOST_STARTS):
            index = misfit.argmin()
            if not misfit[index] <= RIVAL * best or np.isinf(misfit[index]):
                return
            yield frames[index], fits[index]
            misfit[np.abs(frames[:, 2] @ frames[index, 2]) > 0.93] = np.inf

    def frames(self) -> Floats:
        """With their z spread over all directions, and along the axes that the moments suggest."""
        suggested = [frame_along(axis) for axis in (*self.axes, *self.quadric().principal()[0])]
        return np.concatenate([_even_frames(), suggested])


@cache
def _even_frames() -> Floats:
    axes = spiral((np.arange(DIRECTIONS) + 0.5) / DIRECTIONS)
    return np.array([frame_along(axis) for axis in axes])


def _turning(frames: Floats) -> Floats:
    """Each frame's ten monomials in terms of the world's."""
    whole = np.zeros((len(frames), 4, 4))
    whole[:, :3, :3], whole[:, 3, 3] = frames, 1
    first, second = whole[:, FIRST], whole[:, SECOND]
    return np.asarray(
        first[..., FIRST] * second[..., SECOND] + first[..., SECOND] * second[..., FIRST] * (FIRST != SECOND)
    )


RADIAL, HEIGHT = np.array([1.0, 1, 0, 0, 0, 0, 0, 0, 0, 0]), np.eye(10)[8]


def _plane(cloud: Cloud) -> list[Surface]:
    return [Plane(cloud.middle, frame_along(cloud.axes[0]), np.zeros(0))]


def _sphere(cloud: Cloud) -> list[Surface]:
    *centre, level = np.linalg.lstsq(cloud.moments[6:, 6:], cloud.moments[6:, :3].sum(1))[0] / [2, 2, 2, 1]
    radius = cloud.scale * np.sqrt([level + np.dot(centre, centre)])
    return [Sphere(cloud.middle + cloud.scale * np.array(centre), np.eye(3), radius)]


def _rings(cloud: Cloud, frames: Floats, kind: type[Cylinder]) -> list[Surface]:
    return [
        kind(
            cloud.middle + cloud.scale * fit[:2] / 2 @ frame[:2],
            frame,
            cloud.scale * np.sqrt([abs(fit[2] + fit[:2] @ fit[:2] / 4)]),
        )
        for frame, fit in cloud.along_axes(frames, RADIAL, [6, 7, 9])
    ]


def _cone(cloud: Cloud) -> list[Surface]:
    """The squared radius is fitted as a parabola along the axis. Cylinders are starts too."""
    frames = cloud.frames()
    starts: list[Surface] = [
        Cone(each.origin, each.frame, np.append(each.sizes, 0)) for each in _rings(cloud, frames, Cylinder)[:2]
    ]
    for frame, (x, y, rise, _, level) in cloud.along_axes(frames, RADIAL, [6, 7, 8, 2, 9]):
        radius = np.sqrt(abs(level + (x * x + y * y) / 4))
        half = np.arctan2(rise / 2, radius)
        origin = cloud.middle + cloud.scale * (x * frame[0] + y * frame[1]) / 2
        starts.append(Cone(origin, frame, np.array([cloud.scale * radius * np.cos(half), half])))
    return starts


def _paraboloid(cloud: Cloud) -> list[Surface]:
    starts: list[Surface] = []
    for frame, fit in cloud.along_axes(cloud.frames(), HEIGHT, [0, 1, 3, 6, 7, 9]):
        sizes = np.zeros(10)
        sizes[[0, 1, 3, 6, 7, 9, 8]] = *fit, -1
        local = Quadric(np.zeros(3), np.eye(3), sizes).as_paraboloid()
        starts.append(
            Paraboloid(
                cloud.middle + cloud.scale * local.origin @ frame, local.frame @ frame, local.sizes / cloud.scale
            )
        )
    return starts


def _ellipsoid(cloud: Cloud) -> list[Surface]:
    ball, guess = _sphere(cloud)[0], cloud.quadric().as_ellipsoid()
    return [guess, type(guess)(ball.origin, guess.frame, ball.sizes * np.array([0.97, 1, 1.03]))]


STARTS: dict[str, Callable[[Cloud], list[Surface]]] = {
    "plane": _plane,
    "sphere": _sphere,
    "cylinder": lambda cloud: _rings(cloud, cloud.frames(), Cylinder),
    "cone": _cone,
    "paraboloid": _paraboloid,
    "ellipsoid": _ellipsoid,
    "quadric": lambda cloud: [cloud.quadric()],
    "circle": lambda cloud: _rings(cloud, np.eye(3)[None], Circle),
}
