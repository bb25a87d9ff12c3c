import json

import numpy as np
import pytest
from PIL import Image

from metrology_kit import MetrologyError
from pcb_detect import read_examples
from tests.boards import voc_text

BOX = [20, 10, 60, 30]
VOC = voc_text([BOX], ["短路"], (200, 100))
YOLO = "1 0.2 0.2 0.2 0.2"


def coco(name="a.jpg", **changes):
    annotation = {"id": 1, "image_id": 5, "category_id": 9, "bbox": [20, 10, 40, 20]} | changes
    images = [{"id": 5, "file_name": name, "width": 200, "height": 100}]
    return json.dumps({"images": images, "categories": [{"id": 9, "name": "短路"}], "annotations": [annotation]})


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (200, 100)).save(root / name) if text is None else (root / name).write_bytes(text.encode())
    return root


@pytest.mark.parametrize(
    ("files", "entry"),
    [
        ({"a.jpg": None, "a.xml": VOC, "._a.xml": "junk", "Thumbs.db": ""}, ""),
        ({"JPEGImages/a.JPG": None, "Annotations/A.XML": "\ufeff" + VOC}, ""),
        ({"images/a.jpg": None, "annotations/all.json": coco("C:\\data\\a.jpg")}, ""),
        ({"images/a.jpg": None, "annotations/all.json": coco()}, "annotations/all.json"),
        ({"images/a.png": None, "labels/a.txt": f"\ufeff{YOLO}\r\n\r\n", "classes.txt": "open\r\n短路\r\n"}, ""),
        (
            {"images/train/a.png": None, "labels/train/a.txt": YOLO, "data.yaml": "names:\n  0: no\n  1: 短路"},
            "data.yaml",
        ),
        ({"train/images/a.png": None, "train/labels/a.txt": YOLO, "data.yaml": "names: [open, 短路]"}, "train"),
    ],
)
def test_every_format_gives_the_same_box(tmp_path, files, entry):
    [example] = read_examples(lay_out(tmp_path, files) / entry, "train")
    np.testing.assert_allclose(example.boxes, [BOX])
    assert example.labels == ("短路",)


@pytest.mark.parametrize("line", ["20 10 60 30 2", "20,10,60,30,2"])
def test_deeppcb_as_its_makers_lay_it_out(tmp_path, line):
    files = {"trainval.txt": "g/7/70.jpg g/7_not/70.txt\n", "test.txt": "g/7/71.jpg g/7_not/71.txt\n"}
    for stem in "70", "71":
        files |= {f"g/7/{stem}_test.jpg": None, f"g/7/{stem}_temp.jpg": None, f"g/7_not/{stem}.txt": line}
    [training], [testing] = (read_examples(lay_out(tmp_path, files), purpose) for purpose in ("train", "evaluate"))
    assert (training.image.name, training.golden.name, testing.image.name) == (
        "70_test.jpg",
        "70_temp.jpg",
        "71_test.jpg",
    )
    assert (training.boxes.tolist(), training.labels) == ([BOX], ("short",))


@pytest.mark.parametrize(
    "files",
    [
        {
            f"{part}/{part}1.{end}": text
            for part in ("train", "valid", "test")
            for end, text in (("jpg", None), ("xml", VOC))
        },
        {f"x/{part}1.{end}": text for part in ("train", "valid", "test") for end, text in (("jpg", None), ("xml", VOC))}
        | {
            f"ImageSets/Main/{name}.txt": f"{part}1"
            for name, part in (("train", "train"), ("val", "valid"), ("test", "test"))
        },
        {f"x/{part}1.jpg": None for part in ("train", "valid", "test")}
        | {f"annotations/instances_{part}.json": coco(f"{part}1.jpg") for part in ("train", "valid", "test")},
    ],
)
def test_test_data_never_enters_training(tmp_path, files):
    found = [read_examples(lay_out(tmp_path, files), purpose) for purpose in ("train", "validate", "evaluate")]
    assert [[example.image.stem for example in part] for part in found] == [["train1"], ["valid1"], ["test1"]]


def test_good_boards_are_kept(tmp_path):
    files = {"a.jpg": None, "a.xml": VOC, "b.jpg": None, "b.xml": voc_text([], [], (200, 100)), "c.jpg": None}
    assert [len(example.boxes) for example in read_examples(lay_out(tmp_path, files), "train")] == [1, 0, 0]


def test_sizes_are_those_of_the_picture_as_displayed(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (100, 200)).save(tmp_path / "a.jpg", exif=exif)
    np.testing.assert_allclose(read_examples(lay_out(tmp_path, {"a.txt": YOLO}), "train")[0].boxes, [BOX])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.xml": voc_text([BOX], ["x"], (0, 0))}, r"a\.xml states a size of \(0, 0\)"),
        ({"a.xml": voc_text([[60, 10, 20, 30]], ["x"], (200, 100))}, r"a\.xml: the box .* is empty"),
        ({"a.xml": voc_text([[300, 10, 320, 30]], ["x"], (200, 100))}, r"a\.xml: the box .* outside"),
        ({"a.xml": voc_text([BOX], [""], (200, 100))}, r"a\.xml: .* no class name"),
        ({"a.xml": VOC[:-30]}, r"a\.xml cannot be read"),
        ({"a.xml": VOC, "b.xml": VOC}, r"b\.xml is about the picture 'b', which is missing"),
        ({"a.txt": YOLO, "b.txt": YOLO}, r"b\.txt is about the picture 'b', which is missing"),
        ({"a.txt": YOLO, "classes.txt": "open"}, r"a\.txt, line 1: class 1 is unknown"),
        ({"a.txt": "0 40 20 40 20"}, r"a\.txt, line 1: .* not pixels"),
        ({"a.txt": "0 nan 0.2 0.2 0.2"}, r"a\.txt: the box"),
        ({"a.txt": YOLO + "\n0 0,2 0,2 0,2 0,2"}, r"a\.txt, line 2: a box is five numbers"),
        ({"x.json": coco(category_id=3)}, r"x\.json: annotation 1 has category_id 3"),
        ({}, "holds no Pascal VOC"),
    ],
)
def test_the_faulty_file_is_named(tmp_path, files, cause):
    with pytest.raises(MetrologyError, match=cause):
        read_examples(lay_out(tmp_path, {"a.jpg": None} | files), "train")
