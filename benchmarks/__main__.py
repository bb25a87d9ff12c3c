"""`python -m benchmarks`, which `nox -s benchmark` calls."""

from pathlib import Path
from typing import Annotated

import typer

from benchmarks import tables
from benchmarks.accuracy import run_trial
from benchmarks.parts import Effort, Suite
from benchmarks.records import COMMITTED, Results, machine, versions
from benchmarks.suites import NAMES, load_suite
from benchmarks.timing import run_races

ROOT = Path(__file__).parents[1]
SCRATCH = ROOT / "build" / "benchmarks"


def run_suite(suite: Suite, effort: Effort, stored: Path, titles: list[str] | None) -> Results:
    """Run the named tables, or all, and keep the stored rows of the others."""

    def wanted(title: str) -> bool:
        return not titles or any(title.casefold().startswith(each.casefold()) for each in titles)

    earlier = Results.load(stored) if titles and stored.exists() else Results(suite.name, effort, machine(), {}, [], [])
    last = COMMITTED / stored.name
    committed = Results.load(last).scored if last.exists() else []
    scored = [row for row in earlier.scored if not wanted(row.table)]
    for trial in suite.trials:
        if wanted(trial.title):
            typer.echo(f"{suite.name}: {trial.title}", err=True)
            scored += run_trial(trial, effort, committed)
    timed = run_races(suite, effort) if any(wanted(race.title) for race in suite.races) else earlier.timed
    return Results(suite.name, effort, machine(), versions(), scored, timed)


def page_of(folder: Path) -> str:
    stored = [name for name in NAMES if (folder / f"{name}.json").exists()]
    return tables.page((load_suite(name), Results.load(folder / f"{name}.json")) for name in stored)


def main(
    suites: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(NAMES)}. Default: all.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="One case a scene.")] = False,
    full: Annotated[bool, typer.Option("--full", help="Every case; rewrites the committed results.")] = False,
    table: Annotated[list[str] | None, typer.Option(help="Only tables whose title starts so.")] = None,
) -> None:
    """Measure accuracy and speed beside the peers, and print the tables."""
    if unknown := set(suites or ()).difference(NAMES):
        raise typer.BadParameter(f"no suite is called {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")
    if quick and full:
        raise typer.BadParameter("give --quick or --full, not both")
    folder = COMMITTED if full else SCRATCH
    for suite in map(load_suite, suites or NAMES):
        results = run_suite(
            suite, "full" if full else "quick" if quick else "usual", folder / f"{suite.name}.json", table
        )
        results.save(folder)
        typer.echo(tables.section(suite, results))
    target = (ROOT / "docs" if full else folder) / "benchmarks.md"
    target.write_text(page_of(folder), encoding="utf-8")
    typer.echo(f"Written to {target}")


if __name__ == "__main__":
    typer.run(main)
