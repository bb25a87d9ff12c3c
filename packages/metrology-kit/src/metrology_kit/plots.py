"""Plots for reports."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from metrology_kit.arrays import Array

SHOWN_PIXELS = 900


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
    figure, axes = new_plot(float(np.clip(4 * values.shape[0] / values.shape[1], 1.5, 4)) + 0.58, xlabel=axis_unit)
    extent = extent or (-0.5, values.shape[1] - 0.5, values.shape[0] - 0.5, -0.5)
    image = axes.imshow(shown, colours, vmin=low, vmax=high, extent=extent, interpolation="nearest")
    place = axes.get_position(original=True)
    axes.set_position((0.08, place.y0, 0.74, place.height))
    bar = figure.add_axes((0.84, place.y0, 0.025, place.height))
    figure.colorbar(image, bar, label=unit, extend="neither" if limits else "both").ax.tick_params(labelsize=8)
    return figure, axes
