"""`demo`: the paper's phantom, scanned in simulation and measured the way a user's volume would be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ct_quadric.commands.interfaces import InterfaceWork, summary
from ct_quadric.commands.settings import InterfaceSettings, Reading
from metrology_kit.command import Finish
from metrology_kit.console import run_command
from metrology_kit.images import write_stack
from metrology_kit.jobs import Job
from metrology_sim import ct


@dataclass(frozen=True)
class DemoWork:
    report: bool

    def __call__(self, job: Job, folder: Path) -> Mapping[str, object]:
        phantom = ct.Phantom(radius_mm=220, tilt_deg=(1, 0), apex_mm=(0, 0, 16.2), center_mm=(2, -1))
        scan, file = ct.scan(phantom, ct.Geometry(400, 0.5), np.random.default_rng(1)), folder / "scan.tif"
        facts = {"axes": "ZYX", "spacing": scan.spacing_mm[0], "unit": "mm"}
        write_stack(file, scan.values, imagej=True, resolution=(2, 2), metadata=facts)
        work = InterfaceWork(Reading(), InterfaceSettings(up="+z"), self.report, "demo")
        return work(replace(job, files=(file,)), folder) | {"true_height_mm": phantom.height_mm}


def run_demo(finish: Finish) -> None:
    run_command([Job("demo", Path("ct-quadric demo"), ())], DemoWork(finish.report), _summary, finish)


def _summary(result: Mapping[str, Any]) -> dict[str, str]:
    return summary(result) | {"True height (mm)": f"{result['true_height_mm']:.4f}"}
