"""A DICOM series in a folder or a zip. Order and spacing come from the slices' positions."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from ct_quadric.formats.storage import room_for
from ct_quadric.volume import Volume
from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats
from metrology_kit.errors import decoding

Opener: TypeAlias = Callable[[], IO[bytes]]

MOST_FILES, MOST_MEMBER_BYTES = 100_000, 2**32
UNEVEN = 0.02
"""Of the spacing: how far a slice may lie from its place."""


def is_dicom(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def read_dicom(path: Path, files: Sequence[Path] = ()) -> Volume:
    """Files that are no image of the series, such as structure sets and scouts, are passed over."""
    import pydicom  # only now, since it adds a tenth to the time of a short command

    with _openers(path, files) as openers:
        slices = _one_series(path, openers)
        first = slices[0][2]
        axes = np.reshape(np.array(first.ImageOrientationPatient, float), (2, 3))
        places = (
            np.array([header.ImagePositionPatient for *_, header in slices], float)
            @ np.vstack([axes, np.cross(*axes)]).T
        )
        order = np.argsort(places[:, 2])
        down, across = map(float, first.PixelSpacing)
        step = _step(path, [slices[index][0] for index in order], places[order], min(down, across))
        values = room_for(path, (len(slices), first.Rows, first.Columns), np.float32)
        for index, (name, opener, _) in enumerate(slices[index] for index in order):
            with decoding(name, "a DICOM slice"), opener() as file:
                image = pydicom.dcmread(file)
                slope, level = float(image.get("RescaleSlope") or 1), float(image.get("RescaleIntercept") or 0)
                values[index] = image.pixel_array * slope + level
    step = step or float(first.get("SliceThickness") or 0)
    return Volume(values, (step, down, across) if step else None)


@contextmanager
def _openers(path: Path, files: Sequence[Path]) -> Iterator[dict[str, Opener]]:
    if path.suffix.lower() == ".zip" and path.is_file():
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if len(members) > MOST_FILES or any(member.file_size > MOST_MEMBER_BYTES for member in members):
                raise MetrologyError(f"{path} is past the limit of {MOST_FILES:,} files of 4 GiB each")
            yield {member.filename: partial(archive.open, member) for member in members}
    else:
        files = files or ([file for file in sorted(path.rglob("*")) if file.is_file()] if path.is_dir() else [path])
        yield {str(file): partial(io.FileIO, file) for file in files}


def _one_series(path: Path, openers: dict[str, Opener]) -> list[tuple[str, Opener, Any]]:
    import pydicom

    series: dict[object, list[tuple[str, Opener, Any]]] = {}
    for name, opener in openers.items():
        with decoding(name, "a DICOM file"), opener() as file:
            try:
                header = pydicom.dcmread(file, stop_before_pixels=True)
            except pydicom.errors.InvalidDicomError:
                continue
        if int(header.get("NumberOfFrames") or 1) > 1 and header.get("Modality") == "CT":
            raise MetrologyError(f"{name} is a multi-frame DICOM file; export the series with one file a slice")
        if all(key in header for key in ("Rows", "ImagePositionPatient", "ImageOrientationPatient", "PixelSpacing")):
            turn = tuple(np.round(np.array(header.ImageOrientationPatient, float), 3))
            series.setdefault((header.get("SeriesInstanceUID"), header.Rows, header.Columns, turn), []).append(
                (name, opener, header)
            )
    ranked = sorted(series.values(), key=len, reverse=True)
    if not ranked:
        raise MetrologyError(f"{path} holds no slices: neither DICOM images with a position, nor two or more pictures")
    if len(ranked) > 1 and len(ranked[1]) > min(3, len(ranked[0]) // 2):
        raise MetrologyError(
            f"{path} holds {len(ranked)} series, of {len(ranked[0])} and {len(ranked[1])} slices; "
            "give one of them alone"
        )
    return ranked[0]


def _step(path: Path, names: list[str], places: Floats, pixel_mm: float) -> float:
    """0 for one slice."""
    if len(names) == 1:
        return 0.0
    steps = np.diff(places[:, 2])
    odd = np.flatnonzero((np.abs(steps - np.median(steps)) > UNEVEN * np.median(steps)) | (steps < 1e-9))
    if len(odd):
        raise MetrologyError(
            f"the slices of {path} are {np.median(steps):.4g} mm apart, but {Path(names[odd[0]]).name} and "
            f"{Path(names[odd[0] + 1]).name} are {steps[odd[0]]:.4g}; a slice is missing or repeated"
        )
    if np.ptp(places[:, :2], axis=0).max() > 0.2 * pixel_mm:
        raise MetrologyError(f"{path} was scanned with a tilted gantry, which shears every shape; resample it first")
    return float(steps.mean())
