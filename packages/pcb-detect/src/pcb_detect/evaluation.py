"""Scoring detections against labels: pycocotools' figures, and what an inspector would count."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from metrology_kit import MetrologyError
from metrology_kit.arrays import Mask
from pcb_detect.boxes import overlaps
from pcb_detect.coco import Truth, as_coco
from pcb_detect.detections import Detections

FOUND_IOU = 0.33
MISS_COST = 10
"""A missed defect counts as this many false calls when a threshold is chosen."""


@dataclass(frozen=True)
class Precision:
    """In percent, over all scores. `ap` and `recall` are at the chosen IoU."""

    defects: int
    ap: float
    ap_50_95: float
    recall: float


@dataclass(frozen=True)
class Scores:
    iou: float
    mean: Precision | None
    """None if there are only good boards."""
    classes: dict[str, Precision]
    min_score: float
    found_percent: float | None
    """Of the defects, those that a call of any class overlaps by 0.33, at `min_score`."""
    false_calls_per_board: float
    good_boards: int
    false_calls_per_good_board: float | None


def evaluate(found: Sequence[Detections], truths: Sequence[Truth], *, min_score: float, iou: float = 0.5) -> Scores:
    """Score each picture's detections, made with `min_score=0`, against its labels."""
    if not 0 < iou < 1:
        raise MetrologyError(f"the IoU is between 0 and 1, got {iou}")
    hits = [_hits(each.above(min_score), truth) for each, truth in zip(found, truths, strict=True)]
    false = np.array([np.count_nonzero(~each) for each in hits])
    counts = np.array([len(truth.labels) for truth in truths])
    classes = _precisions(found, truths, iou) if counts.any() else {}
    figures = np.array([(each.ap, each.ap_50_95, each.recall) for each in classes.values()])
    return Scores(
        iou,
        Precision(int(counts.sum()), *figures.mean(0).tolist()) if classes else None,
        classes,
        min_score,
        float(100 * sum(map(np.count_nonzero, hits)) / counts.sum()) if classes else None,
        float(false.mean()),
        int((counts == 0).sum()),
        None if counts.all() else float(false[counts == 0].mean()),
    )


def best_threshold(found: Sequence[Detections], truths: Sequence[Truth]) -> float:
    """The middle of the range of scores at which misses and false calls cost about the least."""
    hits = np.concatenate([_hits(each, truth) for each, truth in zip(found, truths, strict=True)])
    scores, candidates = np.concatenate([each.scores for each in found]), np.arange(5, 96) / 100
    misses = sum(len(truth.labels) for truth in truths) - (scores[hits] >= candidates[:, None]).sum(1)
    cost = MISS_COST * misses + (scores[~hits] >= candidates[:, None]).sum(1)
    return round(float(np.median(candidates[cost <= 1.1 * cost.min() + 1])), 2)


def _hits(found: Detections, truth: Truth) -> Mask:
    """Which calls found a defect. Each defect goes to the surest call on it."""
    overlap, hits = overlaps(found.boxes, truth.boxes), np.zeros(len(found), bool)
    for call in np.argsort(-found.scores, kind="stable"):
        if overlap[call].max(initial=0) >= FOUND_IOU:
            hits[call], overlap[:, overlap[call].argmax()] = True, 0
    return hits


def _precisions(found: Sequence[Detections], truths: Sequence[Truth], iou: float) -> dict[str, Precision]:
    names = sorted({label for truth in truths for label in truth.labels})
    with contextlib.redirect_stdout(io.StringIO()):
        scoring = COCOeval(_coco(truths, names), _coco(found, names), "bbox")
        scoring.params.iouThrs = np.append(scoring.params.iouThrs, iou)
        scoring.params.areaRng, scoring.params.areaRngLbl, scoring.params.maxDets = ([[0, np.inf]], ["all"], [100])
        scoring.evaluate()
        scoring.accumulate()
    precision, recall = (100 * scoring.eval["precision"][..., 0, 0].mean(1), 100 * scoring.eval["recall"][..., 0, 0])
    return {
        name: Precision(
            sum(truth.labels.count(name) for truth in truths),
            *map(float, (precision[-1, index], precision[:-1, index].mean(), recall[-1, index])),
        )
        for index, name in enumerate(names)
    }


def _coco(pictures: Sequence[Truth], names: Sequence[str]) -> COCO:
    coco = COCO()
    coco.dataset = as_coco(pictures, names)
    coco.createIndex()
    return coco
