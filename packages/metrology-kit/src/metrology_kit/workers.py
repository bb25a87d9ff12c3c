"""Running tasks here, in a pool of processes, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import chdir, contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from multiprocessing import get_context, parent_process
from pathlib import Path
from threading import Lock, Thread
from typing import Protocol, TypeVar

from metrology_kit.command import say_notices
from metrology_kit.errors import MetrologyError

Answer = TypeVar("Answer", covariant=True)

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
AHEAD = 16
"""Tasks that are handed out for each worker, before the first one's answer is taken."""
DIED = "the process that measured it died, perhaps for lack of memory"
_ONE_AT_A_TIME = Lock()


class Task(Protocol[Answer]):
    def __call__(self) -> Answer: ...

    def failed(self, reason: str) -> Answer: ...


def run_tasks(tasks: Sequence[Task[Answer]], processes: int, scheduler: str | None) -> Generator[Answer, None, None]:
    """The answers, in order."""
    if scheduler:
        yield from _on_cluster(tasks, scheduler)
    elif min(processes, len(tasks)) > 1:
        yield from _in_processes(tasks, min(processes, len(tasks)))
    else:
        yield from (task() for task in tasks)


def _in_processes(tasks: Sequence[Task[Answer]], processes: int) -> Iterator[Answer]:
    """One process's death ends the pool. The task that was due then runs alone, so that only a guilty one fails."""
    done, alone = 0, False
    while done < len(tasks):
        try:
            with _pool(1 if alone else processes) as pool:
                for future in _submitted(pool, tasks[done : done + 1 if alone else None], AHEAD * processes):
                    yield future.result()
                    done += 1
            alone = False
        except BrokenExecutor:
            if alone:
                yield tasks[done].failed(DIED)
            done, alone = done + alone, not alone


def _on_cluster(tasks: Sequence[Task[Answer]], address: str) -> Iterator[Answer]:
    """Dask gives a lost worker's tasks to the others."""
    if find_spec("distributed") is None:
        raise MetrologyError("--scheduler needs Dask; install this package with its [cluster] extra")
    from distributed import Client

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MetrologyError(f"no Dask scheduler answers at {address} ({error})") from error
    with client:
        if not (threads := sum(client.nthreads().values())):
            raise MetrologyError(f"the Dask scheduler at {address} has no workers; start one with `dask worker`")
        remote = [partial(_from_folder, Path.cwd(), task) for task in tasks]
        for task, future in zip(
            tasks, _submitted(client.get_executor(pure=False), remote, AHEAD * threads), strict=True
        ):
            try:
                yield future.result()
            except Exception as error:  # a killed worker, a lost scheduler, or a worker that lacks the package
                yield task.failed(f"the cluster could not measure it ({type(error).__name__}: {error})")


def _submitted(executor: Executor, tasks: Sequence[Callable[[], Answer]], ahead: int) -> Iterator[Future[Answer]]:
    futures = map(executor.submit, tasks)
    waiting = deque(islice(futures, ahead))
    while waiting:
        yield waiting.popleft()
        waiting.extend(islice(futures, 1))


def _from_folder(folder: Path, task: Task[Answer]) -> Answer:
    """On a Dask worker, where the user's relative paths must mean the same. Dask limits OpenMP's threads only."""
    if "OMP_NUM_THREADS" in os.environ:
        os.environ.setdefault("OPENCV_FOR_THREADS_NUM", os.environ["OMP_NUM_THREADS"])
    with _ONE_AT_A_TIME, chdir(folder):
        return task()


@contextmanager
def _pool(processes: int) -> Iterator[Executor]:
    """The cores are divided among the workers, whose libraries read these limits as they load."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    unset = [name for name in THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, str(max(cores // processes, 1))))
    pool = ProcessPoolExecutor(processes, get_context("spawn"), _start_worker)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        for name in unset:
            del os.environ[name]


def _start_worker() -> None:
    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    say_notices()
    Thread(target=end_with_parent, daemon=True).start()
