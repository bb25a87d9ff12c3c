"""Working through a large map in bands of rows, on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2
import numpy as np

from metrology_kit.arrays import Array

Result = TypeVar("Result")

THREADED_PIXELS = 2**21
"""Smaller maps stay in the processor's cache and take milliseconds on one thread, unless the work is heavy."""
CACHED_PIXELS = 2**16


def bands(rows: int, height: int) -> list[slice]:
    return [slice(top, min(top + height, rows)) for top in range(0, rows, height)]


def widened(band: slice, above: int, below: int) -> tuple[slice, slice]:
    """The band with its neighbouring rows, and where its own rows lie among those."""
    top = max(band.start - above, 0)
    return slice(top, band.stop + below), slice(band.start - top, band.stop - top)


def over_bands(
    work: Callable[[slice], Result], shape: tuple[int, ...], height: int | None = None, *, heavy: bool = False
) -> list[Result]:
    """Call `work` with each band's rows. OpenCV's thread count, which a batch lowers, is the limit."""
    rows, columns = shape[-2:]
    threads = cv2.getNumThreads() if rows * columns > THREADED_PIXELS / (8 if heavy else 1) else 1
    parts = bands(rows, height or -(-rows // threads))
    if threads == 1:
        return [work(band) for band in parts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))


def cached_rows(shape: tuple[int, ...]) -> int:
    """The height of a band whose intermediate arrays stay in the processor's cache."""
    return CACHED_PIXELS // shape[-1] + 1


def banded(
    compute: Callable[[slice], Array], shape: tuple[int, ...], dtype: type = np.float32, height: int | None = None
) -> Array:
    """A map whose rows `compute` gives, a few at a time."""
    whole: Array = np.empty(shape, dtype)
    over_bands(lambda band: np.copyto(whole[band], compute(band), "unsafe"), shape, height or cached_rows(shape))
    return whole


def pointwise(compute: Callable[..., Array], *maps: Array) -> Array:
    """`compute(*maps)`, for a formula of each pixel alone, without intermediate arrays of full size."""
    dtype = compute(*(each[:1] for each in maps)).dtype.type
    return banded(lambda band: compute(*(each[band] for each in maps)), maps[0].shape, dtype)
