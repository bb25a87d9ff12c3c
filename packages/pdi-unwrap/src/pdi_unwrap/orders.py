"""The method of Wang, Gao and Li: a fringe order for each pixel, then one order for each connected region."""

import cv2
import numpy as np

from metrology_kit.arrays import Floats, Mask
from psi_core.learned.features import centred
from psi_core.learned.slopes import Network
from psi_core.learned.stitching import stitched
from psi_core.unwrapping.gaps import extend
from psi_core.unwrapping.jumps import TAU, nearest_congruent

SIDE = 128


def predict_orders(network: Network, wrapped: Floats, valid: Mask) -> Floats:
    return np.asarray(stitched(network, wrapped, valid, SIDE, round)[0])


def unwrap_by_orders(network: Network, wrapped: Floats, valid: Mask) -> Floats:
    """Pixels between the regions follow the nearest region."""
    order, inside = np.nan_to_num(stitched(network, wrapped, valid, SIDE, round))
    regions = inside > 0
    if regions.any():
        labels = cv2.connectedComponents(regions.view(np.uint8), connectivity=4)[1][regions]
        order[regions] = (np.bincount(labels, order[regions]) / np.maximum(np.bincount(labels), 1))[labels]
    phase = centred(np.where(valid, wrapped, 0)) + TAU * np.rint(order)
    return np.where(
        valid,
        nearest_congruent(np.where(valid, wrapped, 0), extend(phase, regions) if regions.any() else phase),
        np.nan,
    )
