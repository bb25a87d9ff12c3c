"""A measured interface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ct_quadric.interface.graphs import FAMILIES, LENGTHS, Graph
from ct_quadric.points.fit import Fit, spread
from ct_quadric.points.surfaces import Figures
from metrology_kit.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Interface:
    """Places are x, y, z in millimetres, from the centre of the volume's first voxel."""

    shape: str
    graph: Graph
    neighbours: Sequence[Graph]
    """Each `NUDGE` standard deviations away, in one independent direction."""
    points: Floats
    """(n, 3): where the interface was seen, patch by patch or on each slice's ellipse."""
    contrast: float
    """The grey value on the side of lower z, less that on the other."""
    notes: tuple[str, ...] = ()
    up: str | None = None
    scale_uncertainty: float | None = None
    """Relative, of the voxel size. None if it was not given, and so is left out."""

    @cached_property
    def figures(self) -> Figures:
        """height_mm, diameter_mm, height_over_diameter, apex_mm, curvatures_per_mm, tilt_deg and coefficients."""
        return self.graph.figures()

    @cached_property
    def uncertainty(self) -> Figures:
        """One standard deviation of each figure."""
        return spread(self.figures, (each.figures() for each in self.neighbours), self.scale_uncertainty, LENGTHS)

    @cached_property
    def fit(self) -> Fit:
        shape, neighbours, inliers = self.shape, self.neighbours, np.ones(len(self.points), bool)
        return Fit(
            self.graph.surface(shape),
            self.points,
            inliers,
            lambda: [each.nearest_in(FAMILIES[shape]).surface(shape) for each in neighbours],
            self.scale_uncertainty,
        )

    @property
    def height_mm(self) -> float:
        """From the rim's plane to the apex, positive towards +z."""
        return float(self.figures["height_mm"])

    @property
    def height_uncertainty_mm(self) -> float:
        return float(self.uncertainty["height_mm"])

    @property
    def diameter_mm(self) -> float:
        return 2 * self.graph.radius

    @property
    def form(self) -> str | None:
        """Convex if it bulges upwards. None unless it is flat or `up` was given."""
        if self.shape == "plane":
            return "flat"
        if self.up is None:
            return None
        return "convex" if (self.height_mm > 0) == (self.up == "+z") else "concave"

    def shifted(self, by_mm: Floats) -> Self:
        neighbours = [each.shifted(by_mm) for each in self.neighbours]
        return replace(self, graph=self.graph.shifted(by_mm), neighbours=neighbours, points=self.points + by_mm)

    def __repr__(self) -> str:
        height = f"height_mm={self.height_mm:.4f} ± {self.height_uncertainty_mm:.4f}"
        return f"Interface({self.shape}, {height}, diameter_mm={self.diameter_mm:.3f})"
