"""Sound copper that the network takes for defects. Chance alone would seldom visit these places."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from metrology_kit.arrays import Floats
from pcb_detect.boxes import centres, shared_areas
from pcb_detect.detector import Detector
from pcb_detect.training.photos import STORED, Photo
from pcb_detect.view import View

SEARCHED_PIXELS = 3e7
LEAST_SCORE = 0.08


def confusing_places(detector: Detector, photos: Sequence[Photo], rng: Generator) -> list[tuple[Photo, Floats]]:
    """From an even sample of the photos. The surer a false call, the more often it is listed."""
    stride = int(np.ceil(sum(photo.image.size / 3 for photo in photos) / SEARCHED_PIXELS))
    places = []
    for photo in photos[int(rng.integers(min(stride, len(photos)))) :: stride]:
        calls = detector.search(View.of(photo.image, 1 / STORED, photo.traces)).above(LEAST_SCORE)
        false = calls.where(shared_areas(STORED * calls.boxes, photo.boxes).sum(1) == 0)
        repeated = np.repeat(STORED * centres(false.boxes), 1 + (4 * false.scores).astype(int), axis=0)
        places += [(photo, centre) for centre in repeated]
    return places
