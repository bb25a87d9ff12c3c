"""The `dhm-unwrap` command line: options only. The work is in `commands`, imported when it is needed."""

from pathlib import Path
from typing import Annotated

from typer import Option

from dhm_unwrap.commands.settings import Settings
from metrology_kit.command import Finish, Inputs, batch, make_app, single
from psi_core.cli import Wavelength
from psi_core.learned.cli import Denoise, Model, add_network_commands

app = make_app("dhm-unwrap", "From off-axis holograms to phase and cell measurements.")


@app.command()
@batch
def reconstruct(
    finish: Finish,
    inputs: Inputs,
    reference: Annotated[Path | None, Option(help="A hologram of the bare slide.")] = None,
    wavelength_nm: Wavelength = None,
    sample_pixel_um: Annotated[float | None, Option(help="A pixel's size in the sample.")] = None,
    camera_pixel_um: Annotated[float | None, Option(help="Or its size on the camera, with --magnification.")] = None,
    magnification: Annotated[float | None, Option(help="From sample to camera.")] = None,
    index_difference: Annotated[float | None, Option(help="The cells' index less the medium's, for thickness.")] = None,
    increment_ml_per_g: Annotated[float, Option(help="The refractive increment, for dry mass.")] = 0.19,
    focus_um: Annotated[str | None, Option(metavar="DISTANCE|auto", help="Refocus by this much.")] = None,
    sign: Annotated[int | None, Option(help="1 or -1 picks the sideband. Default: objects come out positive.")] = None,
    carrier: Annotated[
        str | None, Option(metavar="DOWN,ACROSS", help="Roughly where it is, in cycles per pixel.")
    ] = None,
    bandwidth: Annotated[float | None, Option(help="The window's radius, in cycles per pixel. Default: found.")] = None,
    native_grid: Annotated[bool, Option("--native-grid", help="Keep the sideband's own, coarser sampling.")] = False,
    separate: Annotated[bool, Option("--separate", help="Numbered files are no series.")] = False,
    model: Model = "guided",
    denoise: Denoise = False,
) -> None:
    """Find the phase of holograms, and measure their cells.

    A multi-page file, or files whose names differ only in their last number, are one series.
    """
    options = locals()
    from dhm_unwrap.commands.reconstructing import reconstruct_files
    from dhm_unwrap.optics import Optics

    reconstruct_files(inputs, Settings.of(options), Optics.of(options), finish)


add_network_commands(app, "dhm_unwrap", "umnet")


@app.command()
@single
def demo(finish: Finish) -> None:
    """Simulate a hologram of cells, measure it, and compare with the truth."""
    from dhm_unwrap.commands.demo import run_demo

    run_demo(finish)
