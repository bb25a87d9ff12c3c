"""The `pcb-detect` command line: options only. The work is in `commands`, imported when it is needed."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from metrology_kit.command import Finish, Inputs, Minutes, ModelOutput, Steps, grouped, make_app, scoring, single
from pcb_detect.settings import Inspection, MinScore, Model, Recipe, TracePx

app = make_app("pcb-detect", "Find defects in photos of bare circuit boards.")

Data = Annotated[Path, Argument(help="A data set's folder, COCO file, YOLO data.yaml, or list of pictures.")]


@app.command()
@grouped
def detect(inputs: Inputs, inspection: Inspection, finish: Finish) -> None:
    """Judge each board, and list its defects."""
    from pcb_detect.commands.detecting import detect_files

    detect_files(inputs, inspection, finish)


@app.command()
@grouped
def train(
    data: Data,
    recipe: Recipe,
    output: ModelOutput = Path("model"),
    minutes: Minutes = None,
    steps: Steps = None,
    val: Annotated[
        str | None,
        Option(help="Data that chooses the threshold, or 'none'. Default: the val part, or a tenth held out."),
    ] = None,
    min_score: Annotated[float | None, Option(min=0, max=1, help="The model's threshold. Default: from --val.")] = None,
) -> None:
    """Train on VOC, COCO, YOLO or DeepPCB labels. Repeat the command to resume."""
    from pcb_detect.commands.training import train_model

    train_model(data, output, recipe, minutes, steps, val, min_score)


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
