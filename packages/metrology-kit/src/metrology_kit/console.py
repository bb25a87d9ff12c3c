"""Running a batch for a person or a script: progress, the closing table, and the exit code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from typing import Any, TypeAlias, TypeVar

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from metrology_kit.batch import Job, Outcome, Work, run_batch
from metrology_kit.command import LIMIT_EXCEEDED, REFUSED, Finish, say_refusal
from metrology_kit.outputs import to_json

Item = TypeVar("Item")
Summary: TypeAlias = Callable[[Mapping[str, Any]], Mapping[str, str]]
"""Picks the table's cells, by heading, out of one result."""


def result_header(tool: str, command: str, schema: int) -> dict[str, Any]:
    """The keys that open every result.json."""
    return {"schema": schema, "tool": tool, "version": version(tool), "command": command}


def progress(items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
    """Shows a bar on a terminal, and nothing elsewhere."""
    console = Console(stderr=True)
    return track(items, doing, total, console=console, transient=True, disable=not console.is_terminal)


def run_command(jobs: Sequence[Job], work: Work, summary: Summary, finish: Finish) -> None:
    """Results may hold `notes`, which are printed, and `exceeded`, the user's limits that they fail."""
    outcomes = list(progress(run_batch(jobs, work, finish.output, processes=finish.processes), "Measuring", len(jobs)))
    done = [outcome for outcome in outcomes if outcome.refusal is None]
    if finish.as_json:
        records = [_record(outcome) for outcome in outcomes]
        typer.echo(to_json(records))
    elif done:
        _print_table(done, summary)
        typer.echo(f"Written to {done[0].folder if len(outcomes) == 1 else finish.output}")
    for outcome in outcomes:
        if outcome.refusal is not None:
            say_refusal(f"{outcome.job.name}: {outcome.refusal}")
    if len(done) < len(outcomes):
        raise typer.Exit(REFUSED)
    if any(outcome.result.get("exceeded") for outcome in done):
        raise typer.Exit(LIMIT_EXCEEDED)


def _record(outcome: Outcome) -> dict[str, object]:
    if outcome.refusal is not None:
        return {"name": outcome.job.name, "source": outcome.job.source, "refusal": outcome.refusal}
    return {"name": outcome.job.name, "folder": outcome.folder, **outcome.result}


def _print_table(outcomes: Sequence[Outcome], summary: Summary) -> None:
    rows = [{"": outcome.folder.name, **summary(outcome.result)} for outcome in outcomes]
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    if len(rows) == 1:  # one result reads better down the page
        lines = [list(pair) for pair in rows[0].items()]
    table = Table(*lines[0], box=None, pad_edge=False) if len(rows) > 1 else Table.grid(padding=(0, 2))
    for line in lines[len(rows) > 1 :]:
        table.add_row(*map(Text, line))
    console = Console()
    Console(width=console.width if console.is_terminal else 1000).print(table)

    remarks: dict[str, list[str]] = {}
    for outcome in outcomes:
        for remark in (*outcome.result.get("notes", ()), *outcome.result.get("exceeded", ())):
            remarks.setdefault(remark, []).append(outcome.folder.name)
    for remark, names in remarks.items():
        typer.echo(remark if len(names) == len(outcomes) else f"{', '.join(names)}: {remark}")
