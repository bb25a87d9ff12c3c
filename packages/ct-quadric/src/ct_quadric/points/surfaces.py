"""The shapes. Each is a pose and a few sizes, and knows its orthogonal distance from a point."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self, TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ct_quadric.points.foot import nearest
from metrology_kit.arrays import Floats

Figures: TypeAlias = dict[str, float | Floats]
Local: TypeAlias = tuple[Floats, Floats, Floats]
"""Distances (n), unit normals (3, n), and the distances' derivatives by each size (size, n)."""


@dataclass(frozen=True, repr=False, eq=False)
class Surface(ABC):
    origin: Floats
    frame: Floats
    """Its rows are the shape's own x, y and z."""
    sizes: Floats

    shape: ClassVar[str]
    parameters: ClassVar[int]
    freedoms: ClassVar[list[int]]
    """Which of three shifts and three turns, in its own frame, change it."""
    named: ClassVar[tuple[str, ...]]
    """The properties that describe it."""

    @abstractmethod
    def _local(self, points: Floats) -> Local:
        """Of points as (3, n) in its own frame."""

    def distances(self, points: ArrayLike) -> Floats:
        """Of (n, 3) points, positive outside."""
        return self._local(self.frame @ (np.asarray(points) - self.origin).T)[0]

    def project(self, points: Floats) -> tuple[Floats, Floats]:
        """The nearest points on it, and its normals there, both (n, 3)."""
        distances, normals, _ = self._local(self.frame @ (points - self.origin).T)
        normals = normals.T @ self.frame
        return points - distances[:, None] * normals, normals

    def linearised(self, points: Floats) -> tuple[Floats, Floats]:
        """The distances, and their derivatives (step, n) by the steps that `moved` takes."""
        local = self.frame @ (points - self.origin).T
        distances, normals, by_size = self._local(local)
        by_pose = [
            -normals[i]
            if i < 3
            else normals[(i + 1) % 3] * local[(i + 2) % 3] - normals[(i + 2) % 3] * local[(i + 1) % 3]
            for i in self.freedoms
        ]
        return distances, np.array([*by_pose, *by_size])

    def moved(self, step: Floats) -> Self:
        pose = np.zeros(6)
        pose[self.freedoms] = step[: len(self.freedoms)]
        frame = cv2.Rodrigues(pose[3:])[0].T @ self.frame
        return type(self)(self.origin + pose[:3] @ self.frame, frame, self.sizes + step[len(self.freedoms) :])

    def settled(self, middle: Floats) -> Self:
        """The same surface in its usual form. An origin that is free to slide goes nearest to `middle`."""
        return self

    def figures(self) -> Figures:
        return {name: getattr(self, name) for name in self.named}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value}' for name, value in self.figures().items())})"

    def _turned_over(self, turn: bool) -> Floats:
        return self.frame * np.array([[1], [-1], [-1]]) if turn else self.frame


def frame_along(axis: Floats) -> Floats:
    """One whose z is the unit vector `axis`."""
    x, y, z = axis
    sign = np.copysign(1, z)
    scale = -1 / (sign + z)
    return np.array(
        [[1 + sign * x * x * scale, sign * x * y * scale, -sign * x], [x * y * scale, sign + y * y * scale, -y], axis]
    )


def _points_back(direction: Floats) -> bool:
    return bool(direction[np.abs(direction).argmax()] < 0)


def _radial(points: Floats, axes: int) -> tuple[Floats, Floats]:
    """The distances from the origin in the first `axes`, and the directions away from it."""
    outward = np.zeros_like(points)
    reach = np.sqrt(np.einsum("ij,ij->j", points[:axes], points[:axes]))
    outward[:axes] = points[:axes] / np.maximum(reach, 1e-300)
    return reach, outward


class _Centred(Surface):
    @property
    def center(self) -> Floats:
        """Where the shape has none, the point of the plane or the axis that is nearest to the data's centroid."""
        return self.origin


class _Axial(Surface):
    @property
    def axis(self) -> Floats:
        return np.asarray(self.frame[2])


class _Round(_Centred):
    @property
    def radius(self) -> float:
        return float(self.sizes[0])

    @property
    def diameter(self) -> float:
        return 2 * self.radius


class Plane(_Centred):
    shape, parameters, freedoms, named = "plane", 3, [2, 3, 4], ("center", "normal")

    @property
    def normal(self) -> Floats:
        return np.asarray(self.frame[2])

    def _local(self, points: Floats) -> Local:
        return points[2], np.broadcast_to([[0.0], [0], [1]], points.shape), points[:0]

    def settled(self, middle: Floats) -> Self:
        return replace(
            self, origin=self.project(middle[None])[0][0], frame=self._turned_over(_points_back(self.normal))
        )


class Sphere(_Round):
    shape, parameters, freedoms, named = "sphere", 4, [0, 1, 2], ("center", "radius", "diameter")

    def _local(self, points: Floats) -> Local:
        reach, outward = _radial(points, 3)
        return reach - self.sizes[0], outward, np.full((1, len(reach)), -1.0)


class Cylinder(_Round, _Axial):
    shape, parameters, freedoms, named = "cylinder", 5, [0, 1, 3, 4], ("center", "axis", "radius", "diameter")

    def _local(self, points: Floats) -> Local:
        reach, outward = _radial(points, 2)
        return reach - self.sizes[0], outward, np.full((1, len(reach)), -1.0)

    def settled(self, middle: Floats) -> Self:
        origin = self.origin + self.axis * (self.axis @ (middle - self.origin))
        return replace(self, origin=origin, frame=self._turned_over(_points_back(self.axis)))


class Circle(Cylinder):
    """A cylinder seen in one slice, and so taken to lie along z."""

    parameters, freedoms = 3, [0, 1]


class Cone(_Centred, _Axial):
    """Its axis points from the apex into it."""

    shape, parameters, freedoms = "cone", 6, [0, 1, 3, 4]
    named = ("center", "axis", "distance", "angle_deg", "apex", "radius")

    @property
    def distance(self) -> float:
        """Orthogonal, from `center` to the surface."""
        return float(self.sizes[0])

    @property
    def angle_deg(self) -> float:
        """The full one."""
        return float(2 * np.degrees(self.sizes[1]))

    @property
    def radius(self) -> float:
        """At `center`."""
        return float(self.sizes[0] / np.cos(self.sizes[1]))

    @property
    def apex(self) -> Floats:
        return np.asarray(self.origin - self.axis * self.sizes[0] / (np.sin(self.sizes[1]) or 1e-300))

    def _local(self, points: Floats) -> Local:
        (reach, normals), cosine, sine = _radial(points, 2), np.cos(self.sizes[1]), np.sin(self.sizes[1])
        normals *= cosine
        normals[2] = -sine
        by_size = np.array([np.full(len(reach), -1.0), -reach * sine - points[2] * cosine])
        return reach * cosine - points[2] * sine - self.sizes[0], normals, by_size

    def settled(self, middle: Floats) -> Self:
        turns = np.rint(self.sizes[1] / np.pi)
        distance, half = self.sizes[0] * (-1) ** turns, self.sizes[1] - np.pi * turns
        along = self.axis @ (middle - self.origin)
        sizes = np.array([distance + along * np.sin(half), abs(half)])
        return type(self)(self.origin + along * self.axis, self._turned_over(half < 0), sizes)


class Paraboloid(_Axial):
    """z = (k1 x² + k2 y²) / 2, opening along its axis. It is round if the two curvatures agree."""

    shape, parameters, freedoms = "paraboloid", 8, [0, 1, 2, 3, 4, 5]
    named = ("apex", "axis", "curvatures", "focal_length")

    @property
    def apex(self) -> Floats:
        return self.origin

    @property
    def curvatures(self) -> Floats:
        return np.sort(self.sizes)[::-1]

    @property
    def focal_length(self) -> float:
        """For the mean curvature."""
        return float(1 / self.sizes.sum())

    def _local(self, points: Floats) -> Local:
        distances, feet, normals, steepness = nearest(points, np.append(self.sizes, 0), np.array([0, 0, -1.0]), 0.0)
        return distances, normals, feet[:2] ** 2 / steepness

    def settled(self, middle: Floats) -> Self:
        turn = self.sizes.sum() < 0
        return type(self)(self.origin, self._turned_over(turn), -self.sizes if turn else self.sizes)


class Ellipsoid(_Centred):
    shape, parameters, freedoms, named = "ellipsoid", 9, [0, 1, 2, 3, 4, 5], ("center", "radii", "axes")

    @property
    def radii(self) -> Floats:
        """The longest first."""
        return self.sizes

    @property
    def axes(self) -> Floats:
        """A row for each radius."""
        return self.frame

    def _local(self, points: Floats) -> Local:
        distances, feet, normals, steepness = nearest(points, self.sizes**-2.0, np.zeros(3), -1.0)
        return distances, normals, -2 * feet**2 / self.sizes[:, None] ** 3 / steepness

    def settled(self, middle: Floats) -> Self:
        order = np.argsort(-np.abs(self.sizes))
        first, second = (-row if _points_back(row) else row for row in self.frame[order[:2]])
        return type(self)(self.origin, np.array([first, second, np.cross(first, second)]), np.abs(self.sizes[order]))
