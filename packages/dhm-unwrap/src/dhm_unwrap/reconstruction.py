"""From a hologram to its phase: calibrated on one frame, then applied to any number."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dhm_unwrap.background import APART, Background, find_background, follow_background
from dhm_unwrap.demodulation import Demodulator, Sideband
from dhm_unwrap.focus import best_focus
from dhm_unwrap.holograms import as_hologram
from dhm_unwrap.lens import Lens
from dhm_unwrap.optics import Optics
from dhm_unwrap.result import Reconstruction
from dhm_unwrap.sideband_search import find_sideband
from dhm_unwrap.unwrapping import unwrap
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from psi_core.learned.family import GUIDED
from psi_core.phase.angles import angles
from psi_core.phase.sideband import Carrier, rising
from psi_core.unwrapping.jumps import TAU, nearest_congruent

FADED = 0.3
"""A frame whose fringes keep less than this share of their contrast has lost its carrier."""
MOST_DRIFT = 2.0
"""Radians of tilt against the reference that a carpet of cells could explain."""


def reconstruct(hologram: ArrayLike, *, reference: ArrayLike | None = None, **options: Any) -> Reconstruction:
    """Find the phase of an off-axis hologram. The options are those of `Reconstructor.calibrate`."""
    return Reconstructor.calibrate(hologram, reference=reference, **options)(hologram)


@dataclass(frozen=True)
class Reconstructor:
    """Get one from `calibrate`, and call it with each frame. It keeps nothing of them."""

    _lens: Lens
    _background: Background
    native_grid: bool
    denoise: bool
    model: str | Path
    sign_confidence: float | None
    _zero_known: bool
    _contrast: float
    _level: float
    """The median phase, which later frames stay near if there is no bare slide to go by."""

    @classmethod
    def calibrate(
        cls,
        hologram: ArrayLike,
        *,
        reference: ArrayLike | None = None,
        native_grid: bool = False,
        sign: int | None = None,
        carrier: Carrier | None = None,
        bandwidth: float | None = None,
        focus_um: float | Literal["auto"] = 0.0,
        denoise: bool = False,
        model: str | Path = GUIDED,
        **optics: float | None,
    ) -> "Reconstructor":
        """Learn the microscope from one hologram: sideband, background, sign and focus.

        Args:
            hologram: A grey or RGB picture with carrier fringes.
            reference: A hologram of the bare slide, whose phase is taken off.
            native_grid: Keep the sideband's own, coarser sampling, which loses no detail.
            sign: 1 takes the sideband whose phase rises to the right, and -1 the other. None makes objects positive.
            carrier: Roughly where the sideband is, in cycles per pixel down and across. It settles the sign too.
            bandwidth: The radius to keep round it, in cycles per pixel. None finds it.
            focus_um: The distance to refocus by, or "auto". It needs the wavelength and the pixel's size.
            denoise: As in `unwrap`.
            model: As in `unwrap`.
            optics: The fields of `Optics`, for physical units.

        Raises:
            MetrologyError: If the picture has no carrier, or the reference is not of the same microscope.
        """
        picture, setup = as_hologram("hologram", hologram), Optics(**optics)  # type: ignore[arg-type]
        _check(sign, carrier, bandwidth, focus_um, setup)
        sideband = find_sideband(picture, carrier, bandwidth)
        if sign is not None and (rising(sideband.carrier) == sideband.carrier) != (sign == 1):
            sideband = sideband.mirrored()
        empty = None if reference is None else as_hologram("reference", reference, picture.shape)

        def lens_of(sideband: Sideband) -> Lens:
            demodulator = Demodulator(sideband, (len(picture), len(picture.T)))
            return Lens(demodulator, None if empty is None else _reference(demodulator, empty, picture), setup)

        lens, confidence = lens_of(sideband), None
        spectrum = lens.demodulator.spectrum(picture)
        phase = unwrap(angles(lens.field(spectrum, native=True)), model=model)
        background, zero_known = _survey(phase, referenced=empty is not None)
        if sign is None and carrier is None:
            confidence = abs(background.excess)
            if background.excess < 0:
                lens, phase, background = lens_of(sideband.mirrored()), -phase, background.mirrored()
        phase -= background.draw(phase.shape)
        if focus_um == "auto":
            objects = cv2.blur(np.abs(phase), (3, 3)) > max(APART * background.noise, 0.1)
            bare = lens.demodulator.field(lens.demodulator.spectrum(picture), native=True)
            focus_um = best_focus(bare, objects, **lens.scale(native=True))
        lens = replace(lens, background=background, focus_um=float(focus_um))
        level, contrast = float(np.median(phase)), _contrast(spectrum, picture)
        return cls(lens, background, native_grid, denoise, model, confidence, zero_known, contrast, level)

    def __call__(self, hologram: ArrayLike) -> Reconstruction:
        lens, demodulator = self._lens, self._lens.demodulator
        picture = as_hologram("the frame", hologram, demodulator.shape)
        spectrum = demodulator.spectrum(picture)
        if _contrast(spectrum, picture) < FADED * self._contrast:
            raise MetrologyError(
                "the frame has lost the calibrated carrier; if the microscope was adjusted, calibrate again"
            )
        field = lens.field(spectrum, native=True)
        phase = unwrap(angles(field), denoise=self.denoise, model=self.model)
        drift = follow_background(phase, self._background)
        if not (anchored := self._background.sufficient and drift.sufficient):
            cycles = np.rint((np.median(phase[::3, ::3]) - self._level) / TAU)
            drift = replace(drift, terms=np.full((1, 1), TAU * cycles))
        if not self.native_grid:
            coarse, field = demodulator.enlarged(phase), lens.field(spectrum, native=False)
            phase = coarse if self.denoise else nearest_congruent(angles(field), coarse)
        return Reconstruction(
            phase=phase - lens.drawn(drift, native=self.native_grid),
            amplitude=np.abs(field),
            sideband=demodulator.sideband,
            stride=demodulator.stride if self.native_grid else 1,
            sign_confidence=self.sign_confidence,
            background_share=drift.share * anchored,
            background_noise=drift.noise,
            zero_known=self._zero_known and (anchored or lens.reference is not None),
            focus_um=lens.focus_um,
            optics=lens.optics,
        )


def _survey(phase: Floats, *, referenced: bool) -> tuple[Background, bool]:
    """The background, and whether the phase's zero is known.

    With no bare slide, a reference leaves only whole cycles open, unless the beams have tilted since it was taken.
    """
    found = find_background(phase, 1 if referenced else 2)
    if found.sufficient or not referenced or np.ptp(found.draw((8, 8))) > MOST_DRIFT:
        return found, found.sufficient
    ends = np.percentile(phase, [1, 99])
    cycles = np.rint(ends / TAU)
    end = int(np.argmin(np.abs(ends - TAU * cycles)))  # the thinnest place is nearest to 0
    return replace(found, terms=np.full((1, 1), TAU * cycles[end]), excess=(1 - 2 * end) * 1e-3), True


def _check(
    sign: int | None, carrier: Carrier | None, bandwidth: float | None, focus_um: object, optics: Optics
) -> None:
    if sign not in (None, 1, -1):
        raise MetrologyError(f"sign must be 1 or -1, got {sign!r}")
    if carrier is not None and not (np.shape(carrier) == (2,) and np.abs(carrier).max() <= 0.5):
        raise MetrologyError(
            f"carrier is two numbers from -0.5 to 0.5, in cycles per pixel down and across; got {carrier}"
        )
    if bandwidth is not None and not 0.01 <= bandwidth <= 0.5:
        raise MetrologyError(f"bandwidth is from 0.01 to 0.5 cycles per pixel, got {bandwidth}")
    if focus_um != "auto" and not (isinstance(focus_um, int | float | np.number) and np.isfinite(focus_um)):
        raise MetrologyError(f"focus_um is a distance or 'auto', got {focus_um!r}")
    if focus_um:
        optics.needed_for("refocusing")


def _contrast(spectrum: Array, picture: Array) -> float:
    """The fringes' RMS amplitude against the picture's own deviation."""
    return float(np.linalg.norm(spectrum) / (picture[::5, ::7].std() + 1e-30))


def _reference(demodulator: Demodulator, reference: Array, picture: Array) -> Array:
    spectrum = demodulator.spectrum(reference)
    if _contrast(spectrum, reference) < FADED * _contrast(demodulator.spectrum(picture), picture):
        raise MetrologyError(
            "the reference lacks the hologram's fringes; record it with the same microscope setting, without the sample"
        )
    return spectrum
