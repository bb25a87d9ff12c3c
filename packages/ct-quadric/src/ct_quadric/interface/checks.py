"""Whether a fit to the grey values has found one interface, and one of its shape."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from ct_quadric.interface.columns import Columns, no_interface
from ct_quadric.interface.graphs import DISC
from ct_quadric.interface.grey import CONTRASTS, NO_FAMILY, GreyFit
from ct_quadric.points.sampling import deviation_of
from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats

SIGNIFICANT = 20.0
RIVAL = 0.4
"""Of the contrast: a second step so large is another interface."""
PATCHES = 14
MOST_FORM, MOST_FORM_SLICES = 0.02, 0.2
"""An interface is not of a shape if its RMS departure passes both this share of its span in z, and these slices."""


def check_step(fit: GreyFit, columns: Columns) -> None:
    """In patches, whose noise is next to independent."""
    state = fit.linearised(columns, NO_FAMILY)
    step, misfit = (replace(columns, values=state.parts[index]).pooled(PATCHES).values for index in (2, -1))
    noise = max(deviation_of(misfit), 1e-4 * np.abs(columns.values).max())
    if not abs(fit.linear[0]) * np.linalg.norm(step) > SIGNIFICANT * noise:
        raise no_interface("no step along z stands out from the noise")
    if fit.blur > max(len(columns.levels) / 8, 1.5):
        raise no_interface("the grey values drift along z, but make no step")


def check_alone(fit: GreyFit, columns: Columns) -> None:
    """Look for a second step in what the first leaves."""
    stepped = replace(fit, linear=fit.linear * (np.arange(len(fit.linear)) < CONTRASTS))
    left = replace(columns, values=stepped.linearised(columns, NO_FAMILY).misfit).pooled(PATCHES)
    steps = ndimage.correlate1d(left.values, np.array([1, 1, 1, 0, -1, -1, -1]) / 3, 0, mode="reflect")
    first = fit.graph.levels(left.places)
    steps *= np.abs(left.levels[:, None] - first) > (2 + 2 * fit.blur) * columns.step
    noise = deviation_of(np.diff(left.values, axis=0)) / 3**0.5
    for signed in steps, -steps:
        if np.median(signed.max(0)) > max(RIVAL * abs(fit.linear[0]), 5 * noise):
            low, high = sorted([np.median(first), np.median(left.levels[signed.argmax(0)])])
            raise MetrologyError(
                f"the container holds several interfaces, about {low:.4g} and {high:.4g} mm from the first slice; "
                "give a region that holds just one"
            )


def departures(fit: GreyFit, columns: Columns, shape: str) -> tuple[Floats, float, tuple[str, ...]]:
    """Where the step lies in each patch, its RMS departure from the graph beyond the noise, and a note on that."""
    patch, noise = columns.squares(PATCHES), deviation_of(fit.linearised(columns, NO_FAMILY).misfit)
    lift = np.zeros(patch.max() + 1)
    free = replace(fit, weight=np.ones_like(fit.weight))
    for each, seen in [(free, columns.tamed)] * 5 + [(fit, columns)]:
        step, strength = each.linearised(seen, NO_FAMILY, lift[patch]).offsets(patch)
        lift += step.clip(-1, 1) * (each is free or np.abs(lift) < 0.5)
    kept = strength > 0.3 * np.percentile(strength, 80)
    points = fit.graph.points(columns.middles(patch)[kept]) + np.outer(lift[kept] * columns.step, [0, 0, 1])

    size = deviation_of(lift[kept])
    form = columns.step * np.sqrt(max(size**2 - 2 * noise**2 / np.median(strength[kept]), 0))
    allowed = max(MOST_FORM * float(np.ptp(fit.graph.levels(DISC))), MOST_FORM_SLICES * columns.step)
    if form > allowed:
        raise MetrologyError(
            f"the interface is no {shape}: it departs from the nearest one by {form:.2g} mm RMS or more"
            + "; try the shape auto" * (shape != "quadric")
        )
    note = f"The interface departs from this shape by {form:.2g} mm RMS, which the height's uncertainty takes in."
    return (points, float(form), (note,)) if form > allowed / 8 else (points, 0.0, ())
