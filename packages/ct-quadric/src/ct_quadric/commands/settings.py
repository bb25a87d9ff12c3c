"""The commands' options. Each is written into the result as the user gave it."""

from dataclasses import dataclass

from metrology_kit.command import Group

SCHEMA = 1


@dataclass(frozen=True)
class Reading(Group):
    spacing_mm: str | None = None
    spacing_uncertainty: float | None = None
    raw_shape: str | None = None
    raw_type: str | None = None


@dataclass(frozen=True)
class InterfaceSettings(Group):
    shape: str = "auto"
    method: str = "grey"
    model: str = "unet"
    region_mm: str | None = None
    up: str | None = None


@dataclass(frozen=True)
class FeatureSettings(Group):
    shape: str
    near_mm: list[str]


@dataclass(frozen=True)
class FitSettings(Group):
    shape: str
    robust: bool = False
