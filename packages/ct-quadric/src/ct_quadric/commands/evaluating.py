"""`evaluate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ct_quadric.commands.settings import SCHEMA
from ct_quadric.paper.labelled import labelled_scans, mean_iou
from ct_quadric.paper.segmenting import SHELF, STEP_LEVELS, grow_regions, segment
from metrology_kit.command import Finish
from metrology_kit.console import result_header, run_command
from metrology_kit.jobs import Job

SIMULATED_SCANS = 8
SEED = 2**40
"""Apart from any that training is given."""


def evaluate_model(data: Path | None, model: str, finish: Finish) -> None:
    header = result_header("ct-quadric", "evaluate", SCHEMA) | {"model_sha256": SHELF.load(model).network.sha256}

    def work(_: Job, __: Path) -> dict[str, object]:
        scores: dict[str, list[float]] = {"miou": [], "region_growing_miou": []}
        for slices, truth in labelled_scans(data, SIMULATED_SCANS, SEED):
            scores["miou"].append(mean_iou(segment(slices, model), truth, slices.inside))
            scores["region_growing_miou"].append(mean_iou(grow_regions(slices, STEP_LEVELS // 2), truth, slices.inside))
        return header | scores | {"settings": {"model": model}}

    run_command([Job.of_scores(data, "ct-quadric")], work, _summary, finish)


def _summary(result: Mapping[str, Any]) -> dict[str, str]:
    return {
        "Scans": str(len(result["miou"])),
        "mIoU": f"{np.mean(result['miou']):.4f}",
        "Of region growing": f"{np.mean(result['region_growing_miou']):.4f}",
    }
