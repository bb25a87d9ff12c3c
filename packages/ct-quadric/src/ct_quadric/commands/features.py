"""`feature`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ct_quadric.commands.figures import fit_lines
from ct_quadric.commands.fits import write_fit
from ct_quadric.commands.settings import SCHEMA, FeatureSettings, Reading
from ct_quadric.commands.volumes import LEFT_OUT, read_job, volume_jobs
from ct_quadric.feature.measuring import measure_feature
from ct_quadric.points.fitting import check_shape
from metrology_kit.command import Finish, numbers
from metrology_kit.console import result_header, run_command
from metrology_kit.jobs import Job


@dataclass(frozen=True)
class FeatureWork:
    reading: Reading
    shape: str
    report: bool

    def __call__(self, job: Job, folder: Path) -> dict[str, Any]:
        volume, near = read_job(job, self.reading), numbers("--near-mm", job.part, 3)
        doubt = self.reading.spacing_uncertainty
        fit = measure_feature(
            volume.values, spacing_mm=volume.spacing_mm, shape=self.shape, near_mm=near, spacing_uncertainty=doubt
        )
        about = result_header("ct-quadric", "feature", SCHEMA) | {
            "spacing_mm": volume.spacing_mm,
            "notes": ["Lengths are millimetres.", *[LEFT_OUT] * (doubt is None)],
            "settings": {"shape": self.shape, "near_mm": near} | asdict(self.reading),
        }
        return write_fit(job.name, fit, volume, about, folder, self.report)


def measure_features(inputs: Sequence[str], reading: Reading, settings: FeatureSettings, finish: Finish) -> None:
    """Each point has a result of its own."""
    check_shape(settings.shape)
    places = dict.fromkeys(
        ",".join(f"{each:.10g}" for each in numbers("--near-mm", text, 3)) for text in settings.near_mm
    )
    jobs = [
        replace(job, name=f"{job.name}-at-{place.replace(',', '_')}", part=place)
        for job in volume_jobs(inputs, reading)
        for place in places
    ]
    run_command(jobs, FeatureWork(reading, settings.shape, finish.report), fit_lines, finish)
