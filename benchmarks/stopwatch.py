"""The pytest-benchmark module that `timing.run_race` runs. It asserts nothing, so it is no part of the tests."""

import json
import os
from functools import lru_cache
from time import perf_counter
from typing import Any

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from benchmarks.memory import Program
from benchmarks.parts import Scene, Unavailable
from benchmarks.timing import VARIABLE, entries

SUITE, TITLE, EFFORT = json.loads(os.environ[VARIABLE])
ENTRIES = entries(SUITE, TITLE, EFFORT)
SECONDS = {"quick": 0.3, "usual": 1.0, "full": 2.0}[EFFORT]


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
    rounds = 1
    if not (isinstance(entry.method.run, Program) and entry.scene is not entry.heat.scene):  # else it has just run
        for _ in range(2):  # the first call may compile; one that is slow for its own sake is not repeated
            start = perf_counter()
            entry.method.run(given)
            warm_up = perf_counter() - start
            if warm_up > 1 and (
                entry.method.needs or entry.scene is entry.heat.larger or isinstance(entry.method.run, Program)
            ):
                break
        rounds = max(min(int(SECONDS / warm_up), 200), 3 if EFFORT == "full" and warm_up < 2 else 1)
    benchmark.pedantic(entry.method.run, (given,), rounds=rounds)  # type: ignore[no-untyped-call]
