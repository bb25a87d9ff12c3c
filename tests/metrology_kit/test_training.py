import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmengine.model import BaseModel

from metrology_kit import MetrologyError
from metrology_kit.networks import Network
from metrology_kit.tiles import tiles
from metrology_kit.training.export import export_onnx, exported_weights
from metrology_kit.training.loop import Budget, Schedule, train
from metrology_kit.training.winograd import convolve


class Line(BaseModel):
    def __init__(self):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.zeros(1))

    def forward(self, x, y, mode):
        return {"loss": ((self.slope * x - y) ** 2).mean()}


def points(rng):
    x = torch.from_numpy(rng.normal(size=8))
    return {"x": x, "y": 3 * x + 0.1 * torch.from_numpy(rng.normal(size=8))}


def fitted(folder, **budget):
    options = {"optimizer": {"optimizer": {"type": "Adam", "lr": 0.2}}, "schedule": Schedule((0, 1), (1, 1))}
    spent = train(model := Line(), points, folder, budget=Budget(**budget), **options)
    return model.slope.item(), spent


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    slope, spent = fitted(tmp_path / "whole", steps=100)
    fitted(tmp_path / "parts", steps=40)
    assert (slope, spent.steps) == (pytest.approx(3, abs=0.1), 100)
    assert fitted(tmp_path / "parts", steps=100)[0] == slope


def test_a_time_budget_ends_the_run(tmp_path):
    _, spent = fitted(tmp_path, minutes=0.005)
    assert spent.seconds >= 0.3
    assert fitted(tmp_path, minutes=0.005)[1] == spent
    with pytest.raises(MetrologyError, match="budget"):
        Budget(minutes=0)


def test_an_export_runs_at_any_size_and_gives_its_weights_back(tmp_path):
    torch.manual_seed(0)
    module = torch.nn.Sequential(torch.nn.Conv2d(1, 4, 3), torch.nn.BatchNorm2d(4), torch.nn.ReLU())
    export_onnx(module, torch.zeros(1, 1, 8, 8), tmp_path / "a.onnx", axes={"in": {2: "h", 3: "w"}, "out": {}})
    picture = torch.randn(1, 1, 13, 21)
    np.testing.assert_allclose(Network(tmp_path / "a.onnx")(picture.numpy())[0], module(picture).detach(), atol=2e-3)
    weights = exported_weights(tmp_path / "a.onnx")
    for name, own in module.state_dict().items():
        if own.is_floating_point():
            torch.testing.assert_close(weights[name], own, atol=2e-4, rtol=0)


@given(st.integers(1, 13), st.integers(1, 13), st.integers(1, 9), st.integers(1, 9))
def test_winograd_equals_torch_both_ways(rows, columns, inputs, outputs):
    torch.manual_seed(rows)
    parts = [
        torch.randn(shape, requires_grad=True)
        for shape in ((2, inputs, rows, columns), (outputs, inputs, 3, 3), outputs)
    ]
    ours, theirs = convolve(*parts), torch.nn.functional.conv2d(*parts, padding=1)
    error = torch.randn(theirs.shape)
    found, expected = ((each, *torch.autograd.grad(each, parts, error)) for each in (ours, theirs))
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=1e-3)


@given(st.integers(1, 3000), st.integers(1, 700), st.sampled_from([8, 32, 64]))
def test_tile_cores_cover_a_picture_once_and_keep_their_margin(rows, columns, multiple):
    covered = np.zeros((rows, columns), int)
    for tile in tiles(covered.shape, side=320, margin=40, multiple=multiple):
        covered[tile.core] += 1
        for window, core, length in zip(tile.window, tile.core, covered.shape, strict=True):
            assert (window.stop - window.start) in range(multiple, 321, multiple)
            assert core.start == window.start == 0 or core.start - window.start >= 40
            assert core.stop == length <= window.stop or window.stop - core.stop >= 40
    assert (covered == 1).all()
