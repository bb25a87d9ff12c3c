"""Finding the cells in a flat phase map, and parting those that touch."""

import cv2
import numpy as np
from scipy import ndimage

from metrology_kit.arrays import Array, Floats, Mask
from metrology_kit.compiled import inlined, kernel
from psi_core.unwrapping.gaps import extend, outside

OUTLINE, CORE = 3.0, 6.0
"""In deviations of the bare slide: where a cell ends, and what it must reach somewhere."""
LEAST_OUTLINE, LEAST_CORE = 0.08, 0.25
"""The same, in radians."""
FOOT = 0.22
"""The objective spreads a rim outwards. What is under this share of the phase nearby is such light."""
BODY, ROUND = 0.65, 0.65
"""The share of a cell's height at which its body is outlined, and how much of its circle that body fills."""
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
    labels = _parted(_without_dimples(inside), smooth, core, resolution_px)
    count = labels.max()
    for number, window in enumerate(ndimage.find_objects(labels), 1):
        own = labels[window] == number
        if (bodies := _bodies(own, smooth[window], resolution_px)) is not None:
            labels[window][own], count = count + extend(bodies, bodies > 0)[own], count + bodies.max()
    places = np.flatnonzero(labels)
    _, first, index = np.unique(labels.ravel()[places], return_index=True, return_inverse=True)
    labels.ravel()[places] = 1 + np.argsort(np.argsort(first))[index]
    return labels


def _parted(inside: Mask, smooth: Floats, core: float, resolution_px: float) -> Array:
    """At the outlines' waists, and without the pieces that are too thin or too low."""
    depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    depth = np.minimum(depth, max(inside.shape)) + 1e-3 * smooth
    places = np.flatnonzero(inside)
    basin = _basins(places[np.argsort(-depth.ravel()[places])], depth.ravel(), inside.shape[1], resolution_px)
    peaks, number = np.unique(basin[places], return_inverse=True)
    kept = np.bincount(number, smooth.ravel()[places] > core) >= 2 * resolution_px**2
    kept &= depth.ravel()[peaks] >= 1.5 * resolution_px
    labels = np.zeros(inside.shape, np.int32)
    labels.ravel()[places] = (np.cumsum(kept) * kept)[number]
    return labels


def _bodies(own: Mask, smooth: Floats, resolution_px: float) -> Array | None:
    """Haloes can join cells with no waist between them. Higher up, such cells are round bodies of like size."""
    level = BODY * float(np.percentile(smooth[own][::5], 85))
    bodies = _parted(_without_dimples(own & (smooth > level)), smooth, level, resolution_px)
    areas = np.bincount(bodies.ravel())[1:]
    large = 1 + np.flatnonzero(areas > 0.3 * areas.max(initial=0))
    if len(large) < 2 or areas.sum() < 0.25 * own.sum():
        return None
    circles = [
        np.pi * cv2.minEnclosingCircle(cv2.findNonZero((bodies == each).view(np.uint8)))[1] ** 2 for each in large
    ]
    return bodies * np.isin(bodies, large) if np.median(areas[large - 1] / circles) > ROUND else None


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
