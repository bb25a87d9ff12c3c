"""Running a network of one fixed size on a map of any size."""

from collections import deque
from collections.abc import Callable

import numpy as np

from metrology_kit.arrays import Floats, Mask
from metrology_kit.networks import two_at_once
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
    share, total, weight = np.outer(tent, tent) ** 2, None, np.zeros(plain.shape, np.float32)
    windows = _chained(known, side)
    for window, answer in zip(
        windows, two_at_once(lambda at: network(plain[at][None, None])[0][0], windows), strict=True
    ):
        total = np.zeros((len(answer), *plain.shape), np.float32) if total is None else total
        if (shared := (weight[window] > 0) & known[window]).any():
            answer[0] += level(float(np.median(total[0][window][shared] / weight[window][shared] - answer[0][shared])))
        total[:, *window] += answer * share
        weight[window] += share
    assert total is not None, "no pixel is valid"
    whole = np.s_[: wrapped.shape[0], : wrapped.shape[1]]
    return np.where(valid, total[:, *whole] / np.maximum(weight[whole], 1), np.nan)


def _chained(known: Mask, side: int) -> list[tuple[slice, slice]]:
    """The tiles with known pixels, each after one that shares some with it, wherever there is one."""
    cuts = tiles(known.shape, side=side, margin=side // 8, multiple=side)
    waiting = deque(tile.window for tile in cuts if known[tile.window].any())
    chain, reached, passed = [], np.zeros_like(known), len(waiting)
    while waiting:
        window = waiting.popleft()
        if reached[window].any() or passed > len(waiting):
            reached[window], passed = known[window], 0
            chain.append(window)
        else:
            waiting.append(window)
            passed += 1
    return chain
