"""`demo`: simulated cells in a non-telecentric microscope, measured the way a user's hologram would be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from dhm_unwrap.commands.reconstructing import ReconstructWork, summary
from dhm_unwrap.commands.settings import Settings
from dhm_unwrap.optics import Optics
from metrology_kit.command import Finish
from metrology_kit.console import run_command
from metrology_kit.images import write_stack
from metrology_kit.jobs import Job
from metrology_sim import cells, holograms

OPTICS = Optics(wavelength_nm=632.8, camera_pixel_um=5.2, magnification=40, index_difference=0.06)


@dataclass(frozen=True)
class DemoWork:
    report: bool

    def __call__(self, job: Job, folder: Path) -> Mapping[str, object]:
        rng = np.random.default_rng(1)
        slide = cells.specimen((600, 800), rng, count=14, radius_px=(28, 48), peak=(2, 6), spacing=1.5)
        write_stack(folder / "hologram.tif", holograms.record(slide.phase, holograms.Microscope(curvature=25), rng))
        result = ReconstructWork(Settings(), OPTICS, self.report, "demo")(
            replace(job, files=(folder / "hologram.tif",)), folder
        )
        found = sum(cell["summed_rad"] for cell in result["cells"])
        return result | {"mass_error_percent": 100 * (found / slide.sums.sum() - 1)}


def run_demo(finish: Finish) -> None:
    run_command([Job("demo", Path("dhm-unwrap demo"), ())], DemoWork(finish.report), _summary, finish)


def _summary(result: Mapping[str, Any]) -> dict[str, str]:
    return summary(result) | {"Mass against the truth": f"{result['mass_error_percent']:+.2f}%"}
