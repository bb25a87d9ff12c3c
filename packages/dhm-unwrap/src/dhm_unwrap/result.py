"""A hologram's phase, with the evidence for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dhm_unwrap.cells import Cell, measure_cells
from dhm_unwrap.demodulation import Sideband
from dhm_unwrap.optics import Optics
from dhm_unwrap.segmentation import segment
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from psi_core.phase.sideband import Carrier

UNSURE = 0.5


@dataclass(frozen=True)
class Reconstruction:
    phase: Floats
    """Radians, unwrapped, with the bare slide at 0."""
    amplitude: Floats
    """Of the fringes in grey levels, or with a reference, against that."""
    sideband: Sideband
    stride: int
    """Pixels of the hologram along one of these maps'."""
    sign_confidence: float | None
    """From 0, if as much stands below the slide as above it, to 1. None if the sign was given."""
    background_share: float
    """Of the picture that is bare slide."""
    background_noise: float
    """The bare slide's deviation, in radians."""
    zero_known: bool
    """Whether bare slide or a reference tells where the phase is 0. Dry mass needs that."""
    focus_um: float
    optics: Optics

    @property
    def carrier(self) -> Carrier:
        """Cycles per pixel of the hologram, down and across. The fringes are `cos(phase + 2 pi carrier . position)`."""
        return self.sideband.carrier

    @property
    def pixel_um(self) -> float | None:
        """Of these maps, in the sample."""
        return self.optics.pixel_um and self.optics.pixel_um * self.stride

    @property
    def thickness_um(self) -> Floats:
        if not (self.optics.wavelength_nm and self.optics.index_difference):
            raise MetrologyError("thickness needs wavelength_nm and index_difference")
        return self.phase * self.optics.wavelength_nm / (2000 * np.pi * self.optics.index_difference)

    @property
    def resolution_px(self) -> float:
        """The finest detail, in these maps' pixels."""
        return 0.5 / self.sideband.bandwidth / self.stride

    @cached_property
    def labels(self) -> Array:
        """Each cell's number, and 0 between them."""
        return segment(self.phase, self.background_noise, self.resolution_px)

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return measure_cells(self.phase, self.labels, self.resolution_px, self.pixel_um, self.optics, self.zero_known)

    @property
    def notes(self) -> tuple[str, ...]:
        said = {
            "Dry mass and volume are withheld: too little of the picture is bare, even slide to tell where the "
            "phase is 0. Give a reference hologram.": not self.zero_known,
            "Dry mass and volume need the wavelength, and the pixel's size in the sample or on the camera with the "
            "magnification.": not (self.optics.wavelength_nm and self.pixel_um),
            "The sign is unsure: little stands out from the slide, or as much below it as above. Give the sign.": (
                self.sign_confidence is not None and self.sign_confidence < UNSURE
            ),
        }
        return tuple(note for note, applies in said.items() if applies)
