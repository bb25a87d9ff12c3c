"""`python -m benchmarks.train NAME`, which `nox -s train` calls. It writes build/models/NAME, and resumes."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from benchmarks.data import deeppcb, pku_list
from benchmarks.parts import MODELS, Unavailable
from metrology_kit.command import refusals

EQUAL_MINUTES = 20

Recipe: TypeAlias = Callable[[Path], None]


def _command(line: str, data: Callable[[], Path] | None = None, processes: int = 1) -> Recipe:
    def run(folder: Path) -> None:
        program, *options = line.split()
        launcher = ["torchrun", "--standalone", f"--nproc-per-node={processes}", "--no-python"] * (processes > 1)
        words = [*launcher, program, "train", *([str(data())] if data else []), "-o", str(folder), *options]
        if code := subprocess.run(words, check=False).returncode:
            raise typer.Exit(code)

    return run


def _baseline(module: str, kind: str) -> Recipe:
    return lambda folder: import_module(f"benchmarks.baselines.{module}").train_baseline(kind, folder, EQUAL_MINUTES)


def _shipped_detector(folder: Path) -> None:
    """In three runs. The first, without two of the boards, chose the threshold."""
    first, second = (folder.with_name(f"{folder.name}-{run}") for run in ("first", "second"))
    _command("pcb-detect --from imagenet --minutes 28 --val none --simulated 0.5", partial(pku_list, ("06", "09")), 2)(
        first
    )
    line = "pcb-detect --val none --min-score 0.68 --from"
    _command(f"{line} {os.path.relpath(first)} --minutes 60 --learning-rate 0.0008 --seed 1", pku_list, 2)(second)
    _command(f"{line} {os.path.relpath(second)} --steps 6000 --learning-rate 0.0005 --seed 2", pku_list)(folder)


def _longer_on_deeppcb(folder: Path) -> None:
    RECIPES["pcb-deeppcb"](first := folder.with_name("pcb-deeppcb"))
    _command(f"pcb-detect --from {os.path.relpath(first)} --templates --minutes 50 --seed 1", deeppcb)(folder)


DENSE = {
    "pdi-guided": ("pdi-unwrap --model guided", 40),
    "pdi-aspp-cnn": ("pdi-unwrap --model aspp-cnn --batch 4", 26),
    "dhm-guided": ("dhm-unwrap --model guided", 45),
    "dhm-umnet": ("dhm-unwrap --model umnet --batch 4", 62),
}
RECIPES: dict[str, Recipe] = {
    **{name: _command(f"{line} --from scratch --minutes {minutes}") for name, (line, minutes) in DENSE.items()},
    **{f"{name}-20": _command(f"{line} --from scratch --minutes {EQUAL_MINUTES}") for name, (line, _) in DENSE.items()},
    "pdi-unet": _baseline("dense", "unet"),
    "pdi-deeplab": _baseline("dense", "deeplab"),
    "dhm-dlpu": _baseline("dense", "dlpu"),
    "ct-unet": _command("ct-quadric --from scratch --steps 1500"),
    "pcb-shipped": _shipped_detector,
    "pcb-paper": _command("pcb-detect --config paper --val none --minutes 30", pku_list),
    **{f"pcb-{kind}": _baseline("detectors", kind) for kind in ("slim", "no-bfp", "vgg", "ssd", "yolo")},
    "pcb-deeppcb": _command("pcb-detect --minutes 42", deeppcb),
    "pcb-deeppcb-long": _longer_on_deeppcb,
}


def main(name: Annotated[str, typer.Argument(help=f"One of {', '.join(RECIPES)}.")]) -> None:
    """Train one network. Each process takes one core, unless OMP_NUM_THREADS says otherwise."""
    if name not in RECIPES:
        raise typer.BadParameter(f"choose from {', '.join(RECIPES)}")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", os.environ["OMP_NUM_THREADS"])
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with refusals():
        try:
            RECIPES[name](MODELS / name)
        except Unavailable as reason:
            raise typer.BadParameter(str(reason)) from None


if __name__ == "__main__":
    typer.run(main)
