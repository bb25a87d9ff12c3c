"""The surface report's text and tables."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from metrology_kit.arrays import Array
from metrology_kit.report import Headline, Report, Section, Table
from psi_core.commands import surface_plots as plots
from psi_core.commands.results import SIGN_NOTE, length
from psi_core.commands.solvers import describe
from psi_core.phase.fringes import degrees_text
from psi_core.surface import Surface

FOOTER = (
    "Heights are of the surface, positive towards the interferometer, with x to the right and y up as the camera "
    "sees it. PV is the highest valid pixel less the lowest. PVr is the PV of the 36-term fit plus three times the "
    "RMS of what that fit leaves. The Strehl ratio is that of the wavefront as tested. The interferometer's own "
    "error is included unless a reference is subtracted."
)


def surface_report(
    title: str, files: Sequence[Path], surface: Surface, frame: Array | None, result: Mapping[str, Any]
) -> Report:
    removed = "Removed: " + (", ".join(surface.removed) or "nothing") + "."
    sections = [
        Section(
            "Surface",
            [plots.height(surface, removed), _figures(surface, result), _conditions(files, surface, result)],
            tall_first=True,
        ),
        Section(
            "Profiles and fine structure",
            [plots.profiles(surface), plots.spectrum(result["psd"]), plots.figure(surface), plots.residual(surface)],
        ),
        Section("Zernike terms", [plots.zernike_bars(surface, result["zernike"]), *_zernike_tables(result["zernike"])]),
    ]
    if frame is not None and surface.record.evidence:
        fringes = surface.record.evidence.fringes
        sections.append(
            Section("Fringes and pupil", [plots.fringes(surface, frame), plots.modulation(surface, fringes)])
        )
    sections.append(Section("Quality of the data", [_quality(surface, result)]))
    return Report(
        title=title,
        subtitle=f"Surface report, {date.today().isoformat()}. {removed}",
        headlines=_headlines(surface, result),
        sections=sections,
        footer=f"{FOOTER} Made with {result['tool']} {result['version']}.",
        notes=[plots.SIGN_CAPTION if note == SIGN_NOTE else note for note in result["notes"]],
        failures=result["exceeded"],
    )


def _headlines(surface: Surface, result: Mapping[str, Any]) -> list[Headline]:
    def waves(nanometres: float) -> str:
        return f"{nanometres / surface.wavelength_nm:.3g} waves" if surface.wavelength_nm else ""

    figures = {"PV": surface.pv_nm, "PVr": surface.pvr_nm, "RMS": surface.rms_nm}
    headlines = [Headline(label, length(value), waves(value)) for label, value in figures.items()]
    headlines.append(
        Headline("Power", length(surface.power_nm), "removed" if "power" in surface.removed else "left in")
    )
    if result["strehl"] is not None:
        headlines.append(Headline("Strehl ratio", f"{result['strehl']:.3f}", f"at {surface.wavelength_nm:g} nm"))
    return headlines


def _figures(surface: Surface, result: Mapping[str, Any]) -> Table:
    rows = [
        ("Without power", length(surface.pv_without_power_nm), length(surface.rms_without_power_nm)),
        ("With power", length(surface.pv_with_power_nm), length(surface.rms_with_power_nm)),
        ("36-term figure", length(surface.fit_pv_nm), length(surface.fit_rms_nm)),
        ("Beyond 36 terms", "", length(surface.residual_rms_nm)),
    ]
    if result["slope"]["rms"] is not None:
        rows.append(("Slope", "", f"{result['slope']['rms']:.4g} {result['slope']['unit'].replace('urad', 'µrad')}"))
    limits = [
        f"{label} {limit:g} nm"
        for label in ("PV", "PVr", "RMS")
        if (limit := result["settings"][f"max_{label.lower()}_nm"]) is not None
    ]
    caption = f"The power is a sag of {length(2 * surface.power_nm)}, fitted with the removed terms alone."
    if limits:
        caption += f" Limits ({', '.join(limits)}): {'not met' if result['exceeded'] else 'met'}."
    return Table(rows, ("", "PV", "RMS"), caption)


def _zernike_tables(listed: Mapping[str, Any]) -> list[Table]:
    rows = [
        (f"Z{term['number']}  {term['name']}", f"{term['n']}, {term['m']}", f"{term['nm']:.3f}")
        for term in listed["terms"]
    ]
    first = min(len(rows), max((len(rows) - 12) // 2, 11))
    middle = (first + len(rows) + 1) // 2
    return [Table(part, ("Term", "n, m", "nm")) for part in (rows[:first], rows[first:middle], rows[middle:]) if part]


def _conditions(files: Sequence[Path], surface: Surface, result: Mapping[str, Any]) -> Table:
    pupil, record, pixel_mm = surface.pupil, surface.record, surface.raw.pixel_mm
    kind = {"found": "Found", "given": "Given", "enclosing": "Not round; enclosing circle"}[pupil.source]
    rows = [
        ("Input", files[0].name if len(files) == 1 else f"{len(files)} files, {files[0].name} to {files[-1].name}"),
        (
            "Wavelength",
            f"{surface.wavelength_nm:g} nm, wedge {surface.raw.wedge:g}" if surface.wavelength_nm else "Not stated",
        ),
        ("Pupil", f"{kind}: row {pupil.row:.2f}, column {pupil.column:.2f}, radius {pupil.radius_px:.2f} px"),
        ("Obstruction", f"{pupil.obstruction:.1%} of the diameter" if pupil.obstruction else "None"),
        (
            "Scale",
            f"{pixel_mm:.4g} mm a pixel, {2 * pupil.radius_px * pixel_mm:.4g} mm across" if pixel_mm else "Not stated",
        ),
        ("Sign", "Known" if surface.sign_known else "Unknown"),
        (
            "Reference",
            Path(result["settings"]["reference"]).name + " subtracted" if record.reference_subtracted else "None",
        ),
        (
            "Conic null",
            "Conic {constant:g}, radius {radius_mm:g} mm, diameter {diameter_mm:g} mm".format(**result["conic"])
            if record.conic
            else "None: heights are against the reference sphere or flat",
        ),
    ]
    return Table(rows)


def _quality(surface: Surface, result: Mapping[str, Any]) -> Table:
    record, evidence = surface.record, surface.record.evidence
    rows = [("Valid pixels", f"{result['valid_pixels']:,}")]
    if record.repeatability_nm is not None:
        rows.append(("Average", f"Of {record.averaged}; each differs from it by {length(record.repeatability_nm)} RMS"))
    if evidence is None:
        return Table(rows)
    fringes = evidence.fringes
    rows.append(("Left out", f"{evidence.faint_share:.2%} too faint, {evidence.clipped_share:.2%} saturated"))
    rows.append(("Phase", fringes.method[0].upper() + fringes.method[1:]))
    if fringes.carrier:
        rows.append(("Carrier", f"{1 / np.hypot(*fringes.carrier):.1f} pixels a fringe"))
    else:
        doubt = f", each ± {np.degrees(fringes.step_uncertainty):.2g}" if fringes.step_uncertainty else ""
        rows.append(("Steps", f"{degrees_text(np.diff(fringes.steps))} degrees{doubt}"))
    if evidence.noise_nm is not None:
        rows.append(("Noise", f"{evidence.noise_nm:.2g} nm RMS in one pixel"))
    rows.append(("Unwrapping", f"{describe(result['settings'])}; {evidence.cut_share:.2%} of steps cut"))
    return Table(rows)
