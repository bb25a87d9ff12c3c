"""`evaluate`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.command import Finish
from metrology_kit.console import progress, result_header, run_command
from metrology_kit.jobs import Job
from pcb_detect.commands.detecting import SCHEMA
from pcb_detect.detections import Detections
from pcb_detect.detector import Detector
from pcb_detect.evaluation import evaluate
from pcb_detect.labels import read_examples
from pcb_detect.labels.example import Example
from pcb_detect.settings import Inspection


def evaluate_model(data: Path, inspection: Inspection, iou: float, templates: bool, finish: Finish) -> None:
    detector, examples = Detector.load(inspection.model), read_examples(data, "evaluate")
    min_score = detector.facts.min_score if inspection.min_score is None else inspection.min_score
    if not (0 < iou < 1 and 0 <= min_score <= 1):
        raise MetrologyError(f"--iou and --min-score lie between 0 and 1, got {iou} and {min_score}")
    if lacking := [example.image for example in examples if templates and not example.golden]:
        raise MetrologyError(f"{lacking[0]} has no template; those are named NAME_temp beside NAME_test")
    check_classes(examples, detector.facts.classes)

    def work(_: Job, __: Path) -> dict[str, object]:
        found, notes = detect_all(detector, examples, inspection.trace_px, templates)
        return result_header("pcb-detect", "evaluate", SCHEMA) | {
            **asdict(evaluate(found, examples, min_score=min_score, iou=iou)),
            "pictures": len(examples),
            "notes": notes,
            "model_sha256": detector.network.sha256,
            "settings": asdict(inspection) | {"templates": templates},
        }

    run_command([Job.of_scores(data, "pcb-detect")], work, summary, finish)


def check_classes(examples: Sequence[Example], classes: Sequence[str]) -> None:
    for example in examples:
        if unknown := sorted(set(example.labels).difference(classes)):
            raise MetrologyError(
                f"{example.image.name} has the class {unknown[0]!r}, but the model's are {', '.join(classes)}"
            )


def detect_all(
    detector: Detector, examples: Sequence[Example], trace_px: float | None = None, templates: bool = False
) -> tuple[list[Detections], list[str]]:
    """A picture that is refused has all its defects missed, and a note."""
    found, notes = [], []
    for example in progress(examples, "Detecting", len(examples)):
        try:
            found.append(
                detector.detect(
                    example.image, golden=example.golden if templates else None, min_score=0, trace_px=trace_px
                )
            )
        except MetrologyError as error:
            found.append(Detections(np.zeros((0, 4)), np.zeros(0), ()))
            notes.append(f"{example.image.name} was refused, and its defects count as missed: {error}")
    if len(notes) == len(examples):
        raise MetrologyError(f"no picture could be judged. {notes[0]}")
    return found, notes


def summary(scores: Mapping[str, Any]) -> dict[str, str]:
    at = f"{100 * scores['iou']:g}"
    rows = (
        {"Mean": scores["mean"], **{f"  {name}": each for name, each in scores["classes"].items()}}
        if scores["mean"]
        else {}
    )
    lines = {
        name: "AP{at} {ap:5.1f}   AP50:95 {ap_50_95:5.1f}   recall {recall:5.1f}   of {defects}".format(at=at, **each)
        for name, each in rows.items()
    }
    found = "" if scores["found_percent"] is None else f"{scores['found_percent']:.1f}% found, "
    lines[f"At a score of {scores['min_score']:g}"] = (
        f"{found}{scores['false_calls_per_board']:.2f} false calls a board"
    )
    good = scores["false_calls_per_good_board"]
    return lines | {
        "Good boards": "none" if good is None else f"{good:.2f} false calls on each of {scores['good_boards']}"
    }
