import csv
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from dhm_unwrap.cli import app
from tests.commands import invoke
from tests.dhm_unwrap.test_reconstruct import hologram, slide

TRUTH = slide()


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name):
    return list(csv.DictReader(Path("results", name, "cells.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_the_demo_weighs_its_cells():
    (result,) = invoke(app, "demo --json")
    assert abs(result["mass_error_percent"]) < 1
    assert Path("results/demo/report.html").read_text(encoding="utf-8").count("<img") == 6


def test_a_stack_and_a_folder_are_the_same_series():
    frames = [hologram(np.roll(TRUTH.phase, 3 * index, 0) + 2.5 * index) for index in range(3)]
    tifffile.imwrite("stack.tif", np.stack(frames), photometric="minisblack")
    Path("series").mkdir()
    for number, frame in zip((8, 9, 10), frames, strict=True):
        Image.fromarray(frame).save(f"series/t{number}.png")
    results = invoke(app, "reconstruct stack.tif series -w 633 --sample-pixel-um 0.2 --no-report --json")
    assert [(each["frames"], each["cells_seen"]) for each in results] == [(3, 4)] * 2
    assert table("stack") == table("series")
    with tifffile.TiffFile("results/stack/phase.tif") as tiff:
        assert (tiff.asarray().shape, tiff.asarray().dtype) == ((3, 300, 340), np.float32)
        assert (tiff.imagej_metadata["unit"], tiff.pages[0].resolution) == ("um", pytest.approx((5, 5)))
    numbers = tifffile.imread("results/stack/cells.tif")
    assert all(
        numbers[int(r["frame"]) - 1, int(float(r["row"])), int(float(r["column"]))] == int(r["number"])
        for r in table("stack")
    )


def test_unrelated_files_are_measured_apart_and_a_bad_one_is_named():
    Path("day").mkdir()
    Image.fromarray(hologram(TRUTH.phase)).save("day/red.png")
    np.savez("day/pair.npz", data=hologram(TRUTH.phase, speckle=0.3), bg_data=hologram(0 * TRUTH.phase, speckle=0.3))
    Image.fromarray(np.zeros((64, 64), np.uint8)).save("day/dark.png")
    dark, pair, red = invoke(app, "reconstruct day --no-report --json", 2)
    assert "no carrier" in dark["refusal"]
    assert len(pair["cells"]) == len(red["cells"]) == 4
    assert pair["background_noise"] < 0.05


def test_an_archive_past_the_limit_is_refused_by_its_header():
    with zipfile.ZipFile("huge.npz", "w") as archive, archive.open("data.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "u1", "fortran_order": False, "shape": (20000, 20000)})
    assert "20000 x 20000 pixels, past the limit" in invoke(app, "reconstruct huge.npz --json", 2)[0]["refusal"]


def test_numbered_holograms_of_two_microscopes():
    for name, carrier in ("a1.png", (0.23, 0.27)), ("a2.png", (0.25, -0.25)):
        Image.fromarray(hologram(TRUTH.phase, carrier=carrier)).save(name)
    assert "--separate" in invoke(app, "reconstruct a1.png a2.png", 2).output
    assert len(invoke(app, "reconstruct a1.png a2.png --separate --no-report --json")) == 2


@pytest.mark.parametrize("model", ["guided", "umnet"])
def test_training_on_the_simulated_stream(model):
    invoke(app, f"train --model {model} --steps 1 --batch 2")
    Image.fromarray(hologram(TRUTH.phase)).save("a.png")
    assert len(invoke(app, "reconstruct a.png --model model --no-report --json")[0]["cells"]) == 4
