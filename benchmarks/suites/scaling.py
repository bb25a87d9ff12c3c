"""How every measuring function and command grows with its input."""

import atexit
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.random import Generator
from PIL import Image

import ct_quadric
import dhm_unwrap
import pcb_detect
import pdi_unwrap
import psi_core
from benchmarks.memory import Program
from benchmarks.parts import Heat, Method, Race, Scene, Suite
from benchmarks.suites.ct_features import cylinder
from metrology_kit.arrays import Array
from metrology_sim import Bench, cells, ct, expose, holograms, noise, surfaces
from metrology_sim.boards import Exposure, render_board
from metrology_sim.grid import inscribed_circle

PROGRAMS = Path(sys.executable).parent
SPACING = (1.0, 0.5, 0.5)


@dataclass(frozen=True)
class Input:
    """`make` takes the size, against the usual one's."""

    name: str
    make: Callable[[float, Generator], Array]
    suffix: str = ".tif"

    def scene(self, doing: str, size: float, *, saved: bool) -> Scene[Any, None]:
        def make(rng: Generator) -> tuple[Any, None]:
            values = self.make(size, rng)
            return _saved(values, self.suffix) if saved else values, None

        return Scene(f"{doing}, {self.name}" + f", times {size:g}" * (size != 1), make)


def _shape(rows: int, columns: int, size: float) -> tuple[int, int]:
    return round(rows * size**0.5), round(columns * size**0.5)


def _frames(size: float, rng: Generator) -> Array:
    shape = _shape(700, 900, size)
    terms = surfaces.random_terms(rng, size=0.3) | {(1, 1): 20.0}
    return expose(surfaces.polynomial(shape, terms, inscribed_circle(shape, 0.9)), Bench(frames=6), rng).frames


def _heights(size: float, rng: Generator) -> Array:
    return (surfaces.terrain(shape := _shape(700, 900, size), rng) + rng.normal(0, 0.1, shape)).astype(np.float32)


def _wrapped(size: float, rng: Generator) -> Array:
    terrain = surfaces.terrain(_shape(700, 900, size), rng, height=60 * size**0.5, min_knots=10, max_knots=10)
    return noise.gaussian(terrain, rng, snr_db=2).astype(np.float32)


def _hologram(size: float, rng: Generator) -> Array:
    slide = cells.specimen(_shape(900, 1100, size), rng, count=round(30 * size), radius_px=(22, 40), peak=(1.5, 5))
    return holograms.record(slide.phase, holograms.Microscope(curvature=20), rng)


def _board(size: float, rng: Generator) -> Array:
    part = Exposure(blur_px=1, noise=2).apply(render_board((900, 1100), rng, trace_px=14, defects=2).image, rng)
    rows, columns = _shape(1500, 2000, size)
    return np.pad(part, [(0, rows), (0, columns), (0, 0)], "wrap")[:rows, :columns].copy()


def _scan(size: float, rng: Generator) -> Array:
    """Its voxels are taken to be `SPACING`, whatever they are."""
    pixels = round(400 * size**0.5)
    return ct.scan(ct.Phantom(), ct.Geometry(pixels, 200 / pixels), rng).values


def _void(size: float, rng: Generator) -> Array:
    side = round(160 * size ** (1 / 3))
    z, y, x = (each.astype(np.float32) - side / 3 for each in np.ogrid[:side, :side, :side])
    values = np.clip(np.sqrt(x * x + y * y + z * z) - side / 3.6, 0, 1)
    return np.asarray(1000 + 500 * values + 30 * rng.standard_normal(values.shape, np.float32), np.uint16)


@cache
def _folder() -> Path:
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(), ignore_errors=True)
    return Path(folder)


def _saved(values: Array, suffix: str) -> Path:
    path = Path(tempfile.mkdtemp(dir=_folder()), f"input{suffix}")
    if suffix == ".csv":
        np.savetxt(path, values, "%.5f", ",")
    elif suffix == ".jpg":
        Image.fromarray(values).save(path, quality=92)
    else:
        tifffile.imwrite(path, values, photometric="minisblack")
    return path


def _heat(doing: str, given: Input, method: Method[Any, Any], *, saved: bool = False) -> Heat[Any]:
    usual, larger, smaller = (given.scene(doing, size, saved=saved) for size in (1, 10, 0.1))
    return Heat(usual, [method], larger, smaller)


def _function(name: str, given: Input, run: Callable[[Any], object]) -> Heat[Any]:
    return _heat(f"`{name}`", given, Method("library", run))


def _command(line: str, given: Input) -> Heat[Any]:
    program, verb, *options = line.split()
    run = Program(lambda path: [PROGRAMS / program, verb, path, *options, "--redo", "-o", path.with_name("results")])
    return _heat(f"`{program} {verb}`", given, Method("command", run), saved=True)


def _starting(name: str, *words: str | Path) -> Method[None, object]:
    return Method(name, lambda _: subprocess.run(words, check=True, capture_output=True))


@cache
def _detector() -> pcb_detect.Detector:
    return pcb_detect.Detector.load()


FRAMES, HEIGHTS = Input("six frames of 900x700", _frames), Input("900x700", _heights)
WRAPPED, HOLOGRAM = Input("900x700 at 2 dB", _wrapped), Input("1100x900 with 30 cells", _hologram)
BOARD, SCAN, VOID = Input("2000x1500", _board, ".jpg"), Input("400x400x20", _scan), Input("160x160x160", _void)
POINTS = Input("50,000 points", lambda size, rng: cylinder(round(5e4 * size), 200).make(rng)[0], ".csv")
SIZES = "The smaller input has a tenth of the samples, and the larger ten times as many."

SUITE = Suite(
    "scaling",
    "Every path",
    [],
    [
        Race(
            "Functions",
            SIZES,
            [
                _function(
                    "psi_core.measure", FRAMES, lambda frames: psi_core.measure(frames, wavelength_nm=633).pvr_nm
                ),
                _function("psi_core.analyze", HEIGHTS, lambda heights: psi_core.analyze(heights).pvr_nm),
                _function("psi_core.unwrap", WRAPPED, psi_core.unwrap),
                _function("pdi_unwrap.unwrap", WRAPPED, lambda wrapped: pdi_unwrap.unwrap(wrapped, denoise=True)),
                _function("dhm_unwrap.unwrap", WRAPPED, dhm_unwrap.unwrap),
                _function("dhm_unwrap.reconstruct", HOLOGRAM, lambda picture: dhm_unwrap.reconstruct(picture).cells),
                _function("Detector.detect", BOARD, lambda photo: _detector().detect(photo)),
                _function("detect(golden=)", BOARD, lambda photo: _detector().detect(photo, golden=photo)),
                _function(
                    "measure_interface",
                    SCAN,
                    lambda values: ct_quadric.measure_interface(values, spacing_mm=SPACING).uncertainty,
                ),
                _function(
                    "measure_feature",
                    VOID,
                    lambda values: ct_quadric.measure_feature(values, spacing_mm=1, shape="sphere", near_mm=[30] * 3),
                ),
                _function("fit_points", POINTS, lambda points: ct_quadric.fit_points(points, "cylinder").uncertainty),
            ],
            slow=True,
        ),
        Race(
            "Commands",
            f"From the start of Python, with reading the file and writing the report. {SIZES}",
            [
                _command("psi-core measure -w 633", FRAMES),
                _command("psi-core analyze --unit nm", HEIGHTS),
                _command("psi-core unwrap", WRAPPED),
                _command("pdi-unwrap measure -w 633 --denoise", FRAMES),
                _command("pdi-unwrap unwrap --denoise", WRAPPED),
                _command("dhm-unwrap unwrap", WRAPPED),
                _command("dhm-unwrap reconstruct", HOLOGRAM),
                _command("pcb-detect detect", BOARD),
                _command("ct-quadric interface --spacing-mm 1,0.5,0.5", SCAN),
                _command("ct-quadric feature --spacing-mm 1 --shape sphere --near-mm 30,30,30", VOID),
                _command("ct-quadric fit --shape cylinder", POINTS),
            ],
            slow=True,
        ),
        Race(
            "Starting",
            "The time to answer `--help`.",
            [
                Heat(
                    Scene("start", lambda _: (None, None)),
                    [
                        _starting("importing numpy", sys.executable, "-c", "import numpy"),
                        *(
                            _starting(name, PROGRAMS / name, "--help")
                            for name in ("psi-core", "pdi-unwrap", "dhm-unwrap", "pcb-detect", "ct-quadric")
                        ),
                    ],
                )
            ],
        ),
    ],
)
