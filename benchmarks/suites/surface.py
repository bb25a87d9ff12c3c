"""From frames to a surface figure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

import psi_core
from benchmarks.data import fetch
from benchmarks.parts import Heat, Method, Race, Scene, Score, Suite, Trial
from benchmarks.unwrappers import Wrapped, scikit_image
from metrology_kit.arrays import Array, Floats
from metrology_sim import Bench, expose, surfaces
from metrology_sim.grid import Circle, inscribed_circle, unit_coordinates
from psi_core import HeightMap, Surface, zernike

WAVELENGTH_NM = 632.8
NM_PER_RADIAN = WAVELENGTH_NM / (4 * np.pi)
PAPER = Bench(step_error=0.1)


class Frames(NamedTuple):
    stack: Array
    circle: Circle
    """Only the peer is told it."""


def bench_scene(
    name: str, bench: Bench, side: int = 512, tilt_rad: tuple[float, float] = (10, 40)
) -> Scene[Frames, Floats]:
    """The truth is Fringe Z1 to Z36 in nanometres."""

    def make(rng: Generator) -> tuple[Frames, Floats]:
        row, column, radius = inscribed_circle((side, side), 0.9)
        circle = row + rng.uniform(-8, 8), column + rng.uniform(-8, 8), radius + rng.uniform(-2, 2)
        tilt = rng.uniform(*tilt_rad) * np.exp(2j * np.pi * rng.random())
        setup = {(0, 0): rng.uniform(0, 6.28), (1, 1): tilt.real, (1, -1): tilt.imag, (2, 0): rng.normal(0, 3)}
        terms = surfaces.random_terms(rng, size=0.3) | setup
        frames = expose(surfaces.polynomial((side, side), terms, circle), bench, rng, circle=circle).frames
        return Frames(frames, circle), NM_PER_RADIAN * np.array([terms[term] for term in zernike.terms()])

    return Scene(name, make)


def _measure(given: Frames) -> Floats:
    return psi_core.measure(given.stack, wavelength_nm=WAVELENGTH_NM).zernike_nm


def _seven_frame(given: Frames) -> Floats:
    return psi_core.measure(given.stack, wavelength_nm=WAVELENGTH_NM, steps="7-frame").zernike_nm


def _open_tools(given: Frames) -> Floats:
    """Hariharan's five frames, scikit-image, and prysm's fit on the pupil's pixels alone."""
    from prysm import polynomials

    first, second, third, fourth, fifth = given.stack[:5].astype(np.float64)
    x, y = unit_coordinates((first.shape[0], first.shape[1]), given.circle)
    radius = np.hypot(x, y)
    inside = radius <= 1
    phase = scikit_image(Wrapped(np.arctan2(2 * (second - fourth), 2 * third - first - fifth), inside))
    terms = [polynomials.fringe_to_nm(number) for number in range(1, 37)]
    modes = polynomials.zernike_nm_sequence(terms, radius[inside], np.arctan2(y, x)[inside], norm=False)
    return np.asarray(NM_PER_RADIAN * polynomials.lstsq(list(modes), phase[inside]))


def figure(coefficients: Floats) -> Floats:
    """The 36-term figure without piston, tilt and power, over the whole pupil."""
    terms = dict(zip(zernike.terms()[4:], coefficients[4:], strict=True))
    return surfaces.polynomial((129, 129), terms)[np.hypot(*unit_coordinates((129, 129))) <= 1]


OURS = Method("psi-core", _measure)
OPEN_TOOLS = Method("five-frame + scikit-image + prysm", _open_tools, ("skimage", "prysm"))
FIGURE: list[Score[Floats, Floats]] = [
    Score("Figure error (nm RMS)", lambda found, truth: float(figure(found - truth).std()), ".3f", "lower"),
    Score(
        "PV error (waves)",
        lambda found, truth: abs(float(np.ptp(figure(found)) - np.ptp(figure(truth)))) / WAVELENGTH_NM,
        ".5f",
        "lower",
    ),
]


def mirror(name: str) -> Scene[Array, None]:
    return Scene(name, lambda _: (psi_core.read_frames(fetch(name)), None))


def _roughness(_: Generator) -> tuple[HeightMap, None]:
    return psi_core.read_map(fetch("4d-roughness") / "08_cos02_bare.h5"), None


def _bath(frames: Array) -> Surface:
    return psi_core.measure(frames, wavelength_nm=654)


def _without_nine(heights: HeightMap) -> Surface:
    return psi_core.analyze(heights, remove="Z1-Z9")


RMS: Score[Surface, None] = Score("RMS (nm)", lambda surface, _: surface.rms_nm, ".5g")
PVR: Score[Surface, None] = Score("PVr (nm)", lambda surface, _: surface.pvr_nm, ".4g")

SUITE = Suite(
    "surface",
    "Surface figure",
    [
        Trial(
            "Simulated point-diffraction test",
            "Seven 8-bit frames of 512x512 at 632.8 nm, with Airy fall-off, noise of 1% of full scale and steps 10% "
            "over 90 degrees. The error is that of the 36-term figure without piston, tilt and power. psi-core "
            "finds the pupil; the peer is given it. Wang, Gao and Li quote a PV difference of 0.0121 waves "
            "against commercial software on a real mirror.",
            [
                bench_scene("steps 10% off", PAPER),
                bench_scene("and 3% nonlinearity", replace(PAPER, nonlinearity=0.03)),
                bench_scene(
                    "and 3 degrees of jitter, 1% flicker, misalignment",
                    replace(PAPER, nonlinearity=0.03, jitter=np.radians(3), flicker=0.01, misalignment=(0.15, 0.05)),
                ),
            ],
            [OURS, Method("psi-core, 7-frame weights", _seven_frame), OPEN_TOOLS],
            FIGURE,
            cases=20,
        ),
        Trial(
            "A real mirror",
            "Three measurements of one 152 mm mirror by Vladimir Galogaza (12 frames, 6 frames, one carrier frame), "
            "given only the wavelength. A separate, simpler analysis gives abs(Z9) = 324.4, 325.7 and 320 nm, and a "
            "pupil radius of 284.7 pixels.",
            [mirror(name) for name in ("bath-12", "bath-6", "bath-carrier")],
            [Method("psi-core", _bath)],
            [
                Score("abs(Z9) (nm)", lambda surface, _: abs(surface.zernike_nm[8]), ".1f"),
                Score("Pupil radius (px)", lambda surface, _: surface.pupil.radius_px, ".1f"),
                replace(RMS, style=".1f"),
                PVR,
            ],
        ),
        Trial(
            "A vendor's figures",
            "A 4D Technology roughness map by Vincenzo Cotroneo, with Z1 to Z9 removed. The vendor's software shows "
            "RMS 0.86711 nm, PVr 5.336 nm and PV 65.95 nm.",
            [Scene("4d-roughness", _roughness)],
            [Method("psi-core", _without_nine)],
            [RMS, PVR, Score("PV (nm)", lambda surface, _: surface.pv_nm, ".4g")],
        ),
    ],
    [
        Race(
            "Speed",
            "From five frames to 36 terms. psi-core also estimates the steps, finds the pupil and works out every "
            "figure; the peer is given steps and pupil. The larger input is 4096x4096.",
            [
                Heat(
                    bench_scene("1024x1024", replace(PAPER, frames=5), 1024),
                    [OURS, OPEN_TOOLS],
                    bench_scene("4096x4096", replace(PAPER, frames=5), 4096),
                )
            ],
        )
    ],
)
