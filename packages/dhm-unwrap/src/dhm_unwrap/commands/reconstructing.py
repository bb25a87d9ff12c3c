"""`reconstruct`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, astuple, dataclass, field, fields
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from dhm_unwrap.cells import Cell, Tracker
from dhm_unwrap.commands.settings import Settings
from dhm_unwrap.holograms import SUFFIXES, as_hologram, read_holograms, read_reference, stored_reference
from dhm_unwrap.optics import Optics
from dhm_unwrap.reconstruction import Reconstructor
from dhm_unwrap.result import Reconstruction
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array
from metrology_kit.command import Finish, numbers
from metrology_kit.console import run_command
from metrology_kit.images import map_writer
from metrology_kit.inputs import file_groups, numbering_gap
from metrology_kit.jobs import Job
from metrology_kit.outputs import csv_writer
from psi_core.commands.solvers import Learned


@dataclass
class ReconstructWork:
    settings: Settings
    optics: Optics
    report: bool
    command: str = "reconstruct"
    solver: Learned = field(init=False)

    def __post_init__(self) -> None:
        self.solver = Learned("dhm_unwrap", self.settings.model, self.settings.denoise)

    def __call__(self, job: Job, folder: Path) -> dict[str, Any]:
        with ExitStack() as files:
            frames = self._reconstructed(job)
            hologram, first = next(frames, (None, None))
            if hologram is None or first is None:
                raise MetrologyError(f"{job.files[0]} holds no picture")
            series = _Series(folder, first, files)
            for _, later in frames:
                series.add(later)
        gap = numbering_gap(job.files)
        result = self.solver.header(self.command) | {
            "frames": series.frames,
            **_evidence(first),
            "cells_seen": series.tracker.count,
            "cells": [asdict(cell) for cell in first.cells],
            "notes": [*series.notes, *([f"A frame may be missing: {gap}."] if gap else [])],
            "settings": asdict(self.settings) | asdict(self.optics),
        }
        if self.report:
            from dhm_unwrap.commands.cell_report import cell_report

            cell_report(job.name, as_hologram("hologram", hologram), first, result).write(folder / "report.html")
        return result

    def options(self) -> dict[str, Any]:
        """For `Reconstructor.calibrate`, but for the reference."""
        settings = self.settings
        focus = (settings.focus_um or "0").lower()
        return asdict(self.optics) | {
            **{name: getattr(settings, name) for name in ("native_grid", "sign", "bandwidth", "denoise", "model")},
            "carrier": settings.carrier and tuple(numbers("--carrier", settings.carrier, 2)),
            "focus_um": focus if focus == "auto" else numbers("--focus-um", focus, 1)[0],
        }

    def _reconstructed(self, job: Job) -> Iterator[tuple[Array, Reconstruction]]:
        given, reconstructor = self.settings.reference, None
        reference = read_reference(given) if given else stored_reference(job.files[0])
        for file in job.files:
            for page, hologram in enumerate(read_holograms(file), 1):
                try:
                    reconstructor = reconstructor or Reconstructor.calibrate(
                        hologram, reference=reference, **self.options()
                    )
                    yield hologram, reconstructor(hologram)
                except MetrologyError as error:
                    if file == job.files[0] and page == 1:
                        raise
                    advice = "; for unrelated holograms, give --separate" * (len(job.files) > 1)
                    raise MetrologyError(f"{file.name}, page {page}: {error}{advice}") from error


class _Series:
    """Writes each frame's maps and cells as it comes."""

    def __init__(self, folder: Path, first: Reconstruction, files: ExitStack) -> None:
        units = {"phase": "rad", "amplitude": "grey", "cells": "number"}
        units |= {"thickness": "um"} if first.optics.index_difference and first.zero_known else {}
        self.maps = {
            name: files.enter_context(map_writer(folder / f"{name}.tif", unit=unit, pixel=(first.pixel_um, "um")))
            for name, unit in units.items()
        }
        self.write_row = files.enter_context(csv_writer(folder / "cells.csv"))
        self.write_row(["frame", *(each.name for each in fields(Cell))])
        self.tracker, self.frames, self.notes = Tracker(), 0, dict[str, None]()
        self.add(first)

    def add(self, frame: Reconstruction) -> None:
        self.frames += 1
        cells = self.tracker(frame.cells)
        self.maps["phase"](frame.phase)
        self.maps["amplitude"](frame.amplitude)
        self.maps["cells"](np.array([0, *(cell.number for cell in cells)], np.float32)[frame.labels])
        if "thickness" in self.maps:
            self.maps["thickness"](frame.thickness_um)
        for cell in sorted(cells, key=lambda cell: cell.number):
            self.write_row([self.frames, *(float(f"{v:.6g}") if isinstance(v, float) else v for v in astuple(cell))])
        self.notes |= dict.fromkeys(frame.notes)


def reconstruct_files(inputs: Sequence[str], settings: Settings, optics: Optics, finish: Finish) -> None:
    work = ReconstructWork(settings, optics, finish.report)
    work.options()
    groups = file_groups(inputs, SUFFIXES, [settings.reference])
    jobs = [job for group in groups for job in (map(Job.of_file, group) if settings.separate else _jobs(group))]
    run_command(jobs, work, summary, finish)


def _jobs(files: Iterable[Path]) -> Iterator[Job]:
    """Files whose names differ only in their last number are a series."""
    for _, series in groupby(files, lambda file: (re.sub(r"\d+(\D*)$", r"#\1", file.stem), file.suffix.lower())):
        yield Job.of_files(tuple(series), SUFFIXES)


def _evidence(frame: Reconstruction) -> dict[str, object]:
    names = "sign_confidence", "background_share", "background_noise", "zero_known", "focus_um", "stride", "pixel_um"
    return {
        "carrier_cycles_per_px": frame.carrier,
        "bandwidth_cycles_per_px": frame.sideband.bandwidth,
        "chirp_cycles_per_px2": frame.sideband.chirp,
        **{name: getattr(frame, name) for name in names},
        "phase_range_rad": [frame.phase.min(), frame.phase.max()],
    }


def summary(result: Mapping[str, Any]) -> dict[str, str]:
    whole = [cell for cell in result["cells"] if not cell["on_border"]]
    masses = [cell["dry_mass_pg"] for cell in whole if cell["dry_mass_pg"] is not None]
    confidence = result["sign_confidence"]
    return {
        "Frames": str(result["frames"]),
        "Cells": f"{len(whole)} whole, {len(result['cells']) - len(whole)} on the border",
        "Median dry mass": f"{np.median(masses):.4g} pg" if masses else "none",
        "Phase": "{:.2f} to {:.2f} rad".format(*result["phase_range_rad"]),
        "Bare slide": f"{result['background_share']:.0%}, even to {result['background_noise']:.3f} rad",
        "Sign": "given" if confidence is None else f"{confidence:.0%} sure",
        "Carrier": "{:.4f}, {:.4f}".format(*result["carrier_cycles_per_px"]),
        "Focus": f"{result['focus_um']:.4g} um",
    }
