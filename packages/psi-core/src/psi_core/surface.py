"""A measured surface and its figures."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats
from psi_core import zernike
from psi_core.heightmap import HeightMap
from psi_core.phase.fringes import Fringes
from psi_core.pupil import Pupil
from psi_core.spans import spans
from psi_core.zernike_fit import ZernikeFit

Terms: TypeAlias = Iterable[str | int] | str

DEFAULT_REMOVED = ("piston", "tilt", "power")
POWER = 4
MAX_CONDITION = 300


@dataclass(frozen=True)
class Conic:
    """The conic that a concave mirror, tested at its centre of curvature, is meant to be."""

    constant: float
    """-1 is a paraboloid."""
    radius_mm: float
    diameter_mm: float


@dataclass(frozen=True)
class Evidence:
    """How far a measurement from frames can be trusted. Shares are of the pupil's area."""

    fringes: Fringes = field(repr=False)
    faint_share: float
    clipped_share: float
    pieces: int
    cut_share: float
    """Of the steps between neighbours, those that unwrapping left over half a cycle."""
    noise_nm: float | None
    """Of one typical pixel; None for one frame."""


@dataclass(frozen=True)
class Record:
    """Where a map came from, and what has been done to it."""

    evidence: Evidence | None = None
    averaged: int = 1
    repeatability_nm: float | None = None
    """RMS difference of one averaged map from their mean, with the removed terms out."""
    reference_subtracted: bool = False
    conic: Conic | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Surface:
    """Heights and figures, in nanometres of surface. Only valid pixels count in any of them."""

    height_nm: Floats = field(repr=False)
    """Frame-sized, with the `removed` terms out."""
    pv_nm: float
    pvr_nm: float
    """`fit_pv_nm` plus three times `residual_rms_nm`."""
    rms_nm: float
    fit_pv_nm: float
    """Of the 36-term fit to `height_nm`."""
    fit_rms_nm: float
    residual_rms_nm: float
    """Of what that fit leaves."""
    removed: tuple[str, ...]
    power_nm: float
    """The Z4 coefficient that removing power takes out. The sag is twice this."""
    pv_with_power_nm: float
    rms_with_power_nm: float
    pv_without_power_nm: float
    rms_without_power_nm: float
    zernike_nm: Floats = field(repr=False)
    """Fringe Z1 to Z36 of the circle, unnormalised, before removal. Index 0 is Z1."""
    zernike_condition: float
    """1 on a full pupil. Above a few hundred, single coefficients mean little."""
    pupil: Pupil
    raw: HeightMap = field(repr=False)
    """Before removal."""
    record: Record = field(repr=False)

    @property
    def sign_known(self) -> bool:
        return self.raw.sign_known

    @property
    def wavelength_nm(self) -> float | None:
        return self.raw.wavelength_nm

    @property
    def steps(self) -> Floats | None:
        """Each frame's phase shift in radians; None for a map that did not come from one set of frames."""
        return self.record.evidence.fringes.steps if self.record.evidence else None

    @property
    def removed_power_nm(self) -> float:
        return self.power_nm if "power" in self.removed else 0.0

    @property
    def strehl(self) -> float | None:
        """Of the wavefront as tested (height over wedge), at the test wavelength, if that is known."""
        if self.wavelength_nm is None:
            return None
        heights = self.height_nm[np.isfinite(self.height_nm)]
        return float(abs(np.exp(2j * np.pi / (self.raw.wedge * self.wavelength_nm) * heights).mean()) ** 2)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader of the figures should know."""
        notes = self.record.notes
        if self.zernike_condition > MAX_CONDITION:
            notes += ("The valid area fills too little of its circle for single Zernike coefficients to mean much.",)
        return notes

    @property
    def map(self) -> HeightMap:
        """`height_nm` with its calibration, as the writers take it."""
        return replace(self.raw, height_nm=self.height_nm)

    def zernike(
        self, order: str = "fringe", count: int = 36, *, normalized: bool = False, annular: bool | None = None
    ) -> Floats:
        """Coefficients before removal. Normalised ones are each term's RMS. An obstructed pupil gets annular terms."""
        terms = zernike.terms(order, count)
        fit = ZernikeFit(self.raw.height_nm, self.pupil, max(n for n, _ in terms))
        coefficients = fit.solve(terms, 0.0 if annular is False else self.pupil.obstruction)
        return coefficients / np.array([zernike.norm(term) for term in terms], float) if normalized else coefficients


def describe(raw: HeightMap, pupil: Pupil, remove: Terms, record: Record) -> Surface:
    """Work out the figures. Removed terms are fitted by themselves, so that what stays has the least RMS."""
    numbers = set(zernike.fringe_numbers(remove))
    count = np.count_nonzero(np.isfinite(raw.height_nm))
    if count <= 36:
        raise MetrologyError(f"nothing valid: {count} pixels hold a height, too few for 36 terms; check the mask")
    terms = zernike.terms()
    fit = ZernikeFit(raw.height_nm, pupil)
    with_power, without_power = (
        [terms[number - 1] for number in sorted(chosen)] for chosen in (numbers - {POWER}, numbers | {POWER})
    )
    taken, alternative = (fit.fitted(chosen, pupil.obstruction) for chosen in (with_power, without_power))
    if POWER in numbers:
        taken, alternative = alternative, taken
    figure = fit.fitted(terms, pupil.obstruction)

    height = np.full(raw.height_nm.shape, np.nan)
    shown, other, smooth, residual = spans(fit, taken, alternative, figure, height[fit.window])
    powered, unpowered = (other, shown) if POWER in numbers else (shown, other)
    return Surface(
        height_nm=height,
        pv_nm=shown.pv,
        pvr_nm=smooth.pv + 3 * residual.rms,
        rms_nm=shown.rms,
        fit_pv_nm=smooth.pv,
        fit_rms_nm=smooth.rms,
        residual_rms_nm=residual.rms,
        removed=zernike.fringe_names(numbers),
        power_nm=float(fit.solve(without_power, pupil.obstruction)[without_power.index(terms[POWER - 1])]),
        pv_with_power_nm=powered.pv,
        rms_with_power_nm=powered.rms,
        pv_without_power_nm=unpowered.pv,
        rms_without_power_nm=unpowered.rms,
        zernike_nm=fit.solve(terms),
        zernike_condition=fit.condition(terms, pupil.obstruction),
        pupil=pupil,
        raw=raw,
        record=record,
    )
