"""An interface's report."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from ct_quadric.commands.figures import fit_lines, with_uncertainty
from ct_quadric.commands.interfaces import summary
from ct_quadric.commands.views import deviation_map, solid_view
from ct_quadric.interface.container import binned
from ct_quadric.interface.graphs import DISC
from ct_quadric.interface.result import Interface
from ct_quadric.mesh import mesh_of_graph
from ct_quadric.volume import Volume
from metrology_kit.plots import map_plot
from metrology_kit.report import Headline, Picture, Report, Section, Table

MORE = {"apex_mm": "Apex (mm)", "curvatures_per_mm": "Curvatures at the apex (1/mm)", "coefficients": "a0 to a5"}
CAPTION = (
    "With one standard deviation. Places are x, y, z from the first voxel's centre. The coefficients are those of "
    "z = a0 + a1 x + a2 y + a3 x² + a4 xy + a5 y², with x and y from the container's axis."
)


def interface_report(name: str, volume: Volume, found: Interface, result: Mapping[str, Any]) -> Report:
    lines = summary(result)
    more = {label: with_uncertainty(result[key], result["uncertainty"][key]) for key, label in MORE.items()}
    stretch = int(np.clip(found.graph.radius / 2 / (np.ptp(found.graph.levels(DISC)) + 1e-9), 1, 10))
    apex = np.asarray(found.figures["apex_mm"])
    level = int(np.clip(np.rint(found.graph.levels(DISC).mean() / volume.pitch[2]), 0, len(volume.values) - 1))
    return Report(
        title=name,
        subtitle=f"An interface in a CT volume, by the method {result['settings']['method']}.",
        headlines=[Headline(label, *re.split(", | (?=±)", value)) for label, value in list(lines.items())[:4]],
        sections=[
            Section(
                "Sections",
                [
                    *(
                        Picture(
                            _upright(volume, found, axis),
                            f"Through the apex, at {'yx'[axis]} = {apex[1 - axis]:.4g} mm. Each column is set against "
                            "its own level. Up the side is z in mm, stretched.",
                        )
                        for axis in (0, 1)
                    ),
                    Picture(_slice(volume, found, level), f"Slice {level + 1}, with the container's inner wall."),
                    Picture(deviation_map(found.fit, "(mm)"), "The interface's distance from the fitted surface."),
                ],
            ),
            Section(
                "Surface",
                [
                    Picture(
                        solid_view(mesh_of_graph(found.graph), stretch), f"In mm, with z stretched {stretch}-fold."
                    ),
                    Table([*lines.items(), *more.items()], caption=CAPTION),
                    Table(list(fit_lines(result["surface"]).items()), caption="The surface's own figures, in mm."),
                ],
                tall_first=True,
            ),
        ],
        footer=f"The height is from the rim's plane to the apex, along z. Made with ct-quadric {result['version']}.",
        notes=result["notes"],
    )


def _upright(volume: Volume, found: Interface, axis: int) -> Figure:
    """Averaged over a strip, since one row of voxels would show only noise."""
    graph, apex = found.graph, np.asarray(found.figures["apex_mm"])
    aside = (apex[1 - axis] - graph.center[1 - axis]) / graph.radius
    along = np.linspace(-1, 1, 120) * np.sqrt(max(0.94 - aside**2, 0.01))
    levels = graph.levels(along + 1j * aside if axis == 0 else aside + 1j * along)
    margin = max(6 * volume.pitch[2], 0.3 * np.ptp(levels))
    z = np.arange(len(volume.values)) * volume.pitch[2]
    z = z[(z > levels.min() - margin) & (z < levels.max() + margin)]
    z, x = z[:: len(z) // 100 + 1], graph.center[axis] + graph.radius * along
    places = np.zeros((len(z), len(x), 5, 9, 3))
    places[..., 2] = z[:, None, None, None]
    places[..., axis] = x[:, None, None] + (x[1] - x[0]) * np.linspace(-0.4, 0.4, 5)[:, None]
    places[..., 1 - axis] = apex[1 - axis] + graph.radius * np.linspace(-0.03, 0.03, 9)
    values = np.nan_to_num(volume.at(places)[0]).mean((2, 3))
    below = z[:, None] < levels
    values -= (values - found.contrast * below).mean(0)
    half = (z[-1] - z[0]) / max(len(z) - 1, 1) / 2
    extent = x[0], x[-1], z[-1] + half, z[0] - half
    low = -0.4 if found.contrast > 0 else -1.4
    stretched = values[np.arange(4 * len(z)) // 4] / abs(found.contrast)
    figure, axes = map_plot(
        stretched, "grey, in steps", "gray", limits=(low, low + 1.8), extent=extent, axis_unit=f"{'xy'[axis]} (mm)"
    )
    axes.plot(x, levels, color="orange", linewidth=1)
    axes.set(aspect="auto", ylim=extent[2:] if found.up == "-z" else extent[:1:-1])
    return figure


def _slice(volume: Volume, found: Interface, index: int) -> Figure:
    factor = max(volume.values.shape[1:]) // 400 + 1
    picture = binned(volume.values[index], (factor, factor))
    width, height = np.array(picture.shape[::-1]) * factor * volume.pitch[:2]
    left, top = -volume.pitch[:2] / 2
    figure, axes = map_plot(picture, "grey", "gray", extent=(left, left + width, top + height, top), axis_unit="x (mm)")
    x, y = found.graph.center
    axes.add_patch(Circle((x, y), found.graph.radius, fill=False, edgecolor="orange", linewidth=0.8))
    return figure
