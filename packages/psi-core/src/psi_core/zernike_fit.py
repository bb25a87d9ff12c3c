"""Least-squares Zernike fits over every valid pixel, without a design matrix.

Each term is a polynomial in x and y, and so a sum of products of one Chebyshev polynomial along the rows and
one along the columns. The normal equations then need only two small tables of moments, which cost two thin
matrix products; any number of fits and removals reuse them.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from metrology_kit.arrays import Floats, Mask
from psi_core import zernike
from psi_core.bands import bands
from psi_core.pupil import Pupil
from psi_core.zernike import Term


class ZernikeFit:
    """Fits to one map. Maps come back cropped to `window`, which reaches `margin` past the pixels that are not NaN."""

    def __init__(self, values: Floats, pupil: Pupil, degree: int = 10, margin: int = 0) -> None:
        valid = np.isfinite(values)
        left, top, width, height = cv2.boundingRect(valid.view(np.uint8))
        self.window = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
        self.values, self.valid = values[self.window], valid[self.window]
        (height, width), top, left = self.valid.shape, self.window[0].start, self.window[1].start
        self._degree = degree
        self._orders = np.nonzero(np.add.outer(np.arange(degree + 1), np.arange(degree + 1)) <= degree)
        self._down, self._across = (chebvander(np.linspace(-1, 1, n), 2 * degree) for n in (height, width))
        nodes = (chebpts1(degree + 1) + 1) / 2
        self._nodes = np.meshgrid(
            (left + nodes * (width - 1) - pupil.column) / pupil.radius_px,
            (pupil.row - top - nodes * (height - 1)) / pupil.radius_px,
        )
        self._series: dict[tuple[Term, float], Floats] = {}

        mask_moments, value_moments = np.zeros((2 * degree + 1,) * 2), np.zeros((degree + 1,) * 2)
        for band in self.bands():
            mask_moments += self._down[band].T @ (self.valid[band].astype(np.float64) @ self._across)
            known = np.where(self.valid[band], self.values[band], 0)
            value_moments += self._down[band, : degree + 1].T @ (known @ self._across[:, : degree + 1])
        self.gram, self.moments = self._products(mask_moments), value_moments[self._orders]
        power, directions = np.linalg.eigh(self.gram)
        kept = power > 1e-14 * power[-1]
        self._root = (directions[:, kept] * np.sqrt(power[kept])).T
        self._target = self.moments @ directions[:, kept] / np.sqrt(power[kept])

    def bands(self) -> list[slice]:
        """The window's rows, in pieces that stay in the processor's cache."""
        return bands(len(self.values), 2**15 // self.values.shape[1] + 8)

    def _products(self, moments: Floats) -> Floats:
        """Sums of basis function times basis function, from T_i T_j = (T_(i+j) + T_|i-j|) / 2."""
        down, across = ((np.add.outer(o, o), np.abs(np.subtract.outer(o, o))) for o in self._orders)
        return np.asarray(sum(moments[i, j] for i in down for j in across) / 4)

    def series(self, terms: Sequence[Term], obstruction: float = 0.0) -> Floats:
        """The matrix that turns coefficients of `terms` into Chebyshev ones."""
        if missing := [term for term in terms if (term, obstruction) not in self._series]:
            inverse = np.linalg.inv(chebvander(chebpts1(self._degree + 1), self._degree))
            tables = inverse @ zernike.evaluate(missing, self._nodes[0], self._nodes[1], obstruction) @ inverse.T
            self._series.update(
                {(t, obstruction): table[self._orders] for t, table in zip(missing, tables, strict=True)}
            )
        return np.array([self._series[term, obstruction] for term in terms]).reshape(-1, len(self.moments)).T

    def solve(self, terms: Sequence[Term], obstruction: float = 0.0) -> Floats:
        """Unnormalised coefficients of `terms`, fitted by themselves."""
        return np.asarray(np.linalg.lstsq(self._root @ self.series(terms, obstruction), self._target, 1e-10)[0])

    def fitted(self, terms: Sequence[Term], obstruction: float = 0.0) -> Floats:
        """The fit of `terms`, as Chebyshev coefficients."""
        return np.asarray(self.series(terms, obstruction) @ self.solve(terms, obstruction))

    def condition(self, terms: Sequence[Term], obstruction: float = 0.0) -> float:
        """How nearly the valid pixels confuse one term with others; 1 on a full pupil."""
        scaled = self._root @ self.series(terms, obstruction) * [zernike.norm(term) for term in terms]
        return float(np.linalg.cond(scaled)) if len(scaled) >= len(terms) else np.inf

    def draw(self, series: Floats, rows: slice = slice(None)) -> Floats:
        """The map of Chebyshev coefficients."""
        size = self._degree + 1
        table = np.zeros((size, size))
        table[self._orders] = series
        return np.asarray(self._down[rows, :size] @ table @ self._across[:, :size].T)

    def sums(self, region: Mask, window: tuple[slice, slice]) -> Floats:
        """Each basis function summed over `region`, a mask of `window` within this fit's own."""
        size = self._degree + 1
        return np.asarray((self._down[window[0], :size].T @ region @ self._across[window[1], :size])[self._orders])
