"""Running races. pytest-benchmark does the timing, in a process of its own, through `stopwatch.py`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.memory import peak_bytes
from benchmarks.parts import Effort, Method, Scene, Suite, Unavailable
from benchmarks.records import Timed

SUITE_VARIABLE, EFFORT_VARIABLE = "BENCHMARK_SUITE", "BENCHMARK_EFFORT"


class Entry(NamedTuple):
    table: str
    scene: Scene[Any, Any]
    method: Method[Any, Any]
    larger: bool = False


def entries(suite: Suite, effort: Effort) -> Iterator[Entry]:
    """A quick run leaves out the larger inputs and all peers but the first."""
    for race in suite.races:
        for heat in race.heats:
            if heat.larger and effort != "quick":
                yield Entry(race.title, heat.larger, heat.methods[0], larger=True)
            for method in heat.methods[: 2 if effort == "quick" else None]:
                yield Entry(race.title, heat.scene, method)


def run_races(suite: Suite, effort: Effort) -> list[Timed]:
    with tempfile.TemporaryDirectory() as folder:
        stored = Path(folder) / "times.json"
        stopwatch = Path(__file__).with_name("stopwatch.py")
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--benchmark-quiet", f"--benchmark-json={stored}", stopwatch],
            env=os.environ | {SUITE_VARIABLE: suite.name, EFFORT_VARIABLE: effort},
            stdout=sys.stderr,
            check=True,
        )
        report = json.loads(stored.read_bytes())
    times = {each["params"]["index"]: each["stats"] for each in report["benchmarks"]}
    timed = []
    for index, entry in enumerate(entries(suite, effort)):
        names = entry.table, entry.scene.name, entry.method.name
        if index in times:
            median, least = (float(f"{times[index][key]:.4g}") for key in ("median", "min"))
            peak = peak_bytes(suite.name, effort, index, entry.scene.case(0)[0]) if entry.larger else None
            timed.append(Timed(*names, median, least, times[index]["rounds"], peak))
        else:
            timed.append(Timed(*names, skipped=why_skipped(entry)))
    return timed


def why_skipped(entry: Entry) -> str | None:
    try:
        entry.method.check()
        entry.scene.case(0)
    except Unavailable as reason:
        return str(reason)
    return None
