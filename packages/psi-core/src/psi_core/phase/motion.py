"""Refusals for stacks that hold no moving fringes, each naming the likeliest cause."""

import cv2
import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from psi_core.phase.algorithms import design_matrix
from psi_core.phase.fringes import degrees_text
from psi_core.phase.sampling import Sample
from psi_core.phase.steps import Calibration

MAX_STEP_UNCERTAINTY = np.radians(4)


def check_variety(frames: Array, sample: Sample) -> None:
    """Steps can be estimated only if the frames differ in two independent ways: cosine and sine."""
    swings = sample.levels - sample.levels.mean(1, keepdims=True)
    power = np.linalg.eigvalsh(swings.T @ swings)[::-1]
    noise = max(np.median(power[2:-1]) if len(power) > 3 else 0, 1e-12 * (sample.levels**2).sum())
    if len(swings) < 30 or power[1] <= 1.5 * noise:
        raise _too_few_fringes() if _swings_widely(sample) and power[0] > 20 * noise else still_frames(frames)


def check_estimate(frames: Array, sample: Sample, fit: Calibration) -> None:
    if fit.step_uncertainty <= MAX_STEP_UNCERTAINTY and np.linalg.cond(design_matrix(fit.steps)) < 60:
        return
    if not _swings_widely(sample):
        raise still_frames(frames)
    if fit.step_uncertainty > MAX_STEP_UNCERTAINTY:
        raise _too_few_fringes()
    raise MetrologyError(
        f"the steps ({degrees_text(np.diff(fit.steps))} degrees) do not move the fringes to three clearly "
        "different places; use steps of about 60 to 120 degrees"
    )


def check_modulation(frames: Array, sinusoids: Floats, noise: float) -> None:
    """`sinusoids` holds (a, b cos phase, b sin phase) of the sampled pixels."""
    background, phasor = np.abs(sinusoids[0]), sinusoids[1] + 1j * sinusoids[2]
    modulation = np.median(np.abs(phasor))
    # Flicker and vibration pass for faint modulation, but with one phase or its opposite everywhere.
    one_phase = np.abs(np.mean(phasor**2)) > 0.7 * np.mean(np.abs(phasor) ** 2)
    if modulation <= max(2.2 * noise, (0.1 if one_phase else 1e-4) * np.median(background)):
        raise still_frames(frames)


def still_frames(frames: Array) -> MetrologyError:
    if _shows_fringes(frames[0], frames[1]):
        return MetrologyError(
            "the steps do not move the fringes: the frames differ by little more than noise; "
            "check the phase shifter, and that the files are not copies of one frame"
        )
    return MetrologyError(
        "no fringes: nothing in the frames swings from step to step by more than noise; "
        "check that both beams reach the camera and that it is neither dark nor saturated"
    )


def saturated(share: float) -> MetrologyError:
    return MetrologyError(
        f"the camera saturates or clips on {share:.0%} of the fringes, which leaves too little that is valid; "
        "lower the exposure"
    )


def _too_few_fringes() -> MetrologyError:
    return MetrologyError(
        "the steps cannot be estimated: the frames show too few fringes, or the steps do not move them evenly "
        "across the field; give the steps, or add a few fringes of tilt"
    )


def _swings_widely(sample: Sample) -> bool:
    return bool(np.median(sample.levels.std(1)) > 0.1 * np.abs(np.median(sample.levels)))


def _shows_fringes(frame: Array, other: Array) -> bool:
    """Whether much of the lit area lies well below the crests near it, in both frames alike. It picks a wording."""
    picture, second = (np.nan_to_num(each, posinf=0, neginf=0).astype(np.float32) for each in (frame, other))
    if (picture - second).var() > picture.var():
        return False
    small = cv2.blur(cv2.resize(picture, (256, 256), interpolation=cv2.INTER_AREA), (3, 3))
    small = np.pad(small, 33)
    crests = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((65, 65), np.uint8))
    lit = crests > 0.3 * crests.max()
    return bool(lit.any() and np.mean(small[lit] < 0.6 * crests[lit]) > 0.1)
