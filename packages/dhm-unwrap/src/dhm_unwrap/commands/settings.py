"""The options of `reconstruct`. Each is written into the result as the user gave it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from psi_core.learned.cli import Denoise, Model


@dataclass(frozen=True)
class Settings:
    reference: Annotated[Path | None, Option(help="A hologram of the bare slide.")] = None
    sign: Annotated[int | None, Option(help="1 or -1 picks the sideband. Default: objects come out positive.")] = None
    carrier: Annotated[str | None, Option(metavar="DOWN,ACROSS", help="Roughly where it is, in cycles per pixel.")] = (
        None
    )
    bandwidth: Annotated[float | None, Option(help="The window's radius, in cycles per pixel. Default: found.")] = None
    focus_um: Annotated[str | None, Option(metavar="DISTANCE|auto", help="Refocus by this much.")] = None
    native_grid: Annotated[bool, Option("--native-grid", help="Keep the sideband's own, coarser sampling.")] = False
    separate: Annotated[bool, Option("--separate", help="Numbered files are no series.")] = False
    model: Model = "guided"
    denoise: Denoise = False
