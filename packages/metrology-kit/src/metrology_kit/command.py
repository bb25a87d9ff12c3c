"""What the commands have in common. It imports little, so that `--help` is quick."""

import inspect
import logging
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import wraps
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import typer

from metrology_kit.errors import MetrologyError

LIMIT_EXCEEDED, REFUSED = 1, 2

Command: TypeAlias = Callable[..., None]

Inputs = Annotated[list[str], typer.Argument(help="Files, folders or globs.", show_default=False)]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Gets one folder per result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON, not as a table.")]
Processes = Annotated[int, typer.Option("--jobs", "-j", min=1, help="Inputs to measure at once.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Measure on this Dask cluster.")]
Redo = Annotated[bool, typer.Option("--redo", help="Measure again what an earlier run finished.")]
WithReport = Annotated[bool, typer.Option("--report/--no-report", help="Write the HTML report.")]
ModelOutput = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The model's folder.")]
Minutes = Annotated[float | None, typer.Option(help="Of training. Default: 30, unless --steps is given.")]
Steps = Annotated[int | None, typer.Option(help="End after this many steps.")]
Start = Annotated[str | None, typer.Option("--from", help="'scratch' or a model's folder. Default: the shipped model.")]
Width = Annotated[float, typer.Option(help="Of the layers, against the shipped model's. Needs --from scratch.")]
Batch = Annotated[int, typer.Option(min=2, help="Pictures a step.")]
LearningRate = Annotated[float | None, typer.Option(min=0, help="At its peak. Default: the network's own.")]
Seed = Annotated[int, typer.Option(min=0)]
DEFAULT_OUTPUT = Path("results")


@dataclass(frozen=True)
class Group:
    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Pick this group's fields out of a command's options; each must be there."""
        return cls(**{field.name: options[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Finish(Group):
    """Where the results go. None of it changes a figure."""

    output: Output = DEFAULT_OUTPUT
    report: WithReport = True
    as_json: AsJson = False
    processes: Processes = 1
    scheduler: Scheduler = None
    redo: Redo = False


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

    return app


def finishing(*names: str) -> Callable[[Command], Command]:
    """Give a command these options of `Finish`, or all, in place of its parameter `finish`. Refusals end it."""

    def extend(command: Command) -> Command:
        @wraps(command)
        def run(**options: Any) -> None:
            with refusals():
                command(finish=Finish(**{each.name: options.pop(each.name) for each in added}), **options)

        added = [each for each in inspect.signature(Finish).parameters.values() if not names or each.name in names]
        own = [each for each in inspect.signature(command).parameters.values() if each.name != "finish"]
        return _with_parameters(run, [*own, *added])

    return extend


batch = finishing()
single = finishing("output", "report", "as_json")
scoring = finishing("output", "as_json")


def with_options_of(other: Command, *, but: str) -> Callable[[Command], Command]:
    """Fill a command's `**options` with another's. Its own stand in place of the one called `but`."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        lent = inspect.signature(other).parameters.values()
        return _with_parameters(
            command, [each for option in lent for each in (own if option.name == but else [option])]
        )

    return extend


def _with_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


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
