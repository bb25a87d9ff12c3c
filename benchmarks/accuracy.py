"""Running trials, and comparing their scores with earlier ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.journal import Journal
from benchmarks.parts import Effort, Method, Suite, Trial, Unavailable
from benchmarks.records import Scored
from metrology_kit import MetrologyError

TOLERATED = 0.25
"""Of a score's deviation over the cases: what other processors and libraries may change."""


def run_trial(trial: Trial[Any, Any, Any], effort: Effort, journal: Journal) -> Iterator[Scored]:
    for scene in trial.scenes:
        cases: dict[str, list[dict[str, float] | None]] = {method.name: [] for method in trial.methods}
        skipped: dict[str, str] = {}
        for index in range(trial.count(effort)):
            case = cache(partial(scene.case, index))
            for method in (method for method in trial.methods if method.name not in skipped):
                key = trial.title, scene.name, method.name, index
                try:
                    if key not in journal:
                        journal[key] = _scores(trial, method, case)
                    cases[method.name].append(journal[key])
                except Unavailable as reason:
                    skipped[method.name] = str(reason)
        for name, scores in cases.items():
            values = {score.name: [each[score.name] for each in scores if each] for score in trial.scores}
            if name in skipped:
                yield Scored(trial.title, scene.name, name, skipped=skipped[name])
            elif scores:
                yield Scored(trial.title, scene.name, name, values, scores.count(None))


def _scores(trial: Trial[Any, Any, Any], method: Method[Any, Any], case: Callable[[], Any]) -> dict[str, float] | None:
    """None if the method refuses."""
    method.check()
    given, truth = case()
    try:
        found = method.run(given)
    except MetrologyError:
        return None
    return {score.name: float(f"{score.of(found, truth):.6g}") for score in trial.scores}


def losses(suite: Suite, rows: Sequence[Scored], committed: Sequence[Scored]) -> Iterator[str]:
    """Each score that is worse than the committed one on the same cases, by more than its last digit and its spread."""
    before = {(row.table, row.scene, row.method): row for row in committed}
    scores = {trial.title: trial.scores for trial in suite.trials}
    for row in rows:
        old, where = before.get((row.table, row.scene, row.method)), f"{row.table}, {row.scene}, {row.method}"
        if old is None or old.skipped or row.skipped:
            continue
        if row.refused > old.refused:
            yield f"{where}: {row.refused} refused, against {old.refused}"
        for score in (score for score in scores[row.table] if score.better and row.values[score.name]):
            values, earlier = row.values[score.name], old.values.get(score.name)
            if not earlier or (old.refused and len(values) != len(earlier)):  # then the cases cannot be paired
                continue
            now, then = np.mean(values), np.mean(earlier[: len(values)])
            digit = 10.0 ** -int(score.style[1:-1]) * (1 if score.style[-1] == "f" else 10 * abs(then) + 1e-6)
            if (now - then) * (1 if score.better == "lower" else -1) > digit + TOLERATED * np.std(earlier):
                yield f"{where}: {score.name} is {now:{score.style}}, against {then:{score.style}}"
