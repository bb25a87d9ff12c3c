import numpy as np
import pytest

from pcb_detect import Detections, evaluate
from pcb_detect.evaluation import best_threshold
from pcb_detect.labels.example import Example
from pcb_detect.merging import merge


def boxes(*lefts):
    return np.array([[left, 0, left + 100, 100] for left in lefts], float).reshape(-1, 4)


def calls(*rows):
    lefts, scores, labels = zip(*rows, strict=True)
    return Detections(boxes(*lefts), np.array(scores), labels)


TRUTHS = [Example(None, boxes(0, 200, 400), ("a", "a", "b")), Example(None, boxes(), ())]


def test_figures_worked_by_hand():
    # The call at 416 has an IoU of 0.72, which passes five of the ten thresholds.
    found = [calls((0, 0.9, "a"), (200, 0.6, "a"), (416, 0.9, "b")), calls((0, 0.7, "a"), (200, 0.1, "b"))]
    scores = evaluate(found, TRUTHS, min_score=0.65)
    assert scores.classes["a"].ap == pytest.approx(100 * (51 + 50 * 2 / 3) / 101)
    assert (scores.classes["b"].ap, scores.classes["b"].ap_50_95, scores.mean.recall) == pytest.approx((100, 50, 100))
    assert (scores.found_percent, scores.false_calls_per_board) == pytest.approx((200 / 3, 0.5))
    assert (scores.good_boards, scores.false_calls_per_good_board) == (1, 1)
    assert evaluate(found, TRUTHS, min_score=0.5, iou=0.8).classes["b"].ap == 0


def test_a_second_call_on_one_defect_is_false():
    scores = evaluate([calls((0, 0.9, "a"), (10, 0.8, "b"))], TRUTHS[:1], min_score=0.5)
    assert (scores.found_percent, scores.false_calls_per_board) == pytest.approx((100 / 3, 1))


def test_no_calls_and_no_defects():
    nothing = Detections(boxes(), np.zeros(0), ())
    assert evaluate([nothing], TRUTHS[:1], min_score=0.5).mean.ap == 0
    assert evaluate([nothing], TRUTHS[1:], min_score=0.5).mean is None


def test_the_threshold_falls_in_the_gap():
    found = [calls((0, 0.9, "a"), (200, 0.6, "a"), (400, 0.9, "b")), calls((0, 0.2, "a"), (200, 0.2, "b"))]
    assert best_threshold(found, TRUTHS) == pytest.approx(0.4, abs=0.011)


def test_guesses_merge_into_one_box_of_one_class():
    found = merge(boxes(0, 10, 300), np.array([[0.5, 0.4], [0.1, 0.8], [0.3, 0]]), ("a", "b"))
    assert found.labels == ("b", "a")
    np.testing.assert_allclose(found.boxes, boxes(5, 300))
    np.testing.assert_allclose(found.scores, [0.9, 0.3])
