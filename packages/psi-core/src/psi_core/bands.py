"""Working through a large map in bands of rows, on several threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import cv2

Result = TypeVar("Result")

THREADED_PIXELS = 2**21
"""Smaller maps stay in the processor's cache and take milliseconds on one thread, unless the work is heavy."""


def over_bands(
    work: Callable[[slice], Result], shape: tuple[int, ...], height: int | None = None, *, heavy: bool = False
) -> list[Result]:
    """Call `work` with each band's rows. OpenCV's thread count, which a batch lowers, is the limit."""
    rows, columns = shape[-2:]
    threads = cv2.getNumThreads() if rows * columns > THREADED_PIXELS / (8 if heavy else 1) else 1
    height = height or -(-rows // threads)
    bands = [slice(top, min(top + height, rows)) for top in range(0, rows, height)]
    if threads == 1:
        return [work(band) for band in bands]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, bands))
