"""The container's content as columns of voxels along z, and a first guess at the step in them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ct_quadric.interface.container import Container, binned
from ct_quadric.interface.graphs import Graph, polynomial_graph
from ct_quadric.volume import Volume
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats

MOST_SLICES = 96
WALL_MARGIN = 3.0
"""Voxels next to the wall, which its blur reaches."""


@dataclass(frozen=True)
class Columns:
    values: Floats
    """(slice, column), each the mean of a block of voxels."""
    places: Floats
    """Of the columns, as u + i v in the container's radii."""
    levels: Floats
    """The slices' z."""
    width_mm: float

    @property
    def step(self) -> float:
        return float(self.levels[1] - self.levels[0])

    @cached_property
    def tamed(self) -> Self:
        """With pores and streaks cut down to what a usual column holds."""
        about = self.values - np.median(self.values, 0)
        limit = 1.5 * np.median(np.abs(about).max(0))
        about = about.clip(-limit, limit)
        return replace(self, values=about - about.mean(0))

    def pooled(self, across: int) -> Self:
        """Means over the squares of a grid with so many `across`."""
        square = self.squares(across)
        counts = np.bincount(square)
        values = np.array([np.bincount(square, each) for each in self.values]) / counts
        full = counts >= 0.4 * counts.max()
        return replace(self, values=values[:, full], places=self.middles(square)[full])

    def middles(self, group: Array) -> Floats:
        """The mean place of each group of columns."""
        sums = np.bincount(group, self.places.real) + 1j * np.bincount(group, self.places.imag)
        return np.asarray(sums / np.bincount(group))

    def squares(self, across: int) -> Array:
        """Each column's number in such a grid."""
        column, row = (np.floor((part + 1) * across / 2) for part in (self.places.real, self.places.imag))
        return np.unique(row * across + column, return_inverse=True)[1]


def read_columns(volume: Volume, container: Container, across: int, slices: range) -> Columns:
    """About `across` columns span the container. Many slices are averaged in groups."""
    pitch, radius = volume.pitch[:2], container.radius
    factors, group = np.maximum(np.rint(2 * radius / across / pitch), 1).astype(int), -(-len(slices) // MOST_SLICES)
    low = np.maximum(np.floor((container.center - radius) / pitch), 0).astype(int)
    high = np.ceil((container.center + radius) / pitch).astype(int) + 1
    window, starts = np.s_[low[1] : high[1], low[0] : high[0]], slices[: len(slices) // group * group : group]
    pictures = np.array(
        [
            sum(binned(volume.values[index][window], (factors[1], factors[0])) for index in range(start, start + group))
            for start in starts
        ]
    )
    y, x = np.indices(pictures.shape[1:])
    x, y = (
        (low[axis] + (each + 0.5) * factors[axis] - 0.5) * pitch[axis] - container.center[axis]
        for axis, each in enumerate((x, y))
    )
    inside = np.hypot(x, y) < radius - np.hypot(*(factors * pitch)) / 2 - min(WALL_MARGIN * pitch.max(), radius / 8)
    values = pictures[:, inside] / group
    levels = (np.array(starts) + (group - 1) / 2) * volume.pitch[2]
    return Columns(values - values.mean(0), (x + 1j * y)[inside] / radius, levels, float((factors * pitch).mean()))


def rough_graph(columns: Columns, container: Container) -> Graph:
    """A polynomial through each coarse column's likeliest step."""
    coarse, count = columns.pooled(14), len(columns.levels)
    below = np.arange(1, count)[:, None]
    strength = coarse.values.cumsum(0)[:-1] / np.sqrt(below * (count - below) / count)
    strength *= np.sign(strength.max(0).sum() + strength.min(0).sum())
    if not strength.any():
        raise no_interface("the slices are all alike")
    best = strength.argmax(0)
    points = np.column_stack(
        [
            container.center + container.radius * np.column_stack([coarse.places.real, coarse.places.imag]),
            columns.levels[best] + columns.step / 2,
        ]
    )
    trust = weight = np.minimum(strength.max(0).clip(0) / np.percentile(strength.max(0), 70), 1) ** 2
    for _ in range(10):
        graph = polynomial_graph(points, container.center, container.radius, weight)
        misfit = np.abs(graph.levels(coarse.places) - points[:, 2])
        weight = trust / (1 + (misfit / (2 * np.median(misfit) + columns.step / 2)) ** 2) ** 2
    return graph


def no_interface(reason: str) -> MetrologyError:
    return MetrologyError(f"no interface was found in the container: {reason}; check that the slices cross it")
