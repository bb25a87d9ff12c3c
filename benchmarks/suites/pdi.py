"""pdi-unwrap."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

import pdi_unwrap
import psi_core
from benchmarks.data import fetch
from benchmarks.parts import EQUAL_COMPUTE, MODELS, Heat, Method, Race, Scene, Score, Suite, Trial
from benchmarks.suites.surface import FIGURE, PAPER, WAVELENGTH_NM, Frames, bench_scene, figure
from benchmarks.unwrappers import (
    FLOW_DENOISED,
    FOURIER_FILTERED,
    MEDIAN_FILTERED,
    RMSE,
    SCIKIT_IMAGE,
    WRONG,
    Wrapped,
    baseline,
    error_gallery,
    ours,
    spoiled,
)
from metrology_kit.arrays import Array, Floats, Mask
from metrology_sim import noise, surfaces
from pdi_unwrap.orders import unwrap_by_orders
from pdi_unwrap.unwrapping import SHELF

BATH_NM = 654.0


def sphere(rng: Generator) -> Floats:
    return surfaces.sphere((128, 128), rng)


def random_surface(rng: Generator) -> Floats:
    return surfaces.terrain((128, 128), rng, max_knots=8)


def steep(rng: Generator) -> Floats:
    return surfaces.terrain((256, 256), rng, height=40)


def _large(side: int) -> Scene[Wrapped, Floats]:
    """As steep per pixel at every size."""
    return spoiled(
        f"{side}x{side}, 0 dB",
        lambda rng: surfaces.terrain((side, side), rng, height=20 * side / 256),
        lambda truth, rng: noise.gaussian(truth, rng, snr_db=0),
    )


def _model(name: str, folder: Path, *, denoise: bool = False) -> Method[Wrapped, Floats]:
    return Method(name, lambda given: pdi_unwrap.unwrap(given.phase, model=folder, denoise=denoise), model=folder)


def _chain(unwrapper: Method[Wrapped, Floats]) -> Method[Frames, Floats]:
    def unwrap(wrapped: Floats, *, valid: Mask) -> Floats:
        return unwrapper.run(Wrapped(np.where(valid, wrapped, np.nan)))

    def run(given: Frames) -> Floats:
        return psi_core.measure(given.stack, wavelength_nm=WAVELENGTH_NM, unwrapper=unwrap).zernike_nm

    return Method(unwrapper.name, run, model=unwrapper.model)


def _single_frame(given: Frames) -> Floats:
    """One frame cannot tell the sign, so it is taken from all of them."""
    alone, every = (
        psi_core.measure(each, wavelength_nm=WAVELENGTH_NM).zernike_nm for each in (given.stack[0], given.stack)
    )
    return np.asarray(alone * np.sign(alone[1:] @ every[1:]))


def _uncorrected(given: Wrapped) -> Floats:
    return np.asarray(given.phase + 2 * np.pi * np.rint(pdi_unwrap.predict(given.phase, model="aspp-cnn")))


SHIPPED, PUBLISHED = (SHELF.shipped / kind for kind in SHELF.kinds)
GUIDED = _model("guided, denoised", SHIPPED, denoise=True)
PLAIN = [_model("guided", SHIPPED), _model("aspp-cnn", PUBLISHED), replace(ours("goldstein"), name="branch cuts")]
EQUALS = [
    _model("guided, 20 min", MODELS / "pdi-guided-20"),
    _model("aspp-cnn, 20 min", MODELS / "pdi-aspp-cnn-20"),
    baseline("U-Net, 20 min", "pdi-unet", unwrap_by_orders),
    baseline("DeepLabv3+, 20 min", "pdi-deeplab", unwrap_by_orders),
]
SPHERES = spoiled("spheres, salt and pepper 0.35", sphere, partial(noise.salt_and_pepper, density=0.35))
SURFACES = spoiled(
    "random surfaces, salt and pepper 0.25", random_surface, partial(noise.salt_and_pepper, density=0.25)
)


def _bath(name: str, spoil: str | None) -> Scene[tuple[Array, partial[Floats]], Floats]:
    """The truth is the figure by branch cuts, or for spoiled maps our own without the spoiling."""

    def unwrapper(wrapped: Floats, *, valid: Mask, rng: Generator) -> Floats:
        given = getattr(noise, spoil)(wrapped, rng, density=0.35) if spoil else wrapped
        return pdi_unwrap.unwrap(given, valid=valid, denoise=spoil is not None)

    def make(rng: Generator) -> tuple[tuple[Array, partial[Floats]], Floats]:
        frames = psi_core.read_frames(fetch(name))
        plain = psi_core.measure(frames, wavelength_nm=BATH_NM, unwrapper=pdi_unwrap.unwrap if spoil else "goldstein")
        return (frames, partial(unwrapper, rng=rng)), figure(plain.zernike_nm)

    return Scene(f"{name}, {spoil.replace('_', ' ')} 0.35" if spoil else f"{name}, against branch cuts", make)


SUITE = Suite(
    "pdi",
    "pdi-unwrap",
    [
        Trial(
            "Under noise",
            "Spheres of 128x128 have either sign, span up to 60 rad, and are off-centre by up to a tenth of the width. "
            "Random surfaces are bicubic terrain of 20 rad from a matrix of up to 8x8. Steep terrain is 256x256 and "
            "spans 40 rad, from up to 20x20. Salt and pepper sets pixels to -pi or pi, and impulses to random phases. "
            "Errors are against the noise-free truth, less their median. The median filter is 5x5, on sine and cosine.",
            [
                SPHERES,
                SURFACES,
                spoiled("spheres, impulses 0.35", sphere, partial(noise.impulses, density=0.35)),
                spoiled("random surfaces, impulses 0.25", random_surface, partial(noise.impulses, density=0.25)),
                spoiled("steep terrain, -5 dB", steep, partial(noise.gaussian, snr_db=-5)),
            ],
            [
                GUIDED,
                _model("aspp-cnn, denoised", PUBLISHED, denoise=True),
                FLOW_DENOISED,
                FOURIER_FILTERED,
                MEDIAN_FILTERED,
            ],
            [RMSE, WRONG],
            cases=200,
            quoted={
                (SPHERES.name, "aspp-cnn, denoised"): "RMSE 0.0248",
                (SURFACES.name, "aspp-cnn, denoised"): "RMSE 0.0296",
            },
            gallery=error_gallery("steep terrain, -5 dB", 2),
        ),
        Trial(
            "The published network",
            "Without denoising, so a spoiled pixel stays as it is, and may be wrong whatever its order. Before "
            "correction, each pixel's order is only rounded. U-Net and DeepLabv3+ get the paper's correction too. "
            + EQUAL_COMPUTE,
            [
                spoiled("spheres", sphere, lambda truth, _: noise.wrap(truth)),
                spoiled("random surfaces", random_surface, lambda truth, _: noise.wrap(truth)),
                spoiled("spheres, 5 dB", sphere, partial(noise.gaussian, snr_db=5)),
                SPHERES,
                SURFACES,
            ],
            [*PLAIN, Method("aspp-cnn, before correction", _uncorrected), *EQUALS],
            [WRONG],
            cases=200,
        ),
        Trial(
            "A simulated mirror",
            "The chain from seven frames of 256x256 to the 36-term figure, with each unwrapper, on the bench of the "
            "suite `surface`. The Fourier method takes the first frame alone, and refuses one with too few fringes. "
            "The quoted differences in PV are against commercial software, on a real mirror.",
            [bench_scene("3 to 13 fringes", PAPER, 256), bench_scene("20 to 25 fringes", PAPER, 256, (63, 78))],
            [*map(_chain, [*PLAIN, *EQUALS[1:]]), Method("single-frame FFT", _single_frame)],
            FIGURE,
            cases=20,
            quoted={
                ("3 to 13 fringes", name): figure
                for name, figure in [
                    ("aspp-cnn", "0.0121"),
                    ("DeepLabv3+, 20 min", "0.0202"),
                    ("U-Net, 20 min", "0.029"),
                    ("single-frame FFT", "0.528"),
                ]
            },
        ),
        Trial(
            "A real mirror",
            "Differences in the 36-term figure, without piston, tilt and power, of Vladimir Galogaza's mirror. Spoiled "
            "maps are denoised, and compared with the result without the spoiling.",
            [_bath(name, spoil) for spoil in (None, "salt_and_pepper", "impulses") for name in ("bath-12", "bath-6")],
            [
                Method(
                    "guided",
                    lambda given: figure(
                        psi_core.measure(given[0], wavelength_nm=BATH_NM, unwrapper=given[1]).zernike_nm
                    ),
                )
            ],
            [
                Score(
                    "In PV (waves)", lambda found, truth: abs(np.ptp(found) - np.ptp(truth)) / BATH_NM, ".5f", "lower"
                ),
                Score("In RMS (waves)", lambda found, truth: abs(found.std() - truth.std()) / BATH_NM, ".5f", "lower"),
                Score("RMS of the difference (nm)", lambda found, truth: (found - truth).std(), ".3f", "lower"),
            ],
            quoted={
                (f"{name}, against branch cuts", "guided"): "PV 0.0121, RMS 0.0042" for name in ("bath-12", "bath-6")
            },
        ),
    ],
    [
        Race(
            "Speed",
            "Terrain, unwrapped and denoised by us and only unwrapped by scikit-image. The larger input is 4096x4096.",
            [Heat(_large(1024), [GUIDED, SCIKIT_IMAGE], _large(4096))],
        ),
        Race(
            "Cost of the methods",
            "On the paper's own size, without denoising.",
            [Heat(SPHERES, [*PLAIN, *EQUALS[2:], SCIKIT_IMAGE])],
            weighed=True,
            slow=True,
        ),
    ],
)
