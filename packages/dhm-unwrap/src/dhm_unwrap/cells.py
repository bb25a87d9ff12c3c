"""Each cell's figures, and its number through a series."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial import KDTree

from dhm_unwrap.optics import Optics
from metrology_kit.arrays import Array, Floats
from psi_core.unwrapping.gaps import extend

SKIRT = 2.5
"""In units of the resolution: how far beyond its outline a cell's phase is summed, since the objective spreads it."""
PATIENCE = 5
"""Frames for which a missing cell's number is kept."""


@dataclass(frozen=True)
class Cell:
    """A figure is None if what it needs was not given, or if the phase has no known zero."""

    number: int
    row: float
    column: float
    on_border: bool
    """If so, its figures are of the part that is seen."""
    area_px: int
    peak_rad: float
    summed_rad: float | None
    area_um2: float | None
    optical_volume_um3: float | None
    dry_mass_pg: float | None
    volume_um3: float | None
    peak_thickness_um: float | None


def measure_cells(
    phase: Floats, labels: Array, resolution_px: float, pixel_um: float | None, optics: Optics, zero_known: bool
) -> tuple[Cell, ...]:
    inside, count = labels > 0, labels.max() + 1
    if count == 1:
        return ()
    near = cv2.distanceTransform((~inside).view(np.uint8), cv2.DIST_L2, 3) <= SKIRT * resolution_px
    sums = np.bincount(extend(labels, inside)[near], phase[near], count)
    number, peaks = labels[inside], np.full(count, -np.inf)
    np.maximum.at(peaks, number, phase[inside])
    areas = np.bincount(number, minlength=count)
    rows, columns = (np.bincount(number, places, count) / areas.clip(1) for places in np.nonzero(inside))
    rim = max(round(resolution_px / 2), 1)
    cut = set(np.concatenate([part.ravel() for each in (labels, labels.T) for part in (each[:rim], each[-rim:])]))

    pixel_um2 = pixel_um and pixel_um**2
    um_per_radian = optics.wavelength_nm / (2000 * np.pi) if optics.wavelength_nm and zero_known else None
    per_index = optics.index_difference and 1 / optics.index_difference
    return tuple(
        Cell(
            number=index,
            row=float(rows[index]),
            column=float(columns[index]),
            on_border=index in cut,
            area_px=int(areas[index]),
            peak_rad=float(peaks[index]),
            summed_rad=float(sums[index]) if zero_known else None,
            area_um2=_product(areas[index], pixel_um2),
            optical_volume_um3=(optical := _product(sums[index], pixel_um2, um_per_radian)),
            dry_mass_pg=_product(optical, 1 / optics.increment_ml_per_g),
            volume_um3=_product(optical, per_index),
            peak_thickness_um=_product(peaks[index], um_per_radian, per_index),
        )
        for index in range(1, count)
    )


def _product(*factors: float | None) -> float | None:
    return None if None in factors else float(np.prod(np.array(factors)))


class Tracker:
    """Call it with each frame's cells. A cell keeps its number if it moves by less than its own width."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Cell, int]] = {}
        self._frame = self.count = 0

    def __call__(self, cells: Sequence[Cell]) -> tuple[Cell, ...]:
        self._frame += 1
        earlier = [cell for cell, seen in self._known.values() if seen + PATIENCE >= self._frame]
        self._known = {cell.number: self._known[cell.number] for cell in earlier}
        numbers: dict[int, int] = {}
        taken: set[int] = set()
        for _, index, number in sorted(_candidates(cells, earlier)):
            if index not in numbers and number not in taken:
                numbers[index] = number
                taken.add(number)
        for index in sorted(set(range(len(cells))).difference(numbers)):
            numbers[index] = self.count = self.count + 1
        numbered = tuple(replace(cell, number=numbers[index]) for index, cell in enumerate(cells))
        self._known |= {cell.number: (cell, self._frame) for cell in numbered}
        return numbered


def _candidates(cells: Sequence[Cell], earlier: Sequence[Cell]) -> list[tuple[float, int, int]]:
    """The cost, a cell's index and an earlier number, for each pair that is near enough."""
    if not earlier:
        return []
    tree, found = KDTree([(cell.row, cell.column) for cell in earlier]), []
    for index, cell in enumerate(cells):
        width = 2 * (cell.area_px / np.pi) ** 0.5
        for other in (earlier[near] for near in tree.query_ball_point((cell.row, cell.column), width)):
            moved = np.hypot(cell.row - other.row, cell.column - other.column) / width
            found.append((moved + abs(np.log(cell.area_px / other.area_px)) / 2, index, other.number))
    return found
