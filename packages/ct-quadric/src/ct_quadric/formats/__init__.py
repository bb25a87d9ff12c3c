"""Volumes from files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ct_quadric.formats.dicom import is_dicom, read_dicom
from ct_quadric.formats.headers import read_metaimage, read_nrrd, read_raw
from ct_quadric.formats.slices import read_slices, read_tiff
from ct_quadric.volume import Volume, checked_spacing
from metrology_kit import MetrologyError, images
from metrology_kit.errors import decoding
from metrology_kit.inputs import files_in, in_natural_order

READERS = {
    **dict.fromkeys([".tif", ".tiff"], read_tiff),
    **dict.fromkeys([".nrrd", ".nhdr"], read_nrrd),
    **dict.fromkeys([".mha", ".mhd"], read_metaimage),
    **dict.fromkeys([".zip", ".dcm"], read_dicom),
}
RAW = (".raw", ".vol", ".bin")
SUFFIXES = (*READERS, ".npy", *RAW)


def read_volume(
    path: str | Path | Sequence[Path],
    *,
    spacing_mm: ArrayLike | None = None,
    shape: tuple[int, ...] | None = None,
    dtype: str | None = None,
) -> Volume:
    """Read a TIFF stack, a folder of slices, DICOM (a folder or a zip), NRRD, MetaImage, .npy or raw.

    Args:
        path: A file or a folder, or the slices' files.
        spacing_mm: (z, y, x) or one number, in place of what the file states.
        shape: (z, y, x) of a raw file.
        dtype: Of a raw file, such as "uint16", or ">f4" for big-endian floats.
    """
    files = [] if isinstance(path, str | Path) else in_natural_order(map(Path, path))
    path = Path(path).expanduser() if isinstance(path, str | Path) else files[0].parent
    if not path.exists():
        raise MetrologyError(f"{path} matches no file or folder; check the path")
    with decoding(path, "a volume"):
        volume = _read_files(path, files) if files else _read(path, shape, dtype)
    values = volume.values[None] if volume.values.ndim == 2 else volume.values
    if values.ndim != 3 or values.dtype.kind not in "buif":
        raise MetrologyError(f"{path} holds {values.dtype} of shape {values.shape}; a volume is real (z, y, x)")
    return replace(
        volume, values=values, spacing_mm=volume.spacing_mm if spacing_mm is None else checked_spacing(spacing_mm)
    )


def _read_files(folder: Path, files: Sequence[Path]) -> Volume:
    return read_dicom(folder, files) if any(map(is_dicom, files)) else read_slices(files)


def _read(path: Path, shape: tuple[int, ...] | None, dtype: str | None) -> Volume:
    suffix = path.suffix.lower()
    if path.is_dir():
        pictures = files_in(path, images.SUFFIXES)
        dicom = len(pictures) < 2 or any(is_dicom(file) for file in path.iterdir())
        return read_dicom(path) if dicom else read_slices(pictures)
    if suffix in READERS:
        return READERS[suffix](path)
    if suffix == ".npy":
        return Volume(np.load(path, mmap_mode="r", allow_pickle=False), None)
    if suffix in images.SUFFIXES:
        return read_slices([path])
    if is_dicom(path):
        return read_dicom(path)
    if shape is None or dtype is None:
        raise MetrologyError(
            f"{path} is none of {', '.join(READERS)}, .npy; to read it as raw voxels, give their shape and dtype"
        )
    return Volume(read_raw(path, shape, np.dtype(dtype), 0), None)
