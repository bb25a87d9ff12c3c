"""Running a network of one fixed size on a map of any size."""

from collections import deque
from collections.abc import Callable

import numpy as np

from metrology_kit.arrays import Floats, Mask
from metrology_kit.tiles import tiles
from psi_core.learned.features import plain_phase
from psi_core.learned.slopes import Network


def stitched(network: Network, wrapped: Floats, valid: Mask, side: int, level: Callable[[float], float]) -> Floats:
    """The network's maps, blended from overlapping tiles. A smaller map is mirrored to fill one.

    The first of them is known but for a constant, so each tile is raised by `level` of its lag behind those before.
    """
    plain = plain_phase(wrapped, valid)[0]
    lacking = [(0, max(side - length, 0)) for length in plain.shape]
    plain, known = np.pad(plain, lacking, "symmetric"), np.pad(valid, lacking)
    tent = np.minimum(np.arange(side), np.arange(side)[::-1]).astype(np.float32) + 1
    total, weight = None, np.zeros(plain.shape, np.float32)
    waiting = deque(
        t.window for t in tiles(plain.shape, side=side, margin=side // 6, multiple=side) if known[t.window].any()
    )
    passed = len(waiting)
    while waiting:
        window = waiting.popleft()
        shared = (weight[window] > 0) & known[window]
        if not shared.any() and passed <= len(waiting):  # a tile with no neighbour yet waits its turn
            waiting.append(window)
            passed += 1
            continue
        answer, passed = network(plain[window][None, None])[0][0], 0
        total = np.zeros((len(answer), *plain.shape), np.float32) if total is None else total
        if shared.any():
            answer[0] += level(float(np.median(total[0][window][shared] / weight[window][shared] - answer[0][shared])))
        total[:, *window] += answer * np.outer(tent, tent) ** 2
        weight[window] += np.outer(tent, tent) ** 2
    assert total is not None, "no pixel is valid"
    whole = np.s_[: wrapped.shape[0], : wrapped.shape[1]]
    return np.where(valid, total[:, *whole] / np.maximum(weight[whole], 1), np.nan)
