"""Holograms as they arrive: arrays and files."""

import math
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError, images
from metrology_kit.arrays import Array, check_size, real_array
from metrology_kit.errors import reading
from psi_core.formats.frames import best_channel

SUFFIXES = (*images.SUFFIXES, ".npz")
LEAST_SIDE = 32
HOLOGRAM, REFERENCE = "data", "bg_data"
"""Keys in an .npz, as qpimage names them."""


def as_hologram(name: str, values: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """A grey picture, of `shape` if that is given. A colour one gives its channel with the best fringes."""
    picture = real_array(name, values)
    if picture.ndim == 3 and picture.shape[2] in (3, 4):
        picture = picture[..., best_channel([picture[..., :3]])]
    if picture.ndim != 2 or min(picture.shape) < LEAST_SIDE:
        raise MetrologyError(
            f"{name} must be one grey or RGB picture, at least {LEAST_SIDE} pixels a side; got shape {picture.shape}"
        )
    check_size(name, *picture.shape)
    if shape is not None and picture.shape != shape:
        raise MetrologyError(f"{name} has shape {picture.shape}, but the hologram has {shape}; they must match")
    if picture.dtype.kind == "f" and not (known := np.isfinite(picture)).all():
        if known.mean() < 0.95:
            raise MetrologyError(f"{1 - known.mean():.0%} of {name} is NaN or masked; crop it to the part with fringes")
        return np.where(known, picture, picture[known].mean())
    return picture


def read_holograms(path: Path) -> Iterator[Array]:
    """Each page of a picture, or an .npz's hologram."""
    if path.suffix.lower() != ".npz":
        yield from images.read_pages(path)
        return
    with reading(path, "an .npz archive"), np.load(path, allow_pickle=False) as archive:
        if HOLOGRAM not in archive and len(archive.files) != 1:
            raise MetrologyError(f"{path} holds {', '.join(archive.files)}; name the hologram {HOLOGRAM!r}")
        yield _member(path, archive, HOLOGRAM if HOLOGRAM in archive else archive.files[0])


def read_reference(path: Path) -> Array:
    """The first page: frames of a bare slide cannot be averaged, since their fringes drift."""
    stored = stored_reference(path)
    first = next(read_holograms(path), None) if stored is None else stored
    if first is None:
        raise MetrologyError(f"{path} holds no picture")
    return first


def stored_reference(path: Path) -> Array | None:
    if path.suffix.lower() != ".npz":
        return None
    with reading(path, "an .npz archive"), np.load(path, allow_pickle=False) as archive:
        return _member(path, archive, REFERENCE) if REFERENCE in archive else None


def _member(path: Path, archive: NpzFile, name: str) -> Array:
    """Its header is checked first, since a small archive can unpack to any size."""
    with ZipFile(path) as zipped, zipped.open(f"{name}.npy") as file:
        read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        rows, columns, *rest = *read_header(file)[0], 1, 1
    check_size(path, rows, columns, math.prod(rest))
    return archive[name]
