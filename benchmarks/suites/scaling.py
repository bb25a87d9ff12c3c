"""How every measuring function and command grows with its input, and how quickly the commands start."""

import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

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


def _heat(doing: str, given: Input, methods: list[Method[Any, Any]], *, saved: bool = False) -> Heat[Any]:
    usual, larger, smaller = (given.scene(doing, size, saved=saved) for size in (1, 10, 0.1))
    return Heat(usual, methods, larger, smaller)


def _function(name: str, given: Input, run: Callable[[Any], object]) -> Heat[Any]:
    return _heat(f"`{name}`", given, [Method("library", run)])


class Command(NamedTuple):
    name: str
    """The program, its verb, and any option that chooses a path."""
    given: Input
    options: str = ""
    """`{}` stands for the input's file."""

    def program(self, empty: tuple[str, ...] = ()) -> Program:
        def words(path: Path) -> list[str | Path]:
            program, verb, *options = (each.format(path) for each in f"{self.name} {self.options}".split())
            return [PROGRAMS / program, verb, path, *options, "-o", tempfile.mkdtemp(dir=path.parent)]

        return Program(words, empty)

    def heat(self) -> Heat[Any]:
        runs = [Method("command", self.program()), Method("its first run", self.program(CACHES), once=True)]
        return _heat(f"`{self.name}`", self.given, runs, saved=True)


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
COMMANDS = [
    Command("psi-core measure", FRAMES, "-w 633"),
    Command("psi-core analyze", inputs.HEIGHTS, "--unit nm"),
    Command("psi-core unwrap", WRAPPED),
    Command("psi-core unwrap", inputs.MAPS),
    Command("pdi-unwrap unwrap --denoise", WRAPPED),
    Command("pdi-unwrap measure --denoise", FRAMES, "-w 633"),
    Command("dhm-unwrap reconstruct", HOLOGRAM),
    Command("dhm-unwrap unwrap", WRAPPED),
    Command("pcb-detect detect", BOARD),
    Command("pcb-detect detect --golden", BOARD, "{}"),
    Command("pcb-detect evaluate", inputs.LABELLED),
    Command("ct-quadric interface", SCAN, "--spacing-mm 1,0.5,0.5"),
    Command("ct-quadric feature", VOID, "--spacing-mm 1 --shape sphere --near-mm 30,30,30"),
    Command("ct-quadric fit", inputs.POINTS, "--shape cylinder"),
]
PACKAGES = dict.fromkeys(command.name.split()[0] for command in COMMANDS)

SUITE = Suite(
    "scaling",
    "Every path",
    [],
    [
        Race(
            "Functions",
            f"{SIZES} The larger outgrows the processor's cache and needs fresh memory from the system, so its ratio "
            "varies from run to run.",
            FUNCTIONS,
            slow=True,
        ),
        Race(
            "Commands",
            f"From the start of Python, with reading the file and writing the report. {SIZES} A first run has "
            "empty caches of machine code, bytecode and fonts, as after installing.",
            [command.heat() for command in COMMANDS],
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
