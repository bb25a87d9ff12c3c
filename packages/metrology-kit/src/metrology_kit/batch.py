"""The one runner behind every command: many inputs, one result folder each."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

from metrology_kit.command import Finish
from metrology_kit.errors import MetrologyError
from metrology_kit.jobs import Job, Work, fingerprints
from metrology_kit.outputs import INDEX, SUMMARY, clear_staging, publish, staging, stored_result
from metrology_kit.workers import run_tasks

Summary: TypeAlias = Callable[[Mapping[str, Any]], Mapping[str, str]]
"""Picks a table's cells, by heading, out of one result."""


@dataclass(frozen=True)
class Outcome:
    job: Job
    folder: Path
    result: dict[str, Any] = field(default_factory=dict)
    refusal: str | None = None
    kept: bool = False
    """An earlier run had finished it."""


@dataclass(frozen=True)
class _Task:
    job: Job
    folder: Path
    fingerprint: str | None
    work: Work
    summary: Summary

    def __call__(self) -> Outcome:
        job = self.job
        try:
            with staging(self.folder) as scratch:
                result = {**self.work(job, scratch), "source": job.source, "inputs": [file.name for file in job.files]}
                result["fingerprint"] = self.fingerprint
                return Outcome(job, self.folder, publish(scratch, self.folder, result, self.summary))
        except (MetrologyError, OSError, MemoryError) as error:
            return self.failed(str(error) or "it needs more memory than there is")
        except Exception as error:  # one input that trips the program must not end the night's batch
            return self.failed(f"a fault in the program stopped it ({type(error).__name__}: {error})")

    def failed(self, reason: str) -> Outcome:
        return Outcome(self.job, self.folder, refusal=reason)

    def is_finished(self) -> bool:
        stored = stored_result(self.folder)
        same = self.fingerprint is not None and stored.get("fingerprint") == self.fingerprint
        return same and all((self.folder / name).is_file() for name in stored["files"])


def run_batch(jobs: Sequence[Job], work: Work, summary: Summary, finish: Finish) -> Iterator[Outcome]:
    """Yield each job's outcome, in order. A job that is refused does not stop the others."""
    if finish.output.exists() and not finish.output.is_dir():
        raise MetrologyError(f"{finish.output} is a file; -o takes a folder")
    folders = _result_folders(jobs, finish.output)
    tasks = [_Task(*each, work, summary) for each in zip(jobs, folders, fingerprints(jobs, work), strict=True)]
    finished = [not finish.redo and task.is_finished() for task in tasks]
    waiting = [task for task, done in zip(tasks, finished, strict=True) if not done]
    clear_staging(finish.output, folders)
    with closing(run_tasks(waiting, finish.processes, finish.scheduler)) as outcomes:
        for task, done in zip(tasks, finished, strict=True):
            yield Outcome(task.job, task.folder, stored_result(task.folder), kept=True) if done else next(outcomes)
    clear_staging(finish.output, folders)


def _result_folders(jobs: Sequence[Job], output: Path) -> list[Path]:
    """The one with the job's earlier result. Or else NAME, NAME-2 and so on, the first that is free in any case."""
    names = [job.name.strip(" .") or "result" for job in jobs]
    held = [path for path in output.iterdir() if not path.is_dir() or any(path.iterdir())] if output.exists() else []
    wanted, earlier = set(names), dict[tuple[str, object], str]()
    for path in held:
        for name in wanted.intersection([path.name, re.sub(r"-\d+$", "", path.name)]):
            earlier.setdefault((name, stored_result(path).get("source")), path.name)
    taken, numbers = {path.name.casefold() for path in held} | {INDEX, SUMMARY}, {name: count(1) for name in wanted}
    folders = []
    for name, job in zip(names, jobs, strict=True):
        unused = (
            each for each in (f"{name}-{n}" if n > 1 else name for n in numbers[name]) if each.casefold() not in taken
        )
        folders.append(output / (earlier.pop((name, str(job.source)), "") or next(unused)))
        taken.add(folders[-1].name.casefold())
    return folders
