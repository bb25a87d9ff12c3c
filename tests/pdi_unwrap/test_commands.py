import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

from metrology_kit.models import WEIGHTS
from metrology_sim import noise, surfaces
from pdi_unwrap.cli import app
from psi_core.learned.scores import rmse
from tests.commands import invoke
from tests.mirrors import write_pairs


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_demo_finds_the_figure_and_names_its_model():
    (result,) = invoke(app, "demo --json")
    assert result["figure_error_nm"] < 0.5
    assert (result["tool"], len(result["model_sha256"])) == ("pdi-unwrap", 64)
    assert "model guided, denoised" in Path("results/demo/report.html").read_text(encoding="utf-8")


def test_measuring_needs_no_torch():
    code = (
        "import sys, runpy; sys.modules['torch'] = None; from pdi_unwrap.cli import app; app(['demo', '--no-report'])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_unwrap_takes_psi_cores_options(rng):
    truth = surfaces.sphere((100, 120), rng, max_span=30)
    np.save("degrees.npy", np.degrees(noise.impulses(truth, rng, density=0.2)))
    invoke(app, "unwrap degrees.npy --cycle 360 --denoise")
    assert rmse(tifffile.imread("results/degrees/unwrapped.tif"), truth) < 0.01


def test_a_mistyped_model_is_refused_before_any_work():
    np.save("a.npy", np.zeros((9, 9)))
    assert "is no model" in invoke(app, "unwrap a.npy --model modle", 2).output
    assert not Path("results").exists()


@pytest.mark.parametrize("model", ["guided", "aspp-cnn"])
def test_training_goes_on_from_the_shipped_model_and_resumes(model):
    write_pairs(Path("pairs"))
    for steps in 1, 2:
        invoke(app, f"train pairs -o tuned --model {model} --steps {steps} --batch 2")
    (result,) = invoke(app, "evaluate pairs --model tuned --denoise --json")
    assert '"steps": 2' in Path("tuned/model.json").read_text()
    assert np.mean(result["model"]["rmse_rad"]) < np.mean(result["psi_core"]["rmse_rad"]) / 2
    assert Path("tuned", WEIGHTS).stat().st_size < 3e6


def test_faulty_pairs_are_named_before_training():
    write_pairs(Path("pairs"))
    np.save("pairs/truth/0.npy", np.degrees(np.load("pairs/truth/0.npy")))
    assert "0.npy does not wrap to" in invoke(app, "train pairs", 2).output
    shutil.move("pairs/truth/0.npy", "pairs/truth/9.npy")
    assert "no partner" in invoke(app, "evaluate pairs", 2).output
    assert not Path("model").exists()
