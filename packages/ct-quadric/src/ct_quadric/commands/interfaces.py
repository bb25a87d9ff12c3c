"""`interface`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ct_quadric.commands.figures import fit_record, known, with_uncertainty
from ct_quadric.commands.settings import SCHEMA, InterfaceSettings, Reading
from ct_quadric.commands.volumes import LEFT_OUT, read_job, volume_jobs
from ct_quadric.interface.measuring import check_choices, measure_interface
from ct_quadric.mesh import mesh_of_graph, write_stl
from metrology_kit.command import Finish, numbers
from metrology_kit.console import result_header, run_command
from metrology_kit.jobs import Job


@dataclass
class InterfaceWork:
    reading: Reading
    settings: InterfaceSettings
    report: bool
    command: str = "interface"
    model_sha256: str | None = None

    def __post_init__(self) -> None:
        """Mistyped options are refused once, and not for each input."""
        check_choices(self.settings.shape, self.settings.method, self.settings.up)
        self.options()
        if self.settings.method == "paper":
            from ct_quadric.paper.segmenting import SHELF

            self.model_sha256 = SHELF.load(self.settings.model).network.sha256

    def __call__(self, job: Job, folder: Path) -> dict[str, Any]:
        volume = read_job(job, self.reading)
        found = measure_interface(
            volume.values,
            spacing_mm=volume.spacing_mm,
            spacing_uncertainty=self.reading.spacing_uncertainty,
            **self.options(),
        )
        result = result_header("ct-quadric", self.command, SCHEMA) | {
            "shape": found.shape,
            "form": found.form,
            **found.figures,
            "uncertainty": known(found.uncertainty),
            "surface": fit_record(found.fit),
            "contrast": found.contrast,
            "spacing_mm": volume.spacing_mm,
            "model_sha256": self.model_sha256,
            "notes": [*found.notes, *[LEFT_OUT] * (self.reading.spacing_uncertainty is None)],
            "settings": asdict(self.settings) | asdict(self.reading),
        }
        write_stl(folder / "surface.stl", mesh_of_graph(found.graph))
        if self.report:
            from ct_quadric.commands.interface_report import interface_report

            interface_report(job.name, volume, found, result).write(folder / "report.html")
        return result

    def options(self) -> dict[str, Any]:
        region = self.settings.region_mm
        return asdict(self.settings) | {"region_mm": numbers("--region-mm", region) if region else None}


def measure_interfaces(inputs: Sequence[str], reading: Reading, settings: InterfaceSettings, finish: Finish) -> None:
    work = InterfaceWork(reading, settings, finish.report)
    run_command(volume_jobs(inputs, reading), work, summary, finish)


def summary(result: Mapping[str, Any]) -> dict[str, str]:
    def figure(name: str) -> str:
        return with_uncertainty(result[name], result["uncertainty"][name])

    towards = "bulging towards " + ("+z" if result["height_mm"] > 0 else "-z")
    return {
        "Shape": f"{result['shape']}, {result['form'] or towards}",
        "Height (mm)": figure("height_mm"),
        "Diameter (mm)": figure("diameter_mm"),
        "Height over diameter": figure("height_over_diameter"),
        "Tilt along x, y (degrees)": figure("tilt_deg"),
    }
