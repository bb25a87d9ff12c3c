"""From camera frames to a surface."""

from collections.abc import Sequence
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats, Mask, check_size, positive, real_array
from psi_core import zernike
from psi_core.analysis import scaled
from psi_core.aperture import Aperture, PupilLike, given_aperture
from psi_core.heightmap import HeightMap
from psi_core.phase.carrier import carrier_fringes, find_carrier_pupil, refine
from psi_core.phase.fringes import Fringes
from psi_core.phase.sampling import scattered
from psi_core.phase.shifting import Steps, shifted_fringes
from psi_core.pieces import join_pieces
from psi_core.pupil import Pupil, enclosing_pupil
from psi_core.pupil_search import find_pupil, pupil_of_mask
from psi_core.surface import DEFAULT_REMOVED, Evidence, Record, Surface, Terms, describe
from psi_core.unwrapping import unwrap
from psi_core.unwrapping.jumps import TAU
from psi_core.validity import check_resolved, screen, without_specks


class Unwrapper(Protocol):
    def __call__(self, wrapped: Floats, /, *, valid: Mask) -> Floats: ...


def measure(
    frames: ArrayLike | Sequence[ArrayLike],
    *,
    wavelength_nm: float,
    steps: Steps = None,
    wedge: float = 0.5,
    pupil: PupilLike = None,
    remove: Terms = DEFAULT_REMOVED,
    unwrapper: Unwrapper | str = unwrap,
    sign: int | None = None,
    valid: ArrayLike | None = None,
    diameter_mm: float | None = None,
    min_modulation: float | None = None,
) -> Surface:
    """Measure a surface from frames `a + b cos(phase + step)`.

    Args:
        frames: (frame, row, column) with three or more frames, or one (row, column) frame with carrier fringes.
        wavelength_nm: Of the light.
        steps: Each frame's shift in radians, one common increment, or a name in `ALGORITHMS`.
            None estimates them from the frames, taken as increasing.
        wedge: Waves of height per fringe.
        pupil: (row, column, radius) in pixels, a `Pupil`, a mask, or "field" for none. None finds it.
        remove: Terms to take out: "piston", "tilt", "power", "astigmatism", "coma", "spherical", "trefoil",
            or Fringe numbers such as "Z9" and "Z1-Z9".
        unwrapper: A method of `unwrap` by name, or a function `(wrapped, *, valid)`.
        sign: 1 vouches for the sign that the steps or the carrier give, and -1 turns the surface over.
            With neither this nor `steps`, the result has `sign_known=False`.
        valid: True where a pixel may count.
        diameter_mm: The pupil's size, for slopes and spatial frequencies in physical units.
        min_modulation: Pixels below this share of the typical modulation are left out. None adapts it to the noise.

    Raises:
        MetrologyError: If the frames hold nothing that can be measured.
    """
    nm_per_radian = _nm_per_radian(wavelength_nm, wedge, sign)
    remove = zernike.fringe_numbers(remove)
    if min_modulation is not None and not 0 <= min_modulation < 1:
        raise MetrologyError(f"min_modulation is a share from 0 to below 1, got {min_modulation}")
    stack = _stack(frames, steps)
    aperture = given_aperture(pupil, valid, stack.shape[1:])

    if len(stack) == 1:
        fringes = carrier_fringes(stack[0], aperture.allowed)
    else:
        fringes = shifted_fringes(stack, steps, aperture.allowed)
    circle, region = _locate(stack, fringes, aperture)
    screened = screen(fringes, region, edge_known=circle is not None, min_modulation=min_modulation)
    check_resolved(fringes.phase, screened.valid)
    usable, pieces = without_specks(screened.valid)
    circle = circle or enclosing_pupil(usable)
    if fringes.carrier:
        fringes = refine(stack[0], fringes, fringes.carrier, usable, circle)

    phase = _unwrapped(fringes.phase, usable, unwrapper)
    if pieces > 1:
        phase = join_pieces(phase, circle)

    cut_share, noise = _spot_check(phase, fringes)
    noise_nm = None if fringes.carrier else noise * abs(nm_per_radian)
    evidence = Evidence(fringes, screened.faint_share, screened.clipped_share, pieces, cut_share, noise_nm)
    raw = HeightMap(phase * nm_per_radian, wavelength_nm, wedge, sign_known=steps is not None or sign is not None)
    notes = fringes.notes + _notes(evidence, circle, aperture)
    return describe(scaled(raw, circle, diameter_mm), circle, remove, Record(evidence, notes=notes))


def _nm_per_radian(wavelength_nm: float, wedge: float, sign: int | None) -> float:
    if positive("wavelength_nm", wavelength_nm) < 1:
        raise MetrologyError(
            f"wavelength_nm is {wavelength_nm}, which looks like micrometres or metres; give nanometres"
        )
    if sign not in (None, 1, -1):
        raise MetrologyError(f"sign must be 1 or -1, got {sign!r}")
    return (sign or 1) * positive("wedge", wedge) * wavelength_nm / TAU


def _stack(frames: ArrayLike | Sequence[ArrayLike], steps: Steps) -> Array:
    if isinstance(frames, list | tuple) and frames:
        shapes = [np.shape(frame) for frame in frames]
        if odd := [index for index, shape in enumerate(shapes) if shape != shapes[0]]:
            raise MetrologyError(
                f"mixed frame sizes: frame 0 has shape {shapes[0]}, but frame {odd[0]} has {shapes[odd[0]]}; "
                "all frames must come from one camera setting"
            )
        frames = [real_array("frames", frame) for frame in frames]
    stack = real_array("frames", frames)  # type: ignore[arg-type]
    stack = stack[None] if stack.ndim == 2 else stack
    if stack.ndim != 3 or not len(stack) or min(stack.shape[1:]) < 8:
        raise MetrologyError(
            f"frames must be grey (frame, row, column) or one (row, column), at least 8 pixels a side; "
            f"got shape {stack.shape}"
        )
    check_size("the stack", stack.shape[1], stack.shape[2], len(stack))
    if len(stack) == 2 or (len(stack) == 1 and steps is not None):
        raise MetrologyError(
            f"phase shifting needs at least 3 frames, got {len(stack)}; one carrier frame needs no steps"
        )
    return stack


def _locate(stack: Array, fringes: Fringes, aperture: Aperture) -> tuple[Pupil | None, Mask]:
    """The circle, if there is one, and the pixels that may count."""
    shape = fringes.phase.shape
    region = np.ones(shape, bool) if aperture.allowed is None else aperture.allowed
    if aperture.kind == "mask":
        return pupil_of_mask(region), region
    if aperture.kind != "search":
        return aperture.circle, region
    found = (
        find_carrier_pupil(stack[0], fringes, fringes.carrier) if fringes.carrier else find_pupil(fringes.modulation)
    )
    return found, region & found.mask(shape, inset_px=0.5) if found else region


def _unwrapped(wrapped: Floats, valid: Mask, unwrapper: Unwrapper | str) -> Floats:
    chosen = partial(unwrap, method=unwrapper) if isinstance(unwrapper, str) else unwrapper
    phase = chosen(wrapped, valid=valid)
    return phase if unwrapper is unwrap else np.where(valid, np.ma.getdata(phase), np.float64("nan"))


def _spot_check(phase: Floats, fringes: Fringes) -> tuple[float, float]:
    """The share of cut steps, and a typical pixel's phase noise, from scattered pixels."""
    rows, columns = scattered((phase.shape[0] - 1, phase.shape[1] - 1), 8000)
    here = phase[rows, columns]
    steps = np.abs([phase[rows + 1, columns] - here, phase[rows, columns + 1] - here])
    modulation = fringes.modulation[rows, columns][np.isfinite(here)]
    if not len(modulation):
        modulation = fringes.modulation[np.isfinite(phase)]
    return float((steps > np.pi).sum() / max(np.isfinite(steps).sum(), 1)), fringes.noise / float(np.median(modulation))


def _notes(evidence: Evidence, circle: Pupil, aperture: Aperture) -> tuple[str, ...]:
    said = {
        "No round pupil was found: every pixel with fringes counts, on the circle that encloses them.": (
            aperture.kind == "search" and circle.source == "enclosing"
        ),
        f"The camera clipped the fringes on {evidence.clipped_share:.1%} of the pupil, which is left out.": (
            evidence.clipped_share > 0.005
        ),
        f"The pupil is in {evidence.pieces} pieces, joined through the smooth fit. A true step of whole fringes "
        "between them cannot be seen.": evidence.pieces > 1,
        f"{evidence.cut_share:.1%} of neighbouring pixels differ by over half a fringe. Look for torn areas.": (
            evidence.cut_share > 0.002
        ),
    }
    return tuple(note for note, applies in said.items() if applies)
