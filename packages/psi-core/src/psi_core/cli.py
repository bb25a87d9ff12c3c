"""The `psi-core` command line: options only. The work is in `commands`, imported when it is needed."""

from pathlib import Path
from typing import Annotated

from typer import Option

from metrology_kit.command import Finish, Inputs, batch, make_app, single
from psi_core.commands.settings import Analysis, Demodulation

app = make_app("psi-core", "From interferograms to a surface report.")

Wavelength = Annotated[float | None, Option("--wavelength-nm", "--wavelength", "-w", help="Of the light.")]
PupilText = Annotated[
    str | None,
    Option("--pupil", metavar="ROW,COLUMN,RADIUS", help="In pixels, then any obstruction ratio; or 'field' for none."),
]
MaskFile = Annotated[Path | None, Option("--mask", help="A picture that is bright where pixels may count.")]
Remove = Annotated[str, Option(help="Terms to take out, such as piston,tilt,power,coma or Z1-Z9 or none.")]
Sign = Annotated[int | None, Option(help="1 vouches for the sign as measured; -1 turns the surface over.")]
Diameter = Annotated[float | None, Option("--diameter-mm", help="Of the pupil.")]
ConicConstant = Annotated[float | None, Option("--conic", help="Null this conic (-1: paraboloid).")]
Radius = Annotated[float | None, Option("--radius-mm", help="Radius of curvature, for --conic.")]
Reference = Annotated[Path | None, Option(help="The interferometer's own error, to subtract.")]
Average = Annotated[bool, Option("--average", help="Average all inputs into one result.")]
Order = Annotated[str, Option("--zernike-order", help="Of the listed terms: fringe, noll or ansi.")]
Count = Annotated[int, Option("--zernike-terms", help="How many to list.")]
Normalized = Annotated[bool, Option("--zernike-normalized", help="List each term's RMS, not its peak.")]
MaxPv = Annotated[float | None, Option("--max-pv-nm", help="Exit with 1 above this PV.")]
MaxPvr = Annotated[float | None, Option("--max-pvr-nm", help="Exit with 1 above this PVr.")]
MaxRms = Annotated[float | None, Option("--max-rms-nm", help="Exit with 1 above this RMS.")]
Title = Annotated[str | None, Option(help="The report's heading, such as the part's name.")]
Method = Annotated[str, Option(help="Unwrapping: auto, goldstein, quality, dct or tie.")]


@app.command()
@batch
def measure(
    finish: Finish,
    inputs: Inputs,
    wavelength_nm: Wavelength = None,
    steps_deg: Annotated[
        str | None, Option(help="One increment (90) or each frame's shift (0,85,170). Default: estimated.")
    ] = None,
    algorithm: Annotated[str | None, Option(help="Fixed weights: 3, 4, 5, 7 or 13 frames.")] = None,
    carrier: Annotated[bool, Option("--carrier", help="Measure each picture alone, by its tilt fringes.")] = False,
    wedge: Annotated[float, Option(help="Waves of height per fringe.")] = 0.5,
    min_modulation: Annotated[
        float | None, Option(help="Leave out pixels below this share of the typical modulation.")
    ] = None,
    method: Method = "auto",
    pupil: PupilText = None,
    mask: MaskFile = None,
    remove: Remove = Analysis.remove,
    sign: Sign = None,
    diameter_mm: Diameter = None,
    conic: ConicConstant = None,
    radius_mm: Radius = None,
    reference: Reference = None,
    average: Average = False,
    zernike_order: Order = "fringe",
    zernike_terms: Count = 36,
    zernike_normalized: Normalized = False,
    max_pv_nm: MaxPv = None,
    max_pvr_nm: MaxPvr = None,
    max_rms_nm: MaxRms = None,
    title: Title = None,
) -> None:
    """Measure a surface from camera frames.

    A folder of pictures, or a multi-page file, is one measurement. One picture alone needs tilt fringes.
    """
    options = locals()
    from psi_core.commands.solvers import Classical
    from psi_core.commands.surfaces import Frames, measure_frames

    measure_frames(inputs, Frames(Demodulation.of(options), Classical(method)), Analysis.of(options), finish)


@app.command()
@batch
def analyze(
    finish: Finish,
    inputs: Inputs,
    unit: Annotated[str | None, Option(help="Of a TIFF or .npy that states none: nm, um, mm, m or waves.")] = None,
    wavelength_nm: Wavelength = None,
    pupil: PupilText = None,
    mask: MaskFile = None,
    remove: Remove = Analysis.remove,
    sign: Sign = None,
    diameter_mm: Diameter = None,
    conic: ConicConstant = None,
    radius_mm: Radius = None,
    reference: Reference = None,
    average: Average = False,
    zernike_order: Order = "fringe",
    zernike_terms: Count = 36,
    zernike_normalized: Normalized = False,
    max_pv_nm: MaxPv = None,
    max_pvr_nm: MaxPvr = None,
    max_rms_nm: MaxRms = None,
    title: Title = None,
) -> None:
    """Report on maps of heights: Zygo, 4D, CODE V, TIFF or .npy."""
    options = locals()
    from psi_core.commands.surfaces import analyze_maps

    analyze_maps(inputs, unit, Analysis.of(options), finish)


@app.command()
@batch
def unwrap(
    finish: Finish,
    inputs: Inputs,
    method: Method = "auto",
    mask: MaskFile = None,
    cycle: Annotated[
        float | None, Option(help="One cycle in the file's values: 360, 1, or 256 for grey levels. Default: 2 pi.")
    ] = None,
) -> None:
    """Unwrap maps of wrapped phase."""
    options = locals()
    from psi_core.commands.solvers import Classical
    from psi_core.commands.unwrapping import unwrap_files

    unwrap_files(inputs, Classical(method), mask, cycle, finish)


@app.command()
@single
def demo(finish: Finish) -> None:
    """Simulate a mirror test, measure it, and compare with the truth."""
    from psi_core.commands.demo import run_demo

    run_demo(finish)
