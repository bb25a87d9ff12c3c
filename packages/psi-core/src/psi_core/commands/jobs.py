"""Which of the user's files make one measurement."""

from collections.abc import Iterable, Sequence
from itertools import islice
from os.path import commonpath
from pathlib import Path

from metrology_kit import MetrologyError
from metrology_kit.batch import Job
from metrology_kit.images import SUFFIXES, read_pages
from metrology_kit.inputs import files_in, folder_of


def frame_jobs(groups: Iterable[Sequence[Path]]) -> list[Job]:
    """A group's single pictures are one stack; each multi-page file is a stack of its own."""
    jobs = []
    for group in groups:
        stacks = {file for file in group if _has_pages(file)}
        jobs += [Job.of_file(file) for file in group if file in stacks]
        if singles := tuple(file for file in group if file not in stacks):
            jobs.append(stack_job(singles))
    return jobs


def stack_job(files: tuple[Path, ...]) -> Job:
    """Named after the folder, if they are all that it holds."""
    if len(files) == 1:
        return Job.of_file(files[0])
    folder = folder_of(files[0])
    whole = len(files) == len(files_in(folder, SUFFIXES))
    name = folder.name if whole and folder.name else f"{files[0].stem}-{files[-1].stem}"
    return Job(name, folder if whole else files[0].resolve(), files)


def average_job(jobs: Sequence[Job]) -> Job:
    folder = Path(commonpath([job.source for job in jobs]))
    files = tuple(file for job in jobs for file in job.files)
    return Job(f"{folder.stem}-average", folder / f"average of {jobs[0].name} to {jobs[-1].name}", files)


def _has_pages(file: Path) -> bool:
    if file.suffix.lower() not in (".tif", ".tiff", ".npy"):
        return False
    try:
        return len(list(islice(read_pages(file), 2))) > 1
    except MetrologyError:
        return False  # its job says what is wrong with it
