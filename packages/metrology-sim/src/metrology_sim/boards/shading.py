"""From a layout to a photo."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from metrology_sim.boards.defects import ADD_COPPER, KINDS, Board, board_of, invent_defects
from metrology_sim.boards.layout import Layout, lay_out
from metrology_sim.grid import Shape

MASK_COLOURS = {
    "green": ((3, 52, 8), (6, 104, 24)),
    "sea green": ((18, 72, 48), (52, 134, 78)),
    "blue": ((10, 28, 84), (26, 66, 150)),
    "red": ((112, 12, 16), (184, 34, 30)),
    "yellow": ((140, 112, 18), (204, 162, 32)),
    "purple": ((48, 20, 72), (92, 42, 122)),
    "black": ((20, 20, 24), (46, 44, 46)),
}
"""RGB over bare board and over copper."""
FINISHES = ((160, 150, 145), (150, 152, 160), (205, 165, 85), (195, 125, 90))
"""Solder, tin, gold and bare copper."""
OVERSAMPLING = 2


def render_board(
    shape: Shape,
    rng: Generator,
    *,
    trace_px: float = 12.0,
    defects: int = 0,
    kinds: Sequence[str] = KINDS,
    colour: str | None = None,
) -> Board:
    """A part of a board with up to `defects` defects. One seed gives one layout, however many."""
    if colour not in (None, *MASK_COLOURS):
        raise MetrologyError(f"unknown mask colour {colour!r}; choose from {', '.join(MASK_COLOURS)}")
    planning, faults, looks = rng.spawn(3)
    unit = OVERSAMPLING * trace_px
    layout = lay_out((OVERSAMPLING * shape[0], OVERSAMPLING * shape[1]), planning, unit)
    grown = np.ones((round(0.6 * unit),) * 2, np.uint8)
    hidden = cv2.dilate(layout.metal | layout.silkscreen | layout.holes, grown)
    colour = colour or str(looks.choice(list(MASK_COLOURS)))
    # Under a black mask, bare board in a pad looks like a drilled hole.
    kinds = [kind for kind in kinds if (kind, colour) != ("missing_hole", "black")] or kinds
    found = list(invent_defects(layout.copper, layout.metal, hidden, faults, unit, defects, kinds))
    undrilled = np.zeros_like(layout.copper)
    for defect in found:
        if defect.kind == "missing_hole":
            undrilled |= defect.shape
            layout.holes[cv2.dilate(defect.shape, grown) > 0] = 0
        else:
            layout.copper[defect.shape > 0] = defect.kind in ADD_COPPER
    shades = np.array(MASK_COLOURS[colour]) * looks.uniform(0.8, 1.2, 3)
    shades[1] = shades[0] + (shades[1] - shades[0]) * looks.uniform(0.6, 1.2)
    return board_of(_photograph(layout, undrilled, looks, trace_px, shades), found, shades, 1 / OVERSAMPLING)


def random_ink(rng: Generator, track_level: float) -> tuple[float, Floats]:
    """Opacity and RGB of silkscreen: off-white, from as dim as the tracks to glaring."""
    return rng.uniform(0.45, 1), rng.uniform(min(track_level, 200), 250) * rng.uniform(0.88, 1, 3)


def _photograph(layout: Layout, undrilled: Array, rng: Generator, unit: float, shades: Floats) -> Array:
    shape = layout.copper.shape[0] // OVERSAMPLING, layout.copper.shape[1] // OVERSAMPLING

    def cover(mask: Array, blur: float) -> Floats:
        share = cv2.resize(mask * np.uint8(255), shape[::-1], interpolation=cv2.INTER_AREA)
        return np.asarray(cv2.GaussianBlur(share.astype(np.float32) / 255, (0, 0), blur * unit))

    def mottle(grain: float, strength: float) -> Floats:
        knots = rng.standard_normal([int(side / max(grain * unit, 1)) + 2 for side in shape], np.float32)
        return np.asarray(1 + strength * cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC))

    def lit(relief: Floats, direction: complex) -> Floats:
        slopes = (cv2.Sobel(relief, -1, *order, scale=unit / 8) for order in ((1, 0), (0, 1)))
        return np.asarray(next(slopes) * direction.real + next(slopes) * direction.imag)

    def lay(image: Floats, share: Floats, paint: Floats) -> None:
        image += share * (paint - image)

    def rgb(levels: Sequence[float] | Floats) -> Floats:
        return np.asarray(levels, np.float32)[:, None, None]

    bare, covered = map(rgb, shades)
    contrast, light = float((covered - bare).max()), complex(np.exp(2j * np.pi * rng.random()))
    board = bare * mottle(rng.uniform(0.3, 6), rng.uniform(0, 0.04))
    image = board.copy()
    lay(
        image,
        cover(layout.copper, rng.uniform(0.02, 0.12)),
        covered * mottle(rng.uniform(0.2, 3), rng.uniform(0, 0.03)),
    )
    slope = lit(cover(layout.copper, 0.12), light) * (contrast / 3)
    image += np.maximum(slope, 0) * mottle(5, 0.5).clip(0) * rng.choice([0, 0.3, 1.2]) + np.minimum(
        slope, 0
    ) * rng.uniform(0, 0.3)
    opacity, ink = random_ink(rng, float(covered.max()))
    printed = cover(layout.silkscreen, rng.uniform(0.03, 0.16)) * mottle(rng.uniform(0.3, 2), rng.uniform(0, 0.2))
    lay(image, np.minimum(opacity * printed, 1), rgb(ink))

    soldered, dome = rng.random() < 0.55, cover(layout.metal, 0.5)
    shine = mottle(rng.uniform(0.3, 0.8), rng.uniform(0.03, 0.2)) * (
        1 + rng.uniform(0, 0.9) * soldered * lit(dome, light)
    )
    lay(image, cover(layout.metal, 0.15) ** 0.4 * rng.uniform(0, 0.8), 0.3 * bare)
    lay(
        image,
        cover(layout.metal, 0.05),
        rgb(FINISHES[0 if soldered else rng.integers(4)]) * rng.uniform(0.7, 1.3) * shine,
    )
    holes = cover(layout.holes, 0.08)
    if soldered:
        image *= 1 + rng.uniform(0.1, 0.4) * lit(holes, 1j * light) * dome
        image *= 1 - holes * (dome < 0.3) * rng.uniform(0.3, 0.9)
    else:
        lay(image, holes, rgb([rng.choice([6, 14, 170, 235]) * rng.uniform(0.7, 1.1)] * 3))
    lay(image, cover(undrilled, rng.uniform(0.05, 0.18)), board + (covered - bare) * rng.uniform(-0.1, 0.6))

    specks = np.zeros(shape, np.float32)
    for _ in range(rng.poisson(shape[0] * shape[1] / (25 * unit) ** 2)):
        start = rng.uniform(0, shape[::-1])
        path = (start + rng.normal(0, unit * rng.choice([0.05, 0.1, 1]), (3, 2)).cumsum(0)).astype(np.int32)
        cv2.polylines(specks, [path], False, rng.uniform(0.2, 1.2) * contrast, max(round(0.12 * unit), 1))
    image = (image + cv2.GaussianBlur(specks, (3, 3), 0.6)) * mottle(25, rng.uniform(0, 0.08))
    return np.ascontiguousarray(np.moveaxis(image.clip(0, 255).round().astype(np.uint8), 0, -1))
