"""The `dhm-unwrap` command line: options only. The work is in `commands`, imported when it is needed."""

from typing import Annotated

from typer import Option

from dhm_unwrap.commands.settings import Settings
from metrology_kit.command import Finish, Inputs, grouped, make_app, single
from psi_core.commands.settings import Wavelength
from psi_core.learned.cli import add_network_commands

app = make_app("dhm-unwrap", "From off-axis holograms to phase and cell measurements.")


@app.command()
@grouped
def reconstruct(
    inputs: Inputs,
    settings: Settings,
    finish: Finish,
    wavelength_nm: Wavelength = None,
    sample_pixel_um: Annotated[float | None, Option(help="A pixel's size in the sample.")] = None,
    camera_pixel_um: Annotated[float | None, Option(help="Or its size on the camera, with --magnification.")] = None,
    magnification: Annotated[float | None, Option(help="From sample to camera.")] = None,
    index_difference: Annotated[float | None, Option(help="The cells' index less the medium's, for thickness.")] = None,
    increment_ml_per_g: Annotated[float, Option(help="The refractive increment, for dry mass.")] = 0.19,
) -> None:
    """Find the phase of holograms, and measure their cells.

    A multi-page file, or files whose names differ only in their last number, are one series.
    """
    from dhm_unwrap.commands.reconstructing import reconstruct_files
    from dhm_unwrap.optics import Optics

    optics = Optics(
        wavelength_nm, sample_pixel_um, camera_pixel_um, magnification, index_difference, increment_ml_per_g
    )
    reconstruct_files(inputs, settings, optics, finish)


add_network_commands(app, "dhm_unwrap", "umnet")


@app.command()
@single
def demo(finish: Finish) -> None:
    """Simulate a hologram of cells, measure it, and compare with the truth."""
    from dhm_unwrap.commands.demo import run_demo

    run_demo(finish)
