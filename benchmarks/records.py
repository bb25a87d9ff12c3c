"""Results as they are stored in JSON."""

import os
import platform
from dataclasses import asdict, dataclass, field
from importlib.metadata import distributions
from json import loads
from pathlib import Path

from cpuinfo import get_cpu_info

from benchmarks.parts import TEST_SEED, Effort
from metrology_kit.outputs import to_json

OURS = {"dhm-unwrap", "pcb-detect", "pdi-unwrap", "psi-core"}
LIBRARIES = {"numba", "numpy", "onnxruntime", "opencv-python-headless", "scipy"}
PEERS = {"mmdet", "prysm", "pydhm", "pyholoscope", "scikit-image", "snaphu", "torch", "whirlwind-insar"}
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


@dataclass(frozen=True)
class Results:
    suite: str
    effort: Effort
    machine: str
    versions: dict[str, str]
    scored: list[Scored]
    timed: list[Timed]
    seed: int = TEST_SEED

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{self.suite}.json").write_text(to_json(asdict(self)) + "\n", encoding="utf-8")

    @classmethod
    def load(cls, path: Path) -> "Results":
        stored = loads(path.read_bytes())
        stored["scored"] = [Scored(**row) for row in stored["scored"]]
        stored["timed"] = [Timed(**row) for row in stored["timed"]]
        return cls(**stored)


def machine() -> str:
    processor = get_cpu_info().get("brand_raw", platform.machine())
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"


def versions() -> dict[str, str]:
    found = {each.name.lower().replace("_", "-"): each.version for each in distributions()}
    return {name: found[name] for name in sorted((OURS | LIBRARIES | PEERS) & found.keys())}
