"""A network's view of a wrapped map of any size: its local slopes, and how far to trust them."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.networks import two_at_once
from metrology_kit.tiles import Tile, tiles
from psi_core.learned.features import slope_features

Network: TypeAlias = Callable[[Array], list[Array]]

TILE_SIDE, TILE_MARGIN, MULTIPLE = 1088, 24, 64


def predict_slopes(network: Network, wrapped: Floats, valid: Mask) -> Floats:
    """(4, row, column) radians: the step to the right, the step down, and the mean error to expect of each."""
    slopes = np.empty((4, *wrapped.shape), np.float32)

    def predict(tile: Tile) -> None:
        answer = network(slope_features(wrapped[tile.window], valid[tile.window], MULTIPLE)[None])[0][0]
        own = slopes[:, *tile.core]
        own[:2] = answer[:2, *tile.own]
        np.exp(answer[2:, *tile.own], out=own[2:])

    list(two_at_once(predict, tiles(wrapped.shape, side=TILE_SIDE, margin=TILE_MARGIN, multiple=MULTIPLE)))
    return slopes
