"""Running a batch for a person or a script: progress, the closing table, and the exit code."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

import typer
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from metrology_kit.batch import Outcome, Summary, run_batch
from metrology_kit.command import LIMIT_EXCEEDED, REFUSED, Finish, say_refusal
from metrology_kit.jobs import Job, Work
from metrology_kit.outputs import to_json
from metrology_kit.overview import write_overview

Item = TypeVar("Item")


def result_header(tool: str, command: str, schema: int) -> dict[str, Any]:
    """The keys that open every result.json."""
    return {"schema": schema, "tool": tool, "version": version(tool), "command": command}


def progress(items: Iterable[Item], doing: str, total: int) -> Iterable[Item]:
    """Shows a bar on a terminal, and nothing elsewhere."""
    console = Console(stderr=True)
    return track(items, doing, total, console=console, transient=True, disable=not console.is_terminal)


def run_command(jobs: Sequence[Job], work: Work, summary: Summary, finish: Finish) -> None:
    """Results may hold `notes`, which are printed, and `exceeded`, the user's limits that they fail."""
    done, refused = list[Outcome](), list[Outcome]()
    with SpooledTemporaryFile(2**20, "w+") as records:  # printed when the progress bar has gone
        for outcome in progress(run_batch(jobs, work, summary, finish), "Measuring", len(jobs)):
            if finish.as_json:
                records.write(("," if done or refused else "[") + "\n" + to_json(_record(outcome)))
            short = {key: outcome.result.get(key, ()) for key in ("summary", "notes", "exceeded")}
            (done if outcome.refusal is None else refused).append(replace(outcome, result=short))
        index = write_overview(finish.output, refused)
        with _while_read():
            if finish.as_json:
                records.seek(0)
                sys.stdout.writelines(chain(records, ["\n]\n"]))
            elif done:
                _print_table(done)
                if kept := sum(outcome.kept for outcome in done):
                    typer.echo(f"{kept} of {len(jobs)} kept from an earlier run, with the same input and settings.")
                typer.echo(f"Written to {done[0].folder if len(jobs) == 1 else index}")
    for outcome in refused:
        say_refusal(f"{outcome.job.name}: {outcome.refusal}")
    if refused:
        raise typer.Exit(REFUSED)
    if any(outcome.result["exceeded"] for outcome in done):
        raise typer.Exit(LIMIT_EXCEEDED)


@contextmanager
def _while_read() -> Iterator[None]:
    """The reader of a pipe may leave early, as `head` does. That is no refusal, and changes no exit code."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _record(outcome: Outcome) -> dict[str, object]:
    if outcome.refusal is not None:
        return {"name": outcome.job.name, "source": outcome.job.source, "refusal": outcome.refusal}
    return {"name": outcome.job.name, "folder": outcome.folder, **outcome.result}


def _print_table(outcomes: Sequence[Outcome]) -> None:
    rows = [{"": outcome.folder.name, **outcome.result["summary"]} for outcome in outcomes]
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    if len(rows) == 1:  # one result reads better down the page
        table, lines = Table.grid(padding=(0, 2)), [list(pair) for pair in rows[0].items()]
    else:
        table = Table(*headings, box=None, pad_edge=False)
        lines = [[row.get(heading, "") for heading in headings] for row in rows]
    for line in lines:
        table.add_row(*map(Text, line))
    console = Console()
    console.width = console.width if console.is_terminal else 1000
    with console.capture() as drawn:
        console.print(table)
    typer.echo(drawn.get(), nl=False)

    remarks: dict[str, list[str]] = {}
    for outcome in outcomes:
        for remark in (*outcome.result["notes"], *outcome.result["exceeded"]):
            remarks.setdefault(remark, []).append(outcome.folder.name)
    for remark, names in remarks.items():
        typer.echo(remark if len(names) == len(outcomes) else f"{', '.join(names)}: {remark}")
