"""The commands' options, in groups. Each is written into the result as the user gave it."""

from dataclasses import dataclass
from pathlib import Path

from metrology_kit.command import Group


@dataclass(frozen=True)
class Inspection(Group):
    model: Path | None = None
    golden: Path | None = None
    min_score: float | None = None
    trace_px: float | None = None
    fail_on_defect: bool = False


@dataclass(frozen=True)
class Recipe(Group):
    config: str = "slim"
    start: str | None = None
    """"imagenet", or a model's folder. None is the shipped model for the slim config, and otherwise ImageNet."""
    simulated: float | None = None
    """The share of patches with simulated defects. None is 0.45 for the simulator's classes, else 0."""
    fixed_scale: bool | None = None
    """Whether all pictures are resized alike, as for one fixed camera. None decides from the boxes' sizes."""
    learning_rate: float | None = None
    seed: int = 0
