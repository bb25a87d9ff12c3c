"""Each baseline takes a training step, and answers in the form that its table expects."""

import numpy as np
import pytest
import torch

from benchmarks.baselines import dense, detectors
from benchmarks.unwrappers import BASELINES
from tests.boards import photo, write_voc


@pytest.mark.parametrize(("kind", "maps", "side"), [("unet", 2, 128), ("deeplab", 2, 128), ("dlpu", 1, 256)])
def test_a_dense_baseline_trains_and_exports(kind, maps, side, tmp_path):
    dense.train_baseline(kind, tmp_path / kind, 1e-4)
    (output,) = BASELINES.load(tmp_path / kind).network(np.ones((1, 1, side, side), np.float32))
    assert (output.shape, np.isfinite(output).all()) == ((1, maps, side, side), True)


@pytest.mark.parametrize("kind", ["no-bfp", "vgg", "ssd", "yolo"])
def test_a_baseline_detector_trains_and_detects(kind, tmp_path, monkeypatch):
    write_voc(tmp_path / "boards", 3)
    monkeypatch.setattr(detectors, "pku_list", lambda: tmp_path / "boards")
    monkeypatch.setattr(detectors, "start_from_imagenet", lambda *_: None)
    detectors.train_baseline(kind, tmp_path / kind, 1e-4)
    weights = torch.load(tmp_path / kind / detectors.WEIGHTS)
    found = detectors.load_baseline(tmp_path / kind).detect(image := photo(defects=2).image, min_score=0)
    assert all(each.isfinite().all() for each in weights.values())
    assert (found.boxes <= np.tile(image.shape[1::-1], 2)).all()
