"""The default method: fit each family of shapes to the grey values, and keep the simplest that they support."""

from dataclasses import replace

import numpy as np

from ct_quadric.interface.checks import check_alone, check_step, departures
from ct_quadric.interface.columns import Columns, read_columns, rough_graph
from ct_quadric.interface.container import Container
from ct_quadric.interface.graphs import DISC, FAMILIES, RIM, Graph
from ct_quadric.interface.grey import GreyFit, start_fit
from ct_quadric.interface.result import Interface
from ct_quadric.points.fit import NUDGE, nudges
from ct_quadric.volume import Volume
from metrology_kit.arrays import Floats

ACROSS = 80
PENALTY = 9.0
"""A parameter must lower chi squared by this much: three standard deviations."""
MODEL_ERROR = 2e-4
"""Of the height: what beam hardening and undersampled views leave in simulated scans without noise."""
POLYNOMIAL = "elliptic paraboloid"


def fit_grey(volume: Volume, container: Container, shape: str) -> Interface:
    whole = read_columns(volume, container, ACROSS, range(len(volume.values)))
    fit = _first_fit(whole, rough_graph(whole.tamed, container))
    check_step(fit, whole.tamed)
    check_alone(fit, whole)
    near = _slices_near(volume, fit, whole)
    columns = whole if len(near) == len(volume.values) else read_columns(volume, container, ACROSS, near)
    fit = fit if columns is whole else _first_fit(columns, fit.graph)

    general = fit.refined(columns.tamed, FAMILIES["ellipsoid"], 4).reweighed(columns)
    general = general.refined(columns, FAMILIES["ellipsoid"], 3).reweighed(columns)
    fits = {name: _within(general, columns, name) for name in (FAMILIES if shape == "auto" else [shape])}
    odds = _odds(fits, columns, _noise(general, columns))
    shape = max(odds, key=odds.__getitem__)
    fit, family = fits[shape], FAMILIES[shape]
    points, form_mm, notes = departures(fit, columns, shape if len(fits) == 1 else "quadric")

    graph = fit.graph
    steps = nudges(fit.linearised(columns, family).covariance())
    neighbours = [replace(graph, terms=graph.terms + family @ step) for step in steps]
    neighbours += [graph.towards(fits[name].graph.terms, NUDGE * odds[name] ** 0.5) for name in odds if name != shape]
    height = abs(float(graph.figures()["height_mm"]))
    if height:
        neighbours.append(graph.stretched(1 + NUDGE * np.hypot(MODEL_ERROR, form_mm / height)))
    return Interface(shape, graph, neighbours, points, float(fit.linear[0]), notes + _beyond(graph, volume))


def _first_fit(columns: Columns, graph: Graph) -> GreyFit:
    return start_fit(columns.tamed, graph).refined(columns.tamed, FAMILIES[POLYNOMIAL], 12)


def _slices_near(volume: Volume, fit: GreyFit, columns: Columns) -> range:
    levels, step, count = fit.graph.levels(DISC), volume.pitch[2], len(volume.values)
    margin = max(8 * step, (3 + 4 * fit.blur) * columns.step, 0.3 * np.ptp(levels))
    near = range(max(int((levels.min() - margin) / step), 0), min(int((levels.max() + margin) / step) + 1, count))
    return near if len(near) > 4 else range(count)


def _within(fit: GreyFit, columns: Columns, name: str) -> GreyFit:
    """The voxels keep their weights, so that the families' costs compare."""
    return replace(fit, graph=fit.graph.nearest_in(FAMILIES[name])).refined(columns, FAMILIES[name], 6)


def _noise(fit: GreyFit, columns: Columns) -> float:
    """The variance of white noise that would move the graph as much as the scan's own noise does."""
    family = FAMILIES[POLYNOMIAL]
    state, count = fit.linearised(columns, family), family.shape[1]
    return float(np.mean(state.covariance().diagonal() / state.normal()[0].diagonal()[:count]))


def _odds(fits: dict[str, GreyFit], columns: Columns, noise: float) -> dict[str, float]:
    """Each family's probability. A misfit that is smaller than the model's own error counts little."""
    states = {name: fit.linearised(columns, FAMILIES[name]) for name, fit in fits.items()}
    best = min(states, key=lambda name: states[name].cost)
    slack = MODEL_ERROR / 2 * max(float(np.ptp(fits[best].graph.levels(DISC))) / columns.step, 5)
    noise += slack**2 * states[best].offsets(np.zeros(len(columns.places), int))[1][0] / PENALTY
    scores: Floats = np.array([states[name].cost / noise + PENALTY * FAMILIES[name].shape[1] for name in fits])
    odds = np.exp((np.nanmin(scores) - np.nan_to_num(scores, nan=np.inf)) / 2)
    return {name: float(each / odds.sum()) for name, each in zip(fits, odds, strict=True) if each > 1e-6}


def _beyond(graph: Graph, volume: Volume) -> tuple[str, ...]:
    levels = graph.levels(np.append(DISC, RIM)) / volume.pitch[2]
    if levels.min() < -0.5 or levels.max() > len(volume.values) - 0.5:
        return ("Part of the interface lies beyond the slices, so the height rests on the fitted shape there.",)
    return ()
