"""Quality-guided flood fill: always continue from the most reliable pixel reached so far."""

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.bands import banded, widened
from psi_core.unwrapping.gaps import extend
from psi_core.unwrapping.islands import bridge_islands
from psi_core.unwrapping.jumps import TAU

LEVELS = 1024
"""Of the odds against a pixel: 32 an octave. A stack for each level spares a heap, and keeps to one area."""


def unwrap_quality_guided(phase: Floats, valid: Mask, weight: Floats | None) -> Floats:
    """Without a quality map, the 3x3 coherence of the phase gradient guides the fill."""
    filled = extend(phase, valid)

    def levels(band: slice) -> Array:
        quality = _gradient_coherence(filled, band) if weight is None else weight[band]
        odds = (1 - quality).clip(1e-9) / quality.clip(1e-9)
        return np.asarray((32 * np.log2(odds) + LEVELS // 2).clip(1, LEVELS - 1) * valid[band])

    unwrapped = banded(lambda band: np.where(valid[band], phase[band], np.nan), phase.shape, np.float64)
    level, room = banded(levels, phase.shape, np.int16).ravel(), np.empty(phase.size, np.int32)
    islands = _flood(level, phase.shape[1], room)
    _follow(unwrapped.ravel(), level, phase.shape[1], room)
    if islands > 1:
        bridge_islands(unwrapped, valid)
    return unwrapped


def _gradient_coherence(phase: Floats, band: slice) -> Floats:
    wider, own = widened(band, 1, 2)
    rows = phase[wider].astype(np.float32)
    steps = (np.diff(rows, axis=axis, append=rows.take([-1], axis)) for axis in (0, 1))
    first, second = (cv2.magnitude(cv2.blur(np.cos(step), (3, 3)), cv2.blur(np.sin(step), (3, 3))) for step in steps)
    return np.asarray((first + second)[own] / 2)


@kernel
def _flood(level: Array, columns: int, stacks: Array) -> int:
    """Lowest level first; 0 is not valid. Each becomes -1 to -4 for the way in which it was reached, or 0 for a seed.

    Returns the number of islands. The phase is left for later, so that the cache can hold all that this reads.
    """
    bottom = np.zeros(LEVELS + 1, np.int64)
    for own in level:
        bottom[own + 1] += 1
    bottom = np.cumsum(bottom)
    top, islands = bottom.copy(), 0
    for seed in range(len(level)):
        if level[seed] <= 0:
            continue
        lowest, waiting, islands = np.int64(level[seed]), 1, islands + 1
        stacks[top[lowest]], level[seed] = seed, 0
        top[lowest] += 1
        while waiting:
            while top[lowest] == bottom[lowest]:
                lowest += 1
            top[lowest], waiting = top[lowest] - 1, waiting - 1
            pixel = stacks[top[lowest]]
            column = np.uint32(pixel) % np.uint32(columns)
            for way, step in enumerate((-columns, columns, -int(column > 0), int(column + 1 < columns))):
                if 0 <= pixel + step < len(level) and level[pixel + step] > 0:
                    own, level[pixel + step] = level[pixel + step], -1 - way
                    stacks[top[own]] = pixel + step
                    top[own], lowest, waiting = top[own] + 1, min(lowest, own), waiting + 1
    return islands


@kernel
def _follow(phase: Floats, ways: Array, columns: int, path: Array) -> None:
    """Unwrap each pixel from the one that reached it."""
    steps = -columns, columns, -1, 1
    for pixel in range(len(phase)):
        length = 0
        while ways[pixel]:
            path[length], length = pixel, length + 1
            pixel -= steps[-1 - ways[pixel]]
        for index in range(length - 1, -1, -1):
            phase[path[index]] += TAU * np.rint((phase[pixel] - phase[path[index]]) * (1 / TAU))
            pixel, ways[path[index]] = path[index], 0
