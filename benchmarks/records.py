"""Results as they are stored in JSON."""

import os
import platform
import re
from dataclasses import asdict, dataclass, field
from importlib.metadata import distributions
from json import loads
from pathlib import Path

from cpuinfo import get_cpu_info

from benchmarks.opencv_peer import FOLDER
from benchmarks.parts import MODELS, TEST_SEED, Effort
from metrology_kit.outputs import to_json

OURS = {"ct-quadric", "dhm-unwrap", "pcb-detect", "pdi-unwrap", "psi-core"}
LIBRARIES = {"numba", "numpy", "onnxruntime", "opencv-python-headless", "scipy"}
PEERS = {
    "mmdet",
    "opencv-contrib-python-headless",
    "prysm",
    "pydhm",
    "pyholoscope",
    "scikit-image",
    "scikit-spatial",
    "snaphu",
    "torch",
    "whirlwind-insar",
}
COMMITTED = Path(__file__).with_name("results")


@dataclass(frozen=True)
class Scored:
    """One method on one scene."""

    table: str
    scene: str
    method: str
    values: dict[str, list[float]] = field(default_factory=dict)
    """By score, for each case that the method did not refuse."""
    refused: int = 0
    skipped: str | None = None


@dataclass(frozen=True)
class Timed:
    table: str
    scene: str
    method: str
    median_s: float | None = None
    least_s: float | None = None
    rounds: int = 0
    peak_bytes: int | None = None
    skipped: str | None = None
    ratio: float | None = None
    """To our time on the heat's own input, in the same run."""


@dataclass(frozen=True)
class Trained:
    """What a network cost."""

    name: str
    megabytes: float
    steps: int
    minutes: float
    device: str
    processes: int
    start: str


@dataclass(frozen=True)
class Results:
    suite: str
    effort: Effort
    machine: str
    versions: dict[str, str]
    scored: list[Scored]
    timed: list[Timed]
    networks: list[Trained] = field(default_factory=list)
    seed: int = TEST_SEED

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        one_line = re.compile(r"\[[-+.e\d\s,]+\]")
        text = one_line.sub(lambda numbers: " ".join(numbers[0].split()), to_json(asdict(self)))
        (folder / f"{self.suite}.json").write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Results":
        """With no rows, if there is no such file."""
        if not path.exists():
            return cls(path.stem, "full", "", {}, [], [])
        stored = loads(path.read_bytes())
        stored["networks"] = [Trained(**row) for row in stored["networks"]]
        stored["scored"] = [Scored(**row) for row in stored["scored"]]
        stored["timed"] = [Timed(**row) for row in stored["timed"]]
        return cls(**stored)


def network_name(folder: Path) -> str:
    """As `nox -s train` knows it."""
    if folder.parent == MODELS:
        return folder.name
    package = next(each for each in (folder, *folder.parents) if each.name == "shipped").parent.name
    return "-".join([package.partition("_")[0], folder.name])


def trained(folder: Path) -> Trained:
    facts = loads((folder / "model.json").read_bytes())["training"]
    size = min(path.stat().st_size for path in folder.glob("model*") if path.suffix != ".json")
    start = facts["start"] or ("shipped" if facts.get("config", "slim") == "slim" else "imagenet")
    names = {"scratch": "random", "imagenet": "ImageNet"}
    return Trained(
        network_name(folder), round(size / 1e6, 2), facts["steps"], round(facts["seconds"] / 60, 1), facts["device"],
        facts["processes"], names.get(start, "an earlier run"),
    )  # fmt: skip


def machine() -> str:
    processor = get_cpu_info().get("brand_raw", platform.machine())
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def versions() -> dict[str, str]:
    found = {
        each.name.lower().replace("_", "-"): each.version
        for each in (*distributions(), *distributions(path=[str(FOLDER)]))
    }
    return {name: found[name] for name in sorted((OURS | LIBRARIES | PEERS) & found.keys())}
