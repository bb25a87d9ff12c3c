"""From segmented slices to the polynomial."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from ct_quadric.interface.columns import no_interface
from ct_quadric.interface.graphs import RIM, polynomial_graph
from ct_quadric.interface.result import Interface
from ct_quadric.paper.segmenting import Levelled
from ct_quadric.points.fit import NUDGE
from metrology_kit.arrays import Floats, Mask

OFF_CENTRE, SAME_SIZE = 0.1, 0.008
"""In the container's radii."""


class Ellipse(NamedTuple):
    points: Floats
    center: Floats
    size: float
    """The mean radius."""


def fit_ellipses(
    slices: Levelled, masks: Iterable[Mask], *, keep_repeats: bool = False, keep_base: bool = False
) -> Interface:
    """The two switches are the paper's ablations."""
    container, held = slices.container, np.array(list(masks))
    core = ndimage.distance_transform_edt(slices.inside) > 0.3 * min(slices.inside.shape)
    bulging = held[:, core].mean() > held[:, slices.inside & ~core].mean()
    found = [_ellipse(slices, mask if bulging else slices.inside & ~mask, index) for index, mask in enumerate(held)]
    from_apex = [each for each in found[:: -1 if bulging else 1] if each is not None]
    kept = _pruned(from_apex[1:], container.radius, keep_repeats, keep_base) if len(from_apex) > 3 else []
    if len(kept) < 3:
        raise no_interface("fewer than three slices cut it in an ellipse, as the paper's method needs")

    points = [each.points for each in kept]
    graph = polynomial_graph(np.vstack(points), container.center, container.radius)
    # The slices err independently, and their points do not: leave one slice out at a time.
    others = [np.vstack(points[:index] + points[index + 1 :]) for index in range(len(kept))]
    neighbours = [graph.towards(polynomial_graph(each, graph.center, graph.radius).terms, NUDGE) for each in others]
    return Interface("elliptic paraboloid", graph, neighbours, np.vstack(points), slices.contrast)


def _ellipse(slices: Levelled, mask: Mask, index: int) -> Ellipse | None:
    """By direct least squares on the Canny edge of the largest region."""
    count, regions, facts, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    if count < 2 or facts[1:, cv2.CC_STAT_AREA].max() < 40:
        return None
    largest = (regions == 1 + facts[1:, cv2.CC_STAT_AREA].argmax()).view(np.uint8)
    outline = cv2.findContours(largest, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    rows, columns = np.nonzero(cv2.Canny(cv2.drawContours(255 * largest, outline, -1, 255, cv2.FILLED), 100, 200))
    pitch = slices.volume.pitch
    edge = np.column_stack([columns + slices.window[1].start, rows + slices.window[0].start]) * pitch[:2]
    (x, y), (width, height), angle = cv2.fitEllipseDirect(edge.astype(np.float32))
    ring = complex(x, y) + np.exp(1j * np.radians(angle)) * (width * RIM.real + 1j * height * RIM.imag) / 2
    points = np.column_stack([ring.real, ring.imag, np.full(len(ring), index * pitch[2])])
    return Ellipse(points, np.array([x, y]), (width + height) / 4)


def _pruned(ellipses: list[Ellipse], radius: float, keep_repeats: bool, keep_base: bool) -> list[Ellipse]:
    """Without those far from the mean centre, those that repeat the last size, and the base of constant diameter."""
    mean = np.mean([each.center for each in ellipses], 0)
    ellipses = [each for each in ellipses if np.linalg.norm(each.center - mean) < OFF_CENTRE * radius]
    sizes = np.array([each.size for each in ellipses])
    base = np.maximum.accumulate(sizes > (1 - SAME_SIZE) * radius)
    repeats = (np.abs(np.diff(sizes, prepend=-radius)) < SAME_SIZE * radius) & ~base
    dropped = (base & (not keep_base)) | (repeats & (not keep_repeats))
    return [each for each, drop in zip(ellipses, dropped, strict=True) if not drop]
