"""The commands that every package with an unwrapping network has: options only."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from metrology_kit.command import Finish, Inputs, ModelOutput, grouped, scoring
from metrology_kit.training import require
from metrology_kit.training.runs import Recipe
from psi_core.commands.settings import Wrapping

Model = Annotated[str, Option(metavar="NAME|DIR", help="A shipped model, or a folder from `train`.")]
Denoise = Annotated[bool, Option("--denoise", help="Estimate the noise-free phase, and not only its cycles.")]
Pairs = Annotated[
    Path | None,
    Argument(help="Holds wrapped/NAME and truth/NAME, as TIFF or .npy in radians. Default: simulated maps."),
]


def add_network_commands(app: Typer, package: str, published: str) -> None:
    """`unwrap`, `train` and `evaluate`. `published` names the model of the package's paper."""

    @app.command(help=f"Unwrap maps of wrapped phase, with the model guided or {published}.")
    @grouped
    def unwrap(
        inputs: Inputs, wrapping: Wrapping, finish: Finish, model: Model = "guided", denoise: Denoise = False
    ) -> None:
        from psi_core.commands.solvers import Learned
        from psi_core.commands.unwrapping import unwrap_files

        unwrap_files(inputs, Learned(package, model, denoise), wrapping, finish)

    @app.command()
    @grouped
    def train(
        recipe: Recipe,
        data: Pairs = None,
        output: ModelOutput = Path("model"),
        model: Annotated[str, Option(help=f"The network: guided or {published}.")] = "guided",
    ) -> None:
        """Train on your own pairs, or on simulated ones. Repeat the command to resume."""
        require(package.replace("_", "-"))
        import_module(f"{package}.training.run").train_unwrapper(data, output, model, recipe)

    @app.command()
    @scoring
    def evaluate(finish: Finish, data: Pairs = None, model: Model = "guided", denoise: Denoise = False) -> None:
        """Score a model on pairs with a known truth, beside psi-core's own unwrapping."""
        from psi_core.commands.evaluating import evaluate_model
        from psi_core.commands.solvers import Learned

        evaluate_model(data, Learned(package, model, denoise), finish)
