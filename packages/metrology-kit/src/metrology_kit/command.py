"""What the commands have in common. It imports little, so that `--help` is quick."""

import atexit
import gc
import inspect
import logging
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from functools import partial, wraps
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from metrology_kit.errors import MetrologyError

LIMIT_EXCEEDED, REFUSED = 1, 2

Command: TypeAlias = Callable[..., None]

Inputs = Annotated[list[str], typer.Argument(help="Files, folders or globs.", show_default=False)]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The model's folder.")]
Minutes = Annotated[float | None, typer.Option(help="Of training. Default: 30, unless --steps is given.")]
Steps = Annotated[int | None, typer.Option(help="End after this many steps.")]
LearningRate = Annotated[float | None, typer.Option(min=0, help="At its peak. Default: the network's own.")]
Seed = Annotated[int, typer.Option(min=0)]


@dataclass(frozen=True)
class Finish:
    """Where the results go. None of it changes a figure."""

    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Gets one folder per result.")] = Path(
        "results"
    )
    report: Annotated[bool, typer.Option("--report/--no-report", help="Write the HTML report.")] = True
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as JSON, not as a table.")] = False
    processes: Annotated[int, typer.Option("--jobs", "-j", min=1, help="Inputs to measure at once.")] = 1
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Measure on this Dask cluster.")] = None
    redo: Annotated[bool, typer.Option("--redo", help="Measure again what an earlier run finished.")] = False


def make_app(package: str, summary: str) -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )

    def show_version(asked: bool) -> None:
        if asked:
            from importlib.metadata import version

            typer.echo(f"{package} {version(package)}")
            raise typer.Exit

    @app.callback(help=summary)
    def main(
        version: Annotated[
            bool, typer.Option("--version", callback=show_version, is_eager=True, help="Print the version.")
        ] = False,
    ) -> None:
        if isinstance(sys.stdout, TextIOWrapper):  # a name that the console cannot show must not end the run
            sys.stdout.reconfigure(errors="backslashreplace")
        say_notices()
        atexit.register(gc.freeze)  # a last search of the libraries for garbage would take a seventh of a short run

    return app


def grouped(command: Command, *, without: Collection[str] = ()) -> Command:
    """Each parameter that is a dataclass stands for its fields, as options. A refusal ends the command."""
    own = inspect.signature(command).parameters.values()
    groups = {
        each: [field for field in inspect.signature(each.annotation).parameters.values() if field.name not in without]
        for each in own
        if isinstance(each.annotation, type) and is_dataclass(each.annotation)
    }

    @wraps(command)
    def run(**options: Any) -> None:
        with refusals():
            filled = {
                group.name: group.annotation(**{field.name: options.pop(field.name) for field in fields})
                for group, fields in groups.items()
            }
            command(**options, **filled)

    listed = [*(each for each in own if each not in groups), *chain(*groups.values())]
    vars(run)["__signature__"] = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in listed])
    run.__annotations__ = {each.name: each.annotation for each in listed}
    return run


single = partial(grouped, without=("processes", "scheduler", "redo"))
"""For a command that makes one result."""
scoring = partial(grouped, without=("processes", "scheduler", "redo", "report"))


def numbers(option: str, text: str, count: int | None = None) -> list[float]:
    """As typed for an option, with commas or spaces between them."""
    try:
        found = [float(word) for word in re.split(r"[,\s]+", text.strip(" ,()[]"))]
    except ValueError:
        found = []
    if not found or count not in (None, len(found)):
        wanted = "one number" if count == 1 else f"{count or 'several'} numbers with commas between them"
        raise MetrologyError(f"{option} takes {wanted}, with a point for decimals; got {text!r}")
    return found


def say_notices() -> None:
    """Print what the libraries log for a person who waits, such as that they compile."""
    logger = logging.getLogger("metrology_kit")
    logger.setLevel(logging.INFO)
    logger.propagate, logger.handlers = False, [logging.StreamHandler()]
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # a damaged file gets one line, which is ours


def say_refusal(message: str) -> None:
    typer.echo("Refused: " + " ".join(message.split()), err=True)


@contextmanager
def refusals() -> Iterator[None]:
    """End the command with one line and exit code 2 on a refusal."""
    try:
        yield
    except (MetrologyError, OSError) as error:
        say_refusal(str(error))
        raise typer.Exit(REFUSED) from None
