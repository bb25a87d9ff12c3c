"""What demodulation finds in a set of frames."""

from dataclasses import dataclass

import numpy as np

from metrology_kit.arrays import Floats, Mask


@dataclass(frozen=True)
class Fringes:
    """Per-pixel `phase` and `modulation` of frames `a + b cos(phase + step)`."""

    phase: Floats
    modulation: Floats
    """b, in grey levels; 0 where a frame is NaN."""
    clipped: Mask
    """Where the camera's range cut the fringe off."""
    noise: float
    """The standard deviation that noise gives `modulation`."""
    method: str
    steps: Floats
    """Of each frame, in radians."""
    step_uncertainty: float | None = None
    """The largest standard deviation of an estimated step."""
    carrier: tuple[float, float] | None = None
    """Of a single frame: cycles per pixel, down the rows and along the columns."""
    notes: tuple[str, ...] = ()


def degrees_text(angles: Floats) -> str:
    """The first dozen of `angles`, for a message."""
    return ", ".join(f"{angle:.1f}" for angle in np.degrees(angles[:12])) + (", ..." if len(angles) > 12 else "")
