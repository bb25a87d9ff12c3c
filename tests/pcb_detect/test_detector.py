import cv2
import numpy as np
import pytest
from PIL import Image

from metrology_kit import MetrologyError
from metrology_sim.boards import Exposure
from pcb_detect import Detector
from pcb_detect import detector as tiling
from pcb_detect.boxes import centres, overlaps
from pcb_detect.traces import find_traces
from tests.boards import covering, photo


@pytest.fixture(scope="module")
def detector():
    return Detector.load()


@pytest.mark.parametrize("colour", ["green", "blue", "red"])
def test_rendered_defects_are_found_and_named(detector, colour):
    named = false = total = 0
    for seed in range(4):
        board = photo(seed, 8, colour)
        found = detector.detect(board.image)
        covers = covering(found, board.boxes)
        named += (covers & np.equal.outer(found.labels, board.labels)).any(0).sum()
        false, total = false + (~covers.any(1)).sum(), total + len(board.labels)
    assert named >= 0.8 * total
    assert false <= 4


@pytest.mark.parametrize("width", [5, 9, 20, 45])
def test_the_traces_width_is_measured(width):
    y, x = np.mgrid[:2000, :2000]
    stripes = np.where((0.8 * x + 0.6 * y) / 2 % (2 * width) < width, 110, 50).astype(np.uint8)
    traces = find_traces(np.dstack([cv2.resize(stripes, (1000, 1000), interpolation=cv2.INTER_AREA)] * 3))
    assert (traces.width_px, traces.colour[0], traces.step[0]) == pytest.approx((width, 80, 60), rel=0.04)


@pytest.mark.parametrize("factor", [0.6, 3])
def test_boxes_are_in_the_pictures_own_pixels(detector, factor):
    image = photo(defects=6).image
    plain = detector.detect(image, min_score=0.8)
    other = detector.detect(cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC), min_score=0.2)
    assert len(plain) >= 4
    assert overlaps(factor * plain.boxes, other.boxes).max(1).min() > 0.5
    assert other.trace_px == pytest.approx(factor * plain.trace_px, rel=0.08)


@pytest.mark.parametrize("ink", [240, 110])
def test_silkscreen_does_not_pass_for_tracks(ink):
    image = np.full((400, 900, 3), (5, 50, 10), np.uint8)
    image[:, (np.arange(900) < 380) & (np.arange(900) % 20 < 10)] = 5, 100, 20
    image[:, (np.arange(900) > 450) & (np.arange(900) % 12 < 4)] = ink
    traces = find_traces(image)
    assert (traces.width_px, traces.colour[1], traces.step[1]) == pytest.approx((10, 75, 50), rel=0.1)


def test_a_given_width_sets_the_scale(detector):
    assert detector.detect(photo().image, trace_px=10).scale == pytest.approx(0.7)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image[..., ::-1],
        lambda image: np.dstack([image, np.full(image.shape[:2], 255, np.uint8)]),
        lambda image: image * np.uint16(257),
        lambda image: np.rint(image * (4095 / 255)).astype(np.uint16),
        lambda image: image / 255,
        lambda image: np.asfortranarray(image).astype(int),
    ],
)
def test_depth_and_channel_order_change_nothing(detector, change):
    image = photo(defects=6).image
    np.testing.assert_allclose(detector.detect(change(image)).boxes, detector.detect(image).boxes)


def test_boxes_fit_a_photo_as_it_is_displayed(detector, tmp_path):
    image, exif = photo(defects=6).image, Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(image)).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_allclose(detector.detect(tmp_path / "a.png").boxes, detector.detect(image).boxes)


@pytest.mark.parametrize("side", [160, 192, 224])
def test_a_defect_on_a_tile_border_gets_one_box(detector, monkeypatch, side):
    image = photo(defects=14).image
    whole = detector.detect(image, min_score=0.85)
    monkeypatch.setattr(tiling, "TILE_SIDE", side)
    assert len(whole) >= 8
    assert ((overlaps(whole.boxes, detector.detect(image, min_score=0.3).boxes) > 0.2).sum(1) == 1).all()


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (lambda image, rng: np.full_like(image, 120), "blank"),
        (lambda image, rng: image // 30, "black"),
        (lambda image, rng: np.full_like(image, 255), "blown out"),
        (lambda image, rng: cv2.convertScaleAbs(image, alpha=7), "blown out"),
        (lambda image, rng: cv2.GaussianBlur(image, (0, 0), 6), "blurred"),
        (lambda image, rng: cv2.resize(image, None, fx=0.28, fy=0.28, interpolation=cv2.INTER_AREA), "coarse"),
        (lambda image, rng: rng.integers(0, 256, image.shape, np.uint8), "no copper pattern"),
        (lambda image, rng: rng.normal((20, 110, 40), 4, image.shape), "no copper pattern"),
        (lambda image, rng: image[:30], "at least"),
        (lambda image, rng: np.where(image > 100, np.nan, image), "NaN"),
        (lambda image, rng: image[None], "shape"),
    ],
)
@pytest.mark.parametrize("trace_px", [None, 9])
def test_what_cannot_be_judged_is_never_passed(detector, rng, picture, cause, trace_px):
    with pytest.raises(MetrologyError, match=cause):
        detector.detect(picture(photo().image, rng), trace_px=trace_px)


def test_a_mistyped_model_is_refused(tmp_path):
    with pytest.raises(MetrologyError, match="is no model"):
        Detector.load(tmp_path / "modle")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("turns", [0, 2])
def test_a_golden_board_leaves_the_true_defects_alone(detector, seed, turns):
    board, rng = photo(seed, 5, trace_px=12, shape=(700, 900)), np.random.default_rng(seed)
    good = Exposure.random(rng).apply(photo(seed, trace_px=12, shape=(700, 900)).image, rng)
    found = detector.detect(board.image, golden=np.rot90(good, turns))
    defects, calls = ((np.abs(centres(each.boxes) - (450, 350)) < (380, 280)).all(1) for each in (board, found))
    covers = covering(found, board.boxes)
    assert covers.any(0)[defects].all()
    assert covers.any(1)[calls].all()
    assert found.comparison.misalignment_px < 1


def test_what_the_golden_board_has_too_is_dropped(detector, rng):
    image = photo(defects=6).image
    found = detector.detect(image, golden=Exposure(gains=(1.2, 0.8, 1), noise=3).apply(image, rng))
    assert len(found) == 0
    assert found.comparison.dropped >= 4


def test_a_difference_of_no_class_is_reported(detector):
    stained = photo().image.copy()
    cv2.line(stained, (200, 180), (440, 300), (0, 0, 0), 10)
    found = detector.detect(stained, golden=photo().image)
    assert found.labels.count("difference") == 1
    np.testing.assert_allclose(found.boxes[found.labels.index("difference")], [195, 175, 445, 305], atol=12)


@pytest.mark.parametrize(
    "other", [lambda: photo(4).image, lambda: photo().image[:, ::-1], lambda: photo().image[:200, :300]]
)
def test_another_board_is_no_golden_one(detector, other):
    with pytest.raises(MetrologyError, match="does not align"):
        detector.detect(photo().image, golden=other())


def test_a_golden_board_that_cannot_be_judged_is_named(detector):
    with pytest.raises(MetrologyError, match=r"golden board.*black"):
        detector.detect(photo().image, golden=np.zeros((300, 300)))
