"""`python -m benchmarks`, which `nox -s benchmark` calls."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, BadParameter, Option

from benchmarks import figures, tables
from benchmarks.accuracy import losses
from benchmarks.journal import Journal
from benchmarks.parts import ROOT, Effort, Suite
from benchmarks.records import COMMITTED, Results
from benchmarks.running import Choice, run_suite, with_added
from benchmarks.suites import NAMES, load_suite

SCRATCH = ROOT / "build" / "benchmarks"


def page_of(folder: Path, suites: dict[str, Suite] | None = None) -> str:
    stored = [name for name in NAMES if (folder / f"{name}.json").exists()]
    sections = (
        ((suites or {}).get(name) or load_suite(name), Results.load(folder / f"{name}.json")) for name in stored
    )
    return tables.page(sections, figures.DOCS if folder == COMMITTED else folder)


def main(
    names: Annotated[list[str] | None, Argument(help=f"Of {', '.join(NAMES)}. Default: all.")] = None,
    quick: Annotated[bool, Option("--quick", help="One case a scene, without the slow tables.")] = False,
    full: Annotated[bool, Option("--full", help="Every case; rewrites the committed results.")] = False,
    table: Annotated[list[str] | None, Option(help="Only tables whose title starts so.")] = None,
    method: Annotated[list[str] | None, Option(help="Only methods whose name starts so, and no timings.")] = None,
    add: Annotated[Path | None, Option(exists=True, help="A file with a method of your own.")] = None,
    compare: Annotated[bool, Option("--compare", help="Exit with 1 if a score is worse than committed.")] = False,
    output: Annotated[Path, Option("--output", "-o", help="For all but --full.")] = SCRATCH,
) -> None:
    """Measure accuracy and speed beside the peers, and print the tables. Repeat the command to resume."""
    if unknown := set(names or ()).difference(NAMES):
        raise BadParameter(f"no suite is called {', '.join(sorted(unknown))}; choose from {', '.join(NAMES)}")
    if full and (quick or add):
        raise BadParameter("--full goes with neither --quick nor --add")
    effort: Effort = "full" if full else "quick" if quick else "usual"
    folder, pages = (COMMITTED, figures.DOCS) if full else (output, output)
    suites = {name: with_added(load_suite(name), add) if add else load_suite(name) for name in names or NAMES}
    journal, worse = Journal(output / f"journal-{effort}-{'-'.join(names or ['all'])}.jsonl", add), list[str]()
    for suite in suites.values():
        results = run_suite(suite, effort, folder, Choice(table, method), journal)
        worse += losses(suite, results.scored, Results.load(COMMITTED / f"{suite.name}.json").scored)
        results.save(folder)
        figures.draw_sweeps(suite, results, pages)
        typer.echo(tables.section(suite, results, pages))
    (pages / "benchmarks.md").write_text(page_of(folder, suites), encoding="utf-8")
    journal.finish()
    typer.echo(f"Written to {pages / 'benchmarks.md'}")
    if compare:
        typer.echo("\n".join(f"Worse: {line}" for line in worse) or "No score is worse than the committed one.")
        raise typer.Exit(bool(worse))


if __name__ == "__main__":
    typer.run(main)
