import json
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import tifffile
from PIL import Image

from metrology_sim import noise, surfaces
from psi_core import read_map
from psi_core.cli import app
from tests.commands import invoke
from tests.mirrors import NM_PER_RADIAN, measure, mirror


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(invoke, app)


def save(folder, scene):
    folder.mkdir(parents=True)
    for number, frame in enumerate(scene.frames, 8):
        Image.fromarray(frame).save(folder / f"f{number}.png")
    return scene


QUICK = "-w 632.8 --no-report --json"


def test_a_folder_becomes_a_report(run, tmp_path):
    surface = measure(save(tmp_path / "M1", mirror()))
    printed = run("measure M1 --wavelength-nm 632.8 --title <i>M1</i>").stdout
    for words in "piston, tilt, power", "with power", "without", "sign is unknown":
        assert words in printed
    folder = tmp_path / "results" / "M1"
    result = json.loads((folder / "result.json").read_text())
    assert (result["schema"], result["sign_known"], result["settings"]["wedge"]) == (1, False, 0.5)
    assert result["rms_nm"] == pytest.approx(surface.rms_nm)
    for name in "surface.tif", "surface.dat", "surface.int":
        assert np.nanstd(read_map(folder / name).height_nm) == pytest.approx(surface.rms_nm, rel=1e-4)
        assert not read_map(folder / name).sign_known
    page = (folder / "report.html").read_text()
    assert page.count("data:image/png") == 8
    assert "&lt;i&gt;M1" in page
    assert "http" not in page.replace("base64,", "\0").split("\0")[0]


def test_globs_stacks_and_nested_folders_agree(run, tmp_path):
    scene = save(tmp_path / "day" / "M1", mirror())
    tifffile.imwrite("stack.tif", scene.frames, photometric="minisblack")
    np.save("stack.npy", scene.frames)
    in_shell_order = " ".join(sorted(f"day/M1/{path.name}" for path in (tmp_path / "day" / "M1").iterdir()))
    found = [
        run(f"measure {given} {QUICK}")[0]["zernike_nm"]
        for given in ("day", "day/M1/*.png", in_shell_order, "stack.tif", "stack.npy")
    ]
    np.testing.assert_allclose(found, [measure(scene).zernike_nm] * 5)


def test_one_bad_measurement_is_named_and_the_rest_go_on(run, tmp_path):
    save(tmp_path / "in" / "good", mirror())
    save(tmp_path / "in" / "stuck", mirror(step=0))
    good, stuck = run(f"measure in --jobs 2 {QUICK}", 2)
    assert good["zernike_nm"][8] == pytest.approx(0.5 * NM_PER_RADIAN, abs=0.2)
    assert "steps do not move" in stuck["refusal"]
    assert [path.name for path in (tmp_path / "results").iterdir() if path.is_dir()] == ["good"]


def test_a_missing_frame_is_named(run, tmp_path):
    save(tmp_path / "M1", mirror())
    (tmp_path / "M1" / "f11.png").unlink()
    [result] = run(f"measure M1 {QUICK}")
    assert any("between f10.png and f12.png" in note for note in result["notes"])
    assert np.diff(result["evidence"]["steps_deg"]) == pytest.approx([90, 90, 180, 90, 90], abs=0.5)
    assert "between f10.png and f12.png" in run(f"measure M1 --steps-deg 90 {QUICK}", 2)[0]["refusal"]


def test_limits_set_the_exit_code(run, tmp_path):
    save(tmp_path / "M1", mirror())
    assert run(f"measure M1 --max-rms-nm 50 {QUICK}")[0]["exceeded"] == []
    assert "RMS" in run(f"measure M1 --max-rms-nm 5 {QUICK}", 1)[0]["exceeded"][0]


def test_average_reference_and_null(run, tmp_path):
    for seed, name in enumerate(["in/a", "in/b", "ref"]):
        save(tmp_path / name, mirror(seed=seed))
    [result] = run(f"measure in --average --reference ref --algorithm 7 {QUICK}")
    assert (result["averaged"], result["reference_subtracted"]) == (2, True)
    assert result["fit_rms_nm"] < 0.1
    [result] = run(f"measure ref --sign 1 --conic -1 --radius-mm 1000 --diameter-mm 100 {QUICK}")
    assert result["zernike_nm"][8] == pytest.approx(0.5 * NM_PER_RADIAN + 1e6 * 50**4 / 48e9, abs=1.5)


def test_analyze_takes_what_measure_wrote(run, tmp_path):
    save(tmp_path / "M1", mirror())
    [measured] = run(f"measure M1 {QUICK}")
    [again] = run("analyze results/M1/surface.dat --zernike-order noll --zernike-normalized --json")
    assert again["rms_nm"] == pytest.approx(measured["rms_nm"], rel=1e-4)
    spherical = again["zernike"]["terms"][10]
    assert (spherical["number"], spherical["nm"]) == (11, pytest.approx(0.5 * NM_PER_RADIAN / 5**0.5, abs=0.2))


def test_unwrap_keeps_a_series_on_one_cycle(run, rng):
    truth = surfaces.hills((80, 90), rng, height=10) + np.arange(5)[:, None, None] * 2.0
    np.save("wrapped.npy", np.degrees(noise.wrap(truth)))
    assert "degrees" in run("unwrap wrapped.npy", 2).stderr
    run("unwrap wrapped.npy --cycle 360")
    assert np.ptp(tifffile.imread("results/wrapped/unwrapped.tif") - truth) < 1e-4


def test_the_demo_matches_its_truth(run):
    assert run("demo --no-report --json")[0]["figure_error_nm"] < 0.05


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("measure M1", "wavelength"),
        ("measure nowhere -w 633", "matches no file"),
        ("measure M1 -w 633 --pupil 1,2", "ROW,COLUMN,RADIUS"),
        ("measure M1 -w 633 --conic -1", "--radius-mm"),
        ("measure M1 -w 633 --steps-deg ninety", "numbers"),
        ("measure M1 -w 633 --mask none.png", "none.png"),
        ("analyze M1", "holds no"),
    ],
)
def test_a_refusal_is_one_line(run, tmp_path, line, cause):
    save(tmp_path / "M1", mirror(side=64))
    [said] = run(line, 2).stderr.splitlines()
    assert cause in said


def test_help_loads_nothing_heavy():
    code = "import sys, psi_core.cli; print([m for m in ('numpy', 'numba', 'matplotlib') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
