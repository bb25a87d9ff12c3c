"""Running races. pytest-benchmark does the timing, in a process of its own, through `stopwatch.py`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.journal import Journal
from benchmarks.parts import ROOT, Effort, Heat, Method, Race, Scene, Suite, Unavailable
from benchmarks.records import Timed
from benchmarks.suites import load_suite

VARIABLE = "BENCHMARK_RACE"


class Entry(NamedTuple):
    scene: Scene[Any, Any]
    method: Method[Any, Any]
    heat: Heat[Any]
    weighed: bool


def entries(suite: str, title: str, effort: Effort) -> list[Entry]:
    """A quick run leaves out the other sizes, and all peers but the first."""
    race = next(race for race in load_suite(suite).races if race.title == title)
    found = []
    for heat in race.heats:
        methods, sizes = (heat.methods[:2], ()) if effort == "quick" else (heat.methods, (heat.smaller, heat.larger))
        found += [Entry(heat.scene, method, heat, race.weighed) for method in methods]
        found += [Entry(size, heat.methods[0], heat, size is heat.larger) for size in sizes if size]
    return found


def run_race(suite: Suite, race: Race, effort: Effort, journal: Journal) -> list[Timed]:
    if (suite.name, race.title) not in journal:
        journal[suite.name, race.title] = [asdict(row) for row in _timed(suite.name, race, effort)]
    return [Timed(**row) for row in journal[suite.name, race.title]]


def _timed(suite: str, race: Race, effort: Effort) -> Iterator[Timed]:
    with tempfile.TemporaryDirectory() as folder:
        stored, stopwatch = Path(folder) / "times.json", Path(__file__).with_name("stopwatch.py")
        subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "--benchmark-quiet", f"--benchmark-json={stored}", stopwatch],
            env=os.environ | {VARIABLE: json.dumps([suite, race.title, effort])},
            cwd=ROOT,
            stdout=sys.stderr,
            check=True,
        )
        report = json.loads(stored.read_bytes() or b'{"benchmarks": []}')
    times, ours = {each["params"]["index"]: each["stats"] | each["extra_info"] for each in report["benchmarks"]}, None
    for index, entry in enumerate(entries(suite, race.title, effort)):
        names, stats = (race.title, entry.scene.name, entry.method.name), times.get(index)
        if (entry.scene, entry.method) == (entry.heat.scene, entry.heat.methods[0]):
            ours = stats and stats["median"]
        if not stats:
            yield Timed(*names, skipped=why_skipped(entry))
            continue
        median, least = (float(f"{stats[key]:.4g}") for key in ("median", "min"))
        ratio = ours and float(f"{median / ours:.4g}")
        yield Timed(*names, median, least, stats["rounds"], stats.get("peak_bytes"), ratio=ratio)


def why_skipped(entry: Entry) -> str | None:
    try:
        entry.method.check()
        entry.scene.case(0)
    except Unavailable as reason:
        return str(reason)
    return None
