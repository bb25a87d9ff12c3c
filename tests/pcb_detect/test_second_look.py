import cv2
import numpy as np
import pytest

from pcb_detect import Detections
from pcb_detect.second_look import looked_again
from pcb_detect.traces import Traces
from pcb_detect.view import View

DARK = Traces(7, (0, 0, 0), (50, 50, 50), 1, 1, 1)


def bright_patches(picture):
    """Stands in for the network: each is of the second class."""
    sizes = cv2.connectedComponentsWithStats((picture[..., 0] > 100).view(np.uint8))[2][1:, :4].astype(float)
    return np.hstack([sizes[:, :2], sizes[:, :2] + sizes[:, 2:]]), np.tile([0, 0.9], (len(sizes), 1))


@pytest.mark.parametrize("scale", [0.5, 1, 2])
def test_what_is_seen_again_stays_and_its_box_steadies(scale, rng):
    corners = np.stack(np.meshgrid(np.arange(60, 700, 120), [60, 180, 300]), -1).reshape(-1, 2)
    true = np.hstack([corners, corners + 2 * rng.integers(10, 18, corners.shape)])
    image = np.zeros((round(400 / scale), round(800 / scale), 3), np.uint8)
    for left, top, right, bottom in (true[:-1] / scale).astype(int):
        image[top:bottom, left:right] = 200
    calls = Detections(true + 4.0, np.linspace(0.9, 0.8, len(true)), ("spur",) * len(true))

    found = looked_again(calls, View.of(image, scale, DARK), bright_patches, ("spur", "short"))

    np.testing.assert_allclose(found.boxes[:-1], true[:-1] + 1, atol=0.5)
    np.testing.assert_allclose(found.scores, [*(calls.scores[:-1] + 2.7) / 4, 0.2])
    assert found.labels == ("short",) * (len(true) - 1) + ("spur",)
