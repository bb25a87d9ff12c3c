"""Plots for reports."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LightSource
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from metrology_kit.arrays import Array

SHOWN_PIXELS, RELIEF_SIDE = 900, 120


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


def relief_plot(values: Array, unit: str, colours: str) -> Figure:
    """A map as a lit landscape."""
    blocks = [np.linspace(0, side, min(side, RELIEF_SIDE), endpoint=False).astype(int) for side in values.shape]
    counts = np.outer(*(np.diff(starts, append=side) for starts, side in zip(blocks, values.shape, strict=True)))
    coarse = np.add.reduceat(np.add.reduceat(values, blocks[0], 0), blocks[1], 1) / counts
    figure = Figure((5.4, float(np.clip(4 * values.shape[0] / values.shape[1], 2.5, 4)) + 0.58))
    axes: Any = figure.add_axes((0, 0, 0.95, 1), projection="3d")
    x, y = np.meshgrid(blocks[1], -blocks[0])
    lit = LightSource(315, 45).shade(coarse, colormaps[colours], blend_mode="soft", vert_exag=8 / (np.ptp(coarse) or 1))
    # `plot_surface` would build these facets one by one, which takes longer than drawing them.
    nodes = np.dstack([x, y, coarse])
    facets = np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], 2).reshape(-1, 4, 3)
    colour = lit[:-1, :-1].reshape(-1, 4)
    axes.add_collection3d(Poly3DCollection(facets, facecolors=colour, linewidth=0, antialiased=False))
    axes.auto_scale_xyz(x, y, coarse)
    axes.set(xticks=[], yticks=[], zlabel=unit)
    axes.set_box_aspect((values.shape[1], values.shape[0], max(values.shape) / 6), zoom=1.1)
    axes.view_init(50, -70)
    axes.tick_params(labelsize=8)
    axes.locator_params("z", nbins=3)
    return figure
