"""The `psi-core` command line: options only. The work is in `commands`, imported when it is needed."""

from typing import Annotated

from typer import Option

from metrology_kit.command import Finish, Inputs, grouped, make_app, single
from psi_core.commands.settings import Analysis, Demodulation, Wrapping

app = make_app("psi-core", "From interferograms to a surface report.")

Method = Annotated[str, Option(help="Unwrapping: auto, goldstein, quality, dct or tie.")]


@app.command()
@grouped
def measure(
    inputs: Inputs, demodulation: Demodulation, analysis: Analysis, finish: Finish, method: Method = "auto"
) -> None:
    """Measure a surface from camera frames.

    A folder of pictures, or a multi-page file, is one measurement. One picture alone needs tilt fringes.
    """
    from psi_core.commands.solvers import Classical
    from psi_core.commands.surfaces import Frames, measure_frames

    measure_frames(inputs, Frames(demodulation, Classical(method)), analysis, finish)


@app.command()
@grouped
def analyze(
    inputs: Inputs,
    analysis: Analysis,
    finish: Finish,
    unit: Annotated[str | None, Option(help="Of a TIFF or .npy that states none: nm, um, mm, m or waves.")] = None,
) -> None:
    """Report on maps of heights: Zygo, 4D, CODE V, TIFF or .npy."""
    from psi_core.commands.surfaces import analyze_maps

    analyze_maps(inputs, unit, analysis, finish)


@app.command()
@grouped
def unwrap(inputs: Inputs, wrapping: Wrapping, finish: Finish, method: Method = "auto") -> None:
    """Unwrap maps of wrapped phase."""
    from psi_core.commands.solvers import Classical
    from psi_core.commands.unwrapping import unwrap_files

    unwrap_files(inputs, Classical(method), wrapping, finish)


@app.command()
@single
def demo(finish: Finish) -> None:
    """Simulate a mirror test, measure it, and compare with the truth."""
    from psi_core.commands.demo import run_demo

    run_demo(finish)
