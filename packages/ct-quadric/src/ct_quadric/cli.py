"""The `ct-quadric` command line: options only. The work is in `commands`, imported when it is needed."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ct_quadric.commands.settings import FeatureSettings, FitSettings, InterfaceSettings, Reading
from metrology_kit.command import (
    Batch,
    Finish,
    Inputs,
    LearningRate,
    Minutes,
    ModelOutput,
    Seed,
    Start,
    Steps,
    Width,
    batch,
    make_app,
    refusals,
    scoring,
    single,
)

app = make_app("ct-quadric", "Curved surfaces in CT volumes and in lists of points, each with its uncertainty.")

Spacing = Annotated[
    str | None, Option(metavar="Z,Y,X", help="The voxel size, or one number for cubes. Default: the file's.")
]
SpacingUncertainty = Annotated[float | None, Option(help="Its relative standard deviation, such as 0.0005.")]
RawShape = Annotated[str | None, Option(metavar="Z,Y,X", help="The number of voxels in a raw file.")]
RawType = Annotated[str | None, Option(help="Their type, such as uint16, or >f4 for big-endian floats.")]
Shape = Annotated[str, Option(help="plane, sphere, cylinder, cone, paraboloid, ellipsoid or quadric.")]
Model = Annotated[str, Option(metavar="NAME|DIR", help="The U-Net of the method paper, or a folder from `train`.")]
Labelled = Annotated[
    Path | None, Argument(help="Holds scans/NAME and masks/NAME, which marks one material. Default: simulated scans.")
]


@app.command()
@batch
def interface(
    finish: Finish,
    inputs: Inputs,
    spacing_mm: Spacing = None,
    spacing_uncertainty: SpacingUncertainty = None,
    up: Annotated[str | None, Option(metavar="+z|-z", help="+z if the last slice is on top.")] = None,
    region_mm: Annotated[
        str | None, Option(metavar="X0,Y0,Z0,X1,Y1,Z1", help="Round one container and one interface. Or Z0,Z1.")
    ] = None,
    shape: Annotated[str, Option(help="Such as plane, sphere, paraboloid, ellipsoid or quadric.")] = "auto",
    method: Annotated[str, Option(help="grey, or the published paper.")] = "grey",
    model: Model = "unet",
    raw_shape: RawShape = None,
    raw_type: RawType = None,
) -> None:
    """Measure the interface between two materials in a round container."""
    options = locals()
    from ct_quadric.commands.interfaces import measure_interfaces

    measure_interfaces(inputs, Reading.of(options), InterfaceSettings.of(options), finish)


@app.command()
@batch
def feature(
    finish: Finish,
    inputs: Inputs,
    shape: Shape,
    near_mm: Annotated[
        list[str],
        Option(metavar="X,Y,Z", help="Inside the feature, from the first voxel's centre. Repeat it for several."),
    ],
    spacing_mm: Spacing = None,
    spacing_uncertainty: SpacingUncertainty = None,
    raw_shape: RawShape = None,
    raw_type: RawType = None,
) -> None:
    """Fit a shape to a bore, a rod, a void or a face in a volume."""
    options = locals()
    from ct_quadric.commands.features import measure_features

    measure_features(inputs, Reading.of(options), FeatureSettings.of(options), finish)


@app.command()
@batch
def fit(
    finish: Finish,
    inputs: Inputs,
    shape: Shape,
    robust: Annotated[bool, Option("--robust", help="Leave out points that lie far from the others' surface.")] = False,
) -> None:
    """Fit a shape to lists of x, y, z, by orthogonal distances."""
    options = locals()
    from ct_quadric.commands.fits import fit_files

    fit_files(inputs, FitSettings.of(options), finish)


@app.command()
def train(
    data: Labelled = None,
    output: ModelOutput = Path("model"),
    minutes: Minutes = None,
    steps: Steps = None,
    start: Start = None,
    width: Width = 1.0,
    batch: Batch = 8,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
) -> None:
    """Train the U-Net of the method paper. Repeat the command to resume."""
    options = locals()
    with refusals():
        from metrology_kit.training import require
        from metrology_kit.training.runs import Recipe

        require("ct-quadric")
        from ct_quadric.training.run import train_unet

        train_unet(data, output, Recipe.of(options | {"model": "unet"}))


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
