"""Pictures of a fitted surface."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from ct_quadric.points.fit import Fit
from ct_quadric.points.fitting import sample_of
from ct_quadric.points.surfaces import Cone, Cylinder, Ellipsoid, Sphere
from ct_quadric.volume import Volume
from metrology_kit.arrays import Floats
from metrology_kit.plots import map_plot, new_plot

SHOWN_POINTS, SHOWN_VOXELS = 4000, 500


def section(volume: Volume, fit: Fit, normal: int, through: Floats) -> Figure:
    """The voxels round the points in a plane across one axis, with the surface's trace."""
    across, down = (axis for axis in range(3) if axis != normal)
    margin = 0.12 * np.ptp(fit.points, axis=0).max() + 3 * volume.pitch
    low = np.maximum((fit.points.min(0) - margin) / volume.pitch, 0).astype(int)
    high = np.minimum((fit.points.max(0) + margin) / volume.pitch + 1, volume.size).astype(int)
    stride = (high - low) // SHOWN_VOXELS + 1
    x, y = (np.arange(low[axis], high[axis], stride[axis]) * volume.pitch[axis] for axis in (across, down))
    places = np.zeros((len(y), len(x), 3)) + through.clip(0, (volume.size - 1) * volume.pitch)
    places[..., across], places[..., down] = x, y[:, None]
    values, places = volume.at(places)
    wide, tall = (stride * volume.pitch)[[across, down]] / 2
    extent = x[0] - wide, x[-1] + wide, y[-1] + tall, y[0] - tall
    figure, axes = map_plot(values, "grey value", "gray", extent=extent, axis_unit=f"{'xyz'[across]} (mm)")
    distances = fit.surface.distances(places.reshape(-1, 3)).reshape(values.shape)
    if min(values.shape) > 1 and distances.min() < 0 < distances.max():
        axes.contour(x, y, distances, [0], colors="orange", linewidths=0.9)
    return figure


def solid_view(triangles: Floats, stretch: float = 1) -> Figure:
    """Coloured by z, and lit."""
    figure = Figure((5.4, 4))
    axes: Any = figure.add_axes((0, 0.04, 0.95, 0.96), projection="3d")
    low, high = triangles.min((0, 1)), triangles.max((0, 1))
    sides = np.maximum(high - low, 0.05 * (high - low).max() / np.array([1, 1, stretch]))
    colours = colormaps["viridis"](((triangles[..., 2].min(1) + triangles[..., 2].max(1)) / 2 - low[2]) / sides[2])
    axes.add_collection3d(Poly3DCollection(triangles, facecolors=colours, shade=True, linewidth=0, antialiased=False))
    x, y, z = np.column_stack([low + high - sides, low + high + sides]) / 2
    axes.set(xlim=x, ylim=y, zlim=z, xlabel="x", ylabel="y", zlabel="z")
    axes.set_box_aspect(sides * [1, 1, stretch], zoom=0.88)
    axes.tick_params(labelsize=7)
    axes.locator_params(nbins=3)
    return figure


def deviation_map(fit: Fit, unit: str) -> Figure:
    """Unrolled for a shape that goes round an axis, and otherwise seen along the surface's mean normal."""
    surface, shown = fit.surface, sample_of(np.column_stack([fit.points, fit.residuals, fit.inliers]), SHOWN_POINTS)
    points, residuals, inliers = shown[:, :3], shown[:, 3], shown[:, 4] > 0
    normal = surface.project(points)[1].mean(0)
    round_about = isinstance(surface, Cylinder | Cone | Sphere | Ellipsoid) and np.linalg.norm(normal) < 0.8
    if round_about:
        local = (points - surface.origin) @ surface.frame.T
        x, y = np.array([np.degrees(np.arctan2(local[:, 1], local[:, 0])), local[:, 2]])
        figure, axes = new_plot(4, xlabel="degrees round the axis", ylabel=f"along it {unit}".strip())
    else:
        across, down = np.delete(np.arange(3), np.abs(normal).argmax())
        x, y = points[:, across], points[:, down]
        figure, axes = new_plot(4, xlabel=f"{'xyz'[across]} {unit}", ylabel=f"{'xyz'[down]} {unit}", aspect="equal")
    limit = np.abs(residuals[inliers]).max(initial=1e-15)
    size = np.clip(2e4 / len(points), 4, 120)
    dots = axes.scatter(x[inliers], y[inliers], size, residuals[inliers], cmap="coolwarm", vmin=-limit, vmax=limit)
    axes.plot(x[~inliers], y[~inliers], "kx", markersize=3)
    figure.colorbar(dots, label=f"deviation {unit}".strip(), fraction=0.2, aspect=25).ax.tick_params(labelsize=8)
    return figure
