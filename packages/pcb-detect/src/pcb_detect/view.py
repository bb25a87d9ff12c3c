"""A picture at the working scale."""

from dataclasses import dataclass

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats
from pcb_detect.boxes import affine
from pcb_detect.pictures import resized
from pcb_detect.traces import Traces

SMALL_SIDE = 800


def working_scale(shape: tuple[int, ...], width_px: float, trace_px: float, *, fixed: bool) -> float:
    """What makes traces of `width_px` as wide as `trace_px`.

    A coarse design would shrink to a thumbnail, and its defects are no coarser than others'. So a picture that would
    be small keeps up to twice that scale, as far as half of its own size, unless the camera is `fixed`.
    """
    scale = trace_px / width_px
    if fixed:
        return scale
    side = scale * (shape[0] * shape[1]) ** 0.5
    return float(max(scale, min(scale * (SMALL_SIDE / side) ** 0.8, 2 * scale, 0.5)))


@dataclass(frozen=True)
class View:
    """A picture that must shrink does so at once. One that must grow does so window by window, to spare memory."""

    stored: Array
    scale: float
    traces: Traces

    @classmethod
    def of(cls, image: Array, scale: float, traces: Traces) -> "View":
        return cls(resized(image, scale) if scale < 1 else image, scale, traces)

    @property
    def zoom(self) -> float:
        """From `stored` to the working scale."""
        return max(self.scale, 1.0)

    @property
    def shape(self) -> tuple[int, int]:
        return round(self.stored.shape[0] * self.zoom), round(self.stored.shape[1] * self.zoom)

    def crop(self, window: tuple[slice, slice]) -> Array:
        """RGB. What lies beyond the picture is left off."""
        if self.zoom == 1:
            return self.stored[window]
        (top, bottom, _), (left, right, _) = (part.indices(side) for part, side in zip(window, self.shape, strict=True))
        return self.warp(np.eye(2), -np.array([left, top]), (right - left, bottom - top))

    def warp(self, matrix: Floats, offset: Floats, size: tuple[int, int]) -> Array:
        """Of this width and height, in which a point x, y lies at `matrix @ point + offset`."""
        place = affine(matrix * self.zoom, offset)
        return np.asarray(
            cv2.warpAffine(self.stored, place, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        )
