"""`demo`: a rendered board, inspected the way a user's photo would be."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from metrology_kit.command import Finish
from metrology_kit.console import run_command
from metrology_kit.jobs import Job
from metrology_sim.boards import Exposure, render_board
from pcb_detect.boxes import areas, shared_areas
from pcb_detect.commands.detecting import DetectWork, summary
from pcb_detect.settings import Inspection

CAMERA = Exposure(blur_px=0.7, noise=2)


def run_demo(finish: Finish) -> None:
    def work(job: Job, folder: Path) -> dict[str, Any]:
        rng = np.random.default_rng(1)
        board = render_board((800, 1200), rng, trace_px=11, defects=8, colour="green")
        Image.fromarray(CAMERA.apply(board.image, rng)).save(folder / "board.jpg", quality=92)
        result = DetectWork(Inspection(), finish.report)(replace(job, files=(folder / "board.jpg",)), folder)
        called = np.reshape([each["box"] for each in result["defects"]], (-1, 4))
        covers = shared_areas(called, board.boxes) > 0.5 * areas(board.boxes)
        truth = {"defects": len(board.labels), "found": covers.any(0).sum(), "false_calls": (~covers.any(1)).sum()}
        return result | {"command": "demo", "truth": truth}

    run_command([Job("demo", Path("pcb-detect demo"), ())], work, _summary, finish)


def _summary(result: Mapping[str, Any]) -> dict[str, str]:
    return summary(result) | {
        "Against the truth": "{found} of {defects} found, {false_calls} false".format(**result["truth"])
    }
