import cv2
import numpy as np
import pytest

from metrology_sim.boards import KINDS, Exposure, plant_defects, recolour, render_board
from metrology_sim.boards.defects import ADD_COPPER, invent_defects


def rendered(seed, **options):
    return render_board((300, 300), np.random.default_rng(seed), trace_px=8, **options)


def outside(boxes, shape, margin):
    mask = np.ones(shape[:2], bool)
    for left, top, right, bottom in (boxes + margin * np.array([-1, -1, 1, 1])).clip(0).astype(int):
        mask[top:bottom, left:right] = False
    return mask


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("how", ["rendered", "planted"])
def test_a_board_changes_inside_its_boxes_and_nowhere_else(seed, how, rng):
    good = rendered(seed, colour="green")
    bad = (
        rendered(seed, colour="green", defects=6)
        if how == "rendered"
        else plant_defects(good.image, rng, trace_px=8, defects=6)
    )
    change = cv2.absdiff(good.image, bad.image).max(2)
    assert len(bad.labels) >= 3
    assert change[outside(bad.boxes, change.shape, 10)].max() <= 2
    assert all(change[~outside(box[None], change.shape, 0)].max() > 12 for box in bad.boxes)


@pytest.mark.parametrize(
    ("kind", "pieces"), [("open_circuit", 1), ("short", -1), ("spurious_copper", 1), ("spur", 0), ("mouse_bite", 0)]
)
def test_each_defect_does_to_the_circuit_what_its_name_says(kind, pieces):
    for seed in range(10):
        copper, nothing = np.zeros((2, 200, 200), np.uint8)
        copper[np.arange(200) % 40 < 14] = 1
        [defect] = invent_defects(copper, nothing, nothing, np.random.default_rng(seed), 14, 1, [kind])
        changed = np.where(defect.shape, kind in ADD_COPPER, copper).astype(np.uint8)
        assert cv2.connectedComponents(changed)[0] - cv2.connectedComponents(copper)[0] == pieces


def test_every_kind_turns_up():
    assert {label for seed in range(8) for label in rendered(seed, defects=8).labels} == set(KINDS)


def test_boxes_follow_a_second_exposure(rng):
    image = np.zeros((400, 600, 3), np.uint8)
    image[300:310, 480:500] = 200
    exposure = Exposure(shift_px=(12, -20), rotation_deg=2, perspective=(0.01, 0.01))
    rows, columns = np.nonzero(exposure.apply(image, rng)[..., 0] > 100)
    [(left, top, right, bottom)] = exposure.move(np.array([[480.0, 300, 500, 310]]), image.shape)
    assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx(((left + right) / 2, (top + bottom) / 2), abs=0.3)


def test_gains_and_noise(rng):
    found = Exposure(gains=(0.6, 1, 1.5), noise=5).apply(np.full((200, 200, 3), 100, np.uint8), rng)
    assert found.mean((0, 1)) == pytest.approx([60, 100, 150], abs=0.2)
    assert found.std((0, 1)) == pytest.approx([5] * 3, abs=0.1)


def test_recolouring_spares_the_pads():
    found = recolour(np.array([[[0, 120, 0], [160, 150, 145]]], np.uint8), 120)
    np.testing.assert_allclose(found, [[[0, 0, 120], [160, 150, 145]]], atol=4)
