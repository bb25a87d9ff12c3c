"""Boxes as COCO lays them out."""

from collections.abc import Sequence
from typing import Protocol

from metrology_kit.arrays import Floats
from pcb_detect.boxes import areas
from pcb_detect.detections import Detections


class Truth(Protocol):
    @property
    def boxes(self) -> Floats: ...

    @property
    def labels(self) -> tuple[str, ...]: ...


def as_coco(pictures: Sequence[Truth], names: Sequence[str]) -> dict[str, list[dict[str, object]]]:
    """Boxes of the classes in `names`, with scores if they have any. Everything is numbered from 1."""
    annotations: list[dict[str, object]] = []
    for number, picture in enumerate(pictures, 1):
        for index, (box, label) in enumerate(zip(picture.boxes, picture.labels, strict=True)):
            if label in names:
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": number,
                        "category_id": names.index(label) + 1,
                        "bbox": [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()],
                        "area": float(areas(box)),
                        "iscrowd": 0,
                    }
                    | ({"score": float(picture.scores[index])} if isinstance(picture, Detections) else {})
                )
    return {
        "images": [{"id": number} for number in range(1, len(pictures) + 1)],
        "categories": [{"id": number, "name": name} for number, name in enumerate(names, 1)],
        "annotations": annotations,
    }
