"""Which of the user's files make one volume, and reading it as the options say."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ct_quadric.commands.settings import Reading
from ct_quadric.formats import SUFFIXES, read_volume
from ct_quadric.formats.dicom import is_dicom
from ct_quadric.formats.headers import data_files
from ct_quadric.formats.slices import is_slice
from ct_quadric.volume import Volume, checked_spacing, relative
from metrology_kit import MetrologyError, images
from metrology_kit.command import numbers
from metrology_kit.inputs import expand, files_in, folder_of, input_folders
from metrology_kit.jobs import Job

LEFT_OUT = "The uncertainties leave out that of the voxel size; --spacing-uncertainty takes it in."


def volume_jobs(inputs: Sequence[str], reading: Reading) -> list[Job]:
    """A folder of slices is one volume, and so are slices that are named one by one."""
    _options(reading), relative(reading.spacing_uncertainty)
    paths = expand(inputs)
    jobs = [job for path in paths if path.is_dir() for job in _in_folder(path)]
    jobs += _of_files([path for path in paths if not path.is_dir()])
    if not jobs:
        raise MetrologyError(f"{inputs[0]} holds no slices, and none of {', '.join(SUFFIXES)}")
    return jobs


def read_job(job: Job, reading: Reading) -> Volume:
    spacing, shape = _options(reading)
    given = job.files if len(job.files) > 1 else job.files[0]
    volume = read_volume(given, spacing_mm=spacing, shape=shape, dtype=reading.raw_type)
    if volume.spacing_mm is None:
        raise MetrologyError("the file states no voxel size, and none is assumed; give --spacing-mm Z,Y,X")
    return volume


def _options(reading: Reading) -> tuple[tuple[float, ...] | None, tuple[int, ...] | None]:
    spacing = checked_spacing(numbers("--spacing-mm", reading.spacing_mm)) if reading.spacing_mm else None
    return spacing, tuple(map(int, numbers("--raw-shape", reading.raw_shape, 3))) if reading.raw_shape else None


def _in_folder(folder: Path) -> Iterator[Job]:
    if any(is_dicom(file) and file.name != "DICOMDIR" for file in folder.iterdir()):
        yield Job(folder.resolve().name, folder.resolve(), (folder,))
    elif files := files_in(folder, (*SUFFIXES, *images.SUFFIXES)):
        yield from _of_files(files)
    else:
        yield from (job for below in input_folders(folder) for job in _in_folder(below))


def _of_files(files: Sequence[Path]) -> Iterator[Job]:
    slices: dict[Path, list[Path]] = {}
    named = {file: data_files(file) for file in files}
    headed = {data.resolve() for each in named.values() for data in each}
    for file in files:
        if len(files) > 1 and (is_dicom(file) or is_slice(file)):
            slices.setdefault(folder_of(file), []).append(file)
        elif file.resolve() not in headed:
            yield replace(Job.of_file(file), beside=named[file])
    yield from (Job.of_files(group, images.SUFFIXES) for group in slices.values())
