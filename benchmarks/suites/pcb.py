"""Defects on circuit boards."""

from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from matplotlib.axes import Axes
from numpy.random import Generator

from benchmarks import mmdetection
from benchmarks.data import PKU_SPLITS, deeppcb, pku, pku_split
from benchmarks.parts import EQUAL_COMPUTE, MODELS, Gallery, Heat, Method, Race, Scene, Score, Suite, Trial
from metrology_kit import MetrologyError
from metrology_kit.arrays import Array, Floats
from metrology_sim.boards import Exposure, recolour, render_board
from pcb_detect import Detections, Detector, Scores, evaluate, read_examples
from pcb_detect.labels.example import Example
from pcb_detect.pictures import as_rgb
from pcb_detect.traces import Traces, find_traces
from pcb_detect.training.patches import loosened

EXPOSURES_OF_GOOD = 3
SEEN, UNSEEN = map(pku_split, ("test_seen", "test_unseen"))


@dataclass(frozen=True)
class Shot:
    image: Array
    boxes: Floats
    labels: tuple[str, ...]
    golden: Array | None = None


Shots: TypeAlias = Callable[[], Iterator[Shot]]
"""One case is a whole test set, made one picture at a time."""
Change: TypeAlias = Callable[[Shot, Generator], Shot]


@cache
def _examples() -> list[Example]:
    return read_examples(pku(), "all")


def _good(board: str) -> Array:
    return as_rgb(pku() / "PCB_USED" / f"{board}.JPG")


def _exposed(shot: Shot, rng: Generator) -> Shot:
    """A defect that leaves the picture is no longer in the truth."""
    exposure = Exposure.random(rng)
    boxes = exposure.move(shot.boxes, shot.image.shape)
    inside = ((boxes > 0) & (boxes < np.tile(shot.image.shape[1::-1], 2))).all(1)
    labels = tuple(shot.labels[index] for index in np.flatnonzero(inside))
    return Shot(exposure.apply(shot.image, rng), boxes[inside], labels, shot.golden)


def _resized(factor: float) -> Change:
    how = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return lambda shot, _: Shot(
        cv2.resize(shot.image, None, fx=factor, fy=factor, interpolation=how), factor * shot.boxes, shot.labels
    )


def _recoloured(hue_deg: float, brightness: float) -> Change:
    return lambda shot, rng: Shot(
        Exposure(jpeg_quality=92).apply(recolour(shot.image, hue_deg, brightness), rng), shot.boxes, shot.labels
    )


def _with_golden(shot: Shot, rng: Generator) -> Shot:
    return Shot(shot.image, shot.boxes, shot.labels, Exposure.random(rng).apply(shot.golden, rng))  # type: ignore[arg-type]


def split(name: str, names: Collection[str], change: Change | None = None) -> Scene[Shots, None]:
    def make(rng: Generator) -> tuple[Shots, None]:
        examples = [each for each in _examples() if each.image.stem in names]

        def shot(example: Example) -> Shot:
            golden = _good(example.image.name[:2]) if change is _with_golden else None
            plain = Shot(as_rgb(example.image), example.boxes, example.labels, golden)
            return change(plain, rng) if change else plain

        return lambda: map(shot, examples), None

    return Scene(name, make)


def good_boards(name: str, chosen: Callable[[str], bool]) -> Scene[Shots, None]:
    def make(rng: Generator) -> tuple[Shots, None]:
        boards = sorted(path.stem for path in (pku() / "PCB_USED").iterdir() if chosen(path.stem))
        plain = (Shot(_good(board), np.zeros((0, 4)), ()) for board in boards)
        return lambda: (_exposed(shot, rng) for shot in plain for _ in range(EXPOSURES_OF_GOOD)), None

    return Scene(name, make)


@cache
def _detector(name: str | None = None) -> Detector:
    if name not in EQUALS.values():
        return Detector.load(name and MODELS / name)
    from benchmarks.baselines.detectors import load_baseline

    return load_baseline(MODELS / str(name))


class _Truth(NamedTuple):
    boxes: Floats
    labels: tuple[str, ...]


class Inspected(NamedTuple):
    scores: Scores
    first: Detections
    """The first picture's calls, at the threshold."""


def _made_ahead(shots: Iterator[Shot]) -> Iterator[Shot]:
    """Each while the one before it is inspected."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, shots, None)
        while shot := coming.result():
            coming = pool.submit(next, shots, None)
            yield shot


def _inspect(shots: Shots, detector: Detector, iou: float = 0.5) -> Inspected:
    """A refused picture has its defects missed."""
    found, truths = [], []
    for shot in _made_ahead(shots()):
        truths.append(_Truth(shot.boxes, shot.labels))
        try:
            found.append(detector.detect(shot.image, golden=shot.golden, min_score=0))
        except MetrologyError:
            if not shot.labels or (detector.facts.paired and shot.golden is None):
                raise
            found.append(Detections(np.zeros((0, 4)), np.zeros(0), ()))
    least = detector.facts.min_score
    return Inspected(evaluate(found, truths, min_score=least, iou=iou), found[0].above(least))


def _show(axes: Axes, shots: Shots, boxes: Floats | None) -> None:
    """The true boxes, unless others are given."""
    shot = next(shots())
    axes.imshow(shot.image)
    for box in shot.boxes if boxes is None else boxes:
        axes.plot(box[[0, 2, 2, 0, 0]], box[[1, 1, 3, 3, 1]], color="red", linewidth=1, scalex=False, scaley=False)


def _figure(name: str, pick: Callable[[Scores], float | None]) -> Score[Inspected, None]:
    return Score(name, lambda found, _: pick(found.scores) or 0.0, ".2f", "higher")


FALSE_CALLS = replace(_figure("False calls a board", lambda scores: scores.false_calls_per_board), better="lower")
FIGURES = [
    _figure("mAP50", lambda scores: scores.mean.ap if scores.mean else None),
    _figure("mAP50:95", lambda scores: scores.mean.ap_50_95 if scores.mean else None),
    _figure("Recall at 0.5", lambda scores: scores.mean.recall if scores.mean else None),
    _figure("Found (%)", lambda scores: scores.found_percent),
    FALSE_CALLS,
]
SHIPPED = Method[Shots, Inspected]("pcb-detect", lambda shots: _inspect(shots, _detector()))


def _deeppcb(name: str, *, templates: bool) -> Scene[Shots, None]:
    def make(_: Generator) -> tuple[Shots, None]:
        examples = read_examples(deeppcb(), "evaluate")
        return lambda: (
            Shot(
                as_rgb(each.image), each.boxes, each.labels, as_rgb(each.golden) if templates and each.golden else None
            )
            for each in examples
        ), None

    return Scene(name, make)


def _trained(name: str, folder: str, iou: float = 0.5) -> Method[Shots, Inspected]:
    return Method(name, lambda shots: _inspect(shots, _detector(folder), iou), model=MODELS / folder)


def _rendered(colour: str) -> Scene[Shots, None]:
    def make(rng: Generator) -> tuple[Shots, None]:
        width = rng.uniform(8, 14)
        board = loosened(render_board((700, 900), rng, trace_px=width, defects=8, colour=colour), width)
        shot = _exposed(Shot(board.image, board.boxes, board.labels), rng)
        return lambda: iter([shot]), None

    return Scene(f"{colour} mask", make)


def _timed(name: str, folder: str | None = None) -> Method["Photo", Detections]:
    return Method(name, lambda photo: _detector(folder).detect(photo.image), model=MODELS / folder if folder else None)


EQUALS = {
    "ours, 20 min": "pcb-slim",
    "ours without BFP, 20 min": "pcb-no-bfp",
    "plain Cascade R-CNN, 20 min": "pcb-vgg",
    "SSD, 20 min": "pcb-ssd",
    "YOLOv3, 20 min": "pcb-yolo",
}


class Photo(NamedTuple):
    image: Array
    traces: Traces
    """Only MMDetection is told them."""


def panel(name: str, boards: tuple[int, int]) -> Scene[Photo, None]:
    def make(rng: Generator) -> tuple[Photo, None]:
        part = Exposure(blur_px=1, noise=2).apply(
            render_board((1200, 1500), rng, trace_px=16, defects=2, colour="green").image, rng
        )
        traces = find_traces(part)
        assert traces is not None
        return Photo(np.tile(part, (*boards, 1)), traces), None

    return Scene(name, make)


SUITE = Suite(
    "pcb",
    "Circuit boards",
    [
        Trial(
            "Rendered boards",
            "Boards of 900x700 with eight defects and traces of 8 to 14 pixels, under a second exposure. The model has "
            "learnt from others like them. The true boxes have the margins of PKU's. *Other detectors*, below, "
            "describes the recorded networks.",
            [_rendered(colour) for colour in ("green", "blue", "red", "black")],
            [SHIPPED, *(_trained(*each) for each in EQUALS.items())],
            FIGURES[:1],
            cases=24,
            gallery=Gallery(
                "blue mask",
                "The first blue board with its true boxes, and each network's calls at its threshold.",
                lambda axes, shots, _: _show(axes, shots, None),
                lambda axes, shots, found, _: _show(axes, shots, found.first.boxes),
            ),
        ),
        Trial(
            "PKU, reconstructed",
            "The shipped model on whole pictures of the PKU set (Weibo Huang and Peng Wei), **reconstructed**: most "
            "pictures were rebuilt from the clean boards and published crops of each box, and the rotated half is "
            "absent. *Seen* is 116 pictures of the eight boards in training, and *unseen* all 60 of board 08. mAP "
            "and recall are pycocotools', over all scores. *Found* and *false calls* are at the default threshold; "
            "a call of any class finds a defect if their IoU is 0.33. A second exposure has up to 30 px of shift, 2 "
            "degrees of rotation, slight perspective and shading, gains of 0.6 to 1.5 a channel, 1.5 px of blur, 5 "
            "levels of noise and JPEG quality 80. The figures of Wang, Li, Xie and Yu are for a split of the seen "
            "kind. Board 08 is unseen by the network and its threshold, but it is no blind test: it showed the need "
            "for the rule that tells silkscreen from tracks by colour, and for simulated silkscreen in training.",
            [
                split("seen", SEEN),
                split("unseen", UNSEEN),
                split("unseen, second exposure", UNSEEN, _exposed),
                split("unseen, half size", UNSEEN, _resized(0.5)),
                split("unseen, twice the size", UNSEEN, _resized(2)),
                split("unseen, blue mask", UNSEEN, _recoloured(95, 1.0)),
                split("unseen, red mask", UNSEEN, _recoloured(235, 1.4)),
                split("unseen, golden board under a second exposure", UNSEEN, _with_golden),
            ],
            [SHIPPED],
            FIGURES,
            slow=True,
            quoted={("seen", "pcb-detect"): "mAP 93.8, recall 98.8"},
        ),
        Trial(
            "Good boards",
            f"PKU's clean boards, each under {EXPOSURES_OF_GOOD} second exposures, with no golden board.",
            [
                good_boards("the eight seen", lambda board: board in PKU_SPLITS["train_boards"]),
                good_boards("board 08", lambda board: board == "08"),
            ],
            [SHIPPED],
            [FALSE_CALLS],
            slow=True,
        ),
        Trial(
            "Other detectors",
            "On the same reconstructed sets, and through the same tiles and second look. "
            f"{EQUAL_COMPUTE} Those five share our mosaics, and run in MMDetection. SSD and YOLOv3 have our ImageNet "
            "backbone. Plain Cascade R-CNN has a narrowed VGG-16 with no pretrained start, and no FPN. `paper` is the "
            "published network and schedule, cut to half an hour on one core, which is under 1% of its steps. It "
            "shows only that the network learns, and it takes no second look.",
            [split("seen", SEEN), split("unseen", UNSEEN)],
            [_trained("`paper`, 30 min", "pcb-paper"), *(_trained(*each) for each in EQUALS.items())],
            FIGURES[:3],
            slow=True,
            quoted={
                ("seen", "`paper`, 30 min"): "mAP 93.8, recall 98.8",
                ("seen", "plain Cascade R-CNN, 20 min"): "mAP 79.0, recall 83.6",
            },
        ),
        Trial(
            "DeepPCB",
            "`pcb-detect train` on its 1,000 training pictures, and scores on its 500 test pictures, as 1-bit PNG. "
            "The first run has the default options and 42 minutes on one core, so that it ends within 45. The second "
            "goes on from it for 50 minutes with `--templates`, and so refuses a board alone. Both hold out 60 of the "
            "training pictures, to choose their thresholds. The quoted figure is that of the set's makers.",
            [_deeppcb("alone", templates=False), _deeppcb("with templates", templates=True)],
            [_trained("`train`, 45 min", "pcb-deeppcb", 0.33), _trained("`train`, longer", "pcb-deeppcb-long", 0.33)],
            [replace(FIGURES[0], name="mAP at IoU 0.33"), *FIGURES[3:]],
            slow=True,
            quoted={("with templates", "`train`, longer"): "98.6"},
        ),
    ],
    [
        Race(
            "Speed",
            "From an array to boxes, on a rendered board with traces of 16 pixels. MMDetection is given the scale, and "
            "takes the whole picture at once. The larger input is a panel of 54 megapixels.",
            [
                Heat(
                    panel("3000x2400", (2, 2)),
                    [
                        _timed("pcb-detect"),
                        Method(
                            "the same model in MMDetection",
                            lambda photo: mmdetection.predict("slim", *photo),
                            ("mmdet",),
                        ),
                        Method(
                            "`paper` in MMDetection", lambda photo: mmdetection.predict("paper", *photo), ("mmdet",)
                        ),
                    ],
                    panel("9000x6000", (5, 6)),
                )
            ],
        ),
        Race(
            "Cost of the detectors",
            "On a rendered board. Ours runs on onnxruntime with an 8-bit backbone, and the others in torch.",
            [Heat(panel("1500x1200", (1, 1)), [_timed("pcb-detect"), *(_timed(*each) for each in EQUALS.items())])],
            weighed=True,
            slow=True,
        ),
    ],
)
