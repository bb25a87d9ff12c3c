"""Quality-guided flood fill: always continue from the most reliable pixel reached so far."""

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import kernel
from psi_core.unwrapping.gaps import extend
from psi_core.unwrapping.heap import CELL_BITS, pop, push
from psi_core.unwrapping.islands import bridge_islands
from psi_core.unwrapping.jumps import TAU


def unwrap_quality_guided(phase: Floats, valid: Mask, weight: Floats | None) -> Floats:
    """Without a quality map, the 3x3 coherence of the phase gradient guides the fill."""
    filled = extend(phase, valid).astype(np.float64)
    quality = _gradient_coherence(filled) if weight is None else weight
    rank = np.pad(((1 - quality.astype(np.float64)).clip(0) * 2**30).astype(np.int64), 1)
    padded = np.pad(filled, 1)
    islands = _flood(padded.ravel(), rank.ravel(), np.pad(valid, 1).ravel(), padded.shape[1])
    unwrapped = np.where(valid, padded[1:-1, 1:-1], np.nan)
    if islands > 1:
        bridge_islands(unwrapped, valid)
    return unwrapped


def _gradient_coherence(phase: Floats) -> Floats:
    coherence = np.zeros(phase.shape)
    for axis in 0, 1:
        step = np.diff(phase, axis=axis, append=phase.take([-1], axis))
        coherence += cv2.magnitude(cv2.blur(np.cos(step), (3, 3)), cv2.blur(np.sin(step), (3, 3))) / 2
    return coherence


@kernel
def _flood(phase: Floats, rank: Array, waiting: Mask, columns: int) -> int:
    """Unwrap in place, lowest rank first. Returns the number of islands."""
    heap = np.empty(len(phase), np.int64)
    islands = 0
    for seed in range(len(phase)):
        if not waiting[seed]:
            continue
        waiting[seed], heap[0], size, islands = False, seed, 1, islands + 1
        while size:
            pixel = heap[0] & (1 << CELL_BITS + 1) - 1
            size -= 1
            pop(heap, size)
            for neighbour in pixel - 1, pixel + 1, pixel - columns, pixel + columns:
                if waiting[neighbour]:
                    waiting[neighbour] = False
                    phase[neighbour] += TAU * np.rint((phase[pixel] - phase[neighbour]) / TAU)
                    # One more bit, since the padded map may pass the pixel limit.
                    push(heap, size, rank[neighbour] << CELL_BITS + 1 | neighbour)
                    size += 1
    return islands
