"""The pytest-benchmark module that `timing.run_race` runs. It asserts nothing, so it is no part of the tests."""

import json
import os
from functools import lru_cache
from time import perf_counter
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from benchmarks.memory import Program, peak_bytes
from benchmarks.parts import Scene, Unavailable
from benchmarks.timing import VARIABLE, Entry, entries

SUITE, TITLE, EFFORT = json.loads(os.environ[VARIABLE])
ENTRIES = entries(SUITE, TITLE, EFFORT)
SECONDS = {"quick": 0.3, "usual": 0.5, "full": 2.0}[EFFORT]


@lru_cache(1)
def _given(scene: Scene[Any, Any]) -> Any:
    return scene.case(0)[0]


@pytest.mark.parametrize("index", range(len(ENTRIES)))
def test_time(benchmark: BenchmarkFixture, index: int) -> None:
    entry = ENTRIES[index]
    try:
        entry.method.check()
        given = _given(entry.scene)
    except Unavailable as reason:
        pytest.skip(str(reason))
    run, rounds = entry.method.run, _warm_up(entry, given)
    watched = run.peak_bytes if entry.weighed and isinstance(run, Program) else None
    found = benchmark.pedantic(watched or run, (given,), rounds=rounds)  # type: ignore[no-untyped-call]
    if entry.weighed:
        benchmark.extra_info["peak_bytes"] = found if watched else peak_bytes(given, (SUITE, TITLE, EFFORT, index))


def _warm_up(entry: Entry, given: object) -> int:
    """Returns how many calls to time."""
    program, ran_before = isinstance(entry.method.run, Program), entry.scene is not entry.heat.scene
    if entry.method.once or (program and ran_before):
        return 1
    for _ in range(2):  # the first call may compile; one that is slow for its own sake is not repeated
        start = perf_counter()
        entry.method.run(given)
        seconds = perf_counter() - start
        if seconds > 1 and (entry.method.needs or ran_before or program):
            break
    return max(min(int(SECONDS / seconds), 200), 3 if EFFORT == "full" and seconds < 2 else 1)
