"""`train`."""

from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import typer

from metrology_kit.training import require
from pcb_detect.commands.evaluating import check_classes, detect_all, summary
from pcb_detect.detector import Detector
from pcb_detect.evaluation import best_threshold, evaluate
from pcb_detect.labels import read_examples
from pcb_detect.labels.example import Example, box_counts
from pcb_detect.settings import Recipe

MOST_HELD_OUT = 60


def train_model(
    data: Path,
    folder: Path,
    recipe: Recipe,
    minutes: float | None,
    steps: int | None,
    val: str | None,
    min_score: float | None,
) -> None:
    require("pcb-detect", "mmdet", "mmcv", "torchvision")
    examples, held = _divide(data, val)
    check_classes(held, list(box_counts(examples)))

    from metrology_kit.training.loop import Budget, join_processes
    from pcb_detect.training.run import train_detector

    budget = Budget.of(minutes, steps)
    first = join_processes() == 0
    if first:
        typer.echo(_overview(examples, held), err=True)
    facts = train_detector(examples, folder, recipe, budget)
    if not first:
        return
    facts = replace(facts, min_score=facts.min_score if min_score is None else min_score)
    if held:
        found, notes = detect_all(Detector.load(folder), held, templates=recipe.templates)
        chosen = best_threshold(found, held) if min_score is None else min_score
        scores = asdict(evaluate(found, held, min_score=chosen))
        facts = replace(facts, min_score=chosen, training=facts.training | {"validation": scores})
        for line in [
            "On the validation pictures:",
            *(f"{name:24}{text}" for name, text in summary(scores).items()),
            *notes,
        ]:
            typer.echo(line)
    elif min_score is None:
        typer.echo(f"With no validation pictures, the threshold stays at {facts.min_score}.")
    facts.save(folder)
    typer.echo(f"Written to {folder}; give it to `pcb-detect detect` as --model.")


def _divide(data: Path, val: str | None) -> tuple[list[Example], list[Example]]:
    """Pictures to train on, and others to validate on."""
    examples = read_examples(data, "train")
    if val is not None:
        held = [] if val.lower() == "none" else read_examples(val, "validate") or read_examples(val, "evaluate")
    elif not (held := read_examples(data, "validate")):
        order = np.random.default_rng(0).permutation(len(examples))
        counts = Counter(label for example in examples for label in set(example.labels))
        common = [examples[index] for index in order if all(counts[label] >= 10 for label in examples[index].labels)]
        held = common[: min(len(examples) // 10, MOST_HELD_OUT)]
    apart = {example.image for example in held}
    return [example for example in examples if example.image not in apart], held


def _overview(examples: list[Example], held: list[Example]) -> str:
    counts = box_counts(examples)
    good = sum(not example.labels for example in examples)
    return (
        f"Training on {len(examples)} pictures, {good} of them good boards, and validating on {len(held)}. "
        f"Boxes: {', '.join(f'{count} {label}' for label, count in counts.items())}."
    )
