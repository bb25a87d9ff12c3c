"""The commands' options, in groups. Each is written into the result as the user gave it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

Wavelength = Annotated[float | None, Option("--wavelength-nm", "--wavelength", "-w", help="Of the light.")]
MaskFile = Annotated[Path | None, Option(help="A picture that is bright where pixels may count.")]


@dataclass(frozen=True)
class Demodulation:
    """From frames to heights."""

    steps_deg: Annotated[
        str | None, Option(help="One increment (90) or each frame's shift (0,85,170). Default: estimated.")
    ] = None
    algorithm: Annotated[str | None, Option(help="Fixed weights: 3, 4, 5, 7 or 13 frames.")] = None
    carrier: Annotated[bool, Option("--carrier", help="Measure each picture alone, by its tilt fringes.")] = False
    wedge: Annotated[float, Option(help="Waves of height per fringe.")] = 0.5
    min_modulation: Annotated[
        float | None, Option(help="Leave out pixels below this share of the typical modulation.")
    ] = None


@dataclass(frozen=True)
class Analysis:
    """From heights to figures."""

    wavelength_nm: Wavelength = None
    pupil: Annotated[
        str | None,
        Option(metavar="ROW,COLUMN,RADIUS", help="In pixels, then any obstruction ratio; or 'field' for none."),
    ] = None
    mask: MaskFile = None
    remove: Annotated[str, Option(help="Terms to take out, such as piston,tilt,power,coma or Z1-Z9 or none.")] = (
        "piston,tilt,power"
    )
    sign: Annotated[int | None, Option(help="1 vouches for the sign as measured; -1 turns the surface over.")] = None
    diameter_mm: Annotated[float | None, Option(help="Of the pupil.")] = None
    conic: Annotated[float | None, Option(help="Null this conic (-1: paraboloid).")] = None
    radius_mm: Annotated[float | None, Option(help="Radius of curvature, for --conic.")] = None
    reference: Annotated[Path | None, Option(help="The interferometer's own error, to subtract.")] = None
    average: Annotated[bool, Option("--average", help="Average all inputs into one result.")] = False
    zernike_order: Annotated[str, Option(help="Of the listed terms: fringe, noll or ansi.")] = "fringe"
    zernike_terms: Annotated[int, Option(help="How many to list.")] = 36
    zernike_normalized: Annotated[bool, Option("--zernike-normalized", help="List each term's RMS, not its peak.")] = (
        False
    )
    max_pv_nm: Annotated[float | None, Option(help="Exit with 1 above this PV.")] = None
    max_pvr_nm: Annotated[float | None, Option(help="Exit with 1 above this PVr.")] = None
    max_rms_nm: Annotated[float | None, Option(help="Exit with 1 above this RMS.")] = None
    title: Annotated[str | None, Option(help="The report's heading, such as the part's name.")] = None


@dataclass(frozen=True)
class Wrapping:
    """How to read maps of wrapped phase."""

    mask: MaskFile = None
    cycle: Annotated[
        float | None, Option(help="One cycle in the file's values: 360, 1, or 256 for grey levels. Default: 2 pi.")
    ] = None
