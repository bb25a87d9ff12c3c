"""The `pcb-detect` command line: options only. The work is in `commands`, imported when it is needed."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from metrology_kit.command import (
    Finish,
    Inputs,
    LearningRate,
    Minutes,
    ModelOutput,
    Seed,
    Steps,
    batch,
    make_app,
    refusals,
    scoring,
    single,
)
from pcb_detect.settings import Inspection, Recipe

app = make_app("pcb-detect", "Find defects in photos of bare circuit boards.")

Data = Annotated[Path, Argument(help="A data set's folder, COCO file, YOLO data.yaml, or list of pictures.")]
Model = Annotated[Path | None, Option(metavar="DIR", help="A folder from `train`. Default: the shipped model.")]
MinScore = Annotated[float | None, Option(help="From 0 to 1. Default: the model's own, from validation data.")]
TracePx = Annotated[float | None, Option(help="The traces' width, which sets the scale. Default: measured.")]


@app.command()
@batch
def detect(
    finish: Finish,
    inputs: Inputs,
    golden: Annotated[Path | None, Option(help="A photo of a good board of the same design.")] = None,
    model: Model = None,
    min_score: MinScore = None,
    trace_px: TracePx = None,
    fail_on_defect: Annotated[bool, Option("--fail-on-defect", help="Exit with 1 if a board has a defect.")] = False,
) -> None:
    """Judge each board, and list its defects."""
    options = locals()
    from pcb_detect.commands.detecting import detect_files

    detect_files(inputs, Inspection.of(options), finish)


@app.command()
def train(
    data: Data,
    output: ModelOutput = Path("model"),
    minutes: Minutes = None,
    steps: Steps = None,
    val: Annotated[
        str | None,
        Option(help="Data that chooses the threshold, or 'none'. Default: the val part, or a tenth held out."),
    ] = None,
    min_score: Annotated[float | None, Option(min=0, max=1, help="The model's threshold. Default: from --val.")] = None,
    start: Annotated[
        str | None, Option("--from", help="'imagenet' or a model's folder. Default: the shipped model.")
    ] = None,
    config: Annotated[str, Option(help="slim, paper, or an MMDetection config like them.")] = "slim",
    simulated: Annotated[
        float | None, Option(help="Share of simulated patches. Default: 0.45 for the shipped classes, else 0.")
    ] = None,
    fixed_scale: Annotated[
        bool | None, Option("--fixed-scale/--measured-scale", help="One camera, or any. Default: from the boxes.")
    ] = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
) -> None:
    """Train on VOC, COCO, YOLO or DeepPCB labels. Repeat the command to resume."""
    options = locals()
    with refusals():
        from pcb_detect.commands.training import train_model

        train_model(data, output, Recipe.of(options), minutes, steps, val, min_score)


@app.command()
@scoring
def evaluate(
    finish: Finish,
    data: Data,
    model: Model = None,
    iou: Annotated[float, Option(help="For AP and recall; DeepPCB's makers use 0.33.")] = 0.5,
    min_score: MinScore = None,
    trace_px: TracePx = None,
    templates: Annotated[bool, Option("--templates", help="Use DeepPCB's templates as golden boards.")] = False,
) -> None:
    """Score a model on labelled pictures."""
    from pcb_detect.commands.evaluating import evaluate_model

    inspection = Inspection(model, None, min_score, trace_px)
    evaluate_model(data, inspection, iou, templates, finish)


@app.command()
@single
def demo(finish: Finish) -> None:
    """Render a board with defects, inspect it, and compare with the truth."""
    from pcb_detect.commands.demo import run_demo

    run_demo(finish)
