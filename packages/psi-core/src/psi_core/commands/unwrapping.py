"""`unwrap`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, positive
from metrology_kit.command import Finish
from metrology_kit.console import run_command
from metrology_kit.images import SUFFIXES, map_writer, read_pages
from metrology_kit.inputs import file_groups
from metrology_kit.jobs import Job, file_jobs
from psi_core.commands.settings import Wrapping
from psi_core.commands.solvers import Solver, describe
from psi_core.formats.frames import read_mask
from psi_core.unwrapping.jumps import TAU

TORN_SHARE = 0.1


@dataclass(frozen=True)
class UnwrapWork:
    solver: Solver
    mask: Path | None
    cycle: float | None
    report: bool

    def __call__(self, job: Job, folder: Path) -> Mapping[str, object]:
        valid = read_mask(self.mask) if self.mask else None
        first: list[Floats] = []
        pages: list[dict[str, float]] = []
        previous = None
        with map_writer(folder / "unwrapped.tif", unit="rad") as write:
            for page in read_pages(job.files[0]):
                wrapped = self._radians(page)
                write(previous := _following(self.solver(wrapped, valid=valid), previous))
                first = first or [wrapped, previous]
                pages.append(_figures(previous))
        if not pages:
            raise MetrologyError(f"{job.files[0]} holds no picture")
        torn = max(page["cut_share"] for page in pages) > TORN_SHARE
        notes = [
            "Many neighbours differ by over half a cycle: much of the map is noise, or too steep to resolve."
        ] * torn
        result = self.solver.header("unwrap") | {
            "pages": pages,
            "notes": notes,
            "settings": {**self.solver.settings, "mask": self.mask, "cycle": self.cycle, "report": self.report},
        }
        if self.report:
            _write_report(folder / "report.html", job.name, first[0], first[1], result)
        return result

    def _radians(self, page: Array) -> Floats:
        if page.ndim == 3 and np.ptp(page, axis=2).max() > 0.03 * page.max():
            raise MetrologyError("the map is in false colours; save the phase as grey levels, float TIFF or .npy")
        values = page if page.ndim == 2 else page[..., 1]
        if self.cycle is not None:
            return np.asarray(values.astype(np.float64) * (TAU / self.cycle))
        if values.dtype.kind != "f":
            raise MetrologyError(
                f"the map holds grey levels from {values.min()} to {values.max()}, not radians; "
                "say how many make one cycle, such as --cycle 256"
            )
        return values


def unwrap_files(inputs: Sequence[str], solver: Solver, wrapping: Wrapping, finish: Finish) -> None:
    cycle = None if wrapping.cycle is None else positive("--cycle", wrapping.cycle)
    work = UnwrapWork(solver, wrapping.mask, cycle, finish.report)
    jobs = file_jobs(file_groups(inputs, SUFFIXES, [wrapping.mask]))
    run_command(jobs, work, _summary, finish)


def _following(phase: Floats, previous: Floats | None) -> Floats:
    """Shift a page by the whole cycles that bring it nearest to the one before."""
    if previous is None:
        return phase
    if previous.shape != phase.shape:
        raise MetrologyError(
            f"mixed page sizes, {previous.shape} and {phase.shape}; save each size in a file of its own"
        )
    change = (phase - previous)[np.isfinite(phase) & np.isfinite(previous)]
    return phase - TAU * np.rint(np.median(change) / TAU) if len(change) else phase


def _figures(phase: Floats) -> dict[str, float]:
    steps = [np.abs(np.diff(phase, axis=axis)) for axis in (0, 1)]
    cut, whole = (sum(np.count_nonzero(step > np.pi) for step in steps), sum(np.isfinite(step).sum() for step in steps))
    return {
        "valid_share": float(np.isfinite(phase).mean()),
        "span_rad": float(np.nanmax(phase) - np.nanmin(phase)),
        "cut_share": float(cut / max(whole, 1)),
    }


def _summary(result: Mapping[str, Any]) -> dict[str, str]:
    pages = result["pages"]
    return {
        "Pages": str(len(pages)),
        "Span": f"{max(page['span_rad'] for page in pages):.4g} rad",
        "Valid": f"{min(page['valid_share'] for page in pages):.1%}",
        "Steps cut": f"{max(page['cut_share'] for page in pages):.2%}",
    }


def _write_report(path: Path, name: str, wrapped: Floats, phase: Floats, result: Mapping[str, Any]) -> None:
    from metrology_kit.plots import map_plot
    from metrology_kit.report import Headline, Picture, Report, Section

    shown = np.where(np.isfinite(phase), (np.nan_to_num(wrapped) + np.pi) % TAU - np.pi, np.nan)
    pictures = [
        Picture(map_plot(shown, "rad", "twilight", limits=(-np.pi, np.pi))[0], "Wrapped."),
        Picture(map_plot(phase, "rad", "viridis")[0], "Unwrapped."),
    ]
    Report(
        title=name,
        subtitle=f"Phase unwrapping, {describe(result['settings'])}.",
        headlines=[Headline(label, value) for label, value in _summary(result).items()],
        sections=[Section("Phase" if len(result["pages"]) == 1 else "First page", pictures)],
        footer=f"A step is cut if it stays over half a cycle. Made with {result['tool']} {result['version']}.",
        notes=result["notes"],
    ).write(path)
