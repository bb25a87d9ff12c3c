"""Results as Markdown."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from benchmarks.parts import Race, Score, Suite, Trial
from benchmarks.records import Results, Scored, Timed

PREFACE = """\
# Benchmarks

This page is generated from `benchmarks/results/`.

| Command | What it does |
|---|---|
| `nox -s benchmark` | Every suite, with a quarter of the cases. Saves its tables in `build/benchmarks/`. |
| `nox -s benchmark -- --quick` | One case a scene, and only the first peer in the timings. |
| `nox -s benchmark -- --full` | Every case. Only this rewrites `benchmarks/results/` and this page. |
| `nox -s benchmark -- unwrap` | One suite. With `--table Speed`, only the tables whose title starts so. |

Every method gets the same inputs, from seeds that no tuning uses. A score is the mean over the cases ± their standard
deviation. A time is the median of repeated calls after warm-up, by pytest-benchmark; in brackets is its ratio to ours
in the same run. Real data is fetched as [datasets/](../datasets) says, or read from the folder that
`METROLOGY_DATA` names.
"""


def page(sections: Iterable[tuple[Suite, Results]]) -> str:
    return "\n".join([PREFACE, *(section(suite, results) for suite, results in sections)])


def section(suite: Suite, results: Results) -> str:
    libraries = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    blocks = [f"## {suite.title}", f"Suite `{suite.name}`, on {results.machine}; {libraries}."]
    measured = {row.table for row in results.scored} | {row.table for row in results.timed}
    for trial in (trial for trial in suite.trials if trial.title in measured):
        count = trial.count(results.effort)
        blocks += [f"### {trial.title}", trial.about + (f" {count} cases a scene." if count > 1 else "")]
        blocks.append(_trial_table(trial, [row for row in results.scored if row.table == trial.title]))
    for race in (race for race in suite.races if race.title in measured):
        blocks += [f"### {race.title}", race.about]
        blocks.append(_race_table(race, [row for row in results.timed if row.table == race.title]))
    rows: list[Scored | Timed] = [*results.scored, *results.timed]
    if reasons := sorted({row.skipped for row in rows if row.skipped}):
        blocks.append("Skipped: " + "; ".join(reasons) + ".")
    return "\n\n".join(blocks) + "\n"


def _trial_table(trial: Trial[Any, Any, Any], rows: Sequence[Scored]) -> str:
    """With one score the methods are the columns; with several, the scores are."""
    if len(trial.scores) == 1:
        lines = [
            [scene.name, *(_score_cell(row, trial.scores[0]) for row in rows if row.scene == scene.name)]
            for scene in trial.scenes
        ]
        return _markdown([trial.scores[0].name, *(method.name for method in trial.methods)], lines)
    names = 1 if len(trial.methods) == 1 else 2
    lines = [[*(row.scene, row.method)[:names], *(_score_cell(row, score) for score in trial.scores)] for row in rows]
    return _markdown([*("Scene", "Method")[:names], *(score.name for score in trial.scores)], lines, names)


def _score_cell(row: Scored, score: Score[Any, Any]) -> str:
    values = row.values.get(score.name)
    if not values:
        return "skipped" if row.skipped else "refused"
    spread = f" ± {np.std(values, ddof=1):{score.style}}" if len(values) > 1 and np.ptp(values) else ""
    return f"{np.mean(values):{score.style}}{spread}" + (f" ({row.refused} refused)" if row.refused else "")


def _race_table(race: Race, rows: Sequence[Timed]) -> str:
    found = {(row.scene, row.method): row for row in rows}
    methods = list(dict.fromkeys(method.name for heat in race.heats for method in heat.methods))
    growth = any(heat.larger for heat in race.heats)
    lines = []
    for heat in race.heats:
        ours = found[heat.scene.name, heat.methods[0].name]
        cells = [_time_cell(found.get((heat.scene.name, name)), ours) for name in methods]
        larger = found.get((heat.larger.name, ours.method)) if heat.larger else None
        peak = f"{larger.peak_bytes / 1e9:.2f} GB" if larger and larger.peak_bytes else ""
        lines.append([heat.scene.name, *cells, *[_time_cell(larger, ours), peak] * growth])
    return _markdown(["Scene", *methods, *["Ours, larger input", "Its peak memory"] * growth], lines)


def _time_cell(row: Timed | None, ours: Timed) -> str:
    if row is None or row.median_s is None:
        return "skipped" if row else ""
    time = f"{row.median_s:.3g} s" if row.median_s >= 1 else f"{1e3 * row.median_s:.3g} ms"
    return time if row is ours or not ours.median_s else f"{time} ({row.median_s / ours.median_s:.1f}x)"


def _markdown(heading: Sequence[str], lines: Iterable[Sequence[str]], names: int = 1) -> str:
    rule = ["---"] * names + ["--:"] * (len(heading) - names)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in (heading, rule, *lines))
