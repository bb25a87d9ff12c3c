"""Fitting a graph to the grey values themselves.

A voxel is its column's own level, plus the contrast times the share of it that lies below the graph. That level takes
up cupping, rings and streaks. The contrast follows the chord that touches the column's ring, since the beam
hardens along it. Each side has a slow trend along z for what the interface's own shadow adds.
"""

from dataclasses import dataclass, replace
from math import erf
from typing import Self

import numpy as np

from ct_quadric.interface.columns import Columns
from ct_quadric.interface.graphs import RIM, Graph
from ct_quadric.points.sampling import deviation_of
from metrology_kit.arrays import Array, Floats
from metrology_kit.compiled import inlined, kernel

CONTRASTS, TRENDS = 3, 2
LINEAR = CONTRASTS + TRENDS
LEAST_BLUR = 0.04
"""In slices."""
TRUSTED, REJECTED = 3.5, 6.0
"""Deviations at which a voxel begins to lose its weight, and has none left."""
MODEL_ERROR = 0.03
"""Of the contrast: a misfit that is never held against a voxel."""
STIFFNESS = 1e-5
NO_FAMILY = np.zeros((9, 0))
LAGS = (1.0, 1.0, 0.5)
"""Weights for the noise's correlation between slices 0, 1 and 2 apart."""


@dataclass(frozen=True)
class GreyFit:
    graph: Graph
    blur: float
    """Along z, in slices, beyond a slice's own thickness."""
    linear: Floats
    """The contrast's terms, then the trends'."""
    weight: Floats
    """Of each voxel."""

    def linearised(self, columns: Columns, family: Floats, lift: Floats | float = 0.0) -> "Linearised":
        """`lift` raises each column's step, in slices."""
        graph, step = self.graph, columns.step
        sag = columns.width_mm**2 / 12 * (graph.terms[3] + graph.terms[5]) / graph.radius  # within one column
        heights = (graph.levels(columns.places) + sag - columns.levels[0]) / step + lift
        smear = (np.abs(graph.slopes(columns.places)) * columns.width_mm / step) ** 2 / 12
        chords = np.sqrt(1 - np.abs(columns.places) ** 2)
        span = np.append(heights, (graph.levels(RIM) - columns.levels[0]) / step)
        parts = _parts(
            heights, span.min(), span.max(), smear + self.blur**2, chords, self.linear, self.weight, columns.values
        )
        return Linearised(parts, family.T @ graph.rises(columns.places) / step, self.weight, self.linear)

    def refined(self, columns: Columns, family: Floats, rounds: int) -> Self:
        """Gauss and Newton's descent within a family."""
        fit, count = self, family.shape[1]
        for _ in range(rounds):
            state = fit.linearised(columns, family)
            change = state.solve()
            limit = np.where(family[6:].any(0), 0.2, np.inf)  # nothing holds these terms on a flat interface
            change[:count] = change[:count].clip(-limit, limit)
            moved = np.abs(change[:count] @ state.rises).max()
            change *= min(1, (1.5 + 3 * fit.blur) / max(moved, 1e-12))
            variance = np.clip(
                fit.blur**2 + change[count], max(LEAST_BLUR, fit.blur / 2) ** 2, (2 * fit.blur + 0.2) ** 2
            )
            graph = replace(fit.graph, terms=fit.graph.terms + family @ change[:count])
            fit = replace(fit, graph=graph, blur=float(np.sqrt(variance)), linear=fit.linear + change[count + 1 :])
            if moved < 2e-3:
                break
        return fit

    def reweighed(self, columns: Columns) -> Self:
        """Outliers lose their weight."""
        misfit = self.linearised(columns, NO_FAMILY).misfit
        size = np.abs(misfit - np.median(misfit, 0))
        deviation = max(deviation_of(size.ravel()[::7]), MODEL_ERROR * abs(self.linear[0]))
        weight = np.clip((REJECTED - size / deviation) / (REJECTED - TRUSTED), 1e-6, 1)
        return replace(self, weight=weight.astype(np.float32))


def start_fit(columns: Columns, graph: Graph) -> GreyFit:
    fit = GreyFit(graph, 0.7, np.zeros(LINEAR), np.ones(columns.values.shape, np.float32))
    parts = fit.linearised(columns, NO_FAMILY).parts.reshape(LINEAR + 3, -1)
    return replace(fit, linear=np.eye(LINEAR)[0] * (parts[2] @ parts[-1]) / (parts[2] @ parts[2] + 1e-30))


@dataclass(frozen=True)
class Linearised:
    parts: Floats
    """(part, slice, column), about each column's mean: the model's derivatives by the column's height, by the blur's
    variance and by each linear term, and last the misfit."""
    rises: Floats
    """(parameter, column): the heights' derivatives, in slices."""
    weight: Floats
    linear: Floats

    @property
    def misfit(self) -> Floats:
        return np.asarray(self.parts[-1])

    @property
    def cost(self) -> float:
        return float(np.sum(self.weight * self.misfit**2, dtype=np.float64))

    def solve(self) -> Floats:
        inverse, slope = self.normal()
        return np.asarray(inverse @ slope)

    def normal(self) -> tuple[Floats, Floats]:
        """The inverse of the normal matrix, and the right-hand side."""
        rest = self.parts[1:].reshape(len(self.parts) - 1, -1)
        by_height = np.einsum("kc,pkc->pc", self.parts[0] * self.weight, self.parts).astype(np.float64)
        cross = self.rises @ by_height[1:].T
        whole = np.block(
            [[self.rises * by_height[0] @ self.rises.T, cross], [cross.T, (rest * self.weight.ravel()) @ rest.T]]
        )
        # Trends are small. Without that knowledge, those of a flat interface could stand in for the step itself.
        trends, firmness = np.arange(-TRENDS, 0) - 1, self.weight.size * STIFFNESS
        whole[trends, trends] += firmness
        whole[trends, -1] -= firmness * self.linear[CONTRASTS:]
        scale = np.sqrt(np.where(whole.diagonal() > 0, whole.diagonal(), np.inf)[:-1])
        scales = np.outer(scale, scale)
        return np.linalg.pinv(whole[:-1, :-1] / scales, 1e-7, hermitian=True) / scales, whole[:-1, -1]

    def covariance(self) -> Floats:
        """Of the graph's parameters, whatever the noise's correlation within a slice.

        Each is a weighted sum of voxels. Those weights are laid on the misfit of every other slice in turn, and the
        scatter of these sums is what the noise does to the true one.
        """
        (_, slices, _), count = self.parts.shape, len(self.rises)
        inverse = self.normal()[0][:count].astype(np.float32)
        sums = np.tensordot(inverse[:, count:], self.parts[1:-1], 1)
        sums += (inverse[:, :count] @ self.rises.astype(np.float32))[:, None] * self.parts[0]
        laid = ((sums * self.weight) @ (self.misfit * self.weight).T).astype(np.float64)
        own = np.einsum("pkj,qkj->pq", laid, laid) / slices
        total = own.copy()
        for lag, weight in list(enumerate(LAGS))[1 : slices // 4]:
            products = np.einsum("pkj,qkj->pq", laid[:, lag:, lag:], laid[:, :-lag, :-lag]) / (slices - lag)
            total += weight * (products + products.T)
        # Noise is seldom opposed from slice to slice, so chance must not make the total smaller.
        return np.asarray((total if total[0, 0] > own[0, 0] else own) * slices / (slices - 1))

    def offsets(self, group: Array) -> tuple[Array, Array]:
        """How many slices higher the step lies in each group of columns, and each one's weight."""
        pull = self.parts[0] * self.weight
        strength = np.bincount(group, (pull * self.parts[0]).sum(0))
        return np.bincount(group, (pull * self.misfit).sum(0)) / (strength + 1e-300), strength


@inlined
def _ramp(x: float, spread: float) -> tuple[float, float, float]:
    """max(x, 0) under Gaussian blur, and its first two derivatives."""
    if abs(x) > 5 * spread:
        return max(x, 0.0), 1.0 * (x > 0), 0.0
    share, density = (
        (1 + erf(x / spread * 0.5**0.5)) / 2,
        np.exp(-((x / spread) ** 2) / 2) / (spread * (2 * np.pi) ** 0.5),
    )
    return x * share + spread**2 * density, share, density


@kernel
def _parts(
    heights: Floats,
    bottom: float,
    top: float,
    variances: Floats,
    chords: Floats,
    linear: Floats,
    weight: Floats,
    values: Floats,
) -> Floats:
    slices, count = values.shape
    parts, means = np.empty((LINEAR + 3, slices, count), np.float32), np.zeros((LINEAR + 4, count), np.float32)
    for k in range(slices):
        for c in range(count):
            spread, radial = np.sqrt(variances[c]), 1.4 - 2 * chords[c]
            lower, upper = _ramp(heights[c] - k + 0.5, spread), _ramp(heights[c] - k - 0.5, spread)
            share, contrast = lower[0] - upper[0], linear[0] + linear[1] * radial + linear[2] * radial**2
            # The share of the way to the end of the graph's range, beyond which the slices are all alike.
            beyond = min(max(k, bottom), top) - heights[c]
            beyond /= max(top - heights[c] if beyond > 0 else heights[c] - bottom, 1.0)
            beyond *= 1 - 0.15 * radial  # it fades towards the wall
            parts[0, k, c], parts[1, k, c] = contrast * (lower[1] - upper[1]), contrast * (lower[2] - upper[2]) / 2
            parts[2, k, c], parts[3, k, c], parts[4, k, c] = share, share * radial, share * radial**2
            parts[5, k, c], parts[6, k, c] = min(beyond, 0.0), max(beyond, 0.0)
            misfit = values[k, c]
            for term in range(LINEAR):
                misfit -= linear[term] * parts[2 + term, k, c]
            parts[-1, k, c] = misfit
        for part in range(LINEAR + 3):
            for c in range(count):
                means[part, c] += weight[k, c] * parts[part, k, c]
        means[-1] += weight[k]
    for part in range(LINEAR + 3):
        means[part] /= means[-1]
        for k in range(slices):
            for c in range(count):
                parts[part, k, c] -= means[part, c]
    return parts
