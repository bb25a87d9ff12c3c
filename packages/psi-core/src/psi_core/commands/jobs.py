"""Which of the user's files make one measurement."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, islice
from os.path import commonpath
from pathlib import Path

from metrology_kit import MetrologyError
from metrology_kit.batch import Job
from metrology_kit.images import SUFFIXES, read_pages
from metrology_kit.inputs import expand, files_in, folders_of_files, in_natural_order


def file_groups(
    arguments: Iterable[str | Path], suffixes: Collection[str], skip: Collection[Path | None]
) -> list[list[Path]]:
    """Each folder's files. Named files are grouped by their folder, and put in natural order whatever the shell did."""
    paths = expand(arguments)
    groups = [group for path in paths if path.is_dir() for group in folders_of_files(path, suffixes)]
    named = [path for path in paths if not path.is_dir()]
    named = [path for path in named if path.suffix.lower() in suffixes] or named
    for _, group in groupby(sorted(named, key=_folder), key=_folder):
        groups.append(in_natural_order(group))
    skipped = {path.resolve() for path in skip if path}
    kept = [
        [file for file in group if skipped.isdisjoint((file.resolve(), _folder(file)))] for group in groups
    ]
    return [group for group in kept if group] or groups


def file_jobs(groups: Iterable[Sequence[Path]]) -> list[Job]:
    return [Job.of_file(file) for group in groups for file in group]


def frame_jobs(groups: Iterable[Sequence[Path]]) -> list[Job]:
    """A group's single pictures are one stack; each multi-page file is a stack of its own."""
    jobs = []
    for group in groups:
        stacks = {file for file in group if _has_pages(file)}
        jobs += [Job.of_file(file) for file in group if file in stacks]
        if singles := tuple(file for file in group if file not in stacks):
            folder = _folder(singles[0])
            if len(singles) == 1:
                jobs.append(Job.of_file(singles[0]))
            else:
                whole = len(singles) == len(files_in(folder, SUFFIXES))
                name = folder.name if whole and folder.name else f"{singles[0].stem}-{singles[-1].stem}"
                jobs.append(Job(name, folder if whole else singles[0].resolve(), singles))
    return jobs


def average_job(jobs: Sequence[Job]) -> Job:
    folder = Path(commonpath([job.source for job in jobs]))
    files = tuple(file for job in jobs for file in job.files)
    return Job(f"{folder.stem}-average", folder / f"average of {jobs[0].name} to {jobs[-1].name}", files)


def _folder(file: Path) -> Path:
    return file.parent.resolve()


def _has_pages(file: Path) -> bool:
    if file.suffix.lower() not in (".tif", ".tiff", ".npy"):
        return False
    try:
        return len(list(islice(read_pages(file), 2))) > 1
    except MetrologyError:
        return False  # its job says what is wrong with it
