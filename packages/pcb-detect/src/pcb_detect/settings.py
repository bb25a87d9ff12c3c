"""The commands' options, in groups. Each is written into the result as the user gave it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from metrology_kit.command import LearningRate, Seed

Model = Annotated[Path | None, Option(metavar="DIR", help="A folder from `train`. Default: the shipped model.")]
MinScore = Annotated[float | None, Option(help="From 0 to 1. Default: the model's own, from validation data.")]
TracePx = Annotated[float | None, Option(help="The traces' width, which sets the scale. Default: measured.")]


@dataclass(frozen=True)
class Inspection:
    model: Model = None
    golden: Annotated[Path | None, Option(help="A photo of a good board of the same design.")] = None
    min_score: MinScore = None
    trace_px: TracePx = None
    fail_on_defect: Annotated[bool, Option("--fail-on-defect", help="Exit with 1 if a board has a defect.")] = False


@dataclass(frozen=True)
class Recipe:
    config: Annotated[str, Option(help="slim, paper, or an MMDetection config like them.")] = "slim"
    start: Annotated[
        str | None, Option("--from", help="'imagenet' or a model's folder. Default: for slim, the shipped model.")
    ] = None
    simulated: Annotated[
        float | None, Option(help="Share of simulated patches. Default: 0.45 for the shipped classes, else 0.")
    ] = None
    fixed_scale: Annotated[
        bool | None, Option("--fixed-scale/--measured-scale", help="One camera, or any. Default: from the boxes.")
    ] = None
    templates: Annotated[
        bool, Option("--templates", help="Learn from each board beside its template. The model then needs --golden.")
    ] = False
    learning_rate: LearningRate = None
    seed: Seed = 0
