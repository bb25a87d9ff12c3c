"""A model's folder: an ONNX file, and a description that says whose it is. This needs the `onnx` extra."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from metrology_kit.errors import MetrologyError, reading
from metrology_kit.networks import Network, has_cuda
from metrology_kit.outputs import to_json

FILES = WEIGHTS, FACTS = "model.onnx", "model.json"
CPU_WEIGHTS = "model-int8.onnx"
"""A faster copy for processors, which some kinds of network have."""
SCHEMA = 1


@dataclass(frozen=True)
class Model:
    kind: str
    """Which of its package's networks this is."""
    network: Network
    folder: Path
    training: Mapping[str, Any]


@dataclass(frozen=True)
class Shelf:
    """The models of one package."""

    tool: str
    kinds: tuple[str, ...]
    shipped: Path
    """Holds a model's folder for each kind."""

    def load(self, model: str | Path) -> Model:
        """A shipped model by its name, or one that `train` wrote, by its folder or either file in it."""
        path = self.shipped / model if isinstance(model, str) and model in self.kinds else model
        folder = model_folder(path, FILES, f"{' or '.join(self.kinds)}, or a folder that `{self.tool} train` wrote")
        return _load(self, folder.resolve(), (folder / WEIGHTS).stat().st_mtime_ns)

    def describe(self, folder: Path, kind: str, training: Mapping[str, object]) -> None:
        facts = {"schema": SCHEMA, "tool": self.tool, "kind": kind, "training": training}
        (folder / FACTS).write_text(to_json(facts) + "\n", encoding="utf-8")


def model_folder(model: str | Path, files: Collection[str], wanted: str) -> Path:
    """From a folder with these files, or from one of them. `wanted` tells the user what to give instead."""
    path = Path(model).expanduser()
    folder = path.parent if path.is_file() and path.name in files else path
    if not all((folder / name).is_file() for name in files):
        raise MetrologyError(f"{model} is no model; give {wanted}")
    return folder


def load_network(folder: Path) -> Network:
    return Network(folder / (CPU_WEIGHTS if (folder / CPU_WEIGHTS).is_file() and not has_cuda() else WEIGHTS))


@lru_cache(maxsize=4)
def _load(shelf: Shelf, folder: Path, _changed: int) -> Model:
    with reading(folder / FACTS, "a model's description"):
        facts = json.loads((folder / FACTS).read_bytes())
        if facts.get("tool") != shelf.tool:
            raise MetrologyError(f"{folder} holds no model of {shelf.tool}; train one with `{shelf.tool} train`")
        if facts["schema"] > SCHEMA or facts["kind"] not in shelf.kinds:
            raise MetrologyError(f"{folder} is from a later release; upgrade {shelf.tool}")
        return Model(facts["kind"], load_network(folder), folder, facts["training"])
