"""A fitted surface, with the evidence for it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ct_quadric.points.quadric import Quadric
from ct_quadric.points.surfaces import Figures, Surface
from metrology_kit.arrays import Floats, Mask

NUDGE = 0.01
"""Standard deviations by which a fit is moved, to see how its figures follow."""
LENGTHS = ("center", "radius", "diameter", "distance", "apex", "focal_length", "radii", "curvatures")


@dataclass(frozen=True, eq=False)
class Fit:
    """Lengths are in the points' unit, which for a volume is the millimetre."""

    surface: Surface
    points: Floats = field(repr=False)
    """(n, 3): those given, or in a volume the edge's place in each small patch."""
    inliers: Mask = field(repr=False)
    neighbours: Callable[[], list[Surface]] = field(repr=False)
    """Gives surfaces `NUDGE` standard deviations away, one in each independent direction."""
    scale_uncertainty: float | None = None
    """Relative, of the voxel size. None if it was not given, and so is left out."""

    @cached_property
    def residuals(self) -> Floats:
        """Each point's orthogonal distance, positive outside."""
        return self.surface.distances(self.points)

    @property
    def form_error(self) -> float:
        """From the lowest inlier to the highest, about the least-squares surface."""
        return float(np.ptp(self.residuals[self.inliers]))

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.residuals[self.inliers] ** 2)))

    @cached_property
    def uncertainty(self) -> Figures:
        """One standard deviation of each of the surface's figures. NaN if there is no point to spare."""
        return spread(
            self.surface.figures(), (each.figures() for each in self.neighbours()), self.scale_uncertainty, LENGTHS
        )

    @cached_property
    def kind(self) -> str:
        """The shape's name, or a general quadric's class."""
        if not isinstance(surface := self.surface, Quadric):
            return surface.shape
        steps = np.nan_to_num([each.sizes - surface.sizes for each in self.neighbours()]) / NUDGE
        return surface.kind([surface.moved(step) for step in steps], float(np.ptp(self.points, axis=0).max()))


def spread(own: Figures, nudged: Iterable[Figures], scale: float | None, lengths: Iterable[str]) -> Figures:
    """Each figure's standard deviation. The `lengths` among them share the relative uncertainty `scale`."""
    others, scaled = list(nudged), set(lengths)
    found: Figures = {}
    for name, value in own.items():
        variance = sum(((np.asarray(other[name]) - value) / NUDGE) ** 2 for other in others)
        deviation = np.sqrt(variance + ((scale or 0) * (name in scaled) * np.asarray(value)) ** 2)
        found[name] = deviation if np.ndim(value) else float(deviation)
    return found


def nudges(covariance: Floats) -> Floats:
    """Steps of `NUDGE` standard deviations along the independent directions, as rows."""
    scale = np.sqrt(np.abs(np.diag(covariance))) + 1e-300
    variances, directions = np.linalg.eigh(covariance / scale / scale[:, None])
    return np.asarray(NUDGE * (directions * np.sqrt(variances.clip(0))).T * scale)
