"""Peak memory of a fresh process that holds one input and runs one method on it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.parts import Effort

WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
"""A child inherits its parent's peak, so a small process must start it."""


@dataclass(frozen=True)
class Program:
    """A method that is a command line."""

    words: Callable[[Any], list[str | Path]]
    empty: tuple[str, ...] = ()
    """Variables that are to name an empty folder."""

    def __call__(self, given: object) -> None:
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | dict.fromkeys(self.empty, folder)
            subprocess.run(self.words(given), check=True, capture_output=True, env=environment)

    def peak_bytes(self, given: object) -> int | None:
        """Run it, and watch. None where the system is not Linux."""
        if sys.platform != "linux":
            self(given)
            return None
        return 1024 * int(subprocess.check_output([sys.executable, "-S", "-c", WATCHER, *self.words(given)]))


def peak_bytes(given: object, entry: tuple[str, str, Effort, int]) -> int | None:
    """Resident bytes, with Python, the libraries and the input. None where the system is not Linux.

    A fresh process finds the method by its `entry`: suite, race, effort and number.
    """
    if sys.platform != "linux":
        return None
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_peak, *entry, given).result()


def _peak(suite: str, title: str, effort: Effort, index: int, given: object) -> int:
    from benchmarks.timing import entries

    method = entries(suite, title, effort)[index].method
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak at which the input arrived, pickled
    method.run(given)
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(status["VmHWM"].split()[0])
