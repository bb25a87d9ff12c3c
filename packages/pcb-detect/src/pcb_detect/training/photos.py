"""The training pictures, resized once and kept on disk, so that memory does not grow with their number."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from metrology_kit.images import displayed_size
from metrology_kit.outputs import array_file
from pcb_detect.boxes import areas
from pcb_detect.labels.example import Example
from pcb_detect.pairing import paired, paired_traces
from pcb_detect.pictures import as_rgb, resized
from pcb_detect.traces import Traces, find_traces
from pcb_detect.view import working_scale

STORED = 1.25
"""Pictures are kept this much larger than the working scale, for zooming in."""
BUSY_POINTS = 1000
STEADIER = 0.7
BOX_PX = 27


@dataclass(frozen=True)
class Photo:
    file: Path
    boxes: Floats
    """In the stored picture's pixels, like `busy`."""
    labels: tuple[str, ...]
    traces: Traces
    busy: Floats
    """(n, 2) points as x, y, drawn mostly from corners."""
    trace_px: float
    """At the working scale."""

    @property
    def image(self) -> Array:
        return np.asarray(np.load(self.file, mmap_mode="r"))


def survey(examples: Sequence[Example], cache: Path) -> list[Traces | None]:
    """Each picture's traces. This decodes them all, and so names a damaged one before training starts."""
    cache.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
        return list(pool.map(partial(_traces, cache), examples))


def fixed_camera(examples: Sequence[Example], found: Sequence[Traces | None], asked: bool | None) -> Traces | None:
    """The typical traces, if `asked`, or if the boxes keep their size far better in pixels than in trace widths."""
    known = [each for each in found if each]
    if not known:
        raise MetrologyError("no picture of the data set shows a copper pattern; check that they are of bare boards")
    sized = [
        (area, each.width_px)
        for example, each in zip(examples, found, strict=True)
        if each
        for area in areas(example.boxes)
    ]
    size, width = np.log(np.reshape(sized, (-1, 2))).T
    steadier = len(size) >= 20 and np.std(size / 2) < STEADIER * np.std(size / 2 - width)
    if not (steadier or len(known) < len(found) if asked is None else asked):
        return None
    return Traces(*(np.median(column, axis=0).tolist() for column in zip(*map(astuple, known), strict=True)))


def fixed_trace_px(examples: Sequence[Example], camera: Traces) -> float:
    """The width of the camera's traces at the scale that makes a typical box the size that the network likes."""
    typical = np.median(np.concatenate([areas(example.boxes) for example in examples])) ** 0.5
    return float(camera.width_px * min(BOX_PX / typical, 2))


def store(
    examples: Sequence[Example],
    found: Sequence[Traces | None],
    camera: Traces | None,
    trace_px: float,
    cache: Path,
    *,
    pairs: bool = False,
) -> list[Photo]:
    def one(example: Example, traces: Traces | None) -> Photo:
        traces = traces or camera
        if traces is None:
            raise MetrologyError(f"{example.image} shows no copper pattern; take it out of the data set")
        width = (camera or traces).width_px
        scale = STORED * working_scale(displayed_size(example.image), width, trace_px, fixed=camera is not None)
        sources = [example.image, example.golden] if pairs and example.golden else [example.image]
        file, points = (_cached(cache, sources, f"{what} {scale}" + " paired" * pairs) for what in ("image", "busy"))
        if not points.exists():
            image = resized(as_rgb(example.image), scale)
            _save(file, _with_template(image, example, traces, scale) if pairs else image)
            _save(points, _busy_points(image))
        traces = paired_traces(traces) if pairs else traces
        return Photo(file, scale * example.boxes, example.labels, traces, np.load(points), width * scale / STORED)

    with ThreadPoolExecutor(cv2.getNumThreads()) as pool:
        return list(pool.map(one, examples, found))


def _with_template(image: Array, example: Example, traces: Traces, scale: float) -> Array:
    if example.golden is None or displayed_size(example.golden) != displayed_size(example.image):
        raise MetrologyError(f"{example.image} has no template of its size; those are named NAME_temp beside NAME_test")
    golden = as_rgb(example.golden)
    return paired(image, resized(golden, scale), traces, find_traces(golden) or traces)


def _cached(cache: Path, sources: Sequence[Path], what: str) -> Path:
    key = repr(([(each.resolve(), each.stat().st_size, each.stat().st_mtime_ns) for each in sources], what))
    return cache / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npy"


def _save(path: Path, values: Array) -> None:
    with array_file(scratch := path.with_suffix(".new.npy")) as file:
        np.save(file, values)
    scratch.replace(path)


def _traces(cache: Path, example: Example) -> Traces | None:
    path = _cached(cache, [example.image], "traces")
    if not path.exists():
        traces = find_traces(as_rgb(example.image))
        _save(path, np.hstack(astuple(traces)) if traces else np.zeros(0))
    if not (values := np.load(path).tolist()):
        return None
    return Traces(values[0], tuple(values[1:4]), tuple(values[4:7]), *values[7:])


def _busy_points(image: Array) -> Floats:
    small = cv2.cvtColor(resized(image, 0.25), cv2.COLOR_RGB2GRAY)
    corners = np.sqrt(cv2.cornerMinEigenVal(small, 3).clip(0)).ravel().astype(np.float64)
    weight = np.minimum(corners, np.percentile(corners, 90)) + 1e-9
    rows, columns = np.divmod(
        np.random.default_rng(len(weight) + int(small.sum())).choice(len(weight), BUSY_POINTS, p=weight / weight.sum()),
        small.shape[1],
    )
    return np.asarray(4.0 * np.column_stack([columns, rows]))
