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


def room_for(name: object, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    check_voxels(name, shape)
    size, folder = np.prod(shape, dtype=float) * np.dtype(dtype).itemsize, tempfile.gettempdir()
    if size <= IN_MEMORY:
        return np.empty(shape, dtype)
    if size > shutil.disk_usage(folder).free:
        raise MetrologyError(f"{name} needs {size / 1e9:.3g} GB in {folder}; free them, or set TMPDIR to another disk")
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, dtype, "w+", shape=shape)
