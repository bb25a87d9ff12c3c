"""The general quadric: its class, and the named shapes that are nearest to it."""

from typing import Self

import numpy as np

from ct_quadric.points.foot import nearest
from ct_quadric.points.surfaces import Ellipsoid, Local, Paraboloid, Sphere, Surface
from metrology_kit.arrays import Floats

FIRST, SECOND = np.array([[0, 1, 2, 0, 0, 1, 0, 1, 2, 3], [0, 1, 2, 1, 2, 2, 3, 3, 3, 3]])
"""The monomials are products of these entries of (x, y, z, 1): x², y², z², xy, xz, yz, x, y, z, 1."""


def monomials(points: Floats) -> Floats:
    """(10, n), of points as (3, n)."""
    whole = np.vstack([points, np.ones(points.shape[1])])
    return np.asarray(whole[FIRST] * whole[SECOND])


def matrix_of(coefficients: Floats) -> Floats:
    matrix = np.zeros((4, 4))
    matrix[FIRST, SECOND] = coefficients
    return np.asarray(matrix + matrix.T) / 2


class Quadric(Surface):
    """Its sizes are the monomials' coefficients about its origin, but for a common factor."""

    shape, parameters, freedoms, named = "quadric", 9, [], ("coefficients",)

    @property
    def coefficients(self) -> Floats:
        """Of x², y², z², xy, xz, yz, x, y, z and 1, scaled to length 1."""
        shift = np.eye(4)
        shift[:3, 3] = -self.origin
        found = (shift.T @ matrix_of(self.sizes) @ shift)[FIRST, SECOND] * np.where(FIRST == SECOND, 1, 2)
        return np.asarray(found / np.linalg.norm(found))

    def principal(self) -> tuple[Floats, Floats, Floats]:
        """Its axes as rows, and the square and linear coefficients along them. The flattest axis is last."""
        matrix = matrix_of(self.sizes)
        squares, axes = np.linalg.eigh(matrix[:3, :3])
        order = np.argsort(-np.abs(squares))
        axes = axes.T[order]
        axes[2] *= np.sign(np.linalg.det(axes))
        return axes, squares[order], axes @ matrix[:3, 3]

    def settled(self, middle: Floats) -> Self:
        return type(self)(self.origin, self.frame, self.sizes * (-1 if self.sizes[:3].sum() < 0 else 1))

    def as_ellipsoid(self) -> Ellipsoid:
        axes, squares, linear = self.principal()
        squares = np.sign(squares[0]) * np.maximum(squares * np.sign(squares[0]), 1e-4 * abs(squares[0]))
        radii = np.sqrt(np.abs(((linear**2 / squares).sum() - self.sizes[9]) / squares))
        return Ellipsoid(self.origin - (linear / squares) @ axes, axes, radii)

    def as_sphere(self) -> Sphere:
        ellipsoid = self.as_ellipsoid()
        return Sphere(ellipsoid.origin, np.eye(3), ellipsoid.radii.mean(keepdims=True))

    def as_paraboloid(self) -> Paraboloid:
        axes, squares, linear = self.principal()
        across = -linear[:2] / squares[:2]
        along = -(self.sizes[9] + linear[:2] @ across) / (2 * linear[2])
        return Paraboloid(self.origin + np.append(across, along) @ axes, axes, -squares[:2] / linear[2])

    def kind(self, neighbours: list[Self], extent: float) -> str:
        """Its class. A term counts as 0 if `neighbours`, each a standard deviation away, cannot tell it from that."""

        def significant(values: Floats, tiny: float) -> Floats:
            own, others = values[0], values[1:]
            return np.asarray(own * (np.abs(own) > np.maximum(3 * np.sqrt(((others - own) ** 2).sum(0)), tiny)))

        unsorted = (each.principal()[1:] for each in (self, *neighbours))
        parts = [(squares[np.argsort(squares)], linear[np.argsort(squares)]) for squares, linear in unsorted]
        unit = np.abs(parts[0][0]).max() * extent**2 + np.abs(parts[0][1]).max() * extent
        squares = significant(np.array([squares for squares, _ in parts]), 1e-9 * unit / extent**2)
        rank, curved = np.count_nonzero(squares), squares != 0
        slope = significant(np.array([np.linalg.norm(linear[~curved]) for _, linear in parts]), 1e-9 * unit / extent)
        levels = [
            each.sizes[9] - (linear[curved] ** 2 / own[curved]).sum()
            for each, (own, linear) in zip((self, *neighbours), parts, strict=True)
        ]
        level, alike = significant(np.array(levels), 1e-9 * unit), abs(np.sign(squares).sum()) == rank
        if rank == 3:
            sheets = "one sheet" if level * np.prod(np.sign(squares)) > 0 else "two sheets"
            return "ellipsoid" if alike else f"hyperboloid of {sheets}" if level else "cone"
        if rank == 2:
            return (
                f"{'elliptic' if alike else 'hyperbolic'} {'paraboloid' if slope else 'cylinder'}"
                if slope or level
                else "pair of planes"
            )
        return "plane" if rank == 0 else "parabolic cylinder" if slope else "pair of planes"

    def _local(self, points: Floats) -> Local:
        axes, squares, linear = self.principal()
        distances, feet, normals, steepness = nearest(axes @ points, squares, linear, float(self.sizes[9]))
        return distances, axes.T @ normals, monomials(axes.T @ feet) / steepness
