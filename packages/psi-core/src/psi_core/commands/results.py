"""A surface as result.json, map files and a row of the closing table."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from metrology_kit.arrays import Array
from metrology_kit.jobs import Job
from psi_core import zernike
from psi_core.commands.settings import Analysis
from psi_core.formats.codev import grid_side, write_codev_int
from psi_core.formats.tiff import write_tiff
from psi_core.formats.zygo import fits_zygo_dat, write_zygo_dat
from psi_core.surface import Surface
from psi_core.texture import psd, slope

SIGN_NOTE = "The sign is unknown: hills may be holes. Give the steps or the sign to settle it."
MAX_GRID_GROWTH = 16
"""A CODE V grid is square, so one for a narrow strip is left out when it has this many times the map's pixels."""
FIGURES = (
    "pv_nm",
    "pvr_nm",
    "rms_nm",
    "fit_pv_nm",
    "fit_rms_nm",
    "residual_rms_nm",
    "strehl",
    "removed",
    "power_nm",
    "removed_power_nm",
    "pv_with_power_nm",
    "rms_with_power_nm",
    "pv_without_power_nm",
    "rms_without_power_nm",
    "sign_known",
    "wavelength_nm",
    "zernike_nm",
)


def save_surface(
    folder: Path,
    job: Job,
    surface: Surface,
    frame: Array | None,
    header: dict[str, Any],
    analysis: Analysis,
    settings: Mapping[str, object],
    report: bool,
) -> dict[str, Any]:
    """Write the maps and the report into `folder`, and return the content of result.json."""
    result = header | _describe(surface, analysis)
    result["settings"] = {**settings, **asdict(analysis)}
    write_tiff(folder / "surface.tif", surface.map)
    left_out = []
    if fits_zygo_dat(surface.map):
        write_zygo_dat(folder / "surface.dat", surface.map)
    else:
        left_out.append("surface.dat")
    if surface.wavelength_nm and grid_side(surface.pupil) ** 2 <= max(MAX_GRID_GROWTH * surface.height_nm.size, 1e6):
        write_codev_int(folder / "surface.int", surface.map, surface.pupil)
    else:
        left_out.append("surface.int")
    if report:
        from psi_core.commands.surface_report import surface_report

        surface_report(analysis.title or job.name, job.files, surface, frame, result).write(folder / "report.html")
    if left_out:
        reason = "the map's size or range is beyond the format" if surface.wavelength_nm else "no wavelength was given"
        result["notes"] = [*result["notes"], f"Not written, since {reason}: {', '.join(left_out)}."]
    return result


def _describe(surface: Surface, analysis: Analysis) -> dict[str, Any]:
    record, slopes, spectrum = surface.record, slope(surface), psd(surface)
    terms = zernike.terms(analysis.zernike_order, analysis.zernike_terms)
    listed = surface.zernike(analysis.zernike_order, len(terms), normalized=analysis.zernike_normalized)
    figures = {name: getattr(surface, name) for name in FIGURES}
    limits = {
        "PV": ("pv_nm", analysis.max_pv_nm),
        "PVr": ("pvr_nm", analysis.max_pvr_nm),
        "RMS": ("rms_nm", analysis.max_rms_nm),
    }
    return figures | {
        "exceeded": [
            f"{label} of {length(figures[name])} exceeds the limit of {limit:g} nm."
            for label, (name, limit) in limits.items()
            if limit is not None and figures[name] > limit
        ],
        "notes": [*([] if surface.sign_known else [SIGN_NOTE]), *surface.notes],
        "wedge": surface.raw.wedge,
        "pixel_mm": surface.raw.pixel_mm,
        "pupil": asdict(surface.pupil),
        "valid_pixels": np.count_nonzero(np.isfinite(surface.height_nm)),
        "zernike": {
            "order": analysis.zernike_order,
            "normalized": analysis.zernike_normalized,
            "annular_obstruction": surface.pupil.obstruction,
            "terms": [
                {"number": number, "n": term[0], "m": term[1], "name": zernike.name(term), "nm": value}
                for number, (term, value) in enumerate(
                    zip(terms, listed, strict=True), analysis.zernike_order != "ansi"
                )
            ],
        },
        "slope": {"rms": slopes.rms, "unit": slopes.unit},
        "psd": asdict(spectrum),
        "conic": record.conic and asdict(record.conic),
        "reference_subtracted": record.reference_subtracted,
        "averaged": record.averaged,
        "repeatability_nm": record.repeatability_nm,
        "evidence": _evidence(surface),
    }


def _evidence(surface: Surface) -> dict[str, object] | None:
    evidence = surface.record.evidence
    if evidence is None:
        return None
    fringes = evidence.fringes
    return {
        "method": fringes.method,
        "steps_deg": np.degrees(fringes.steps),
        "step_uncertainty_deg": fringes.step_uncertainty and np.degrees(fringes.step_uncertainty),
        "carrier_cycles_per_px": fringes.carrier,
        **{name: value for name, value in vars(evidence).items() if name != "fringes"},
    }


def length(nanometres: float) -> str:
    """Four significant figures, without an exponent."""
    digits = np.format_float_positional(round(nanometres, 6) + 0.0, 4, unique=False, fractional=False, trim="k")
    return f"{digits.rstrip('.')} nm"


def summary(result: Mapping[str, Any]) -> dict[str, str]:
    return {
        "PV": length(result["pv_nm"]),
        "PVr": length(result["pvr_nm"]),
        "RMS": length(result["rms_nm"]),
        "Z9": length(result["zernike_nm"][8]),
        "Removed": ", ".join(result["removed"]) or "nothing",
        "Power": length(result["power_nm"]),
        "PV / RMS with power": f"{length(result['pv_with_power_nm'])[:-3]} / {length(result['rms_with_power_nm'])}",
        "PV / RMS without": f"{length(result['pv_without_power_nm'])[:-3]} / {length(result['rms_without_power_nm'])}",
    }
