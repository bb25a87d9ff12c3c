"""The report of a shape that was fitted to points or to a feature."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ct_quadric.commands.figures import fit_lines
from ct_quadric.commands.views import deviation_map, section, solid_view
from ct_quadric.points.fit import Fit
from ct_quadric.volume import Volume
from metrology_kit.arrays import Floats
from metrology_kit.report import Headline, Picture, Report, Section, Table

HEADLINES = ("Shape", "Diameter", "Angle (degrees)", "Focal length", "Form error", "RMS")


def fit_report(name: str, fit: Fit, mesh: Floats, volume: Volume | None, result: Mapping[str, Any]) -> Report:
    lines = fit_lines(result)
    views = [
        Picture(solid_view(mesh), "The fitted surface."),
        Picture(deviation_map(fit, "(mm)" if volume else ""), "Each point's distance from it. Crosses are left out."),
    ]
    figures = Table(list(lines.items()), caption="With one standard deviation. Places and directions are x, y, z.")
    return Report(
        title=name,
        subtitle="A feature in a CT volume." if volume else "A fit to points. Lengths are in the points' unit.",
        headlines=[Headline(label, *re.split(" (?=±)", lines[label])) for label in HEADLINES if label in lines],
        sections=[
            *([Section("Sections", _sections(volume, fit))] if volume else []),
            Section("Surface", views),
            Section("Figures", [figures], per_line=1),
        ],
        footer=f"The form error spans the inliers' distances from the least-squares surface. "
        f"Made with ct-quadric {result['version']}.",
        notes=result["notes"],
    )


def _sections(volume: Volume, fit: Fit) -> list[Picture]:
    middle = np.round((fit.points.min(0) + fit.points.max(0)) / 2 / volume.pitch) * volume.pitch
    return [
        Picture(section(volume, fit, axis, middle), f"At {'xyz'[axis]} = {middle[axis]:.4g} mm, with {down} downwards.")
        for axis, down in ((2, "y"), (1, "z"), (0, "z"))[: 3 if len(volume.values) > 1 else 1]
    ]
