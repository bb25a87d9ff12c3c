"""Room for a volume that must be decoded."""

import shutil
import tempfile

import numpy as np
from numpy.typing import DTypeLike

from ct_quadric.volume import check_voxels
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array

IN_MEMORY = 2**28
"""Bytes. A larger volume goes to a temporary file, which vanishes with it."""
MILLIMETRES = {"m": 1e3, "cm": 10.0, "mm": 1.0, "um": 1e-3, "micron": 1e-3, "microns": 1e-3, "nm": 1e-6, "inch": 25.4}


def room_for(name: object, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    check_voxels(name, shape)
    size, folder = np.prod(shape, dtype=float) * np.dtype(dtype).itemsize, tempfile.gettempdir()
    if size <= IN_MEMORY:
        return np.empty(shape, dtype)
    if size > shutil.disk_usage(folder).free:
        raise MetrologyError(f"{name} needs {size / 1e9:.3g} GB in {folder}; free them, or set TMPDIR to another disk")
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, dtype, "w+", shape=shape)


def millimetres(unit: object) -> float | None:
    """In one `unit`. None for pixels, and for no unit at all."""
    name = str(unit).strip().lower()
    for micro in "\\u00b5", "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}":
        name = name.replace(micro, "u")
    return MILLIMETRES.get(name)
