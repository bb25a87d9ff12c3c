"""The numerical lens: from a sideband's spectrum to a field that is in focus, and flat on the bare slide."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dhm_unwrap.background import Background
from dhm_unwrap.demodulation import Demodulator
from dhm_unwrap.focus import refocus
from dhm_unwrap.optics import Optics
from metrology_kit.arrays import Array, Floats
from psi_core.bands import banded
from psi_core.phase.angles import exp_i


@dataclass(frozen=True)
class Lens:
    """`native` chooses between the native grid and the hologram's."""

    demodulator: Demodulator
    reference: Array | None
    """Its spectrum, as the demodulator gives it."""
    optics: Optics
    background: Background | None = None
    focus_um: float = 0.0

    def field(self, spectrum: Array, *, native: bool) -> Array:
        field = self._focused(spectrum, native)
        field *= self._native_correction if native else self._full_correction
        return field

    def drawn(self, background: Background, *, native: bool) -> Floats:
        """It spans the native grid, of which the hologram may lack a few pixels at the far edges."""
        (rows, columns), stride = self.demodulator.native_shape, self.demodulator.stride
        if native:
            return background.draw((rows, columns))
        return background.draw((stride * rows, stride * columns))[
            : self.demodulator.shape[0], : self.demodulator.shape[1]
        ]

    def scale(self, *, native: bool) -> dict[str, float]:
        wavelength_nm, pixel_um = self.optics.needed_for("refocusing")
        return {"wavelength_nm": wavelength_nm, "pixel_um": pixel_um * (self.demodulator.stride if native else 1)}

    def _focused(self, spectrum: Array, native: bool) -> Array:
        field = self.demodulator.field(spectrum, native=native)
        return refocus(field, self.focus_um, **self.scale(native=native)) if self.focus_um else field

    def _correction(self, native: bool) -> Array:
        lag = self.drawn(self.background, native=native) if self.background else np.zeros((1, 1))
        factor = banded(lambda band: exp_i(-lag[band].astype(np.float32)), lag.shape, np.complex64)
        if self.reference is None:
            return factor
        empty = self._focused(self.reference, native)
        power = np.abs(empty) ** 2
        return np.asarray(factor * empty.conj() / (power + 0.01 * np.median(power[::4, ::4])))

    @cached_property
    def _native_correction(self) -> Array:
        return self._correction(native=True)

    @cached_property
    def _full_correction(self) -> Array:
        return self._correction(native=False)
