"""The inspection report."""

from collections import Counter
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from metrology_kit.arrays import Array, Floats
from metrology_kit.report import Headline, Picture, Report, Section, Table
from pcb_detect.boxes import centres
from pcb_detect.detections import Detections
from pcb_detect.pictures import resized

BOARD_SIDE, CROP_SIDE = 1500, 320
MOST_CROPS = 120
MARK, OUTLINE = (255, 232, 0), (0, 0, 0)


def board_report(name: str, image: Array, found: Detections, result: Mapping[str, Any]) -> Report:
    crops = [
        Picture(
            _crop(image, box),
            f"{number}. {label}, score {score:.2f}, at x {centres(box)[0]:.0f}, y {centres(box)[1]:.0f}",
        )
        for number, box, score, label in zip(
            range(1, MOST_CROPS + 1), found.boxes, found.scores, found.labels, strict=False
        )
    ]
    sections = [
        Section("Board", [Picture(_annotated(image, found), "Defects are numbered from the surest.")], per_line=1)
    ]
    if crops:
        sections.append(
            Section("Defects" if len(crops) == len(found) else f"The {len(crops)} surest defects", crops, per_line=4)
        )
    return Report(
        title=name,
        subtitle=f"Board inspection, {date.today().isoformat()}.",
        headlines=[
            Headline("Verdict", result["verdict"].capitalize()),
            *(Headline(label, str(count)) for label, count in Counter(found.labels).most_common()),
        ],
        sections=[*sections, Section("How it was judged", [_conditions(result)])],
        footer=f"Positions are pixels from the picture's top left corner. Made with pcb-detect {result['version']}.",
        notes=result["notes"],
    )


def _conditions(result: Mapping[str, Any]) -> Table:
    settings, golden = result["settings"], result["golden"]
    aligned = f", aligned to {golden['misalignment_px']:.1f} pixels" if golden and golden["misalignment_px"] else ""
    rows = [
        ("Picture", f"{result['width']} x {result['height']} pixels"),
        ("Traces", f"{result['trace_px']:.1f} pixels wide, so judged at {result['scale']:.2f} times the size"),
        ("Threshold", f"{result['min_score']:g}"),
        ("Model", f"{Path(settings['model'] or 'Shipped').name}, SHA-256 {result['model_sha256'][:12]}"),
        (
            "Golden board",
            f"{Path(settings['golden']).name}{aligned}; it cleared {golden['dropped']} calls" if golden else "None",
        ),
    ]
    return Table(rows)


def _annotated(image: Array, found: Detections) -> Array:
    scale = BOARD_SIDE / max(image.shape)
    shown = np.array(resized(image, scale))
    for number, box in enumerate(found.boxes * scale + np.array([-4, -4, 4, 4]), 1):
        _frame(shown, box, 2)
        left, top = int(min(box[0], shown.shape[1] - 30)), int(box[1] - 6 if box[1] > 30 else box[3] + 24)
        (width, height), _ = cv2.getTextSize(str(number), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 2)
        cv2.rectangle(shown, (left - 1, top - height - 2, width + 6, height + 6), MARK, -1)
        cv2.putText(shown, str(number), (left + 2, top), cv2.FONT_HERSHEY_SIMPLEX, 0.7, OUTLINE, 2, cv2.LINE_AA)
    return shown


def _crop(image: Array, box: Floats) -> Array:
    zoom = CROP_SIDE / max(2.2 * (box[2:] - box[:2]).max(), 48)
    offset = CROP_SIDE / 2 - zoom * centres(box)
    crop = cv2.warpAffine(
        image, np.column_stack([zoom * np.eye(2), offset + (zoom - 1) / 2]), (CROP_SIDE,) * 2, flags=cv2.INTER_CUBIC
    )
    _frame(crop, zoom * box + np.tile(offset, 2), 1)
    return np.asarray(crop)


def _frame(image: Array, box: Floats, thickness: int) -> None:
    left, top, right, bottom = box.round().astype(int).tolist()
    for colour, width in (OUTLINE, thickness + 2), (MARK, thickness):
        cv2.rectangle(image, (left, top), (right, bottom), colour, width)
