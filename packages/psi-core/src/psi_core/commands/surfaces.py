"""`measure` and `analyze`. They differ only in how a job's files become a surface."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Mask, positive
from metrology_kit.command import Finish, numbers
from metrology_kit.console import run_command
from metrology_kit.images import SUFFIXES
from metrology_kit.inputs import file_groups, numbering_gap
from metrology_kit.jobs import Job, file_jobs
from psi_core import zernike
from psi_core.analysis import analyze
from psi_core.aperture import PupilLike
from psi_core.commands.jobs import average_job, frame_jobs
from psi_core.commands.results import save_surface, summary
from psi_core.commands.settings import Analysis, Demodulation
from psi_core.commands.solvers import Classical, Solver
from psi_core.corrections import average, null_conic, subtract
from psi_core.formats import MAP_SUFFIXES, read_map
from psi_core.formats.frames import read_frames, read_mask
from psi_core.heightmap import HeightMap
from psi_core.measurement import measure
from psi_core.phase.shifting import Steps
from psi_core.surface import Conic, Surface


class Source(Protocol):
    @property
    def header(self) -> dict[str, Any]: ...

    @property
    def settings(self) -> Mapping[str, object]: ...

    def surface(self, job: Job, analysis: Analysis) -> tuple[Surface, Array | None]:
        """The job's surface, and a frame to show if it has any."""

    def reference(self, path: Path, analysis: Analysis) -> HeightMap: ...


@dataclass(frozen=True)
class Frames:
    demodulation: Demodulation
    solver: Solver
    command: str = "measure"

    @property
    def header(self) -> dict[str, Any]:
        return self.solver.header(self.command)

    @property
    def settings(self) -> Mapping[str, object]:
        return {**asdict(self.demodulation), **self.solver.settings}

    def surface(self, job: Job, analysis: Analysis) -> tuple[Surface, Array]:
        steps, gap = self.steps(), numbering_gap(job.files)
        if gap and steps is not None and np.ndim(steps) == 0:
            raise MetrologyError(f"{gap}, so the steps are not equal; add the missing frame, or leave the steps out")
        frames = read_frames(job.files)
        surface = measure(
            frames,
            wavelength_nm=cast(float, analysis.wavelength_nm),
            steps=steps,
            wedge=self.demodulation.wedge,
            pupil=_pupil(analysis),
            remove=analysis.remove,
            unwrapper=self.solver,
            sign=analysis.sign,
            valid=_mask(analysis),
            diameter_mm=analysis.diameter_mm,
            min_modulation=self.demodulation.min_modulation,
        )
        if gap:
            notes = (*surface.record.notes, f"A frame may be missing: {gap}. The steps allow for it.")
            surface = replace(surface, record=replace(surface.record, notes=notes))
        return surface, frames[0]

    def reference(self, path: Path, analysis: Analysis) -> HeightMap:
        if path.is_file() and _holds_heights(path):
            return read_map(path)
        jobs = frame_jobs(file_groups([path], SUFFIXES, [analysis.mask]))
        return average(self.surface(job, analysis)[0] for job in jobs).raw

    def steps(self) -> Steps:
        degrees, algorithm = self.demodulation.steps_deg, self.demodulation.algorithm
        if degrees is not None and algorithm is not None:
            raise MetrologyError("--algorithm has its own steps; give it or --steps-deg")
        if algorithm is not None:
            return algorithm.removesuffix("-frame") + "-frame"
        return None if degrees is None else np.radians(numbers("--steps-deg", degrees)).squeeze()


@dataclass(frozen=True)
class Maps:
    unit: str | None

    @property
    def header(self) -> dict[str, Any]:
        return Classical().header("analyze")

    @property
    def settings(self) -> Mapping[str, object]:
        return {"unit": self.unit}

    def surface(self, job: Job, analysis: Analysis) -> tuple[Surface, None]:
        heights, pupil, mask = self.reference(job.files[0], analysis), _pupil(analysis), _mask(analysis)
        return analyze(heights, remove=analysis.remove, pupil=pupil, valid=mask, diameter_mm=analysis.diameter_mm), None

    def reference(self, path: Path, analysis: Analysis) -> HeightMap:
        heights = read_map(path, unit=self.unit, wavelength_nm=analysis.wavelength_nm)
        if analysis.sign is None:
            return heights
        return replace(heights, height_nm=analysis.sign * heights.height_nm, sign_known=True)


@dataclass(frozen=True)
class SurfaceWork:
    """What the batch runner calls for each job."""

    source: Source
    analysis: Analysis
    report: bool
    averaged: Sequence[Job] = ()

    def __call__(self, job: Job, folder: Path) -> Mapping[str, object]:
        analysis = self.analysis
        if self.averaged:
            surface, frame = average(map(self._part, self.averaged)), None
        else:
            surface, frame = self.source.surface(job, analysis)
        if self.reference is not None:
            surface = subtract(surface, self.reference)
        if analysis.conic is not None and analysis.radius_mm and analysis.diameter_mm:
            surface = null_conic(surface, Conic(analysis.conic, analysis.radius_mm, analysis.diameter_mm))
        return save_surface(
            folder, job, surface, frame, self.source.header, analysis, self.source.settings, self.report
        )

    @cached_property
    def reference(self) -> HeightMap | None:
        path = self.analysis.reference
        return self.source.reference(path, self.analysis) if path else None

    def _part(self, job: Job) -> Surface:
        try:
            return self.source.surface(job, self.analysis)[0]
        except MetrologyError as error:
            raise MetrologyError(f"{job.name}: {error}") from error


def measure_frames(inputs: Sequence[str], frames: Frames, analysis: Analysis, finish: Finish) -> None:
    if analysis.wavelength_nm is None:
        raise MetrologyError("the wavelength is never assumed; give it, such as --wavelength-nm 632.8")
    groups = file_groups(inputs, SUFFIXES, [analysis.mask, analysis.reference])
    _run((file_jobs if frames.demodulation.carrier else frame_jobs)(groups), frames, analysis, finish)


def analyze_maps(inputs: Sequence[str], unit: str | None, analysis: Analysis, finish: Finish) -> None:
    _run(
        file_jobs(file_groups(inputs, MAP_SUFFIXES, [analysis.mask, analysis.reference])), Maps(unit), analysis, finish
    )


def _run(jobs: list[Job], source: Source, analysis: Analysis, finish: Finish) -> None:
    _check(analysis)
    averaged = jobs if analysis.average and len(jobs) > 1 else []
    work = SurfaceWork(source, analysis, finish.report, averaged)
    _ = work.reference  # read once, and refused before any job starts
    jobs = [average_job(jobs)] if averaged else jobs
    run_command(jobs, work, summary, finish)


def _check(analysis: Analysis) -> None:
    """Refuse a mistyped option once, and not for each input."""
    zernike.fringe_numbers(analysis.remove)
    zernike.terms(analysis.zernike_order, analysis.zernike_terms)
    _pupil(analysis)
    if analysis.sign not in (None, 1, -1):
        raise MetrologyError(f"--sign is 1 or -1, got {analysis.sign}")
    if (analysis.conic is None) != (analysis.radius_mm is None) or (analysis.radius_mm and not analysis.diameter_mm):
        raise MetrologyError("a conic null needs all of --conic, --radius-mm and --diameter-mm")
    for name in "diameter_mm", "radius_mm", "max_pv_nm", "max_pvr_nm", "max_rms_nm":
        if getattr(analysis, name) is not None:
            positive("--" + name.replace("_", "-"), getattr(analysis, name))


def _holds_heights(path: Path) -> bool:
    from metrology_kit.images import read_facts

    suffix = path.suffix.lower()
    return read_facts(path).get("vunit") == "nm" if suffix in (".tif", ".tiff") else suffix not in SUFFIXES


def _mask(analysis: Analysis) -> Mask | None:
    return read_mask(analysis.mask) if analysis.mask else None


def _pupil(analysis: Analysis) -> PupilLike:
    if analysis.pupil is None or analysis.pupil.lower() == "auto":
        return None
    if analysis.pupil.lower() in ("field", "none"):
        return "field"
    given = numbers("--pupil", analysis.pupil)
    if len(given) not in (3, 4):
        raise MetrologyError(f"--pupil takes ROW,COLUMN,RADIUS in pixels, or 'field'; got {analysis.pupil!r}")
    return given
