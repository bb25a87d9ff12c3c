"""Sound copper that the network takes for defects. Chance alone would seldom visit these places."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Floats
from pcb_detect.boxes import centres, shared_areas
from pcb_detect.detector import Detector
from pcb_detect.traces import Traces
from pcb_detect.training.patches import Patch, rendered
from pcb_detect.training.photos import STORED, Photo
from pcb_detect.view import View

SEARCHED_PIXELS = 3e7
RENDERED_BOARDS, RENDERED_SIDE = 40, 384
LEAST_SCORE = 0.08


def confusing_in_photos(detector: Detector, photos: Sequence[Photo], rng: Generator) -> list[tuple[Photo, Floats]]:
    """From an even sample of them."""
    stride = int(np.ceil(sum(photo.image.size / 3 for photo in photos) / SEARCHED_PIXELS))
    return [
        (photo, centre)
        for photo in photos[int(rng.integers(min(stride, len(photos)))) :: stride]
        for centre in _false_calls(detector, View.of(photo.image, 1 / STORED, photo.traces), photo.boxes)
    ]


def confusing_in_renders(detector: Detector, trace_px: float, rng: Generator) -> list[tuple[Patch, Floats]]:
    places = []
    for _ in range(RENDERED_BOARDS):
        board = rendered(rng, trace_px, side=RENDERED_SIDE, defects=0)
        colour, step = tuple(board.shades.mean(0)), tuple(board.shades[1] - board.shades[0])
        view = View.of(board.image, 1, Traces(trace_px, colour, step, 0, 1, 1))
        places += [(board, centre) for centre in _false_calls(detector, view, board.boxes)]
    return places


def _false_calls(detector: Detector, view: View, boxes: Floats) -> Floats:
    """Their centres. The surer one is, the more often it is listed."""
    calls = detector.search(view).above(LEAST_SCORE)
    false = calls.where(shared_areas(calls.boxes / view.scale, boxes).sum(1) == 0)
    return np.repeat(centres(false.boxes) / view.scale, 1 + (4 * false.scores).astype(int), axis=0)
