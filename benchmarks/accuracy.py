"""Running trials."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks.parts import Effort, Method, Scene, Trial, Unavailable
from benchmarks.records import Scored
from metrology_kit import MetrologyError


def run_trial(trial: Trial[Any, Any, Any], effort: Effort, committed: Sequence[Scored] = ()) -> Iterator[Scored]:
    for scene in trial.scenes:
        for method in trial.methods:
            try:
                method.check()
                yield _score(trial, scene, method, trial.count(effort))
            except Unavailable as reason:
                names = trial.title, scene.name, method.name
                earlier = (row for row in committed if method.recorded and (row.table, row.scene, row.method) == names)
                yield next(earlier, Scored(*names, skipped=str(reason)))


def _score(trial: Trial[Any, Any, Any], scene: Scene[Any, Any], method: Method[Any, Any], count: int) -> Scored:
    values: dict[str, list[float]] = {score.name: [] for score in trial.scores}
    refused = 0
    for index in range(count):
        given, truth = scene.case(index)
        try:
            found = method.run(given)
        except MetrologyError:
            refused += 1
            continue
        for score in trial.scores:
            values[score.name].append(float(f"{score.of(found, truth):.6g}"))
    return Scored(trial.title, scene.name, method.name, values, refused)
