"""The commands' options, in groups. Each is written into the result as the user gave it."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

SCHEMA = 1

Shape = Annotated[str, Option(help="plane, sphere, cylinder, cone, paraboloid, ellipsoid or quadric.")]
Model = Annotated[str, Option(metavar="NAME|DIR", help="The U-Net of the method paper, or a folder from `train`.")]


@dataclass(frozen=True)
class Reading:
    spacing_mm: Annotated[
        str | None, Option(metavar="Z,Y,X", help="The voxel size, or one number for cubes. Default: the file's.")
    ] = None
    spacing_uncertainty: Annotated[float | None, Option(help="Its relative standard deviation, such as 0.0005.")] = None
    raw_shape: Annotated[str | None, Option(metavar="Z,Y,X", help="The number of voxels in a raw file.")] = None
    raw_type: Annotated[str | None, Option(help="Their type, such as uint16, or >f4 for big-endian floats.")] = None


@dataclass(frozen=True)
class InterfaceSettings:
    shape: Annotated[str, Option(help="Such as plane, sphere, paraboloid, ellipsoid or quadric.")] = "auto"
    method: Annotated[str, Option(help="grey, or the published paper.")] = "grey"
    model: Model = "unet"
    region_mm: Annotated[
        str | None, Option(metavar="X0,Y0,Z0,X1,Y1,Z1", help="Round one container and one interface. Or Z0,Z1.")
    ] = None
    up: Annotated[str | None, Option(metavar="+z|-z", help="+z if the last slice is on top.")] = None


@dataclass(frozen=True)
class FeatureSettings:
    shape: Shape
    near_mm: Annotated[
        list[str],
        Option(metavar="X,Y,Z", help="Inside the feature, from the first voxel's centre. Repeat it for several."),
    ]


@dataclass(frozen=True)
class FitSettings:
    shape: Shape
    robust: Annotated[bool, Option("--robust", help="Leave out points that lie far from the others' surface.")] = False
