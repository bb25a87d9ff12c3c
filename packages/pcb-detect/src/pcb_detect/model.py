"""A model's folder: the network, a faster 8-bit copy for processors, and the facts on how to feed them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from metrology_kit import MetrologyError
from metrology_kit.errors import reading
from metrology_kit.models import CPU_WEIGHTS, FACTS, WEIGHTS, model_folder
from metrology_kit.outputs import to_json
from pcb_detect.traces import Traces

SHIPPED = Path(__file__).with_name("shipped")
FILES = WEIGHTS, CPU_WEIGHTS, FACTS
SCHEMA = 1


@dataclass(frozen=True)
class ModelFacts:
    classes: tuple[str, ...]
    config: str
    """The MMDetection config that it was built from."""
    trace_px: float
    """Pictures are resized until their traces are this wide."""
    levelled: bool
    """Whether it takes `pictures.levelled` colours, and not plain RGB."""
    stride: int
    """The sides of its input are multiples of this."""
    min_score: float = 0.5
    camera: Traces | None = None
    """For a model of one fixed camera, its pictures' typical traces. Their width is then not measured."""
    mosaics: bool = True
    """Whether it learnt from small patches packed together, as a second look shows them."""
    paired: bool = False
    """Whether it takes a board and its golden one, as `pairing.paired` lays them together."""
    training: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        (folder / FACTS).write_text(to_json({"schema": SCHEMA, **asdict(self)}) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "ModelFacts":
        with reading(folder / FACTS, "a model's description"):
            stored = json.loads((folder / FACTS).read_bytes())
            if stored.pop("schema") > SCHEMA:
                raise MetrologyError(f"{folder} is from a later release; upgrade pcb-detect")
            camera = stored["camera"] and Traces(**stored["camera"])
            return cls(**stored | {"classes": tuple(stored["classes"]), "camera": camera})


def detector_folder(model: str | Path | None) -> Path:
    """None is the shipped model."""
    return model_folder(SHIPPED if model is None else model, FILES, "a folder that `pcb-detect train` wrote")
