"""The page's pictures: plots of sweeps, and the methods' outputs side by side."""

import re
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks.parts import ROOT, Suite, Trial, Unavailable
from benchmarks.records import Results
from metrology_kit import MetrologyError

DOCS = ROOT / "docs"
PER_LINE, WIDTH = 6, 12


def address(suite: Suite, trial: Trial[Any, Any, Any], kind: str) -> str:
    """From the page's folder."""
    name = re.sub(r"\W+", "-", f"{suite.name} {trial.title} {kind}".lower().replace("'", ""))
    return f"figures/{name}.{'png' if kind == 'sweep' else 'jpg'}"


def draw_sweeps(suite: Suite, results: Results, folder: Path) -> None:
    for trial in suite.trials:
        rows = {(row.scene, row.method): row for row in results.scored if row.table == trial.title}
        if not (trial.sweep and rows):
            continue
        figure, score = Figure((7.5, 3.2), layout="constrained"), trial.scores[0].name
        axes = figure.add_subplot(
            xlabel=trial.sweep.label, ylabel=score, xscale=trial.sweep.scale, yscale=trial.sweep.scale
        )
        for method in trial.methods:
            found = (rows.get((scene.name, method.name)) for scene in trial.scenes[: len(trial.sweep.values)])
            means = [float(np.mean(row.values[score])) if row and row.values.get(score) else np.nan for row in found]
            if np.isfinite(means).any():
                axes.plot(trial.sweep.values, means, ".-", label=method.name)
        axes.set_xticks(trial.sweep.values, [f"{value:g}" for value in trial.sweep.values])
        axes.set_xticks([], minor=True)
        figure.legend(loc="outside right upper", fontsize=8, frameon=False)
        _save(figure, folder / address(suite, trial, "sweep"))


def draw_gallery(suite: Suite, trial: Trial[Any, Any, Any], folder: Path) -> None:
    """Of the methods that can run here. An earlier picture of more methods is not replaced."""
    if not (gallery := trial.gallery):
        return
    target, outputs = folder / address(suite, trial, "outputs"), {}
    try:
        given, truth = next(scene for scene in trial.scenes if scene.name == gallery.scene).case(0)
    except Unavailable:
        return
    for method in trial.methods:
        try:
            method.check()
            outputs[method.name] = method.run(given)
        except MetrologyError:
            outputs[f"{method.name}: refused"] = None
        except Unavailable:
            if target.exists():
                return
    lines = len(outputs) // PER_LINE + 1
    columns = len(outputs) // lines + 1
    figure = Figure((WIDTH, (WIDTH / columns + 0.3) * lines), layout="compressed")
    for number, (name, found) in enumerate({"Input": None, **outputs}.items(), 1):
        axes = figure.add_subplot(lines, columns, number, xticks=[], yticks=[])
        axes.set_title(textwrap.fill(name.replace("`", ""), 26), fontsize=8)
        if number == 1:
            gallery.show_given(axes, given, truth)
        elif found is not None:
            gallery.show_found(axes, given, found, truth)
    _save(figure, target)


def _save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90, bbox_inches="tight")
