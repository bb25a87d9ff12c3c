"""What the traces in a photo look like: their width sets the working scale, and their contrast the grey levels.

Straight edges are sampled, and each is paired with the nearest edge of the opposite sense on either side.
Tracks and gaps both count, so it does not matter which is the brighter.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats
from pcb_detect.pictures import brightest, halved

FIRST_SIDE = 1600
SAMPLED_EDGES = 5000
REACH = 30
"""Pixels searched on each side of an edge."""
ALONG = 5
"""An edge must run straight for this many pixels each way."""
MEASURABLE = (5.0, 11.0)
"""Widths that one level of the pyramid measures well."""
MIN_PAIRS = 40
LEAST_STRAIGHT_SHARE = 0.06
COLOURED = 0.3
"""The saturation above which a mask has a colour, and so tells its own edges from others."""
OWN_EDGE = 2.35
"""The width that smoothing and sampling give a sharp edge."""


@dataclass(frozen=True)
class Traces:
    width_px: float
    """Typical of tracks and of the gaps between them."""
    colour: tuple[float, float, float]
    """RGB, midway between track and gap."""
    step: tuple[float, float, float]
    """RGB, from the darker to the brighter."""
    edge_px: float
    """The width of an edge: its step over its steepest slope."""
    straight_share: float
    """Of all clear edges, those that are straight and paired."""
    uniformity: float
    """Of those, the share that have the typical shade on both sides."""


def find_traces(image: Array) -> Traces | None:
    """Of an 8-bit RGB picture; None if it shows no straight, paired edges."""
    pyramid = [image]
    while max(pyramid[-1].shape) > FIRST_SIDE and min(pyramid[-1].shape[:2]) > 8 * REACH:
        pyramid.append(halved(pyramid[-1]))

    @cache
    def measured(level: int) -> Traces | None:
        if level == len(pyramid):
            pyramid.append(halved(pyramid[-1]))
        return _measure(pyramid[level], 2**level)

    found, coarsest = None, (min(image.shape[:2]) // (4 * REACH)).bit_length()
    for level in range(len(pyramid))[:-4:-1]:  # on a large panel, the coarsest level has lost the traces
        traces = _search(measured, level, coarsest)
        if traces and traces.straight_share >= LEAST_STRAIGHT_SHARE:
            return traces
        found = found or traces
    return found


def _search(measured: Callable[[int], Traces | None], level: int, coarsest: int) -> Traces | None:
    """From this level of the pyramid to the one that measures the width best."""
    first, found = level, dict[int, Traces | None]()
    while 0 <= level <= coarsest and level not in found:
        found[level] = traces = measured(level)
        if traces is None or traces.width_px > MEASURABLE[1] * 2**level:
            level += 1
        elif traces.width_px < MEASURABLE[0] * 2**level:
            level -= 1
    usable = [(abs(np.log(each.width_px / 2**level / 7.5)), each) for level, each in found.items() if each]
    if first - level >= 2 and level > 0:  # among a panel's many bundles, the finest traces merge at that level
        both = found[level], measured(level - 1)
        if all(both):
            return max(filter(None, both), key=lambda each: each.straight_share)
    return min(usable, key=lambda pair: pair[0])[1] if usable else None


class _Edges(NamedTuple):
    place: Array
    """column + i row."""
    normal: Array
    """Of unit length, towards the brighter side."""


def _measure(image: Array, zoom: int) -> Traces | None:
    bright = cv2.GaussianBlur(brightest(image).astype(np.uint16) * 16, (5, 5), 0.8)
    edges = _clear_edges(bright)
    if len(edges.place) < MIN_PAIRS:
        return None
    offsets = np.arange(-REACH - 0.5, REACH + 1)
    left, middle, right = (np.diff(_profiles(bright, edges, offsets, side), axis=1) for side in (-ALONG, 0, ALONG))
    slope = (left + middle + right) / 3
    own = slope[:, REACH]
    near = np.s_[:, REACH - 2 : REACH + 3]
    straight = np.abs([left[near] - middle[near], right[near] - middle[near]]).max((0, 2)) < 0.6 * own
    widths = np.array([_partner(slope[:, REACH::sense], own) for sense in (1, -1)])
    kept = straight & np.isfinite(widths).any(0)
    if kept.sum() < MIN_PAIRS:
        return None
    # Silkscreen, pads and the board's outline may outnumber the tracks, but are paler or far stronger.
    straight_share = float(kept.mean())
    sides = _profiles(image, edges, np.array([-2.5, 2.5]), 0)
    saturation = (np.ptp(sides, axis=2) / (sides.max(2) + 1)).min(1)
    if (vivid := np.percentile(saturation[kept], 85)) > COLOURED:
        kept &= saturation > 0.8 * vivid
    kept &= own < (np.percentile(own[kept], [25, 50]) * (3, 2.2)).min()
    logs = np.sort(np.log(widths[:, kept][np.isfinite(widths[:, kept])]))
    width = float(np.exp(logs[len(logs) // 10 : -(3 * len(logs)) // 10].mean()))

    chosen = _Edges(edges.place[kept], edges.normal[kept])
    dark, light = _profiles(image, chosen, np.array([-0.45, 0.45]) * width, 0).transpose(1, 0, 2)
    colour, step = (tuple(np.median(each, axis=0).tolist()) for each in ((dark + light) / 2, light - dark))
    edge = 16 * float(np.median((light.max(1) - dark.max(1)) / own[kept]))
    edge = float(np.sqrt(max(edge**2 - OWN_EDGE**2, 0)))
    shades = np.array([dark.max(1), light.max(1)])
    typical = np.median(shades, axis=1, keepdims=True)
    uniformity = float((np.abs(shades - typical) < 0.4 * np.ptp(typical)).all(0).mean())
    return Traces(zoom * width, colour, step, zoom * edge, straight_share, uniformity)


def _clear_edges(bright: Array) -> _Edges:
    across, down = (cv2.Sobel(bright.view(np.int16), cv2.CV_16S, *order) for order in ((1, 0), (0, 1)))
    sample = np.hypot(across[::7, ::7], down[::7, ::7], dtype=np.float32)
    quiet, strong = np.percentile(sample, [35, 99.5]).tolist()
    least = max(min(2.5 * quiet, 0.6 * strong), 8 * 16 * 0.7)
    ridge = cv2.Canny(across, down, least, 1.5 * least, L2gradient=True)
    found = np.flatnonzero(ridge)
    found = np.random.default_rng(0).choice(found, min(len(found), SAMPLED_EDGES), replace=False)
    rows, columns = np.divmod(found, bright.shape[1])
    # The mean direction along the edge is steadier than one pixel's.
    window = np.add.outer(np.arange(-1, 2) * bright.shape[1], np.arange(-1, 2)).ravel()
    x, y = (each.take(found[:, None] + window, mode="clip").sum(1) for each in (across, down))
    return _Edges(columns + 1j * rows, np.exp(1j * np.arctan2(y, x)))


def _profiles(picture: Array, edges: _Edges, offsets: Floats, side: float) -> Floats:
    """Levels (edge, offset) along each normal, `side` pixels along the edge."""
    at = (edges.place[:, None] + edges.normal[:, None] * (offsets + 1j * side)).astype(np.complex64)
    points = at.view(np.float32).reshape(*at.shape, 2)
    return np.asarray(
        cv2.remap(picture, points, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    )


def _partner(slope: Floats, own: Floats) -> Floats:
    """The distance to the first falling edge of like strength, or NaN. Column 0 is the edge itself."""
    before, here, after = slope[:, :-2], slope[:, 1:-1], slope[:, 2:]
    falling = (here < -0.5 * own[:, None]) & (here <= before) & (here < after)
    first = np.arange(len(own)), falling.argmax(1)
    shift = (before - after)[first] / np.maximum(2 * (before + after - 2 * here)[first], 1e-6)
    alike = falling[first] & (here[first] > -2 * own)
    return np.where(alike, first[1] + 1 + shift, np.nan)
