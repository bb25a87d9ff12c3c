"""Finding the cells in a flat phase map, and parting those that touch."""

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import inlined, kernel
from psi_core.unwrapping.gaps import outside

OUTLINE, CORE = 3.0, 6.0
"""In deviations of the bare slide: where a cell ends, and what it must reach somewhere."""
LEAST_OUTLINE, LEAST_CORE = 0.08, 0.25
"""The same, in radians."""
FOOT = 0.22
"""The objective spreads a rim outwards. What is under this share of the phase nearby is such light."""
WAIST = 0.8
"""Two cells are parted where the outline narrows to this share of the smaller one's width."""


def segment(phase: Floats, noise: float, resolution_px: float) -> Array:
    """Numbers from 1, in reading order of the cells' topmost pixels."""
    smooth = cv2.GaussianBlur(phase.astype(np.float32), (0, 0), resolution_px / 2)
    core = max(CORE * noise, LEAST_CORE)
    if not (tall := smooth[::2, ::2][smooth[::2, ::2] > core]).size:
        return np.zeros(phase.shape, np.int32)
    inside = smooth > max(OUTLINE * noise, LEAST_OUTLINE, 0.1 * float(np.median(tall)))
    reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(1.5 * resolution_px) + 1,) * 2)
    inside &= smooth > FOOT * cv2.dilate(smooth, reach)
    inside = _without_dimples(inside)
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    depth = np.minimum(depth, max(phase.shape)) + 1e-3 * smooth
    places = np.flatnonzero(inside)
    basin = _basins(places[np.argsort(-depth.ravel()[places])], depth.ravel(), phase.shape[1], resolution_px)
    peaks, first, number = np.unique(basin[places], return_index=True, return_inverse=True)
    kept = np.bincount(number, smooth.ravel()[places] > core) >= 2 * resolution_px**2
    kept &= depth.ravel()[peaks] >= 1.5 * resolution_px
    rank = np.zeros(len(peaks), np.int32)
    rank[np.flatnonzero(kept)[np.argsort(first[kept])]] = np.arange(1, kept.sum() + 1)
    labels = np.zeros(phase.shape, np.int32)
    labels.ravel()[places] = rank[number]
    return labels


def _without_dimples(inside: Mask) -> Mask:
    """Fill the round holes that the thin middles of red cells leave. Gaps between cells are pointed, and stay."""
    holes = (~inside & ~outside(inside)).view(np.uint8)
    filled = inside.astype(np.uint8)
    for outline in cv2.findContours(holes, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(outline) >= 0.88 * cv2.contourArea(cv2.convexHull(outline)):
            cv2.fillPoly(filled, [outline], 1)
    return filled.view(bool)


@inlined
def _peak(parent: Array, place: int) -> int:
    while parent[place] != place:
        parent[place] = parent[parent[place]]
        place = parent[place]
    return place


@kernel
def _basins(order: Array, depth: Floats, columns: int, least: float) -> Array:
    """A watershed from the deepest pixel outwards. Returns each pixel's peak; basins without a waist become one."""
    parent = np.full(len(depth), -1, np.int32)
    for place in order:
        parent[place], deepest, column = place, -1.0, place % columns
        for other in (place - columns, place + columns, place - (column > 0), place + (column + 1 < columns)):
            if 0 <= other < len(depth) and other != place and parent[other] >= 0 and depth[other] > deepest:
                parent[place], deepest = _peak(parent, other), depth[other]
        for other in (place - columns, place + columns, place - (column > 0), place + (column + 1 < columns)):
            if 0 <= other < len(depth) and parent[other] >= 0:
                first, second = _peak(parent, place), _peak(parent, other)
                small, large = (first, second) if depth[first] < depth[second] else (second, first)
                if depth[place] > min(WAIST * depth[small], depth[small] - least / 2):
                    parent[small] = large
    for place in order:
        parent[place] = _peak(parent, place)
    return parent
