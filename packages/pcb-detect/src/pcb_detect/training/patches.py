"""Patches to train on: real defects, busy sound copper, defects planted on the photos, and rendered boards."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Array, Floats
from metrology_sim.boards import Board, Exposure, overprint, plant_defects, recolour, render_board
from pcb_detect.boxes import affine, areas, centres
from pcb_detect.pictures import NEUTRAL, levelled
from pcb_detect.training.photos import STORED, Photo

MARGINS = {
    "missing_hole": 0.35,
    "mouse_bite": 0.8,
    "open_circuit": 0.62,
    "short": 1.45,
    "spur": 0.97,
    "spurious_copper": 0.7,
}
"""Trace widths by which the PKU training boxes pass what was changed, at the median. Simulated boxes follow suit."""
HIDDEN, SHOWN = 0.2, 0.72
"""A box with less of its area in a patch is not there; one with more is. Patches avoid what lies between."""
RENDERED_SIDE = 272
PIXELS_A_BOARD = 250_000
"""Of mosaic, for each board that is rendered."""
OVERPRINTED = 0.3
"""Times the simulated share, the share of patches that get silkscreen."""


class Patch(NamedTuple):
    image: Array
    boxes: Floats
    labels: tuple[str, ...]
    shades: Floats
    """RGB of gap and track, (2, 3)."""
    zoom: float = 1.0
    """Against the picture that it was cut from."""


def photo_patch(
    photo: Photo, centre: Floats, shape: tuple[int, int], rng: Generator, *, target: Floats | None = None
) -> Patch:
    """Around `centre`, zoomed, mirrored and turned. A `target` box stays whole."""
    colour, step = np.array(photo.traces.colour), np.array(photo.traces.step)
    whole = Patch(photo.image, photo.boxes, photo.labels, np.array([colour - step / 2, colour + step / 2]))
    return cut(whole, centre, shape, rng, np.exp(rng.normal(0.3 * (rng.random() < 0.08), 0.14)) / STORED, target)


def cut(
    source: Patch, centre: Floats, shape: tuple[int, int], rng: Generator, zoom: float, target: Floats | None
) -> Patch:
    size, angle = np.array(shape[::-1]), rng.normal(0, 0.03)
    square = np.diag(rng.choice([-1, 1], 2) * zoom * np.exp(rng.normal(0, 0.04, 2)))[rng.permutation(2)]
    room = size / 2 - (2 if target is None else np.abs(square @ (target[2:] - target[:2])) / 2 + 2)
    matrix = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) @ square
    half = np.abs((source.boxes[:, 2:] - source.boxes[:, :2]) @ square.T) / 2
    for _ in range(6):
        offset = size / 2 + rng.uniform(-0.7, 0.7, 2) * room.clip(0) - matrix @ centre
        middles = centres(source.boxes) @ matrix.T + offset
        boxes = np.hstack([middles - half, middles + half])
        inside = boxes.clip(0, np.tile(size, 2))
        share = areas(inside) / areas(boxes)
        if not ((share > HIDDEN) & (share < SHOWN)).any():
            break
    beyond = rng.choice([0.15, 1, 2]) * source.shades[1].max() * np.ones(3)
    image = cv2.warpAffine(source.image, affine(matrix, offset), shape[::-1], borderValue=beyond.tolist())
    for left, top, right, bottom in inside[(share > HIDDEN) & (share < SHOWN)].round().astype(int):
        image[top:bottom, left:right] = source.shades.mean(0)
    shown = np.flatnonzero(share >= SHOWN)
    return Patch(image, inside[shown], tuple(source.labels[index] for index in shown), source.shades, zoom)


def planted(patch: Patch, rng: Generator, trace_px: float, margin_px: float) -> Patch:
    if len(patch.boxes):
        return patch
    count = max(round(patch.image.size / 3 / (11 * margin_px) ** 2), 1)
    board = loosened(
        plant_defects(patch.image, rng, trace_px=trace_px, defects=count, decoys=int(rng.integers(3))), margin_px
    )
    return Patch(board.image, board.boxes.clip(0, np.tile(patch.image.shape[1::-1], 2)), board.labels, patch.shades)


def rendered(rng: Generator, trace_px: float, *, side: int = RENDERED_SIDE, defects: int = 9) -> Patch:
    colour = str(rng.choice(["green", "green", "green", "sea green", "blue", "red", "yellow", "purple", "black"]))
    width = trace_px * rng.choice([1, 1.25, 1.6], p=[0.75, 0.15, 0.1])
    board = loosened(render_board((side, side), rng, trace_px=width, defects=defects, colour=colour), trace_px)
    return Patch(board.image, board.boxes, board.labels, board.shades)


def loosened(board: Board, trace_px: float) -> Board:
    return replace(
        board, boxes=board.boxes + trace_px * np.outer([MARGINS[label] for label in board.labels], [-1, -1, 1, 1])
    )


def exposed(patch: Patch, rng: Generator) -> Array:
    """Another mask colour, light and camera, then levelled as a detector that misjudged the levels a little would."""
    image, shades = patch.image, patch.shades.clip(0, 255).astype(np.uint8)[None]
    if rng.random() < 0.35:
        change = rng.uniform(0, 360), rng.uniform(0.6, 1.5)
        image, shades = recolour(image, *change), recolour(shades, *change)
    if rng.random() < 0.2:  # a paler mask, glare, or a grey camera
        grey = rng.choice([rng.uniform(0, 0.6), 1], p=[0.8, 0.2])
        mix = np.column_stack(
            [(1 - grey) * np.eye(3) + grey * np.array([0.3, 0.5, 0.2]), np.full(3, rng.uniform(0, 30))]
        )
        image, shades = cv2.transform(image, mix), cv2.transform(shades, mix)
    red, green, blue = rng.uniform(0.6, 1.5, 3).tolist() if rng.random() < 0.6 else [rng.uniform(0.8, 1.25)] * 3
    dark, light = np.minimum(shades[0] * np.array([red, green, blue]), 255)
    contrast = float(np.abs(light - dark).max())
    camera = Exposure(
        gains=(red, green, blue),
        blur_px=rng.uniform(0.3, 1.2) * (rng.random() < 0.45),
        noise=min(rng.uniform(0, 4), 0.15 * contrast) * (rng.random() < 0.6),
        jpeg_quality=int(rng.integers(75, 98)) if rng.random() < 0.25 else None,
    )
    middle = (dark + light) / 2 + (light - dark) * rng.normal(0, 0.15)
    return levelled(camera.apply(image, rng), middle, (light - dark) * np.exp(rng.normal(0, 0.18)))


@dataclass(frozen=True)
class Mosaics:
    """Draws pictures for one step. A mosaic packs many patches, so that few pixels are spent on empty board."""

    photos: Sequence[Photo]
    trace_px: float
    simulated: float
    """The share of patches with simulated defects."""
    levelled: bool
    count: int
    side: int
    mosaic: bool
    confusing: list[tuple[Photo, Floats]] = field(default_factory=list)
    """Sound places that the network has lately called defects."""
    confusing_renders: list[tuple[Patch, Floats]] = field(default_factory=list)

    def __call__(self, rng: Generator) -> list[Patch]:
        count = -(-self.count * self.side**2 // PIXELS_A_BOARD) if self.simulated else 0
        boards = [rendered(rng, self.trace_px) for _ in range(count)]
        return [self._picture(rng, boards) for _ in range(self.count)]

    def _picture(self, rng: Generator, boards: Sequence[Patch]) -> Patch:
        image, boxes, labels = np.full((self.side, self.side, 3), NEUTRAL, np.uint8), [], list[str]()
        largest = rng.choice([14, 14, 14, 22]) * self.trace_px if self.mosaic else self.side
        for top, left, rows, columns in _cells(0, 0, self.side, self.side, largest, rng):
            patch = self._patch((rows, columns), rng, boards[int(rng.integers(len(boards)))] if boards else None)
            if rng.random() < OVERPRINTED * self.simulated:
                inked = overprint(
                    patch.image, rng, trace_px=self.trace_px, track_level=patch.shades[1].max(), spared=patch.boxes
                )
                patch = patch._replace(image=inked)
            image[top : top + rows, left : left + columns] = exposed(patch, rng) if self.levelled else patch.image
            boxes.append(patch.boxes + np.array([left, top] * 2))
            labels += patch.labels
        return Patch(image, np.concatenate(boxes), tuple(labels), np.zeros((2, 3)))

    def _patch(self, shape: tuple[int, int], rng: Generator, board: Patch | None) -> Patch:
        simulated = rng.random() < self.simulated
        if board and simulated and rng.random() < 0.55:
            target = board.boxes[rng.integers(len(board.boxes))] if len(board.boxes) and rng.random() < 0.58 else None
            centre = rng.uniform(0.2, 0.8, 2) * RENDERED_SIDE if target is None else centres(target)
            if target is None and rng.random() < min(len(self.confusing_renders) / 300, 0.65):
                board, centre = self.confusing_renders[int(rng.integers(len(self.confusing_renders)))]
            return cut(board, centre, shape, rng, np.exp(rng.normal(0.03, 0.15)), target)
        wants_defect = not simulated and (rng.random() < 0.72 or not self.mosaic)
        if not (simulated or wants_defect) and rng.random() < min(len(self.confusing) / 120, 0.5):
            photo, centre = self.confusing[int(rng.integers(len(self.confusing)))]
            return photo_patch(photo, centre, shape, rng)
        for _ in range(50):
            photo = self.photos[int(rng.integers(len(self.photos)))]
            if not wants_defect:
                break
            if len(photo.boxes):
                target = photo.boxes[rng.integers(len(photo.boxes))]
                return photo_patch(photo, centres(target), shape, rng, target=target)
        patch = photo_patch(photo, photo.busy[rng.integers(len(photo.busy))], shape, rng)
        zoom = STORED * patch.zoom
        return planted(patch, rng, zoom * photo.trace_px, zoom * self.trace_px) if simulated else patch


def _cells(
    top: int, left: int, rows: int, columns: int, largest: float, rng: Generator
) -> list[tuple[int, int, int, int]]:
    """Split until no side is over `largest`, leaving a gutter so that a seam does not pass for a broken track."""
    length = max(rows, columns)
    if length <= largest:
        return [(top, left, rows, columns)]
    parts = int(np.ceil(length / largest))
    first = round(length * (parts // 2 + rng.uniform(-0.12, 0.12)) / parts)
    if rows >= columns:
        halves = (top, left, first - 1, columns), (top + first + 1, left, rows - first - 1, columns)
    else:
        halves = (top, left, rows, first - 1), (top, left + first + 1, rows, columns - first - 1)
    return [cell for half in halves for cell in _cells(*half, largest, rng)]
