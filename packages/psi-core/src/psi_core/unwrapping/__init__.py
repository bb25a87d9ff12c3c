"""Two-dimensional phase unwrapping."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import Floats, Mask, float_map, mask_of_shape
from psi_core.bands import bands, cached_rows
from psi_core.unwrapping.auto import unwrap_auto
from psi_core.unwrapping.branch_cuts import unwrap_branch_cuts
from psi_core.unwrapping.jumps import TAU
from psi_core.unwrapping.poisson import unwrap_least_squares, unwrap_tie
from psi_core.unwrapping.quality_guided import unwrap_quality_guided

Method: TypeAlias = Callable[[Floats, Mask, Floats | None], Floats]

METHODS: dict[str, Method] = {
    "auto": unwrap_auto,
    "goldstein": unwrap_branch_cuts,
    "quality": unwrap_quality_guided,
    "dct": unwrap_least_squares,
    "tie": unwrap_tie,
}
WEIGHTED = ("auto", "quality", "dct")
WIDEST = TAU + 2e-3  # half-precision floats round pi by 1e-3


def unwrap(
    wrapped: ArrayLike, *, valid: ArrayLike | None = None, quality: ArrayLike | None = None, method: str = "auto"
) -> Floats:
    """Add to each pixel the multiple of 2 pi that makes the phase continuous.

    Args:
        wrapped: (row, column) radians in any interval 2 pi wide. NaN and masked pixels are left out.
        valid: True where a pixel is usable.
        quality: Non-negative, larger where a pixel is more reliable (modulation, for example).
        method: "auto" (minimum-cost flow), "goldstein" (branch cuts), "quality" (quality-guided),
            "dct" (least squares) or "tie" (transport of intensity by FFT).

    Returns:
        Float64 radians: finite wherever the input is finite and valid, NaN elsewhere. Islands of valid
        pixels are joined by carrying their slopes across the gaps.

    >>> ramp = np.outer(np.ones(3), np.arange(6.0))
    >>> unwrap(np.angle(np.exp(1j * ramp)))[0].round(6)
    array([0., 1., 2., 3., 4., 5.])
    """
    if method not in METHODS:
        raise MetrologyError(f"unknown unwrapping method {method!r}; choose from {', '.join(METHODS)}")
    if quality is not None and method not in WEIGHTED:
        raise MetrologyError(f"method {method!r} uses no quality map; these do: {', '.join(WEIGHTED)}")
    phase, usable = checked(wrapped, valid)
    return METHODS[method](phase, usable, None if quality is None else _weights(quality, usable))


def checked(wrapped: ArrayLike, valid: ArrayLike | None) -> tuple[Floats, Mask]:
    """The map and its usable pixels, or a refusal if it is no wrapped phase."""
    phase = float_map("wrapped", wrapped)
    usable, span = _survey(phase)
    if valid is not None:
        usable &= mask_of_shape("valid", valid, phase.shape)
    if not usable.any():
        raise MetrologyError("nothing valid to unwrap: every pixel is masked or NaN (valid=True means usable)")
    if not span <= WIDEST:
        _check_span(phase[usable])
    return phase, usable


def _survey(phase: Floats) -> tuple[Mask, float]:
    """Which pixels are finite, and the span of all but NaN, reading the map from memory once."""
    finite = np.empty(phase.shape, bool)

    def survey(band: slice) -> tuple[float, float]:
        np.isfinite(phase[band], out=finite[band])
        return np.fmin.reduce(phase[band], axis=None), np.fmax.reduce(phase[band], axis=None)

    lows, highs = zip(*map(survey, bands(len(phase), cached_rows(phase.shape))), strict=True)
    return finite, float(np.fmax.reduce(highs)) - float(np.fmin.reduce(lows))


def _check_span(values: Floats) -> None:
    low, high = float(values.min()), float(values.max())
    if high - low > WIDEST:
        raise MetrologyError(
            f"wrapped phase runs from {low:.4g} to {high:.4g}, wider than 2 pi; "
            "convert degrees, waves or grey levels to radians, or check that it is not unwrapped already"
        )


def _weights(quality: ArrayLike, usable: Mask) -> Floats:
    """Quality scaled to 0..1."""
    given = float_map("quality", quality)
    if given.shape != usable.shape:
        raise MetrologyError(f"quality has shape {given.shape}, but the phase has {usable.shape}; they must match")
    weight = np.where(usable & np.isfinite(given), given, 0)
    if weight.min() < 0 or weight.max() == 0:
        raise MetrologyError("quality must be non-negative and above zero somewhere; larger means more reliable")
    return np.asarray(weight / weight.max(), dtype=np.float32)
