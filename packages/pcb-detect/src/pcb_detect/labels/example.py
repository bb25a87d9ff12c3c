"""One labelled picture, whatever the format that it came in."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from metrology_kit.arrays import Floats


@dataclass(frozen=True)
class Example:
    image: Path
    boxes: Floats
    """(n, 4) as x0, y0, x1, y1 in the picture as displayed. A good board has none."""
    labels: tuple[str, ...]
    golden: Path | None = None


def box_counts(examples: Iterable[Example]) -> dict[str, int]:
    """By class, in the order that a model numbers them."""
    return dict(sorted(Counter(label for example in examples for label in example.labels).items()))


class Labelled(NamedTuple):
    """What a label file says, before it is checked against its picture."""

    source: Path
    boxes: list[list[float]]
    labels: list[str]
    size: tuple[int, int] | None = None
    """The width and height that the file states."""
    relative: bool = False
    """Boxes are shares of the width and height."""
