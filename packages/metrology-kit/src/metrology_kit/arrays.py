"""Array types, and the checks that every measuring function makes on what it is handed."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from metrology_kit.errors import MetrologyError

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]

MAX_PIXELS = 2**27
"""Of one picture: 134 megapixels."""
MAX_SAMPLES = 2**31
"""Of a stack held in memory: frames times pixels."""


def check_size(name: object, rows: int, columns: int, frames: int = 1) -> None:
    """Refuse sizes past the stated limits, before anything is allocated for them."""
    if rows * columns > MAX_PIXELS:
        raise MetrologyError(f"{name} has {columns} x {rows} pixels, past the limit of {MAX_PIXELS:,}; crop or bin it")
    if rows * columns * frames > MAX_SAMPLES:
        raise MetrologyError(
            f"{name} has {frames} frames of {columns} x {rows}, past the limit of {MAX_SAMPLES:,} samples; "
            "use fewer frames"
        )


def real_array(name: str, values: ArrayLike) -> Array:
    """Return `values` as a plain, contiguous array of real numbers, with masked entries as NaN."""
    array = np.asanyarray(values)
    if array.dtype.kind not in "buif":
        raise MetrologyError(f"{name} must hold real numbers, got {array.dtype}")
    if array.dtype.kind == "b" or array.dtype.itemsize > 8 or array.dtype.char == "e":
        array = array.astype(np.float64)
    if np.ma.is_masked(array):
        array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
    return np.ascontiguousarray(array, dtype=array.dtype.newbyteorder("="))


def float_map(name: str, values: ArrayLike) -> Floats:
    """Return a 2-D float32 or float64 map, without copying one that already is."""
    array = real_array(name, values)
    if array.ndim != 2 or array.size == 0:
        raise MetrologyError(f"{name} must be a 2-D (row, column) array, got shape {array.shape}")
    check_size(name, *array.shape)
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def mask_of_shape(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Mask:
    """Return a boolean map that is True where `values` is non-zero and neither NaN nor masked."""
    array = np.ma.filled(np.asanyarray(values), 0)
    if array.shape != shape:
        raise MetrologyError(f"{name} has shape {array.shape}, but the image has {shape}; they must match")
    return array if array.dtype == bool else np.nan_to_num(real_array(name, array)) != 0


def positive(name: str, value: float) -> float:
    """Return `value` if it is a finite number above zero."""
    if not (isinstance(value, int | float | np.number) and math.isfinite(value) and value > 0):
        raise MetrologyError(f"{name} must be a number above zero, got {value!r}")
    return float(value)
