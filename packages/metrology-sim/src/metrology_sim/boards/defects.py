"""The six defects, as changes to a mask of copper. Sizes follow the tracks and gaps where each is put."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Array, Floats
from metrology_sim.boards.drawing import distance_to, levels_at, polygon, stroke

KINDS = ("missing_hole", "mouse_bite", "open_circuit", "short", "spur", "spurious_copper")
ADD_COPPER = ("short", "spur", "spurious_copper")
REACH = 6
"""Trace widths searched across an edge."""


@dataclass(frozen=True)
class Board:
    image: Array
    """8-bit RGB."""
    boxes: Floats
    """(n, 4) as x0, y0, x1, y1, tight round what changed, or round the pad that lacks its hole."""
    labels: tuple[str, ...]
    shades: Floats
    """(2, 3): the mask's RGB over bare board and over copper."""


class Defect(NamedTuple):
    kind: str
    shape: Array
    """The pixels that become copper or bare board. It overlaps what is so already, and so leaves no seam."""
    box: tuple[int, int, int, int]


class _Edges(NamedTuple):
    """Points on straight edges of covered copper."""

    place: Array
    outward: Array
    track: Floats
    gap: Floats
    straight: Floats
    """How far each way the edge, the track and the gap go on unchanged."""


def invent_defects(
    copper: Array, metal: Array, hidden: Array, rng: Generator, trace_px: float, count: int, kinds: Sequence[str]
) -> Iterator[Defect]:
    """Up to `count` defects, apart from each other and from the border. All but missing holes avoid `hidden`."""
    edges = _straight_edges(copper, hidden, rng, trace_px, 60 + 25 * count)
    taken = np.ones(copper.shape, np.uint8)
    margin = round(trace_px)
    taken[margin:-margin, margin:-margin] = 0
    for _ in range(count):
        for attempt in range(10):
            if attempt % 4 == 0:
                kind = str(rng.choice(kinds))
            shape = np.zeros(copper.shape, np.uint8)
            if kind == "missing_hole":
                changed = _fill_hole(shape, metal, rng, trace_px)
            elif _change_copper(shape, kind, edges, rng, trace_px):
                changed = shape & (copper ^ (kind in ADD_COPPER))
                changed = changed if _is_sound(kind, shape, copper, hidden, trace_px) else None
            else:
                continue
            left, top, width, height = (0, 0, 0, 0) if changed is None else cv2.boundingRect(changed)
            if min(width, height) >= 0.3 * trace_px and not taken[top : top + height, left : left + width].any():
                cv2.rectangle(
                    taken, (left - 3 * margin, top - 3 * margin, width + 6 * margin, height + 6 * margin), 1, -1
                )
                yield Defect(kind, shape, (left, top, left + width, top + height))
                break


def board_of(image: Array, defects: Sequence[Defect], shades: Floats, zoom: float = 1.0) -> Board:
    boxes = zoom * np.array([defect.box for defect in defects], float).reshape(-1, 4)
    return Board(image, boxes, tuple(defect.kind for defect in defects), shades)


def _straight_edges(copper: Array, hidden: Array, rng: Generator, unit: float, count: int) -> _Edges:
    rim = np.flatnonzero(copper > (cv2.erode(copper, np.ones((3, 3), np.uint8)) | hidden))
    rows, columns = np.divmod(rng.choice(rim, min(count, len(rim)), replace=False), copper.shape[1])
    place = columns + 1j * rows
    ring = np.outer([0.3, 0.45, 0.6], np.exp(2j * np.pi * np.arange(24) / 24)).ravel() * unit
    outward = np.exp(1j * np.angle(-(levels_at(copper, place[:, None] + ring) @ ring)))
    along = unit * np.array([0, 0.7, -0.7, 1.4, -1.4, 2.1, -2.1, 3, -3])
    across = np.arange(0.25, REACH, 0.125) * unit
    runs = []
    for sense, level in (-1, 1), (1, 0):
        rays = levels_at(
            copper, place[:, None, None] + outward[:, None, None] * (sense * across + 1j * along[:, None]), level
        )
        rays[..., -1] = 1 - level
        runs.append(across[(rays != level).argmax(2)])
    alike = [np.abs(np.log(np.minimum(run, 2.5 * unit) / np.minimum(run[:, :1], 2.5 * unit))) < 0.45 for run in runs]
    steady = np.logical_and.accumulate(alike[0] & alike[1], axis=1)
    straight = along[1::2] @ (steady[:, 2::2] & ~np.pad(steady[:, 4::2], ((0, 0), (0, 1)))).T
    return _Edges(place, outward, runs[0][:, 0], runs[1][:, 0], straight)


def _change_copper(shape: Array, kind: str, edges: _Edges, rng: Generator, unit: float) -> bool:
    suits = {
        "open_circuit": (edges.track < 3.2 * unit) & (edges.straight > unit),
        "short": (edges.gap < 4.5 * unit) & (edges.straight > unit),
        "spurious_copper": edges.gap > 1.25 * unit,
    }.get(kind, (edges.straight > 1.5 * unit) & (edges.gap > 0.6 * unit))
    choices = np.flatnonzero(suits & (edges.track > 0.45 * unit) & (edges.gap > 0.4 * unit))
    if not len(choices):
        return False
    chosen = rng.choice(choices)
    place, outward, track, gap, straight = (column[chosen] for column in edges)
    if kind == "spurious_copper":
        thickness = min(unit * rng.uniform(0.25, 0.8), 0.42 * gap)
        centre, roomy = place + outward * gap * rng.uniform(0.42, 0.58), gap > 3.5 * unit
        if gap > 5 * unit and rng.random() < 0.15:
            polygon(shape, centre + _blob(rng) * unit * rng.uniform(0.45, 1.1))
        else:
            course = 1j * outward * np.exp(1j * rng.normal(0, 0.6 if roomy else 0.03)) * unit * rng.uniform(1.1, 4.3)
            wander = rng.normal(0, 0.03 * (1 + 3 * roomy), 4) * (rng.random() < 0.4)
            stroke(shape, centre + course * (np.linspace(-1, 1, 4) + 1j * wander), thickness + 1)
        return True
    inward = kind not in ADD_COPPER
    depth = track if inward else gap
    if kind in ("open_circuit", "short"):
        outline = _band(
            rng,
            depth,
            unit * np.exp(rng.uniform(np.log(0.4), np.log(min(4.5 if inward else 2.2, 1.5 * straight / unit)))),
            0.3 * unit,
        )
    else:
        height = min(depth, 1.9 * unit) * rng.uniform(0.35, 0.68)
        outline = _bump(rng, height, min(unit * rng.uniform(0.5, 2.4), 0.85 * straight), 0.3 * unit)
    polygon(shape, place + outward * (-outline if inward else outline))
    return True


def _blob(rng: Generator) -> Array:
    return np.asarray(np.exp(2j * np.pi * np.arange(9) / 9) * rng.uniform(0.65, 1.3, 9))


def _band(rng: Generator, depth: float, breadth: float, overlap: float) -> Array:
    """A strip from just behind the edge to just past `depth`: straight, skewed, waisted or ragged."""
    across = np.linspace(-overlap, depth + overlap, 5)
    waist = 1 + rng.choice([0, 0, 1]) * rng.uniform(-0.3, 0.7) * np.array([1, 0, -0.4, 0, 1])
    half = breadth / 2 * waist * (1 + rng.choice([0, 0.15]) * rng.normal(size=(2, 5)).clip(-2, 2))
    half *= 1 + rng.normal(0, 0.15) * np.linspace(-1, 1, 5)
    spine = across + 1j * rng.normal(0, 0.15) * (across - depth / 2)
    return np.concatenate([spine + 1j * half[0], (spine - 1j * half[1])[::-1]])


def _bump(rng: Generator, height: float, half_length: float, overlap: float) -> Array:
    """A lump on the edge: pointed, round, flat-topped or ragged."""
    along = np.linspace(-1, 1, 11)
    profile = (1 - np.abs(along) ** rng.uniform(1, 5)) ** rng.uniform(0.5, 1)
    profile *= 1 + rng.choice([0, 0.08, 0.16]) * rng.normal(size=11).clip(-2, 1.5)
    lean = along + rng.uniform(-0.4, 0.4) * (1 - along**2)
    return np.append(height * profile + 1j * half_length * lean, -overlap + 1j * half_length * np.array([1, -1]))


def _is_sound(kind: str, shape: Array, copper: Array, hidden: Array, unit: float) -> bool:
    """Whether the shape touches as many separate things as its kind must: a short two, a spur one."""
    left, top, width, height = cv2.boundingRect(shape)
    margin = round(0.6 * unit)
    window = np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
    if not width or (shape[window] & hidden[window]).any():
        return False
    near = distance_to(shape[window]) < 0.2 * unit
    _, pieces = cv2.connectedComponents(copper[window] ^ (kind not in ADD_COPPER))
    touched = int(np.count_nonzero(np.bincount(pieces[near])[1:]))
    return touched == {"spurious_copper": 0, "spur": 1, "mouse_bite": 1}.get(kind, 2)


def _fill_hole(shape: Array, metal: Array, rng: Generator, unit: float) -> Array | None:
    """The middle of a round pad shows the bare board, and no hole or solder. Returns the pad's outline."""
    pads = []
    for outline in cv2.findContours(metal, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (column, row), (first, second), angle = cv2.minAreaRect(outline)
        fill = cv2.contourArea(outline) / max(first * second, 1)
        if (
            1.8 * unit < min(first, second) < 7 * unit
            and max(first, second) < 1.7 * min(first, second)
            and 0.68 < fill < 0.9
        ):
            pads.append((complex(column, row), first, second, angle, outline))
    if not pads:
        return None
    centre, first, second, angle, pad = pads[rng.integers(len(pads))]
    circle, share = np.exp(2j * np.pi * np.arange(20) / 20), rng.uniform(0.19, 0.33)
    stretch = (first / second) ** rng.uniform(0, 0.4)
    outline = share * min(first, second) * (stretch * circle.real + 1j * circle.imag / stretch)
    polygon(shape, centre + outline * np.exp(1j * np.radians(angle)) + complex(*rng.normal(0, 0.06 * unit, 2)))
    return np.asarray(pad)
