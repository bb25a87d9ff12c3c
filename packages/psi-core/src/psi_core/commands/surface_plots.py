"""The surface report's pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from metrology_kit.arrays import Array, Floats
from metrology_kit.plots import map_plot, new_plot
from metrology_kit.report import Picture
from psi_core import zernike
from psi_core.phase.fringes import Fringes
from psi_core.surface import Surface
from psi_core.zernike_fit import ZernikeFit

SIGN_CAPTION = "The sign is unknown: these frames alone cannot tell hills from holes. PV and RMS hold either way."
HEIGHT_COLOURS = "RdYlBu_r"
BLUE, ORANGE, GREY = "#1f5fa8", "#d9731c", "#b4bcc5"


def height(surface: Surface, removed: str) -> Picture:
    caption = f"Surface height. {removed}" + ("" if surface.sign_known else " Sign unknown: hills may be holes.")
    return _height_map(surface, surface.height_nm, caption)


def figure(surface: Surface) -> Picture:
    return _height_map(surface, _smooth(surface), "The 36-term figure.")


def residual(surface: Surface) -> Picture:
    return _height_map(surface, surface.height_nm - _smooth(surface), "What 36 terms leave: ripple, dust and noise.")


def _smooth(surface: Surface) -> Floats:
    fit = ZernikeFit(surface.height_nm, surface.pupil)
    smooth = np.full(surface.height_nm.shape, np.nan)
    smooth[fit.window] = np.where(fit.valid, fit.draw(fit.fitted(zernike.terms(), surface.pupil.obstruction)), np.nan)
    return smooth


def _scale(surface: Surface) -> tuple[float, str]:
    return (surface.raw.pixel_mm, "mm") if surface.raw.pixel_mm else (1.0, "px")


def _height_map(surface: Surface, values: Floats, caption: str) -> Picture:
    (pitch, unit), pupil, valid = _scale(surface), surface.pupil, np.isfinite(values)
    (top, bottom), (left, right) = (np.flatnonzero(valid.any(axis))[[0, -1]] for axis in (1, 0))
    x, y = (
        pitch * (np.array([left - 0.5, right + 0.5]) - pupil.column),
        pitch * (pupil.row - np.array([bottom + 0.5, top - 0.5])),
    )
    cropped = values[top : bottom + 1, left : right + 1]
    return Picture(map_plot(cropped, "nm", HEIGHT_COLOURS, extent=(x[0], x[1], y[0], y[1]), axis_unit=unit)[0], caption)


def profiles(surface: Surface) -> Picture:
    (pitch, unit), pupil, heights = _scale(surface), surface.pupil, surface.height_nm
    plot, axes = new_plot(xlabel=f"from the centre ({unit})", ylabel="nm")
    row, column = np.clip(np.rint([pupil.row, pupil.column]).astype(int), 0, np.array(heights.shape) - 1)
    axes.plot(pitch * (np.arange(heights.shape[1]) - pupil.column), heights[row], color=BLUE, lw=1, label="along x")
    axes.plot(
        pitch * (pupil.row - np.arange(heights.shape[0])), heights[:, column], color=ORANGE, lw=1, label="along y"
    )
    axes.legend(frameon=False, fontsize=8, loc="upper center", ncols=2)
    axes.margins(y=0.15)
    axes.grid(alpha=0.25)
    return Picture(plot, "Profiles through the centre.")


def spectrum(psd: Mapping[str, Any]) -> Picture:
    unit = psd["length_unit"]
    plot, axes = new_plot(xlabel=f"cycles per {unit}", ylabel=f"nm² {unit}²", xscale="log", yscale="log")
    axes.plot(psd["frequency"], np.maximum(psd["density"], 1e-30), color=BLUE, lw=1)
    for axis in (axes.xaxis, axes.yaxis):  # the default labels load a TeX parser, which takes longer than the plot
        axis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.grid(alpha=0.25)
    return Picture(plot, "Power spectral density, averaged over directions.")


def zernike_bars(surface: Surface, listed: Mapping[str, Any]) -> Picture:
    removed = {zernike.terms()[number - 1] for number in zernike.fringe_numbers(surface.removed)}
    shown = [term for term in listed["terms"] if term["n"] > 1 and (term["n"], term["m"]) not in removed]
    plot, axes = new_plot(xlabel="term", ylabel="nm")
    axes.bar([term["number"] for term in shown], [term["nm"] for term in shown], color=BLUE)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    order = {"fringe": "Fringe", "noll": "Noll", "ansi": "ANSI"}[listed["order"]]
    scaling = "normalised (RMS)" if listed["normalized"] else "unnormalised (peak)"
    shape = "annular" if listed["annular_obstruction"] else "circular"
    caption = f"{order} order, {scaling}, {shape} terms. The bars leave out piston, tilt and what was removed."
    return Picture(plot, caption)


def fringes(surface: Surface, frame: Array) -> Picture:
    plot, axes = map_plot(frame, "grey level", "gray")
    _outline(axes, surface)
    return Picture(plot, "The first frame, with the pupil.")


def modulation(surface: Surface, found: Fringes) -> Picture:
    plot, axes = map_plot(found.modulation, "grey level", "viridis")
    _outline(axes, surface)
    return Picture(
        plot, "Fringe modulation. Faint and saturated pixels are white in the surface map, and count in no figure."
    )


def _outline(axes: Axes, surface: Surface) -> None:
    pupil = surface.pupil
    for share in {1, pupil.obstruction} - {0}:
        axes.add_artist(Circle((pupil.column, pupil.row), share * pupil.radius_px, fill=False, color="#ff3b30", lw=0.9))
