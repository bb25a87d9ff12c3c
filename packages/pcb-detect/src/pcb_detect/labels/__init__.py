"""Labelled data sets: Pascal VOC, COCO, YOLO and DeepPCB, checked before anything uses them."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from metrology_kit import MetrologyError
from metrology_kit.images import SUFFIXES, displayed_size
from pcb_detect.boxes import areas
from pcb_detect.labels import formats
from pcb_detect.labels.example import Example, Labelled
from pcb_detect.labels.tree import Tree, split_of

WANTED = {"train": ("train",), "validate": ("val",), "evaluate": ("test", "val")}
NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")


def read_examples(data: str | Path, purpose: Literal["train", "validate", "evaluate", "all"]) -> list[Example]:
    """Read a data set's folder, a COCO file, a YOLO data.yaml, or a text file that lists pictures.

    Where a folder is split, by lists or by sub-folders, training takes the training part, and evaluating the
    test part or else the validation part. Validating takes the validation part, or nothing.
    "all" takes every picture that has a label file. Pictures without labels are good boards.
    """
    data = Path(data).expanduser().resolve()
    if not data.exists():
        raise MetrologyError(f"{data} does not exist; check the path")
    suffix = "" if data.is_dir() else data.suffix.lower()
    tree = Tree(_root(data))
    labelled = dict(_coco(tree, [data]) if suffix == ".json" else _labels(tree))
    if not labelled:
        raise MetrologyError(f"{data} holds no Pascal VOC, COCO, YOLO or DeepPCB labels")
    if purpose == "validate" and suffix in (".json", ".txt"):
        return []
    if suffix == ".json" or purpose == "all":
        pictures = list(labelled)
    elif lists := [data] if suffix == ".txt" else _split_lists(tree, purpose):
        pictures = list(dict.fromkeys(picture for each in lists for picture in _listed(tree, each)))
    else:
        pictures = _part(tree, labelled, purpose)
    return [_checked(picture, labelled.get(picture), _template(tree, picture)) for picture in pictures]


def _root(data: Path) -> Path:
    """The folder that holds both pictures and labels."""
    folder = data if data.is_dir() else data.parent
    while folder.name.lower() in ("annotations", "imagesets", "main", "labels"):
        folder = folder.parent
    return folder


def _labels(tree: Tree) -> Iterator[tuple[Path, Labelled]]:
    """A data set that comes in several formats is read in the first of VOC, COCO and text."""
    if files := tree.ending_in([".xml"]):
        yield from ((_picture(tree, file.stem, file), formats.read_voc(file)) for file in files)
    elif coco := list(_coco(tree, tree.ending_in([".json"]))):
        yield from coco
    else:
        named = [file for file in tree.files if file.suffix.lower() in (".yaml", ".yml") or file.name in NAME_LISTS]
        named = named or [
            file for file in (tree.root.parent / name for name in ("data.yaml", *NAME_LISTS)) if file.exists()
        ]
        names = formats.yolo_names(named[0]) if named else None
        for file in tree.ending_in([".txt"]):
            if tested := tree.nearest(file.stem + "_test", SUFFIXES, file):
                yield tested, formats.read_deeppcb(file)
            elif tree.nearest(file.stem, SUFFIXES, file) or _holds_boxes(file):
                yield _picture(tree, file.stem, file), formats.read_yolo(file, names)


def _holds_boxes(file: Path) -> bool:
    words = file.read_bytes()[:200].partition(b"\n")[0].replace(b",", b" ").split()
    return len(words) == 5 and all(word.replace(b".", b"").isdigit() for word in words)


def _coco(tree: Tree, files: list[Path]) -> Iterator[tuple[Path, Labelled]]:
    for file in files:
        for name, labels in formats.read_coco(file):
            hint = file.parent / file.stem.rpartition("_")[2] / name
            yield _picture(tree, hint.stem, file, hint), labels


def _picture(tree: Tree, stem: str, source: Path, hint: Path | PurePosixPath | None = None) -> Path:
    found = tree.nearest(stem, SUFFIXES, hint or source) or tree.nearest(stem + "_test", SUFFIXES, hint or source)
    if found is None:
        raise MetrologyError(f"{source} is about the picture {stem!r}, which is missing from {tree.root}")
    return found


def _split_lists(tree: Tree, purpose: str) -> list[Path]:
    lists = [file for file in tree.ending_in([".txt"]) if file.parent == tree.root or file.parent.name == "Main"]
    lists = [file for file in lists if not any(tree.nearest(file.stem + end, SUFFIXES, file) for end in ("", "_test"))]
    for split in WANTED[purpose]:
        if chosen := [file for file in lists if split_of(file.stem) == split]:
            return [file for file in chosen if file.stem.lower() == split] or chosen
    return []


def _listed(tree: Tree, listing: Path) -> Iterator[Path]:
    """A line is a picture's stem or path. DeepPCB's lines go on with the label file."""
    for line in filter(None, formats.read_lines(listing)):
        name = PurePosixPath((line.split()[0] if line.endswith(".txt") else line).replace("\\", "/"))
        yield _picture(tree, name.stem if name.suffix.lower() in SUFFIXES else name.name, listing, name)


def _part(tree: Tree, labelled: dict[Path, Labelled], purpose: str) -> list[Path]:
    templates = {_template(tree, picture) for picture in labelled}
    pictures = [picture for picture in tree.ending_in(SUFFIXES) if picture not in templates]
    splits = [tree.split_of(picture, labelled[picture].source if picture in labelled else None) for picture in pictures]
    for split in (*WANTED[purpose], None):
        if purpose == "validate" and split is None:
            return []
        if split in splits:
            return [picture for picture, each in zip(pictures, splits, strict=True) if each == split]
    raise MetrologyError(
        f"{tree.root} is split, but has no {' or '.join(WANTED[purpose])} part; name the part's own folder"
    )


def _template(tree: Tree, picture: Path) -> Path | None:
    stem = picture.stem.removesuffix("_test")
    return tree.nearest(stem + "_temp", SUFFIXES, picture) if stem != picture.stem else None


def _checked(picture: Path, labels: Labelled | None, golden: Path | None) -> Example:
    width, height = size = displayed_size(picture)
    if labels is None:
        return Example(picture, np.zeros((0, 4)), (), golden)
    if labels.size not in (None, size):
        raise MetrologyError(
            f"{labels.source} states a size of {labels.size}, but {picture.name} is displayed as {size}; "
            "correct it, or label the picture again"
        )
    boxes = np.array(labels.boxes).reshape(-1, 4) * (size * 2 if labels.relative else 1)
    inside = boxes.clip(0, size * 2)
    for box, sound, name in zip(boxes, areas(inside) > 0.5 * areas(boxes), labels.labels, strict=True):
        if not sound or not name:
            fault = f"is empty, or outside the {width} x {height} picture" if name else "has no class name"
            raise MetrologyError(f"{labels.source}: the box {box.round(1).tolist()} in {picture.name} {fault}")
    return Example(picture, inside, tuple(labels.labels), golden)
