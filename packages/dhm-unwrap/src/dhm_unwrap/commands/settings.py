"""The options of `reconstruct`. Each is written into the result as the user gave it."""

from dataclasses import dataclass
from pathlib import Path

from metrology_kit.command import Group


@dataclass(frozen=True)
class Settings(Group):
    reference: Path | None = None
    sign: int | None = None
    carrier: str | None = None
    bandwidth: float | None = None
    focus_um: str | None = None
    native_grid: bool = False
    separate: bool = False
    model: str = "guided"
    denoise: bool = False
