"""What the commands have in common. It imports little, so that `--help` is quick."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, Self

import typer

from metrology_kit.errors import MetrologyError

LIMIT_EXCEEDED, REFUSED = 1, 2

Inputs = Annotated[list[str], typer.Argument(help="Files, folders or globs.", show_default=False)]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Gets one folder per result.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON, not as a table.")]
Processes = Annotated[int, typer.Option("--jobs", "-j", min=1, help="Inputs to measure at once.")]
WithReport = Annotated[bool, typer.Option("--report/--no-report", help="Write the HTML report.")]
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

    output: Path
    report: bool = True
    as_json: bool = False
    processes: int = 1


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

    return app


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
