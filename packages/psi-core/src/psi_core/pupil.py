"""The circle on which a surface is described."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Mask, positive


@dataclass(frozen=True)
class Pupil:
    """A circle in pixels, from the centre of the top left pixel. It is the unit circle of the Zernike terms."""

    row: float
    column: float
    radius_px: float
    obstruction: float = 0.0
    """The central obstruction's radius over the pupil's."""
    source: Literal["given", "found", "enclosing"] = "given"
    """"enclosing" means that the field is not round, and this is the smallest circle that holds it."""

    def __post_init__(self) -> None:
        positive("the pupil's radius", self.radius_px)
        if not (np.isfinite([self.row, self.column]).all() and 0 <= self.obstruction < 1):
            raise MetrologyError(f"a pupil needs a finite centre and an obstruction from 0 to below 1, got {self}")

    def mask(self, shape: tuple[int, ...], inset_px: float = 0.0) -> Mask:
        """The pixels whose centres lie at least `inset_px` inside both edges."""
        down = ((np.arange(shape[0]) - self.row) ** 2).astype(np.float32)[:, None]
        across = ((np.arange(shape[1]) - self.column) ** 2).astype(np.float32)
        inside = across <= np.float32(max(self.radius_px - inset_px, 0) ** 2) - down
        if self.obstruction:
            inside &= across >= np.float32((self.obstruction * self.radius_px + inset_px) ** 2) - down
        return np.asarray(inside)


def enclosing_pupil(valid: Mask) -> Pupil:
    """The smallest circle round the valid pixels' corners."""
    rows = np.flatnonzero(valid.any(1))
    left, right = valid.argmax(1)[rows], valid.shape[1] - 1 - valid[:, ::-1].argmax(1)[rows]
    ends = np.column_stack([np.concatenate([left, right]), np.tile(rows, 2)]).astype(np.float32)
    (column, row), radius = cv2.minEnclosingCircle(cv2.convexHull(ends))
    return Pupil(row, column, radius + 0.5, source="enclosing")
