"""One self-contained HTML page of figures, pictures and tables."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from metrology_kit.arrays import Array

SHOWN_PIXELS = 900


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: str

    @property
    def data(self) -> str:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="png", dpi=130, pil_kwargs={"compress_level": 3})
        return base64.b64encode(buffer.getvalue()).decode()


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[str]]
    heading: Sequence[str] = ()
    """With a heading, the columns after the first hold numbers."""
    caption: str = ""


@dataclass(frozen=True)
class Section:
    """Its parts stand side by side, two to a line."""

    title: str
    parts: Sequence[Picture | Table]
    tall_first: bool = False
    """The second and third part both stand beside the first."""


@dataclass(frozen=True)
class Report:
    title: str
    subtitle: str
    headlines: Sequence[Headline]
    sections: Sequence[Section]
    footer: str
    notes: Sequence[str] = ()
    failures: Sequence[str] = ()

    def write(self, path: Path) -> None:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("metrology_kit"),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.tests["picture"] = lambda part: isinstance(part, Picture)
        page = environment.get_template("report.html").render(report=self)
        path.write_text(page, encoding="utf-8", errors="replace")


def new_plot(height: float = 3.2, **labels: str) -> tuple[Figure, Axes]:
    """A figure of half the page's width. Its margins are fixed, since fitting them doubles the drawing time."""
    figure = Figure((5.4, height))
    axes = figure.add_axes((0.13, 0.48 / height, 0.84, 1 - 0.58 / height))
    axes.set(**labels)
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def map_plot(
    values: Array,
    unit: str,
    colours: str,
    *,
    limits: tuple[float, float] | None = None,
    extent: tuple[float, float, float, float] | None = None,
    axis_unit: str = "px",
) -> tuple[Figure, Axes]:
    """A map with its colour bar. Unless `limits` are given, the colours leave out the outermost 0.1% at each end."""
    stride = max(values.shape) // SHOWN_PIXELS + 1
    shown = values[::stride, ::stride].astype(np.float32)
    if limits is None:
        low, high = np.nanpercentile(shown if np.isfinite(shown).any() else values, [0.1, 99.9])
    else:
        low, high = limits
    figure, axes = new_plot(
        float(np.clip(4 * values.shape[0] / values.shape[1], 1.5, 4)) + 0.58, xlabel=axis_unit
    )
    extent = extent or (-0.5, values.shape[1] - 0.5, values.shape[0] - 0.5, -0.5)
    image = axes.imshow(shown, colours, vmin=low, vmax=high, extent=extent, interpolation="nearest")
    place = axes.get_position(original=True)
    axes.set_position((0.08, place.y0, 0.74, place.height))
    bar = figure.add_axes((0.84, place.y0, 0.025, place.height))
    figure.colorbar(image, bar, label=unit, extend="neither" if limits else "both").ax.tick_params(
        labelsize=8
    )
    return figure, axes
