"""`fit`, and what `feature` shares with it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ct_quadric.commands.figures import fit_lines, fit_record
from ct_quadric.commands.settings import SCHEMA, FitSettings
from ct_quadric.formats.points import SUFFIXES, read_points
from ct_quadric.mesh import mesh_of_fit, write_stl
from ct_quadric.points.fit import Fit
from ct_quadric.points.fitting import check_shape, fit_points
from ct_quadric.volume import Volume
from metrology_kit.command import Finish
from metrology_kit.console import result_header, run_command
from metrology_kit.inputs import file_groups
from metrology_kit.jobs import Job, file_jobs


@dataclass(frozen=True)
class FitWork:
    settings: FitSettings
    report: bool

    def __call__(self, job: Job, folder: Path) -> dict[str, Any]:
        fit = fit_points(read_points(job.files[0]), self.settings.shape, robust=self.settings.robust)
        result = result_header("ct-quadric", "fit", SCHEMA) | {"notes": [], "settings": asdict(self.settings)}
        return write_fit(job.name, fit, None, result, folder, self.report)


def write_fit(
    name: str, fit: Fit, volume: Volume | None, about: dict[str, Any], folder: Path, report: bool
) -> dict[str, Any]:
    """The surface as STL, and the report. Returns the whole result."""
    result, mesh = about | fit_record(fit), mesh_of_fit(fit)
    write_stl(folder / "surface.stl", mesh)
    if report:
        from ct_quadric.commands.fit_report import fit_report

        fit_report(name, fit, mesh, volume, result).write(folder / "report.html")
    return result


def fit_files(inputs: Sequence[str], settings: FitSettings, finish: Finish) -> None:
    check_shape(settings.shape)
    run_command(file_jobs(file_groups(inputs, SUFFIXES, [])), FitWork(settings, finish.report), fit_lines, finish)
