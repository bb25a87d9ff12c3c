"""`demo`: a simulated point-diffraction test, measured the way a user's frames would be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from metrology_kit.command import Finish
from metrology_kit.console import run_command
from metrology_kit.images import write_stack
from metrology_kit.jobs import Job
from metrology_sim import Bench, expose, surfaces
from metrology_sim.grid import inscribed_circle
from psi_core.analysis import analyze
from psi_core.commands.results import length, save_surface, summary
from psi_core.commands.settings import Analysis, Demodulation
from psi_core.commands.solvers import Classical, Solver
from psi_core.commands.surfaces import Frames

WAVELENGTH_NM = 632.8
SHAPE = (512, 512)
BENCH = Bench(step_error=0.1, jitter=0.02, nonlinearity=0.03, misalignment=(0.1, -0.05))
CLASSICAL = Classical()
ANALYSIS = Analysis(WAVELENGTH_NM, sign=1, diameter_mm=50, title="Simulated 50 mm mirror")


@dataclass(frozen=True)
class DemoWork:
    bench: Bench
    solver: Solver
    report: bool

    def __call__(self, job: Job, folder: Path) -> Mapping[str, object]:
        rng = np.random.default_rng(1)
        terms = surfaces.random_terms(rng, size=0.25) | {(1, 1): 18.0, (1, -1): 6.0, (2, 0): 2.0}
        scene = expose(surfaces.polynomial(SHAPE, terms, inscribed_circle(SHAPE, 0.9)), self.bench, rng)
        write_stack(folder / "frames.tif", scene.frames)

        source, job = Frames(Demodulation(), self.solver, "demo"), replace(job, files=(folder / "frames.tif",))
        surface, frame = source.surface(job, ANALYSIS)
        error = analyze(surface.raw.height_nm - scene.height_nm(WAVELENGTH_NM), remove="piston")
        result = save_surface(folder, job, surface, frame, source.header, ANALYSIS, source.settings, self.report)
        return result | {"figure_error_nm": error.fit_rms_nm}


def run_demo(finish: Finish, bench: Bench = BENCH, solver: Solver = CLASSICAL) -> None:
    job = Job("demo", Path(f"{solver.header('demo')['tool']} demo"), ())
    run_command([job], DemoWork(bench, solver, finish.report), _summary, finish)


def _summary(result: Mapping[str, Any]) -> dict[str, str]:
    return summary(result) | {"Figure against the truth": f"{length(result['figure_error_nm'])} RMS"}
