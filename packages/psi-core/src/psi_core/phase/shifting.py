"""Wrapped phase from three or more phase-shifted frames."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, Mask, real_array
from metrology_kit.compiled import kernel
from psi_core.bands import over_bands
from psi_core.phase.algorithms import ALGORITHMS, design_matrix, weights_for
from psi_core.phase.angles import fill_angles
from psi_core.phase.fringes import Fringes, degrees_text
from psi_core.phase.motion import check_estimate, check_modulation, check_variety, saturated
from psi_core.phase.sampling import Sample, sample_fringes
from psi_core.phase.steps import Calibration, estimate_steps

Steps: TypeAlias = ArrayLike | str | None

SAMPLED_PIXELS = 4000
MAX_ESTIMATED_FRAMES = 256
MAX_AT_EXTREMES = 0.2
DOUBTFUL_STEPS = np.radians(1)
STEP_DISAGREEMENT = np.radians(5)


def shifted_fringes(frames: Array, steps: Steps = None, allowed: Mask | None = None) -> Fringes:
    """Demodulate a (frame, row, column) stack. Only `allowed` pixels help to estimate the steps."""
    given = None if steps is None else _checked_steps(steps, len(frames))
    if given is None and len(frames) > MAX_ESTIMATED_FRAMES:
        raise MetrologyError(
            f"{len(frames)} frames arrived, and steps are estimated for at most {MAX_ESTIMATED_FRAMES}; give the steps"
        )
    floor, ceiling = (float(extreme.reduce(frames, axis=None)) for extreme in (np.fmin, np.fmax))
    sample = sample_fringes(frames, allowed, SAMPLED_PIXELS)
    if not len(sample.levels):
        raise MetrologyError("nothing valid: every pixel is masked, or NaN in some frame")
    if given is not None:
        sample = _unclipped(sample, floor, ceiling, needed=1)
        fit, notes = Calibration(given, np.ones(len(frames))), _disagreement(sample, given)
        weights, method = weights_for(given)
    else:
        at_extremes = float(np.isin(sample.levels, (floor, ceiling)).mean())
        sample = _unclipped(sample, floor, ceiling, needed=200)
        check_variety(frames, sample)
        if at_extremes > MAX_AT_EXTREMES:  # the fit would take the flat crests for a bent response
            raise saturated(at_extremes)
        fit = estimate_steps(sample)
        check_estimate(frames, sample, fit)
        notes = _doubt(fit)
        weights, method = (np.linalg.pinv(design_matrix(fit.steps, fit.gains)), "least squares on estimated steps")
    noise = _frame_noise(frames, sample, fit, weights)
    modulation_noise = noise * float(np.sqrt((weights[1:] ** 2).sum() / 2))
    check_modulation(frames, weights @ fit.straighten(sample.levels).T, modulation_noise)

    phase, modulation = np.empty((2, *frames.shape[1:]), np.float32)
    clipped = np.empty(frames.shape[1:], bool)
    crests = fit.straighten(np.array([floor, ceiling])) + np.array([-noise, noise])
    camera = np.array([fit.middle, fit.half_range, *fit.bend, floor, ceiling, *(crests - fit.middle)])

    single = weights.astype(np.float32)
    over_bands(
        lambda band: _project(frames, band.start, single, camera, phase[band], modulation[band], clipped[band]),
        frames.shape,
    )
    uncertainty = fit.step_uncertainty if given is None else None
    return Fringes(phase, modulation, clipped, modulation_noise, method, fit.steps, uncertainty, notes=notes)


def _checked_steps(steps: ArrayLike | str, count: int) -> Floats:
    if isinstance(steps, str):
        if steps not in ALGORITHMS:
            raise MetrologyError(f"unknown algorithm {steps!r}; choose from {', '.join(ALGORITHMS)}")
        steps = ALGORITHMS[steps].steps
    shifts = real_array("steps", steps).astype(np.float64)
    if np.ndim(steps) == 0:
        shifts = np.arange(count) * shifts
    if shifts.shape != (count,) or not np.isfinite(shifts).all():
        raise MetrologyError(f"{count} frames need {count} finite steps, or one common increment; got {shifts}")
    if np.abs(np.diff(shifts)).min() > 2 * np.pi + 1e-6:
        raise MetrologyError(f"steps {shifts} are each over a full cycle; give radians, not degrees")
    if np.linalg.cond(design_matrix(shifts)) > 1e3:
        raise MetrologyError(
            f"steps of {degrees_text(shifts)} degrees do not move the fringes to three different places; "
            "give each frame's own shift, such as 0, 90, 180, 270 degrees"
        )
    return shifts


def _unclipped(sample: Sample, floor: float, ceiling: float, needed: int) -> Sample:
    """Drop the pixels that touch the stack's extremes, unless that leaves next to none."""
    inside = ((sample.levels > floor) & (sample.levels < ceiling)).all(1)
    return Sample(*(part[inside] for part in sample)) if inside.sum() >= needed else sample


def _doubt(fit: Calibration) -> tuple[str, ...]:
    if fit.step_uncertainty < DOUBTFUL_STEPS:
        return ()
    return (
        f"The frames fix the steps only to {np.degrees(fit.step_uncertainty):.1f} degrees. "
        "More frames, or a few fringes of tilt, give a truer surface.",
    )


def _disagreement(sample: Sample, given: Floats) -> tuple[str, ...]:
    """Given steps are obeyed, but checked where a part of the sample can tell."""
    if len(given) > 32 or len(sample.levels) < 200 or np.ptp(sample.levels) == 0:
        return ()
    fit = estimate_steps(Sample(*(part[:1500] for part in sample)))
    shown, stated = np.diff(fit.steps), np.diff(given)
    worst = min(np.abs(np.angle(np.exp(1j * (stated - sign * shown)))).max() for sign in (1, -1))
    if worst < STEP_DISAGREEMENT + 5 * fit.step_uncertainty:
        return ()
    return (
        f"The frames show steps of {degrees_text(shown)} degrees, not the given ones. "
        "Leave the steps out to use those.",
    )


def _frame_noise(frames: Array, sample: Sample, fit: Calibration, weights: Floats) -> float:
    """Grey levels of noise: from what a sinusoid leaves, or with three frames from the background's roughness."""
    if len(frames) > 3:
        straight = fit.straighten(sample.levels)
        design = design_matrix(fit.steps, fit.gains)
        residual = straight - straight @ (design @ np.linalg.pinv(design)).T
        return float(np.sqrt((residual**2).mean() * len(frames) / (len(frames) - 3)))
    beside = frames[:, sample.rows, np.minimum(sample.columns + 1, frames.shape[2] - 1)]
    roughness = np.nan_to_num(weights[0] @ (sample.levels.T - beside))
    return float(1.05 * np.median(np.abs(roughness)) / np.linalg.norm(weights[0]))


@kernel
def _project(
    frames: Array, top: int, weights: Floats, camera: Floats, phase: Floats, modulation: Floats, clipped: Mask
) -> None:
    """Apply the weights to a band of rows. A pixel is clipped if it touches an extreme that its fringe passes."""
    middle, half_range, square, cube, floor, ceiling, lowest, highest = camera.astype(np.float32)
    columns = frames.shape[2]
    square, cube = square / half_range, cube / (half_range * half_range)
    total = np.array([weights[0].sum() - np.float32(1), weights[1].sum(), weights[2].sum()]) * middle
    sums = np.empty((5, columns), np.float32)
    a, x, y, least, most = sums[0], sums[1], sums[2], sums[3], sums[4]
    for r in range(len(phase)):
        a.fill(total[0]), x.fill(total[1]), y.fill(total[2]), least.fill(np.inf), most.fill(-np.inf)
        for k in range(len(frames)):
            row, to_a, to_x, to_y = frames[k, top + r], weights[0, k], weights[1, k], weights[2, k]
            for c in range(columns):
                level = np.float32(row[c])
                least[c], most[c] = min(least[c], level), max(most[c], level)
                level -= middle
                bent = min(max(level, -half_range), half_range)
                level += bent * bent * (square + cube * bent)
                a[c] += to_a * level
                x[c] += to_x * level
                y[c] += to_y * level
        fill_angles(y, x, phase[r])
        for c in range(columns):
            b = np.sqrt(x[c] * x[c] + y[c] * y[c])
            modulation[r, c] = b if b < np.inf else 0
            b *= np.float32(0.995)
            clipped[r, c] = ((most[c] >= ceiling) & (a[c] + b > highest)) | ((least[c] <= floor) & (a[c] - b < lowest))
