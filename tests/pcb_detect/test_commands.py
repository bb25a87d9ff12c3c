import csv
import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from pcb_detect import Detector
from pcb_detect.cli import app
from tests.boards import photo, write_voc
from tests.commands import invoke


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    Image.fromarray(photo(defects=5).image).save("in/=bad.png")
    Image.fromarray(photo().image).save("in/good.png")
    return partial(invoke, app)


def test_each_board_gets_a_verdict_and_its_boxes_in_every_form(run, tmp_path):
    bad, good = run("detect in --json")
    assert (bad["verdict"], good["verdict"]) == ("defective", "pass")
    boxes, folder = np.array([each["box"] for each in bad["defects"]]), tmp_path / "results" / "=bad"
    np.testing.assert_allclose(boxes, Detector.load().detect("in/=bad.png").boxes, atol=0.051)
    rows = list(csv.reader((folder / "defects.csv").read_text(encoding="utf-8-sig").splitlines()))[1:]
    assert [(row[0], list(map(float, row[3:]))) for row in rows] == [("'=bad.png", box) for box in boxes.tolist()]
    listed = [each["bbox"] for each in COCO(folder / "coco.json").imgToAnns[1]]
    np.testing.assert_allclose(listed, np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]), atol=0.11)
    assert (folder / "report.html").read_text().count("data:image/jpeg") == 1 + len(boxes)


def test_exit_codes(run):
    run("detect in/good.png --fail-on-defect")
    run("detect in --fail-on-defect", 1)
    Image.new("RGB", (400, 300)).save("in/dark.png")
    verdicts = [each.get("verdict") for each in run("detect in --fail-on-defect --json", 2)]
    assert verdicts == ["defective", None, "pass"]
    assert "is no model" in run("detect in --model nowhere", 2).stderr


def test_the_golden_board_is_not_judged_against_itself(run):
    [result] = run("detect in --golden in/good.png --json")
    assert (len(result["defects"]), result["golden"]["covered_share"]) == (5, pytest.approx(1, abs=0.08))


def test_the_demo_finds_what_it_planted(run):
    [result] = run("demo --json")
    assert result["truth"]["found"] >= 7
    assert result["truth"]["false_calls"] <= 1


def test_train_resume_evaluate_and_detect_with_other_class_names(run, tmp_path):
    write_voc(tmp_path / "data", 4, lambda label: "多铜" if label in ("short", "spur", "spurious_copper") else "<less>")
    assert "but the model's are" in run("evaluate data", 2).stderr
    run("train data -o mine --steps 2 --val none")
    run("train data -o mine --steps 12 --val none --min-score 0.3")
    facts = json.loads((tmp_path / "mine" / "model.json").read_text())
    assert (facts["classes"], facts["training"]["steps"], facts["min_score"]) == (["<less>", "多铜"], 12, 0.3)
    [scores] = run("evaluate data --model mine --iou 0.33 --json")
    assert scores["mean"]["ap"] > 50
    [result] = run("detect in/=bad.png --model mine --json")
    assert {each["label"] for each in result["defects"]} <= {"<less>", "多铜"}
    assert "other seed" in run("train data -o mine --steps 12 --val none --seed 1", 2).stderr
    assert "in use" in run("train data -o in --steps 1", 2).stderr


def test_detecting_needs_no_torch(run):
    code = "import sys, pcb_detect; pcb_detect.Detector.load().detect('in/good.png'); print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_model_that_learns_from_templates_needs_a_golden_board(run, tmp_path):
    write_voc(data := tmp_path / "data", 3)
    assert "has no template" in run("train data -o lacking --steps 1 --templates", 2).stderr
    for seed in range(3):
        (data / f"{seed}.png").rename(data / f"{seed}_test.png")
        Image.fromarray(photo(seed, shape=(320, 320)).image).save(data / f"{seed}_temp.png")
    run("train data -o mine --steps 12 --templates --min-score 0.3")
    [scores] = run("evaluate data --model mine --templates --iou 0.33 --json")
    assert scores["mean"]["ap"] > 50
    assert "needs a golden board" in run("detect in/good.png --model mine", 2).stderr
