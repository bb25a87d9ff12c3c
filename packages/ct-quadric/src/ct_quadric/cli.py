"""The `ct-quadric` command line: options only. The work is in `commands`, imported when it is needed."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ct_quadric.commands.settings import FeatureSettings, FitSettings, InterfaceSettings, Model, Reading
from metrology_kit.command import Finish, Inputs, ModelOutput, grouped, make_app, scoring, single
from metrology_kit.training import require
from metrology_kit.training.runs import Recipe

app = make_app("ct-quadric", "Curved surfaces in CT volumes and in lists of points, each with its uncertainty.")

Labelled = Annotated[
    Path | None, Argument(help="Holds scans/NAME and masks/NAME, which marks one material. Default: simulated scans.")
]


@app.command()
@grouped
def interface(inputs: Inputs, reading: Reading, settings: InterfaceSettings, finish: Finish) -> None:
    """Measure the interface between two materials in a round container."""
    from ct_quadric.commands.interfaces import measure_interfaces

    measure_interfaces(inputs, reading, settings, finish)


@app.command()
@grouped
def feature(inputs: Inputs, settings: FeatureSettings, reading: Reading, finish: Finish) -> None:
    """Fit a shape to a bore, a rod, a void or a face in a volume."""
    from ct_quadric.commands.features import measure_features

    measure_features(inputs, reading, settings, finish)


@app.command()
@grouped
def fit(inputs: Inputs, settings: FitSettings, finish: Finish) -> None:
    """Fit a shape to lists of x, y, z, by orthogonal distances."""
    from ct_quadric.commands.fits import fit_files

    fit_files(inputs, settings, finish)


@app.command()
@grouped
def train(recipe: Recipe, data: Labelled = None, output: ModelOutput = Path("model")) -> None:
    """Train the U-Net of the method paper. Repeat the command to resume."""
    require("ct-quadric")
    from ct_quadric.training.run import train_unet

    train_unet(data, output, recipe)


@app.command()
@scoring
def evaluate(finish: Finish, data: Labelled = None, model: Model = "unet") -> None:
    """Score the U-Net's segmentation, beside region growing."""
    from ct_quadric.commands.evaluating import evaluate_model

    evaluate_model(data, model, finish)


@app.command()
@single
def demo(finish: Finish) -> None:
    """Simulate a scan of a crystal under its melt, measure it, and compare with the truth."""
    from ct_quadric.commands.demo import run_demo

    run_demo(finish)
