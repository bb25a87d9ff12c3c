"""A hologram's report."""

from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke

from dhm_unwrap.commands.reconstructing import summary
from dhm_unwrap.result import Reconstruction
from dhm_unwrap.sideband_search import coarse_spectrum
from metrology_kit.arrays import Array
from metrology_kit.plots import map_plot, relief_plot
from metrology_kit.report import Headline, Picture, Report, Section, Table
from metrology_sim.noise import wrap

MOST_LISTED = 300
COLUMNS = {
    "area_px": "Area (px)",
    "area_um2": "Area (µm²)",
    "peak_rad": "Peak (rad)",
    "summed_rad": "Summed phase (rad)",
    "optical_volume_um3": "Optical volume (µm³)",
    "dry_mass_pg": "Dry mass (pg)",
    "volume_um3": "Volume (µm³)",
    "peak_thickness_um": "Thickness (µm)",
}


def cell_report(name: str, hologram: Array, frame: Reconstruction, result: Mapping[str, Any]) -> Report:
    size = frame.pixel_um or 1
    scale: dict[str, Any] = {
        "extent": (0, size * frame.phase.shape[1], size * frame.phase.shape[0], 0),
        "axis_unit": "µm" if frame.pixel_um else "px",
    }
    top, left = (max(side // 2 - 100, 0) for side in hologram.shape)
    lines = summary(result)
    return Report(
        title=name,
        subtitle="Off-axis hologram." if result["frames"] == 1 else f"First of {result['frames']} off-axis holograms.",
        headlines=[
            Headline(label, *lines[label].split(", ")) for label in ("Cells", "Median dry mass", "Bare slide", "Sign")
        ],
        sections=[
            Section(
                "Phase",
                [
                    Picture(
                        _numbered(frame, size, scale),
                        "Unwrapped, with the cells' numbers. Grey ones are on the border.",
                    ),
                    Picture(relief_plot(frame.phase, "rad", "viridis"), "The same in relief."),
                    Picture(
                        map_plot(wrap(frame.phase), "rad", "twilight", limits=(-np.pi, np.pi), **scale)[0], "Wrapped."
                    ),
                    Picture(
                        map_plot(frame.amplitude, "amplitude", "gray", **scale)[0],
                        f"Amplitude, refocused by {lines['Focus']}." if frame.focus_um else "Amplitude.",
                    ),
                ],
            ),
            Section(
                "Hologram",
                [
                    Picture(_hologram(hologram, top, left), "The hologram, and a part of it enlarged."),
                    Picture(
                        _spectrum(hologram, frame),
                        f"Its spectrum, with the window round the carrier at {lines['Carrier']}.",
                    ),
                ],
            ),
            *([Section("Cells", [_table(result["cells"])], per_line=1)] if result["cells"] else []),
        ],
        footer=f"Dry mass takes {frame.optics.increment_ml_per_g:g} mL/g. Made with dhm-unwrap {result['version']}.",
        notes=result["notes"],
    )


def _numbered(frame: Reconstruction, size: float, scale: Mapping[str, Any]) -> Figure:
    figure, axes = map_plot(frame.phase, "rad", "viridis", **scale)
    for cell in frame.cells[:MOST_LISTED]:
        colour = "0.7" if cell.on_border else "white"
        reach = int(4 * cell.area_px**0.5) + 2
        top, left = max(int(cell.row) - reach, 0), max(int(cell.column) - reach, 0)
        own = (frame.labels[top : top + 2 * reach, left : left + 2 * reach] == cell.number).view(np.uint8)
        for outline in cv2.findContours(own, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))[0]:
            axes.fill(*(size * (outline[:, 0] + 0.5)).T, fill=False, edgecolor=colour, linewidth=0.4)
        halo = [withStroke(linewidth=1.2, foreground="black")]
        axes.text(
            size * cell.column,
            size * cell.row,
            str(cell.number),
            color=colour,
            size=6,
            ha="center",
            va="center",
            path_effects=halo,
        )
    return figure


def _hologram(hologram: Array, top: int, left: int) -> Figure:
    """Averaged down, since skipping pixels would draw false fringes."""
    factor = min(450 / max(hologram.shape), 1)
    small = cv2.resize(
        hologram.astype(np.float32),
        [max(round(factor * side), 1) for side in hologram.shape[::-1]],
        interpolation=cv2.INTER_AREA,
    )
    figure, axes = map_plot(small, "grey level", "gray", extent=(0, hologram.shape[1], hologram.shape[0], 0))
    inset = axes.inset_axes((0.65, 0.02, 0.33, 0.33), xticks=[], yticks=[])
    inset.imshow(hologram[top : top + 48, left : left + 48], "gray", interpolation="nearest")
    inset.spines[:].set_color("orange")
    return figure


def _spectrum(hologram: Array, frame: Reconstruction) -> Figure:
    power = coarse_spectrum(hologram, 301)
    levels = 10 * np.log10(power / power.max() + 1e-12)
    figure, axes = map_plot(levels, "dB", "magma", extent=(-0.5, 0.5, 0.5, -0.5), axis_unit="cycles per pixel")
    axes.add_patch(Circle(frame.carrier[::-1], frame.sideband.bandwidth, fill=False, edgecolor="cyan"))
    return figure


def _table(cells: list[dict[str, Any]]) -> Table:
    shown = {name: label for name, label in COLUMNS.items() if cells[0][name] is not None}
    rows = [
        [
            f"{cell['number']}{' (border)' * cell['on_border']}",
            *(f"{cell[name]:.{0 if cell[name] >= 1000 or name == 'area_px' else 2}f}" for name in shown),
        ]
        for cell in cells[:MOST_LISTED]
    ]
    return Table(rows, ["Cell", *shown.values()], "cells.csv lists all." if len(cells) > MOST_LISTED else "")
