"""Black and white pictures of one fixed camera, with no network."""

import cv2
import numpy as np
import pytest

from pcb_detect import Detections
from pcb_detect.boxes import centres
from pcb_detect.golden import Golden, compare, overlaid
from pcb_detect.traces import Traces
from pcb_detect.view import View

PLACES = [(60 + 52 * index, 50 + 55 * (3 * index % 8)) for index in range(8)]


def stripes(rng, ragged_px, defects=()):
    """Their edges wander, and nothing else but the defects has corners."""
    wander = cv2.GaussianBlur(rng.normal(size=(512, 512)), (0, 0), 6)
    grey = 255 * ((np.arange(512) + 5 + ragged_px * np.tanh(wander / wander.std())) % 52 < 26).astype(np.uint8)
    for place in defects:
        cv2.circle(grey, place, 5, 0, -1)
    return View.of(cv2.merge([grey] * 3), 1, Traces(8, (127.5,) * 3, (255,) * 3, 1.4, 1, 1))


@pytest.mark.parametrize("ragged_px", [0, 1, 2])
def test_ragged_edges_are_no_differences_but_holes_are(rng, ragged_px):
    nothing = Detections(np.zeros((0, 4)), np.zeros(0), ())
    found = compare(nothing, overlaid(stripes(rng, ragged_px, PLACES), Golden.of(stripes(rng, 0))), 0.5)
    np.testing.assert_allclose(sorted(centres(found.boxes).tolist()), PLACES, atol=2)


def test_ragged_edges_do_not_clear_a_shallow_bite(rng):
    board, call = stripes(rng, 2), Detections(np.array([[245.0, 240, 270, 265]]), np.array([0.9]), ("mouse_bite",))
    board.stored[248:258, 250:258] = 0
    assert compare(call, overlaid(board, Golden.of(stripes(rng, 0))), 0.5).labels == ("mouse_bite",)
