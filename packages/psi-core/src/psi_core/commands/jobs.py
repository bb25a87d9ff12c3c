"""Which of the user's files make one measurement."""

from collections.abc import Iterable, Sequence
from os.path import commonpath
from pathlib import Path

from metrology_kit.images import SUFFIXES, has_pages
from metrology_kit.jobs import Job


def frame_jobs(groups: Iterable[Sequence[Path]]) -> list[Job]:
    """A group's single pictures are one stack; each multi-page file is a stack of its own."""
    jobs = []
    for group in groups:
        stacks = {file for file in group if has_pages(file)}
        jobs += [Job.of_file(file) for file in group if file in stacks]
        if singles := tuple(file for file in group if file not in stacks):
            jobs.append(Job.of_files(singles, SUFFIXES))
    return jobs


def average_job(jobs: Sequence[Job]) -> Job:
    folder = Path(commonpath([job.source for job in jobs]))
    files = tuple(file for job in jobs for file in job.files)
    return Job(f"{folder.stem}-average", folder / f"average of {jobs[0].name} to {jobs[-1].name}", files)
