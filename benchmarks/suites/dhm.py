"""dhm-unwrap."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import optimize

import dhm_unwrap
from benchmarks.data import fetch
from benchmarks.parts import EQUAL_COMPUTE, MODELS, Heat, Method, Race, Scene, Score, Suite, Sweep, Trial
from benchmarks.unwrappers import (
    FLOW_DENOISED,
    SCIKIT_IMAGE,
    SNAPHU,
    SSIM,
    WHIRLWIND,
    WRONG,
    Wrapped,
    baseline,
    error_gallery,
    ours,
    scikit_image,
    spoiled,
)
from dhm_unwrap import Reconstruction
from dhm_unwrap.holograms import as_hologram, read_holograms, read_reference, stored_reference
from dhm_unwrap.unwrapping import SHELF, regress
from metrology_kit.arrays import Array, Floats
from metrology_kit.images import read_image
from metrology_sim import cells, holograms, noise, surfaces
from metrology_sim.grid import unit_coordinates
from psi_core.learned.scores import rmse

HOLOBIO = "holobio/Hologram_40x_633nm_3.75um.bmp"
REAL = {
    "leukaemia cell": ("hl60/hologram_cell.npz", None),
    "the same kind, curved background": ("hl60/hologram_cell_curved_bg.jpg", None),
    "red cells, crowded": (HOLOBIO, None),
    "red cells": ("pydhm/RBC.jpg", None),
    "red cells, non-telecentric": ("non-telecentric/RBCnotele50x.tiff", None),
    "USAF target, non-telecentric": ("non-telecentric/4cm_20x_usaf.tiff", None),
    "glioblastoma": ("pydhm/Glioblastoma.jpg", None),
    "fly's head": ("pydhm/holonotele_fly-resize.png", None),
    "paramecium": ("paramecium/paramecium_oa_oof.tif", "paramecium_oa_oof_background.tif"),
}
QPIMAGE_SUM, MAKERS_FOCUS_UM = 37_935, 1200


class Hologram(NamedTuple):
    picture: Array
    reference: Array | None = None


def real(name: str) -> Hologram:
    where, reference = REAL[name]
    folder, file = where.split("/")
    path = fetch(folder) / file
    empty = read_reference(path.with_name(reference)) if reference else stored_reference(path)
    return Hologram(as_hologram(file, next(read_holograms(path))), empty)


def terrain(rng: Generator) -> Floats:
    return surfaces.terrain((256, 256), rng)


def thick_cells(rng: Generator) -> Floats:
    return cells.specimen((256, 256), rng, kinds=("thick", "round"), count=6, radius_px=(18, 36), peak=(8, 20)).phase


def _model(name: str, folder: Path, *, denoise: bool = False) -> Method[Wrapped, Floats]:
    return Method(name, lambda given: dhm_unwrap.unwrap(given.phase, model=folder, denoise=denoise), model=folder)


def _own_output(name: str, folder: Path) -> Method[Wrapped, Floats]:
    return Method(name, lambda given: dhm_unwrap.predict(given.phase, model=folder), model=folder)


def _ordinary(name: str, spacing: float, **microscope: Any) -> Scene[Hologram, cells.Specimen]:
    def make(rng: Generator) -> tuple[Hologram, cells.Specimen]:
        slide = cells.specimen((384, 448), rng, count=6, radius_px=(22, 40), peak=(1.5, 5), spacing=spacing)
        angle, seed = rng.uniform(0, 2 * np.pi), int(rng.integers(2**31))
        carrier = 0.36 * np.sin(angle), 0.36 * np.cos(angle)
        optics = holograms.Microscope(carrier, seed=seed, **microscope)
        return Hologram(holograms.record(slide.phase, optics, rng)), slide

    return Scene(name, make)


def _reconstruct(given: Hologram, **options: Any) -> Reconstruction:
    return dhm_unwrap.reconstruct(given.picture, reference=given.reference, **options)


def _mass_error(found: Reconstruction, truth: cells.Specimen) -> float:
    """A cell that was not found is 100% off."""
    sums = np.array([0, *(cell.summed_rad or 0 for cell in found.cells)])
    return 100 * float(np.abs(sums[found.labels[*truth.centres.astype(int).T]] / truth.sums - 1).mean())


def _spoiled_cells(name: str) -> Scene[Wrapped, Floats]:
    def make(rng: Generator) -> tuple[Wrapped, Floats]:
        wrapped = noise.wrap(_reconstruct(real(name)).phase)
        return Wrapped(noise.salt_and_pepper(wrapped, rng, density=0.06)), dhm_unwrap.unwrap(wrapped, denoise=True)

    return Scene(name, make)


def _coherence(degree: int) -> float:
    """With the makers' phase, once the polynomial of this degree that raises it most is taken off."""
    theirs = read_image(fetch("holobio") / "Phase_Reconstruction_RBC.tif") * (2 * np.pi / 255)
    lag = np.exp(1j * (_reconstruct(real("red cells, crowded")).phase - theirs))[::4, ::4]
    x, y = unit_coordinates(lag.shape)
    terms = np.stack([x, y, x * x, x * y, y * y][: 2 if degree == 1 else 5], -1)

    def loss(sizes: Floats) -> float:
        return -float(abs(np.mean(lag * np.exp(-1j * terms @ sizes))))

    return -float(optimize.minimize(loss, np.zeros(terms.shape[2])).fun)


def _focus() -> float:
    return _reconstruct(real("paramecium"), focus_um="auto", wavelength_nm=630, sample_pixel_um=1).focus_um


KNOWN = {
    f"leukaemia cell: summed phase over qpimage's {QPIMAGE_SUM:,} rad": (
        lambda: _reconstruct(real("leukaemia cell")).phase.sum() / QPIMAGE_SUM
    ),
    "crowded red cells: coherence with the makers' phase, tilt aside": partial(_coherence, 1),
    "the same, tilt and curvature aside": partial(_coherence, 2),
    "paramecium: autofocus over the maker's 1.2 mm": lambda: _focus() / MAKERS_FOCUS_UM,
}


@cache
def _calibrated() -> dhm_unwrap.Reconstructor:
    return dhm_unwrap.Reconstructor.calibrate(real("red cells, crowded").picture, native_grid=True)


@cache
def _pyholoscope_calibrated() -> Any:
    import pyholoscope

    picture, scope = real("red cells, crowded").picture, pyholoscope.Holo(mode=pyholoscope.OFF_AXIS)
    scope.calib_off_axis(picture)
    scope.crop_radius = tuple(side // 2 for side in _calibrated()(picture).phase.shape)
    return scope


def _pyholoscope(given: Hologram) -> Floats:
    import pyholoscope

    return np.asarray(pyholoscope.phase_unwrap(_pyholoscope_calibrated().process(given.picture)))


def _pydhm(given: Hologram) -> Floats:
    from pyDHM import phaseCompensation

    with redirect_stdout(io.StringIO()):
        return scikit_image(Wrapped(np.angle(phaseCompensation.FRS(given.picture, True, 0.633, 3.75, 3.75))))


def _crowded(name: str) -> Scene[Hologram, None]:
    return Scene(name, lambda _: (real("red cells, crowded"), None))


SHIPPED, PUBLISHED = (SHELF.shipped / kind for kind in SHELF.kinds)
GUIDED, UMNET = _model("guided, denoised", SHIPPED, denoise=True), _own_output("umnet", PUBLISHED)
CLASSICAL = [replace(ours("dct"), name="DCT"), replace(ours("tie"), name="TIE-FFT"), SCIKIT_IMAGE]
EQUALS = [
    _model("guided, denoised, 20 min", MODELS / "dhm-guided-20", denoise=True),
    _own_output("umnet, 20 min", MODELS / "dhm-umnet-20"),
    baseline("DLPU, 20 min", "dhm-dlpu", regress),
]
DENSITIES = [percent / 100 for percent in range(0, 22, 3)]
SWEEP = [
    spoiled(f"salt and pepper {each}", terrain, partial(noise.salt_and_pepper, density=each)) for each in DENSITIES
]
QUOTED = {"UMnet": (0.990, 0.924), "DLPU": (0.984, 0.858), "TIE-FFT": (0.987, 0.497), "DCT": (0.988, 0.369)}

SUITE = Suite(
    "dhm",
    "dhm-unwrap",
    [
        Trial(
            "The paper's terrain",
            "Bicubic terrain of 256x256 that spans 20 rad, from a matrix of 2x2 to 20x20. SSIM is against the "
            "noise-free truth, on its range, once the median difference is removed. UMnet and DLPU are scored on their "
            "own output. The classical methods add only whole cycles, so the spoiled pixels stay. " + EQUAL_COMPUTE,
            [*SWEEP, spoiled("impulses 0.21", terrain, partial(noise.impulses, density=0.21))],
            [GUIDED, UMNET, *CLASSICAL, *EQUALS],
            [SSIM],
            cases=200,
            quoted={
                (scene.name, name): f"{figure:.3f}"
                for name, figures in QUOTED.items()
                for scene, figure in zip((SWEEP[0], SWEEP[-1]), figures, strict=True)
            },
            sweep=Sweep("salt and pepper", DENSITIES),
            gallery=error_gallery(SWEEP[-1].name, 2),
        ),
        Trial(
            "Thick cells",
            "Six cells of radius 18 to 36 pixels and 8 to 20 rad in 256x256: domes, and plateaus whose rim can fall by "
            "two cycles in a pixel. The field is multiplied by 1 plus speckle of RMS 0.6, blurred over a pixel.",
            [spoiled("under speckle", thick_cells, partial(noise.speckle, contrast=0.6))],
            [_model("guided", SHIPPED), ours("auto"), SCIKIT_IMAGE, WHIRLWIND, SNAPHU],
            [WRONG],
            cases=200,
            gallery=error_gallery("under speckle", 10),
        ),
        Trial(
            "Dry mass",
            "Holograms of six red, round and adherent cells of radius 22 to 40 pixels and 1.5 to 5 rad, with a carrier "
            "in any direction, 3% speckle and shot noise, and no reference. The mass error is the mean over single "
            "cells.",
            [_ordinary("apart", 1.3), _ordinary("touching, non-telecentric", 0.95, curvature=30)],
            [Method("guided", _reconstruct), Method("guided, denoised", partial(_reconstruct, denoise=True))],
            [
                Score("Mass error (%)", _mass_error, ".2f", "lower"),
                Score("Cells miscounted", lambda found, truth: abs(len(found.cells) - len(truth.sums)), ".2f", "lower"),
                Score("RMSE (rad)", lambda found, truth: rmse(found.phase, truth.phase), ".3f", "lower"),
            ],
            cases=200,
        ),
        Trial(
            "Real holograms",
            "With no option but the reference, where there is one. [datasets/](../datasets) names their makers.",
            [Scene(name, partial(lambda name, _: (real(name), None), name)) for name in REAL],
            [Method("dhm-unwrap", _reconstruct)],
            [
                Score("Bare slide (%)", lambda found, _: 100 * found.background_share, ".0f"),
                Score("Its deviation (rad)", lambda found, _: found.background_noise, ".2f"),
                Score("Sign confidence", lambda found, _: found.sign_confidence, ".2f"),
                Score("Cells", lambda found, _: len(found.cells), ".0f"),
            ],
        ),
        Trial(
            "Known answers",
            "qpimage puts its zero on the outermost five pixels, and ours is on all the bare slide. The makers' phase "
            "of the red cells keeps the microscope's curvature, which we take off. These holograms were at hand while "
            "the background fit and the focus measure were designed, so they are no blind test.",
            [Scene(name, partial(lambda figure, _: (figure, None), figure)) for name, figure in KNOWN.items()],
            [Method("dhm-unwrap", lambda figure: figure())],
            [Score("Figure", lambda found, _: found, ".3f")],
        ),
        Trial(
            "Spoiled red cells",
            "Salt and pepper 0.06 on the real cells' wrapped phase, against the result without it.",
            [_spoiled_cells(name) for name in REAL if name.startswith("red")],
            [GUIDED, FLOW_DENOISED, SCIKIT_IMAGE],
            [SSIM],
        ),
    ],
    [
        Race(
            "Speed",
            "The crowded red cells, 1280x960. A calibrated frame is on the native grid, and PyHoloscope's `process` "
            "and `phase_unwrap` give the same size. A first frame is fully automatic and of full size; pyDHM runs "
            "`FRS` with its defaults, which takes off tilt alone.",
            [
                Heat(
                    _crowded("a calibrated frame"),
                    [
                        Method("dhm-unwrap", lambda given: _calibrated()(given.picture)),
                        Method("PyHoloscope", _pyholoscope, ("pyholoscope",)),
                    ],
                ),
                Heat(
                    _crowded("a first frame"),
                    [
                        Method("dhm-unwrap", _reconstruct),
                        Method("pyDHM + scikit-image", _pydhm, ("pyDHM", "skimage"), once=True),
                    ],
                ),
            ],
        ),
        Race(
            "Cost of the methods",
            "On the paper's own size.",
            [Heat(SWEEP[-1], [GUIDED, UMNET, *CLASSICAL, EQUALS[2]])],
            weighed=True,
            slow=True,
        ),
    ],
)
