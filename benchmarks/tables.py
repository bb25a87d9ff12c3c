"""Results as Markdown."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figures import address
from benchmarks.parts import Method, Race, Score, Suite, Trial
from benchmarks.records import Results, Scored, Timed, Trained

PREFACE = """\
# Benchmarks

This page is generated from `benchmarks/results/`. [Development](development.md#the-harness) says how to measure it
again, and how to add a method.

Every method gets the same inputs, from seeds that no tuning uses. A score is the mean over the cases ± their standard
deviation. A time is the median of repeated calls after warm-up, by pytest-benchmark, or one call if that takes over two
seconds; in brackets is its ratio to ours in the same run. Peak memory is that of a fresh process, with Python, the
libraries and the input. *Quoted* figures are their authors', on their own data. A *recorded* row comes from a network
that the repository does not hold, and keeps its committed figures until that network is trained.
"""


def page(sections: Iterable[tuple[Suite, Results]], folder: Path) -> str:
    """`folder` is the page's own, where its pictures are."""
    return "\n".join([PREFACE, *(section(suite, results, folder) for suite, results in sections)])


def section(suite: Suite, results: Results, folder: Path) -> str:
    libraries = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    blocks = [f"## {suite.title}", f"Suite `{suite.name}`, on {results.machine}; {libraries}."]
    for trial in suite.trials:
        if scored := [row for row in results.scored if row.table == trial.title]:
            count = trial.count(results.effort)
            blocks += [f"### {trial.title}", trial.about + (f" {count} cases a scene." if count > 1 else "")]
            blocks += [_trial_table(trial, scored), *_pictures(suite, trial, folder)]
    for race in suite.races:
        if timed := [row for row in results.timed if row.table == race.title]:
            blocks += [f"### {race.title}", race.about, _race_table(race, timed)]
    if results.networks:
        blocks += ["### Networks", "`nox -s train -- NAME` rebuilds each.", _network_table(results.networks)]
    rows: list[Scored | Timed] = [*results.scored, *results.timed]
    if reasons := sorted({row.skipped for row in rows if row.skipped}):
        blocks.append("Skipped: " + "; ".join(reasons) + ".")
    return "\n\n".join(blocks) + "\n"


def _pictures(suite: Suite, trial: Trial[Any, Any, Any], folder: Path) -> Iterator[str]:
    if trial.sweep:
        yield f"![{trial.scores[0].name} against {trial.sweep.label}]({address(suite, trial, 'sweep')})"
    if trial.gallery and (folder / address(suite, trial, "outputs")).exists():
        yield f"![The methods' outputs]({address(suite, trial, 'outputs')})"
        yield trial.gallery.caption


def _name(method: Method[Any, Any]) -> str:
    return method.name + " (recorded)" * method.recorded


def _trial_table(trial: Trial[Any, Any, Any], rows: Sequence[Scored]) -> str:
    """With one score the methods are the columns; with several, the scores are."""
    found = {(row.scene, row.method): row for row in rows}
    methods = [method for method in trial.methods if any(row.method == method.name for row in rows)]
    if len(trial.scores) == 1:
        quoted = list(dict.fromkeys(name for _, name in trial.quoted))
        lines = [
            [
                scene.name,
                *(_score_cell(found.get((scene.name, method.name)), trial.scores[0]) for method in methods),
                *(trial.quoted.get((scene.name, name), "") for name in quoted),
            ]
            for scene in trial.scenes
        ]
        return _markdown([trial.scores[0].name, *map(_name, methods), *(f"Quoted: {name}" for name in quoted)], lines)
    names, quotes = 1 if len(trial.methods) == 1 else 2, bool(trial.quoted)
    lines = [
        [
            *(scene.name, _name(method))[:names],
            *(_score_cell(found[scene.name, method.name], score) for score in trial.scores),
            *[trial.quoted.get((scene.name, method.name), "")] * quotes,
        ]
        for scene in trial.scenes
        for method in methods
        if (scene.name, method.name) in found
    ]
    heading = [*("Scene", "Method")[:names], *(score.name for score in trial.scores), *["Quoted"] * quotes]
    return _markdown(heading, lines, names)


def _score_cell(row: Scored | None, score: Score[Any, Any]) -> str:
    if row is None or not (values := row.values.get(score.name)):
        return "" if row is None else "skipped" if row.skipped else "refused"
    varied = len(set(values)) > 1 and set(values) != {0, 100}  # the second is a count of hits
    spread = f" ± {np.std(values, ddof=1):{score.style}}" if varied else ""
    return f"{np.mean(values):{score.style}}{spread}" + (f" ({row.refused} refused)" if row.refused else "")


def _race_table(race: Race, rows: Sequence[Timed]) -> str:
    found = {(row.scene, row.method): row for row in rows}
    smaller, larger = any(heat.smaller for heat in race.heats), any(heat.larger for heat in race.heats)
    lines = []
    for heat in race.heats:
        for method in (method for method in heat.methods if (heat.scene.name, method.name) in found):
            ours, row = method is heat.methods[0], found[heat.scene.name, method.name]
            small, large = (
                found.get((size.name, method.name)) if size and ours else None for size in (heat.smaller, heat.larger)
            )
            cells = [_time_cell(row, ratio=not ours), *[_memory_cell(row)] * race.weighed]
            cells += [_time_cell(small, ratio=False)] * smaller + [_time_cell(large), _memory_cell(large)] * larger
            lines.append([heat.scene.name * ours, _name(method), *cells])
    sizes = ["Smaller input"] * smaller + ["Larger input", "Its peak memory"] * larger
    return _markdown(["Scene", "Method", "Time", *["Peak memory"] * race.weighed, *sizes], lines, 2)


def _time_cell(row: Timed | None, *, ratio: bool = True) -> str:
    if row is None or row.median_s is None:
        return "skipped" if row else ""
    time = f"{row.median_s:.3g} s" if row.median_s >= 0.9995 else f"{1e3 * row.median_s:.3g} ms"
    return f"{time} ({row.ratio:.{1 if row.ratio >= 1 else 2}f}x)" if ratio and row.ratio else time


def _memory_cell(row: Timed | None) -> str:
    return f"{row.peak_bytes / 1e9:.2f} GB" if row and row.peak_bytes else ""


def _network_table(networks: Sequence[Trained]) -> str:
    lines = [
        [
            f"`{each.name}`",
            each.start,
            each.device,
            f"{each.megabytes:.2f}",
            f"{each.steps:,}",
            f"{each.minutes:.0f}",
            str(each.processes),
        ]
        for each in networks
    ]
    return _markdown(["Name", "First weights", "Device", "MB", "Steps", "Minutes", "Processes"], lines, 3)


def _markdown(heading: Sequence[str], lines: Iterable[Sequence[str]], names: int = 1) -> str:
    rule = ["---"] * names + ["--:"] * (len(heading) - names)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (heading, rule, *lines))
