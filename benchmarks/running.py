"""Running a suite, or a part of one."""

import runpy
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

import typer

from benchmarks import figures
from benchmarks.accuracy import run_trial
from benchmarks.journal import Journal
from benchmarks.parts import Effort, Method, Suite
from benchmarks.records import COMMITTED, Results, Scored, Timed, machine, network_name, trained, versions
from benchmarks.timing import run_race

Row = TypeVar("Row", bound=Scored | Timed)


@dataclass(frozen=True)
class Choice:
    """How the titles of the tables and the names of the methods to run start. None is all."""

    tables: Sequence[str] | None = None
    methods: Sequence[str] | None = None

    def has_table(self, title: str) -> bool:
        return _starts(title, self.tables)

    def has_method(self, name: str) -> bool:
        return _starts(name, self.methods)


def run_suite(suite: Suite, effort: Effort, folder: Path, choice: Choice, journal: Journal) -> Results:
    """What is not chosen keeps the rows that `folder` holds. A network that is not at hand keeps its committed ones."""
    scored, timed = list[Scored](), list[Timed]()
    for trial in (trial for trial in suite.trials if choice.has_table(trial.title) and trial.count(effort)):
        with _announced(suite, trial.title):
            methods = [method for method in trial.methods if choice.has_method(method.name)]
            scored += run_trial(replace(trial, methods=methods), effort, journal)
            figures.draw_gallery(suite, trial, folder if folder != COMMITTED else figures.DOCS)
    for race in suite.races if choice.methods is None else ():
        if choice.has_table(race.title) and not (race.slow and effort == "quick"):
            with _announced(suite, race.title):
                timed += run_race(suite, race, effort, journal)

    # Read only now, since a run of other tables may have ended meanwhile.
    committed, earlier = (Results.load(each / f"{suite.name}.json") for each in (COMMITTED, folder))
    if choice == Choice() or earlier.effort != effort:
        earlier = replace(earlier, scored=[], timed=[])
    recorded = {method.name for method in methods_of(suite) if method.recorded}
    folders = {network_name(method.model): method.model for method in methods_of(suite) if method.model}
    networks = {each.name: each for each in committed.networks if each.name in folders}
    networks |= {name: trained(path) for name, path in folders.items() if (path / "model.json").is_file()}
    return Results(
        suite.name,
        effort,
        machine() if timed or not earlier.timed else earlier.machine,
        versions(),
        _merged(earlier.scored, scored, (row for row in committed.scored if row.method in recorded)),
        _merged(earlier.timed, timed, (row for row in committed.timed if row.method in recorded)),
        [networks[name] for name in folders if name in networks],
    )


def methods_of(suite: Suite) -> Iterator[Method[Any, Any]]:
    yield from (method for trial in suite.trials for method in trial.methods)
    yield from (method for race in suite.races for heat in race.heats for method in heat.methods)


def with_added(suite: Suite, file: Path) -> Suite:
    """With the file's `METHOD` in the tables that its `TABLES` names."""
    added = runpy.run_path(str(file))
    trials = [
        replace(trial, methods=[*trial.methods, added["METHOD"]]) if trial.title in added["TABLES"] else trial
        for trial in suite.trials
    ]
    return replace(suite, trials=trials)


@contextmanager
def _announced(suite: Suite, title: str) -> Iterator[None]:
    typer.echo(f"{suite.name}: {title}", err=True)
    start = monotonic()
    yield
    typer.echo(f"  took {monotonic() - start:.0f} s", err=True)


def _merged(earlier: Iterable[Row], fresh: Iterable[Row], recorded: Iterable[Row]) -> list[Row]:
    rows = {(row.table, row.scene, row.method): row for row in (*earlier, *fresh)}
    kept = {(row.table, row.scene, row.method): row for row in recorded}
    return [kept.get(key, row) if row.skipped else row for key, row in rows.items()]


def _starts(name: str, beginnings: Sequence[str] | None) -> bool:
    return not beginnings or name.casefold().startswith(tuple(each.casefold() for each in beginnings))
