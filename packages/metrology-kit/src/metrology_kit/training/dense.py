"""Training a network that answers at every pixel."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
import typer
from mmengine.model import BaseModel
from numpy.random import Generator
from torch import Tensor, nn

from metrology_kit.arrays import Array, positive
from metrology_kit.errors import MetrologyError
from metrology_kit.models import CPU_WEIGHTS, WEIGHTS, Model, Shelf
from metrology_kit.outputs import staging
from metrology_kit.training.export import export_onnx, exported_weights, quantize_onnx
from metrology_kit.training.loop import Budget, Schedule, compute_spent, first_process_first, join_processes, train
from metrology_kit.training.runs import Recipe, claim

CALIBRATION_MAPS = 32
TUNING_RATE = 0.1
"""Of the learning rate, when a run starts from a trained model."""

Draw: TypeAlias = Callable[[Generator], tuple[Array, Array]]
"""One example: the network's (channel, row, column) input, and the truth that its loss takes."""


@dataclass(frozen=True)
class Course:
    """A network, and how it learns."""

    network: nn.Module
    loss: Callable[[Tensor, Tensor], Tensor]
    """Of the network's output and the truth."""
    optimizer: Mapping[str, Any]
    schedule: Schedule = field(default_factory=Schedule)
    quantized: str | None = None
    """The part of it that runs in 8 bits on a processor."""


def train_dense(
    shelf: Shelf, kind: str, build: Callable[[float], Course], draw: Draw, folder: Path, recipe: Recipe, data: object
) -> None:
    """Train, going on from the checkpoint if `folder` holds the same run, and write the model there.

    Args:
        build: Takes the recipe's width.
        data: Says in the model's description what `draw` draws from.
    """
    if kind not in shelf.kinds:
        raise MetrologyError(f"--model is {' or '.join(shelf.kinds)}; to go on from a model's folder, give --from")
    budget, record = Budget.of(recipe.minutes, recipe.steps), {"model": kind, **asdict(recipe), "data": data}
    del record["minutes"], record["steps"]
    torch.manual_seed(recipe.seed)
    course = build(positive("--width", recipe.width))
    if recipe.start != "scratch":
        _start_from(shelf.load(recipe.start or kind), course.network, kind, recipe.width)
    with first_process_first():
        claim(folder, record)

    rate = recipe.learning_rate or course.optimizer["lr"] * (1 if recipe.start == "scratch" else TUNING_RATE)
    wrapper: dict[str, Any] = {"optimizer": {**course.optimizer, "lr": rate}, "clip_grad": {"max_norm": 2.0}}
    if torch.cuda.is_available():
        wrapper["type"] = "AmpOptimWrapper"
    spent = train(
        _Supervised(course), _Batches(draw, recipe.batch), folder / "work", budget=budget, optimizer=wrapper,
        schedule=course.schedule, seed=recipe.seed,
    )  # fmt: skip
    if not join_processes():
        with staging(folder / "work" / "model") as scratch:
            export_dense(course.network, draw, scratch / WEIGHTS)
            if course.quantized:
                examples = (draw(np.random.default_rng(seed))[0][None] for seed in range(CALIBRATION_MAPS))
                quantize_onnx(scratch / WEIGHTS, scratch / CPU_WEIGHTS, examples, part=course.quantized)
            shelf.describe(scratch, kind, record | compute_spent(spent))
            for file in list(scratch.iterdir()):
                file.replace(folder / file.name)
        typer.echo(f"Written to {folder}; give it to the other commands as --model.")


def _start_from(model: Model, network: nn.Module, kind: str, width: float) -> None:
    if (model.kind, model.training["width"]) != (kind, width):
        raise MetrologyError(
            f"the model to start from is {model.kind} of width {model.training['width']:g}; "
            "ask for the same, or give --from scratch"
        )
    weights = exported_weights(model.folder / WEIGHTS)
    own = network.state_dict()
    network.load_state_dict({name: own[name] if "num_batches" in name else weights[name] for name in own})


def widened(widths: Iterable[int], factor: float) -> list[int]:
    """In multiples of 8, which processors like."""
    return [8 * max(round(width * factor / 8), 1) for width in widths]


def export_dense(network: nn.Module, draw: Draw, path: Path) -> None:
    """For inputs of any size that the network takes."""
    example, sizes = draw(np.random.default_rng(0))[0], {2: "rows", 3: "columns"}
    plain = network.cpu().to(memory_format=torch.contiguous_format)
    export_onnx(plain, torch.from_numpy(example[None]), path, axes={"input": sizes, "output": sizes})


def convolution(inputs: int, outputs: int, size: int = 3, act: type[nn.Module] = nn.ReLU, **options: Any) -> nn.Module:
    """With batch normalisation, and padded so that only a stride changes the map's size."""
    padding = options.pop("padding", options.get("dilation", 1) * (size // 2))
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=padding, bias=False, **options), nn.BatchNorm2d(outputs), act()
    )


class ResidualPair(nn.Module):
    """Two 3x3 convolutions beside a shortcut."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.pair = nn.Sequential(convolution(inputs, outputs), convolution(outputs, outputs, act=nn.Identity))
        self.shortcut = nn.Identity() if inputs == outputs else convolution(inputs, outputs, 1, nn.Identity)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu(self.pair(maps) + self.shortcut(maps))


class _Supervised(BaseModel):  # type: ignore[misc]
    def __init__(self, course: Course) -> None:
        super().__init__()
        self.network = course.network.to(memory_format=torch.channels_last)
        self.loss = course.loss

    def forward(self, inputs: Tensor, truth: Tensor, mode: str) -> dict[str, Tensor]:
        output = self.network(inputs.contiguous(memory_format=torch.channels_last))
        return {"loss": self.loss(output.float(), truth)}


@dataclass(frozen=True)
class _Batches:
    draw: Draw
    size: int

    def __call__(self, rng: Generator) -> dict[str, Tensor]:
        inputs, truth = zip(*(self.draw(rng) for _ in range(self.size)), strict=True)
        return {"inputs": torch.from_numpy(np.stack(inputs)), "truth": torch.from_numpy(np.stack(truth))}
