"""A job: the files that make one measurement, and how to tell that it has been done."""

import hashlib
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

from metrology_kit.inputs import files_in, folder_of


@dataclass(frozen=True)
class Job:
    name: str
    source: Path
    """What the result is known by, beside the name: a rerun of both replaces it."""
    files: tuple[Path, ...]
    part: str = ""
    """What to measure in them, where they hold several things."""
    beside: tuple[Path, ...] = ()
    """Files that these name, and that are read with them."""

    @classmethod
    def of_file(cls, path: Path) -> "Job":
        return cls(path.stem, path.resolve(), (path,))

    @classmethod
    def of_files(cls, files: Sequence[Path], suffixes: Collection[str]) -> "Job":
        """Named after their folder, if it holds no others with these endings."""
        if len(files) == 1:
            return cls.of_file(files[0])
        folder = folder_of(files[0])
        whole = len(files) == len(files_in(folder, suffixes))
        name = folder.name if whole and folder.name else f"{files[0].stem}-{files[-1].stem}"
        return cls(name, folder if whole else files[0].resolve(), tuple(files))

    @classmethod
    def of_scores(cls, data: Path | None, tool: str) -> "Job":
        """For `evaluate`, on a data set or on simulated data."""
        if data is None:
            return cls("simulated-scores", Path(f"{tool} evaluate"), ())
        return cls(f"{data.resolve().stem}-scores", data.resolve(), (data,))


Work: TypeAlias = Callable[[Job, Path], Mapping[str, object]]
"""Measures a job, writes its files into the folder that it is given, and returns the content of result.json.

If it is a dataclass, its fields must hold all that decides the result, with files as paths. Any other is always redone.
"""


def file_jobs(groups: Iterable[Sequence[Path]]) -> list[Job]:
    return [Job.of_file(file) for group in groups for file in group]


def fingerprints(jobs: Iterable[Job], work: Work) -> Iterator[str | None]:
    """Each changes with the settings, and when an input, a file that a setting names, or the program is touched."""
    shared = _digest(work) if is_dataclass(work) else None
    return (_digest([shared, job]) if shared and job.files else None for job in jobs)


def _digest(thing: object) -> str:
    return hashlib.sha256(repr(_state(thing)).encode()).hexdigest()[:32]


def _state(thing: object) -> object:
    if is_dataclass(thing):
        code = _code(type(thing).__module__.partition(".")[0])
        return type(thing).__name__, code, [_state(getattr(thing, field.name)) for field in fields(thing)]
    if isinstance(thing, list | tuple):
        return [_state(each) for each in thing]
    if isinstance(thing, Path):
        files = (file for file in thing.rglob("*") if file.is_file()) if thing.is_dir() else [thing]
        return thing, _stamps(files)
    return thing


@cache
def _code(package: str) -> str:
    folders = map(Path, getattr(sys.modules.get(package), "__path__", ()))
    return _digest(_stamps(file for each in folders for file in each.rglob("*") if file.suffix in (".py", ".onnx")))


def _stamps(files: Iterable[Path]) -> list[object]:
    found = ((file.name, file.stat()) for file in sorted(files) if file.exists())
    return [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in found]
