"""What was found on one board."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, Mask

UNCLASSIFIED = "difference"
"""The label of a difference from the golden board that fits no class."""


@dataclass(frozen=True)
class Comparison:
    """How well the golden board served."""

    covered_share: float
    """Of the picture. Elsewhere the network alone decides."""
    misalignment_px: float | None
    """The median distance between matched corners. None if corners were of no use."""
    dropped: int = 0
    """Calls that the golden board has too."""


@dataclass(frozen=True)
class Detections:
    """The surest first."""

    boxes: Floats
    """(n, 4) as x0, y0, x1, y1 in the picture's pixels, from its top left corner."""
    scores: Floats
    """From 0 to 1."""
    labels: tuple[str, ...]
    trace_px: float | None = None
    """The traces' width in the picture, as measured or given."""
    scale: float | None = None
    """By which the picture was resized for the network."""
    min_score: float = 0.0
    comparison: Comparison | None = None

    def __post_init__(self) -> None:
        if (self.boxes.shape, self.scores.shape) != ((len(self), 4), (len(self),)):
            raise MetrologyError(
                f"{len(self)} labels need as many boxes and scores, got {self.boxes.shape} and {self.scores.shape}"
            )

    def __len__(self) -> int:
        return len(self.labels)

    def where(self, kept: Mask) -> "Detections":
        return replace(
            self, boxes=self.boxes[kept], scores=self.scores[kept], labels=tuple(compress(self.labels, kept))
        )

    def above(self, min_score: float) -> "Detections":
        return replace(self.where(self.scores >= min_score), min_score=max(min_score, self.min_score))

    def ranked(self) -> "Detections":
        order = np.argsort(-self.scores, kind="stable")
        return replace(
            self, boxes=self.boxes[order], scores=self.scores[order], labels=tuple(self.labels[i] for i in order)
        )
