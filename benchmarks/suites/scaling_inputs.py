"""Inputs of any size, in memory or saved. None is like the scenes that the methods were tuned on."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.random import Generator
from PIL import Image

import psi_core
from benchmarks.parts import Scene
from benchmarks.suites.ct_features import cylinder
from metrology_kit.arrays import Array
from metrology_kit.outputs import to_json
from metrology_sim import Bench, cells, ct, expose, holograms, noise, surfaces
from metrology_sim.boards import KINDS, Exposure, render_board
from metrology_sim.grid import inscribed_circle
from pcb_detect import Detections
from pcb_detect.coco import as_coco


def _tiff(values: Array, folder: Path, name: str = "input") -> Path:
    tifffile.imwrite(path := folder / f"{name}.tif", values, photometric="minisblack")
    return path


def _tiffs(maps: list[Array], folder: Path) -> Path:
    (folder := folder / "maps").mkdir()
    for number, values in enumerate(maps):
        _tiff(values, folder, str(number))
    return folder


def _jpeg(values: Array, folder: Path) -> Path:
    Image.fromarray(values).save(path := folder / "input.jpg", quality=92)
    return path


def _csv(values: Array, folder: Path) -> Path:
    np.savetxt(path := folder / "input.csv", values, "%.5f", ",")
    return path


def _coco(boards: list[Any], folder: Path) -> Path:
    labels = as_coco(boards, list(KINDS))
    for record, board in zip(labels["images"], boards, strict=True):
        record["file_name"] = name = f"{record['id']}.jpg"
        Image.fromarray(board.image).save(folder / name, quality=92)
    (path := folder / "labels.json").write_text(to_json(labels), encoding="utf-8")
    return path


@cache
def _scratch() -> Path:
    atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(), ignore_errors=True)
    return Path(folder)


@dataclass(frozen=True)
class Input:
    """`make` takes the size, against the usual one's."""

    name: str
    make: Callable[[float, Generator], Any]
    save: Callable[[Any, Path], Path] = _tiff

    def scene(self, doing: str, size: float, *, saved: bool) -> Scene[Any, None]:
        def make(rng: Generator) -> tuple[Any, None]:
            values = self.make(size, rng)
            return self.save(values, Path(tempfile.mkdtemp(dir=_scratch()))) if saved else values, None

        return Scene(f"{doing}, {self.name}" + f", times {size:g}" * (size != 1), make)


def _shape(rows: int, columns: int, size: float) -> tuple[int, int]:
    return round(rows * size**0.5), round(columns * size**0.5)


def _frames(size: float, rng: Generator, count: int = 6, tilt: float = 20.0) -> Array:
    terms = surfaces.random_terms(rng, size=0.3) | {(1, 1): tilt}
    usual = surfaces.polynomial((700, 900), terms, inscribed_circle((700, 900), 0.9))
    return expose(cv2.resize(usual, _shape(900, 700, size)), Bench(frames=count), rng).frames


def _heights(size: float, rng: Generator) -> Array:
    return (surfaces.terrain(shape := _shape(700, 900, size), rng) + rng.normal(0, 0.1, shape)).astype(np.float32)


def _surface(size: float, rng: Generator) -> psi_core.Surface:
    return psi_core.measure(_frames(size, rng), wavelength_nm=633, sign=1)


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


def _labelled(size: float, rng: Generator) -> list[Any]:
    return [render_board((480, 640), rng, trace_px=10, defects=4)] * round(10 * size)


def _calls(size: float, rng: Generator) -> list[Detections]:
    corners = rng.uniform(0, 2000, (round(100 * size), 8, 2))
    return [Detections(np.hstack([each, each + 40]), rng.random(8), tuple(rng.choice(KINDS, 8))) for each in corners]


def _scan(size: float, rng: Generator) -> Array:
    """Its voxels are taken to be of one size, whatever they are."""
    pixels = round(400 * size**0.5)
    return ct.scan(ct.Phantom(), ct.Geometry(pixels, 200 / pixels), rng).values


def _void(size: float, rng: Generator) -> Array:
    side = round(160 * size ** (1 / 3))
    z, y, x = (each.astype(np.float32) - side / 3 for each in np.ogrid[:side, :side, :side])
    values = np.clip(np.sqrt(x * x + y * y + z * z) - side / 3.6, 0, 1)
    return np.asarray(1000 + 500 * values + 30 * rng.standard_normal(values.shape, np.float32), np.uint16)


FRAMES = Input("six frames of 900x700", _frames)
CARRIER = Input("one frame of 900x700", lambda size, rng: _frames(size, rng, 1, 130.0)[0])
HEIGHTS, SURFACE = Input("900x700", _heights), Input("900x700", _surface)
WRAPPED = Input("900x700 at 2 dB", _wrapped)
MAPS = Input("ten maps of 285x221", lambda size, rng: [_wrapped(0.1, rng) for _ in range(round(10 * size))], _tiffs)
HOLOGRAM = Input("1100x900 with 30 cells", _hologram)
BOARD = Input("2000x1500", _board, _jpeg)
LABELLED, CALLS = Input("ten boards of 640x480", _labelled, _coco), Input("800 calls", _calls)
SCAN, VOID = Input("400x400x20", _scan), Input("160x160x160", _void)
POINTS = Input("50,000 points", lambda size, rng: cylinder(round(5e4 * size), 200).make(rng)[0], _csv)
