"""How every measuring function and command grows with its input, and how quickly the commands start."""

import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import ct_quadric
import dhm_unwrap
import pcb_detect
import pdi_unwrap
import psi_core
from benchmarks.memory import Program
from benchmarks.parts import Heat, Method, Race, Scene, Suite
from benchmarks.suites import scaling_inputs as inputs
from benchmarks.suites.scaling_inputs import BOARD, FRAMES, HOLOGRAM, SCAN, SURFACE, VOID, WRAPPED, Input
from metrology_kit.arrays import Array

PROGRAMS = Path(sys.executable).parent
CACHES = "NUMBA_CACHE_DIR", "PYTHONPYCACHEPREFIX", "MPLCONFIGDIR"
SIZES = "The smaller input has a tenth of the samples, and the larger ten times as many."


def _heat(doing: str, given: Input, method: Method[Any, Any], *, saved: bool = False) -> Heat[Any]:
    usual, larger, smaller = (given.scene(doing, size, saved=saved) for size in (1, 10, 0.1))
    return Heat(usual, [method], larger, smaller)


def _function(name: str, given: Input, run: Callable[[Any], object]) -> Heat[Any]:
    return _heat(f"`{name}`", given, Method("library", run))


def _program(line: str, empty: tuple[str, ...] = ()) -> Program:
    program, verb, *options = line.split()

    def words(path: Path) -> list[str | Path]:
        filled = [path if each == "ITSELF" else each for each in options]
        again = ["--redo"] * (verb != "evaluate")
        return [PROGRAMS / program, verb, path, *filled, *again, "-o", path.with_name("results")]

    return Program(words, empty)


def _name(line: str) -> str:
    """With the options that choose a path."""
    words = line.split()
    return f"`{' '.join([*words[:2], *(each for each in words if each in ('--denoise', '--golden'))])}`"


def _command(line: str, given: Input) -> Heat[Any]:
    return _heat(_name(line), given, Method("command", _program(line)), saved=True)


def _first_run(line: str, given: Input) -> Heat[Any]:
    runs = [Method("a later run", _program(line)), Method("the first run", _program(line, CACHES), once=True)]
    return Heat(given.scene(_name(line), 1, saved=True), runs)


def _starting(name: str, *words: str | Path) -> Method[None, None]:
    return Method(name, Program(lambda _: list(words)))


@cache
def _detector() -> pcb_detect.Detector:
    return pcb_detect.Detector.load()


def _measure(frames: Array) -> float | None:
    return psi_core.measure(frames, wavelength_nm=633).pvr_nm


def _corrected(surface: psi_core.Surface) -> psi_core.Surface:
    mean = psi_core.average([surface, surface])
    return psi_core.null_conic(psi_core.subtract(psi_core.flip(mean), surface), psi_core.Conic(-1, 2400, 150))


def _refocused(hologram: Array) -> object:
    return dhm_unwrap.reconstruct(hologram, focus_um="auto", wavelength_nm=633, sample_pixel_um=0.2)


def _interface(values: Array, method: str) -> object:
    return ct_quadric.measure_interface(values, spacing_mm=(1.0, 0.5, 0.5), method=method).uncertainty


FUNCTIONS = [
    _function("psi_core.measure", FRAMES, _measure),
    _function("psi_core.measure", inputs.CARRIER, _measure),
    _function("psi_core.analyze", inputs.HEIGHTS, lambda heights: psi_core.analyze(heights).pvr_nm),
    _function("average`, `flip`, `subtract`, `null_conic", SURFACE, _corrected),
    _function("psd`, `slope", SURFACE, lambda surface: (psi_core.psd(surface), psi_core.slope(surface))),
    _function("psi_core.unwrap", WRAPPED, psi_core.unwrap),
    *(
        _function(f'psi_core.unwrap(method="{method}")', WRAPPED, partial(psi_core.unwrap, method=method))
        for method in ("goldstein", "quality", "dct", "tie")
    ),
    _function("pdi_unwrap.unwrap(denoise=True)", WRAPPED, partial(pdi_unwrap.unwrap, denoise=True)),
    _function('pdi_unwrap.unwrap(model="aspp-cnn")', WRAPPED, partial(pdi_unwrap.unwrap, model="aspp-cnn")),
    _function("dhm_unwrap.unwrap", WRAPPED, dhm_unwrap.unwrap),
    _function('dhm_unwrap.unwrap(model="umnet")', WRAPPED, partial(dhm_unwrap.unwrap, model="umnet")),
    _function("reconstruct", HOLOGRAM, lambda picture: dhm_unwrap.reconstruct(picture).cells),
    _function('reconstruct(focus_um="auto")', HOLOGRAM, _refocused),
    _function("detect", BOARD, lambda photo: _detector().detect(photo)),
    _function("detect(golden=)", BOARD, lambda photo: _detector().detect(photo, golden=photo)),
    _function("pcb_detect.evaluate", inputs.CALLS, lambda calls: pcb_detect.evaluate(calls, calls, min_score=0.5)),
    _function("measure_interface", SCAN, partial(_interface, method="grey")),
    _function('measure_interface(method="paper")', SCAN, partial(_interface, method="paper")),
    _function(
        "measure_feature", VOID, partial(ct_quadric.measure_feature, spacing_mm=1, shape="sphere", near_mm=[30] * 3)
    ),
    _function("fit_points", inputs.POINTS, lambda points: ct_quadric.fit_points(points, "cylinder").uncertainty),
]
HEAVIEST = [
    ("psi-core measure -w 633", FRAMES),
    ("pdi-unwrap unwrap --denoise", WRAPPED),
    ("dhm-unwrap reconstruct", HOLOGRAM),
    ("pcb-detect detect", BOARD),
    ("ct-quadric interface --spacing-mm 1,0.5,0.5", SCAN),
]
"""Each package's command that has most to compile."""
OTHERS = [
    ("psi-core analyze --unit nm", inputs.HEIGHTS),
    ("psi-core unwrap", WRAPPED),
    ("psi-core unwrap", inputs.MAPS),
    ("pdi-unwrap measure -w 633 --denoise", FRAMES),
    ("dhm-unwrap unwrap", WRAPPED),
    ("pcb-detect detect --golden ITSELF", BOARD),
    ("pcb-detect evaluate", inputs.LABELLED),
    ("ct-quadric feature --spacing-mm 1 --shape sphere --near-mm 30,30,30", VOID),
    ("ct-quadric fit --shape cylinder", inputs.POINTS),
]
PACKAGES = [line.split()[0] for line, _ in HEAVIEST]

SUITE = Suite(
    "scaling",
    "Every path",
    [],
    [
        Race("Functions", SIZES, FUNCTIONS, slow=True),
        Race(
            "Commands",
            f"From the start of Python, with reading the file and writing the report. {SIZES}",
            [
                _command(*each)
                for each in sorted([*HEAVIEST, *OTHERS], key=lambda each: PACKAGES.index(each[0].split()[0]))
            ],
            slow=True,
        ),
        Race(
            "The first run",
            "With empty caches of machine code, bytecode and fonts, as after installing.",
            [_first_run(*each) for each in HEAVIEST],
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
                        *(_starting(name, PROGRAMS / name, "--help") for name in PACKAGES),
                    ],
                )
            ],
        ),
    ],
)
