"""What a training run is asked to do, and the folder that it does it in."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from metrology_kit.command import LearningRate, Minutes, Seed, Steps
from metrology_kit.errors import MetrologyError
from metrology_kit.outputs import to_json

RUN = "run.json"
"""Marks the folder, and holds what a resumed run must repeat."""


@dataclass(frozen=True)
class Recipe:
    """The options of `train`, for a network that answers at every pixel."""

    minutes: Minutes = None
    steps: Steps = None
    start: Annotated[
        str | None, Option("--from", help="'scratch' or a model's folder. Default: the shipped model.")
    ] = None
    width: Annotated[float, Option(help="Of the layers, against the shipped model's. Needs --from scratch.")] = 1.0
    batch: Annotated[int, Option(min=2, help="Pictures a step.")] = 8
    learning_rate: LearningRate = None
    seed: Seed = 0


def claim(folder: Path, record: Mapping[str, object]) -> None:
    """The folder must be new, or hold this very run."""
    if (folder / RUN).exists():
        earlier, asked = json.loads((folder / RUN).read_bytes()), json.loads(to_json(record))
        if changed := [key for key, value in asked.items() if earlier.get(key) != value]:
            raise MetrologyError(
                f"{folder} holds a run with other {', '.join(changed)}; repeat those to resume it, or choose another -o"
            )
    elif folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise MetrologyError(f"{folder} is in use, and not by a training run; choose another -o")
    else:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / RUN).write_text(to_json(record) + "\n", encoding="utf-8")
