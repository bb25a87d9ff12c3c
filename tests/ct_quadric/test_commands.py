from pathlib import Path

import numpy as np
import pytest
import tifffile

from ct_quadric.cli import app
from tests.commands import invoke
from tests.ct_quadric.test_points import SHAPES, points_on
from tests.volumes import CAP_HEIGHT, cap, crucible, save_stack, small_scan, solid


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def triangles(path):
    content = Path(path).read_bytes()
    records = np.frombuffer(content, [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")], offset=84)
    assert len(records) == int.from_bytes(content[80:84], "little") > 0
    return records["corners"].astype(float)


def test_the_demo_finds_the_true_height():
    (result,) = invoke(app, "demo --json")
    assert (result["form"], result["height_mm"]) == ("convex", pytest.approx(result["true_height_mm"], abs=0.03))
    assert "leave out that of the voxel size" in Path("results/demo/report.html").read_text(encoding="utf-8")


def test_a_folder_of_slices_is_one_volume_and_needs_its_voxel_size():
    Path("scan").mkdir()
    for index, picture in enumerate(crucible([cap()])):
        tifffile.imwrite(f"scan/{index}.tif", picture)
    assert "give --spacing-mm" in invoke(app, "interface scan", 2).output
    for given in "scan", "scan/*.tif":
        (result,) = invoke(app, f"interface {given} --spacing-mm 1,0.8,0.8 --no-report --json")
        assert (result["name"], result["height_mm"]) == ("scan", pytest.approx(CAP_HEIGHT, abs=0.02))
    x, y, z = triangles("results/scan/surface.stl").T
    assert z == pytest.approx(cap()(x - 40, y - 38), abs=0.04)


def test_a_folder_of_stacks_is_a_batch():
    Path("scans").mkdir()
    save_stack("scans/1.tif", crucible([cap()]))
    save_stack("scans/2.tif", crucible([]))
    first, second = invoke(app, "interface scans --no-report --json", 2)
    assert (first["shape"], "no interface" in second["refusal"]) == ("sphere", True)


def test_each_point_of_a_feature_has_its_own_result():
    def two_balls(points):
        return np.minimum(
            *(np.linalg.norm(points - (x, 12, 11), axis=-1) - radius for x, radius in ((6, 3.5), (18, 5)))
        )

    save_stack("balls.tif", solid(two_balls), (0.5, 0.5, 0.5))
    results = invoke(app, "feature balls.tif --shape sphere --near-mm 6,12,11 --near-mm 18,12,11 --json")
    assert [each["radius"] for each in results] == pytest.approx([3.5, 5], abs=0.015)
    first, second, third = np.moveaxis(triangles(Path(results[1]["folder"], "surface.stl")), 1, 0)
    assert (first * np.cross(second, third)).sum() / 6 == pytest.approx(4 / 3 * np.pi * 125, rel=0.015)


@pytest.mark.parametrize("shape", [*SHAPES, "quadric"])
def test_every_shape_has_a_report_and_a_mesh(shape, rng):
    points = points_on(SHAPES.get(shape, SHAPES["cone"]), rng, noise=0.01)
    np.savetxt("points.csv", points, delimiter=",")
    (result,) = invoke(app, f"fit points.csv --shape {shape} --json")
    assert result["rms"] == pytest.approx(0.01, rel=0.2)
    assert np.abs(triangles("results/points/surface.stl").mean((0, 1)) - points.mean(0)).max() < 5


def test_a_fit_with_no_point_to_spare_has_no_uncertainty():
    Path("a.txt").write_text("1 0 0\n0 1 0\n0 0 1\n-1 0 0\n")
    (result,) = invoke(app, "fit a.txt --shape sphere --json")
    assert (result["radius"], result["uncertainty"]["radius"]) == (pytest.approx(1), None)


def test_training_goes_on_from_the_shipped_model():
    scan = small_scan()
    for part, values in ("scans", scan.values), ("masks", ~scan.crystal()):
        Path("data", part).mkdir(parents=True)
        np.save(f"data/{part}/a.npy", values)
    invoke(app, "train data -o tuned --steps 2 --batch 2")
    (result,) = invoke(app, "evaluate data --model tuned --json")
    assert result["miou"][0] > 0.97
