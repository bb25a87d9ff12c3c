"""The one runner behind every command: many inputs, one result folder each."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeAlias

from metrology_kit.errors import MetrologyError
from metrology_kit.outputs import is_free_for, publish, staging

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


@dataclass(frozen=True)
class Job:
    """Files that make one measurement."""

    name: str
    source: Path
    """What the result is known by: a rerun of the same source replaces it."""
    files: tuple[Path, ...]

    @classmethod
    def of_file(cls, path: Path) -> "Job":
        return cls(path.stem, path.resolve(), (path,))


def file_jobs(groups: Iterable[Sequence[Path]]) -> list[Job]:
    return [Job.of_file(file) for group in groups for file in group]


@dataclass(frozen=True)
class Outcome:
    job: Job
    folder: Path
    result: dict[str, Any] = field(default_factory=dict)
    refusal: str | None = None


Work: TypeAlias = Callable[[Job, Path], Mapping[str, object]]
"""Measures a job, writes its files into the folder that it is given, and returns the content of result.json."""


def run_batch(jobs: Sequence[Job], work: Work, output: Path, *, processes: int = 1) -> Iterator[Outcome]:
    """Yield each job's outcome, in order. A job that is refused does not stop the others."""
    if output.exists() and not output.is_dir():
        raise MetrologyError(f"{output} is a file; -o takes a folder")
    folders = _result_folders(jobs, output)
    run = partial(_run_job, work)
    processes = min(processes, len(jobs))
    if processes <= 1:
        yield from map(run, jobs, folders)
        return
    with _shared_threads(processes), ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        yield from pool.map(run, jobs, folders)


def _result_folders(jobs: Sequence[Job], output: Path) -> list[Path]:
    """NAME, or NAME-2 and so on where that is taken, even by a name in another case."""
    taken: set[str] = set()
    folders = []
    for job in jobs:
        names = (job.name if number == 1 else f"{job.name}-{number}" for number in count(1))
        name = next(n for n in names if n.casefold() not in taken and is_free_for(output / n, job.source))
        taken.add(name.casefold())
        folders.append(output / name)
    return folders


def _run_job(work: Work, job: Job, folder: Path) -> Outcome:
    try:
        with staging(folder) as scratch:
            result = {**work(job, scratch), "source": job.source, "inputs": [file.name for file in job.files]}
            return Outcome(job, folder, publish(scratch, folder, result))
    except (MetrologyError, OSError, MemoryError) as error:
        return Outcome(job, folder, refusal=str(error) or type(error).__name__)


@contextmanager
def _shared_threads(processes: int) -> Iterator[None]:
    """Divide the cores among the workers, whose libraries read these limits as they load."""
    unset = [name for name in THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(max((os.cpu_count() or 1) // processes, 1))))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]
