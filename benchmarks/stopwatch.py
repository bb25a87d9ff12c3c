"""The pytest-benchmark module that `timing.run_races` runs. It asserts nothing, so it is no part of the tests."""

import os
from time import perf_counter
from typing import cast

import pytest
from pytest_benchmark.fixture import BenchmarkFixture

from benchmarks.parts import Effort, Unavailable
from benchmarks.suites import load_suite
from benchmarks.timing import EFFORT_VARIABLE, SUITE_VARIABLE, entries

EFFORT = cast(Effort, os.environ[EFFORT_VARIABLE])
ENTRIES = list(entries(load_suite(os.environ[SUITE_VARIABLE]), EFFORT))
SECONDS = {"quick": 0.5, "usual": 2.0, "full": 4.0}[EFFORT]


@pytest.mark.parametrize("index", range(len(ENTRIES)))
def test_time(benchmark: BenchmarkFixture, index: int) -> None:
    entry = ENTRIES[index]
    try:
        entry.method.check()
        given, _ = entry.scene.case(0)
    except Unavailable as reason:
        pytest.skip(str(reason))
    for _ in range(2):  # the first call may compile; one that is slow for its own sake is not repeated
        start = perf_counter()
        entry.method.run(given)
        warm_up = perf_counter() - start
        if warm_up > 5 and entry.method.needs:
            break
    rounds = max(min(int(SECONDS / warm_up), 200), 3 if EFFORT == "full" and warm_up < 30 else 1)
    benchmark.pedantic(entry.method.run, (given,), rounds=rounds)  # type: ignore[no-untyped-call]
