"""The commands' options, in groups. Each is written into the result as the user gave it."""

from dataclasses import dataclass
from pathlib import Path

from metrology_kit.command import Group


@dataclass(frozen=True)
class Demodulation(Group):
    """From frames to heights."""

    steps_deg: str | None = None
    algorithm: str | None = None
    carrier: bool = False
    wedge: float = 0.5
    min_modulation: float | None = None


@dataclass(frozen=True)
class Analysis(Group):
    """From heights to figures."""

    wavelength_nm: float | None = None
    pupil: str | None = None
    mask: Path | None = None
    remove: str = "piston,tilt,power"
    sign: int | None = None
    diameter_mm: float | None = None
    conic: float | None = None
    radius_mm: float | None = None
    reference: Path | None = None
    average: bool = False
    zernike_order: str = "fringe"
    zernike_terms: int = 36
    zernike_normalized: bool = False
    max_pv_nm: float | None = None
    max_pvr_nm: float | None = None
    max_rms_nm: float | None = None
    title: str | None = None
