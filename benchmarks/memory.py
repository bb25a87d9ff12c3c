"""Peak memory of a fresh process that holds one input and runs one method on it."""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.parts import Effort


def peak_bytes(suite: str, title: str, effort: Effort, index: int, given: object) -> int | None:
    """Resident bytes, with Python, the libraries and the input. None where the system is not Linux."""
    if sys.platform != "linux":
        return None
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_peak, suite, title, effort, index, given).result()


def _peak(suite: str, title: str, effort: Effort, index: int, given: object) -> int:
    from benchmarks.timing import entries

    entries(suite, title, effort)[index].method.run(given)
    # getrusage would report the parent's peak, which a child inherits.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return 1024 * int(status["VmHWM"].split()[0])
