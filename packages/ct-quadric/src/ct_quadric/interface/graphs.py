"""An interface as a height z over x and y.

With u, v from the container's axis and w = z - c0, all in its radii, a graph is the branch through w = 0 of
w = c1 u + c2 v + c3 u² + c4 u v + c5 v² + c6 w² + c7 u w + c8 v w. Each shape ties some of these terms together.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ct_quadric.points.quadric import Quadric
from ct_quadric.points.surfaces import Figures, Plane, Surface, frame_along
from metrology_kit.arrays import Floats


def _tied(*groups: tuple[int, ...]) -> Floats:
    return np.array([np.isin(np.arange(9), group) for group in ((0,), (1,), (2,), *groups)], float).T


FAMILIES = {
    "plane": _tied(),
    "sphere": _tied((3, 5, 6)),
    "paraboloid": _tied((3, 5)),
    "spheroid": _tied((3, 5), (6,)),
    "elliptic paraboloid": _tied((3,), (4,), (5,)),
    "tilted paraboloid": _tied((3, 5), (7,), (8,)),
    "ellipsoid": _tied((3,), (4,), (5,), (6,)),
    "tilted spheroid": _tied((3, 5), (6,), (7,), (8,)),
    "quadric": _tied((3,), (4,), (5,), (6,), (7,), (8,)),
}
"""A column for each free parameter. The tilted shapes hold to first order in the tilt."""
RIM = np.exp(2j * np.pi * np.arange(72) / 72)
DISC = np.sqrt((np.arange(1500) + 0.5) / 1500) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(1500))
"""Evenly spread places, as u + i v."""
LENGTHS = ("height_mm", "diameter_mm", "apex_mm", "curvatures_per_mm")


@dataclass(frozen=True)
class Graph:
    terms: Floats
    center: Floats
    """Of the container, as x, y."""
    radius: float

    def levels(self, places: Floats) -> Floats:
        """z in millimetres, at places u + i v."""
        return np.asarray(self.radius * (self.terms[0] + self._solved(places)[0]))

    def rises(self, places: Floats) -> Floats:
        """The levels' derivatives by each term, (9, n)."""
        (w, root), u, v = self._solved(places), places.real, places.imag
        return self.radius * np.array([root, u, v, u * u, u * v, v * v, w * w, u * w, v * w]) / root

    def slopes(self, places: Floats) -> Floats:
        """dz/dx + i dz/dy."""
        (w, root), u, v, c = self._solved(places), places.real, places.imag, self.terms
        return np.asarray(
            (c[1] + 2 * c[3] * u + c[4] * v + c[7] * w + 1j * (c[2] + c[4] * u + 2 * c[5] * v + c[8] * w)) / root
        )

    def points(self, places: Floats) -> Floats:
        return np.column_stack(
            [self.center + self.radius * np.column_stack([places.real, places.imag]), self.levels(places)]
        )

    def widened(self, by_mm: float) -> Self:
        """The same surface in a container of a larger radius."""
        factor = 1 + by_mm / self.radius
        return replace(self, terms=self.terms * factor ** np.repeat([-1, 0, 1], [1, 2, 6]), radius=self.radius + by_mm)

    def shifted(self, by_mm: Floats) -> Self:
        return replace(self, terms=self.terms + np.eye(9)[0] * by_mm[2] / self.radius, center=self.center + by_mm[:2])

    def stretched(self, factor: float) -> Self:
        """More curved by this factor."""
        return replace(self, terms=self.terms * np.repeat([1, factor], [3, 6]))

    def towards(self, terms: Floats, share: float) -> Self:
        return replace(self, terms=self.terms + share * (terms - self.terms))

    def nearest_in(self, family: Floats) -> Self:
        """The member of a family that has much the same levels."""
        graph, wanted = replace(self, terms=family @ np.linalg.lstsq(family, self.terms)[0]), self.levels(DISC[::5])
        for _ in range(3):
            step = np.linalg.lstsq(graph.rises(DISC[::5]).T @ family, wanted - graph.levels(DISC[::5]), 1e-3)[0]
            graph = replace(graph, terms=graph.terms + family @ step)
        return graph

    def surface(self, shape: str) -> Surface:
        c, origin = self.terms, np.append(self.center, self.radius * self.terms[0])
        if shape == "plane":
            normal = np.array([-c[1], -c[2], 1])
            return Plane(origin, frame_along(normal / np.linalg.norm(normal)), np.zeros(0))
        quadric = Quadric(origin, np.eye(3), np.array([*c[[3, 5, 6, 4, 7, 8]] / self.radius, c[1], c[2], -1, 0]))
        if shape == "sphere":
            return quadric.as_sphere()
        return quadric.as_paraboloid().settled(origin) if not c[6:].any() else quadric

    def figures(self) -> Figures:
        """The apex is the point that lies farthest, along z, from the rim's least-squares plane."""
        rim = self.levels(RIM)
        tilt = 2 * np.mean(rim * RIM) / self.radius
        apex, curved = np.zeros(1, complex), bool(self.terms[3:].any())
        for _ in range(6 * curved):
            excess = self.slopes(apex)[0] - tilt
            step = np.linalg.lstsq(self._bend(apex), [excess.real, excess.imag], 1e-3)[0]
            apex = apex - complex(*step)
            apex /= max(abs(apex[0]), 1)
        slope = np.array([tilt.real, tilt.imag])
        bend = (
            np.linalg.solve(np.eye(2) + np.outer(slope, slope), self._bend(apex)) / np.hypot(1, abs(tilt)) / self.radius
        )
        height = float(self.levels(apex)[0] - rim.mean() - self.radius * (tilt.conjugate() * apex[0]).real) * curved
        x, y, z = self.points(DISC).T - np.append(self.center, 0)[:, None]
        return {
            "height_mm": height,
            "diameter_mm": 2 * self.radius,
            "height_over_diameter": height / (2 * self.radius),
            "apex_mm": self.points(apex)[0],
            "curvatures_per_mm": np.sort(-np.linalg.eigvals(bend).real),
            "tilt_deg": np.degrees(np.arctan(slope)),
            "coefficients": np.linalg.lstsq(np.column_stack([x**0, x, y, x * x, x * y, y * y]), z)[0],
        }

    def _bend(self, place: Floats) -> Floats:
        """The slopes' derivatives by u and v."""
        near = self.slopes(place + 1e-4 * np.array([1, 1j, -1, -1j]))
        change = (near[:2] - near[2:]) / 2e-4
        return np.array([change.real, change.imag])

    def _solved(self, places: Floats) -> tuple[Floats, Floats]:
        u, v, c = places.real, places.imag, self.terms
        level, lean = c[1] * u + c[2] * v + c[3] * u * u + c[4] * u * v + c[5] * v * v, 1 - c[7] * u - c[8] * v
        root = np.sqrt(np.maximum(lean**2 - 4 * c[6] * level, 1e-4))
        return 2 * level / np.maximum(lean + root, 1e-2), root


def polynomial_graph(points: Floats, center: Floats, radius: float, weight: Floats | None = None) -> Graph:
    """The least-squares z = a0 + a1 x + a2 y + a3 x² + a4 x y + a5 y²."""
    u, v, w = ((points - np.append(center, 0)) / radius).T
    root = np.ones(len(u)) if weight is None else np.sqrt(weight)
    terms = np.linalg.lstsq((np.array([u**0, u, v, u * u, u * v, v * v]) * root).T, w * root)[0]
    return Graph(np.append(terms, np.zeros(3)), center, radius)
