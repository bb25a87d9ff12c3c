"""The four label formats."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import yaml

from metrology_kit import MetrologyError
from metrology_kit.errors import reading
from pcb_detect.labels.example import Labelled

DEEPPCB_CLASSES = ("open", "short", "mousebite", "spur", "copper", "pin-hole")
CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_lines(path: Path) -> list[str]:
    with reading(path, "text"):
        return [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines()]


def read_voc(path: Path) -> Labelled:
    with reading(path, "Pascal VOC XML"):
        root = ElementTree.parse(path).getroot()
        objects = root.findall("object")
        boxes = [[float(each.findtext(f"bndbox/{corner}", "no " + corner)) for corner in CORNERS] for each in objects]
        width, height = (round(float(root.findtext(f"size/{side}") or -1)) for side in ("width", "height"))
        labels = [each.findtext("name", "").strip() for each in objects]
        return Labelled(path, boxes, labels, None if width == height == -1 else (width, height))


def read_coco(path: Path) -> Iterator[tuple[str, Labelled]]:
    """Each picture's file name and labels. JSON of another kind yields nothing."""
    with reading(path, "COCO JSON"):
        content = json.loads(path.read_bytes())
        if not (isinstance(content, dict) and {"images", "annotations"} <= content.keys()):
            return
        names = {each["id"]: str(each["name"] or "").strip() for each in content["categories"]}
        found = {
            each["id"]: Labelled(path, [], [], (int(each["width"]), int(each["height"])) if "width" in each else None)
            for each in content["images"]
        }
        for each in content["annotations"]:
            for key, known in ("image_id", found), ("category_id", names):
                if each[key] not in known:
                    raise MetrologyError(
                        f"{path}: annotation {each.get('id')} has {key} {each[key]!r}, which is not listed"
                    )
            left, top, width, height = map(float, each["bbox"])
            found[each["image_id"]].boxes.append([left, top, left + width, top + height])
            found[each["image_id"]].labels.append(names[each["category_id"]])
        yield from ((each["file_name"].replace("\\", "/"), found[each["id"]]) for each in content["images"])


def read_yolo(path: Path, names: Sequence[str] | None) -> Labelled:
    found = Labelled(path, [], [], relative=True)
    for where, (index, x, y, width, height) in _rows(path):
        if max(x, y, width, height) > 1.001:
            raise MetrologyError(f"{where}: YOLO boxes are shares of the picture from 0 to 1, not pixels")
        if index % 1 or not 0 <= index < (len(names) if names else 1e6):
            raise MetrologyError(
                f"{where}: class {index:g} is unknown; the classes are {', '.join(names or ['0, 1, ...'])}"
            )
        found.boxes.append([x - width / 2, y - height / 2, x + width / 2, y + height / 2])
        found.labels.append(names[int(index)] if names else f"{index:g}")
    return found


def yolo_names(path: Path) -> list[str]:
    """From a data.yaml, or a list such as classes.txt."""
    if path.suffix.lower() not in (".yaml", ".yml"):
        return [line for line in read_lines(path) if line]
    with reading(path, "a YOLO data.yaml"):
        names = yaml.load(path.read_bytes(), yaml.BaseLoader)["names"]
        return list(names) if isinstance(names, list) else [names[str(index)] for index in range(len(names))]


def read_deeppcb(path: Path) -> Labelled:
    found = Labelled(path, [], [])
    for where, (*box, kind) in _rows(path):
        if kind not in range(1, len(DEEPPCB_CLASSES) + 1):
            raise MetrologyError(f"{where}: type {kind:g} is unknown; DeepPCB's types are 1 to 6")
        found.boxes.append(box)
        found.labels.append(DEEPPCB_CLASSES[int(kind) - 1])
    return found


def _rows(path: Path) -> Iterator[tuple[str, list[float]]]:
    for number, line in enumerate(read_lines(path), 1):
        if line:
            try:
                first, second, third, fourth, fifth = map(float, re.split(r"[\s,;]+", line.strip(",;")))
            except ValueError:
                raise MetrologyError(f"{path}, line {number}: a box is five numbers, got {line[:60]!r}") from None
            yield f"{path}, line {number}", [first, second, third, fourth, fifth]
