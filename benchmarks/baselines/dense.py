"""U-Net and DeepLabv3+ for fringe orders, and DLPU for the phase. They take their data and losses from ours."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.unwrappers import BASELINES
from dhm_unwrap.training import run as dhm
from dhm_unwrap.training import scenes as dhm_scenes
from metrology_kit.training.dense import Course, ResidualPair, convolution, train_dense
from metrology_kit.training.runs import Recipe
from pdi_unwrap.training import run as pdi
from pdi_unwrap.training import scenes as pdi_scenes
from pdi_unwrap.training.networks import OrderHead, order_loss
from psi_core.learned.pairs import Examples


class Unet(nn.Module):
    """Ronneberger, Fischer and Brox's. It keeps the first width."""

    def __init__(self, widths: Sequence[int], block: Callable[[int, int], nn.Module], inputs: int = 1) -> None:
        super().__init__()
        self.down = nn.ModuleList(block(*pair) for pair in pairwise([inputs, *widths]))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(deep, width, 2, 2) for width, deep in pairwise(widths))
        self.up = nn.ModuleList(block(2 * width, width) for width in widths[:-1])

    def forward(self, maps: Tensor) -> Tensor:
        levels = [self.down[0](maps)]
        for block in self.down[1:]:
            levels.append(block(functional.max_pool2d(levels[-1], 2)))
        maps = levels.pop()
        for level, enlarge, block in reversed(list(zip(levels, self.enlarge, self.up, strict=True))):
            maps = block(torch.cat([level, enlarge(maps)], 1))
        return maps  # type: ignore[no-any-return]


def _plain(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(convolution(inputs, outputs), convolution(outputs, outputs))


def _residual(inputs: int, outputs: int) -> nn.Module:
    """DLPU's (Wang, Li, Kemao, Di and Zhao, Optics Express 27, 2019)."""
    return nn.Sequential(convolution(inputs, outputs), ResidualPair(outputs, outputs), convolution(outputs, outputs))


class DeepLab(nn.Module):
    """DeepLabv3+ (Chen and others, 2018), with an output stride of 16 and a decoder at a stride of 2."""

    def __init__(self, widths: Sequence[int] = (16, 32, 64, 96), decoder: int = 24) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            nn.Sequential(convolution(inputs, outputs, stride=2), ResidualPair(outputs, outputs))
            for inputs, outputs in pairwise([1, *widths])
        )
        deep = widths[-1]
        self.pyramid = nn.ModuleList(
            [convolution(deep, 64, 1), *(convolution(deep, 64, dilation=rate) for rate in (2, 4, 6))]
        )
        self.pooled = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(deep, 64, 1), nn.ReLU())
        self.merge, self.skip = convolution(5 * 64, decoder, 1), convolution(widths[0], 24, 1)
        self.decode = _plain(decoder + 24, decoder)

    def forward(self, maps: Tensor) -> Tensor:
        fine, *_, deep = (maps := stage(maps) for stage in self.stages)
        branches = [branch(deep) for branch in self.pyramid]
        context = self.merge(torch.cat([*branches, self.pooled(deep).expand_as(branches[0])], 1))
        maps = self.decode(
            torch.cat([self.skip(fine), functional.interpolate(context, scale_factor=8.0, mode="bilinear")], 1)
        )
        return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


class Orders(nn.Module):
    """The two maps of ASPP-CNN, from one body."""

    def __init__(self, body: nn.Module, width: int) -> None:
        super().__init__()
        self.body, self.order, self.regions = body, OrderHead(width), nn.Conv2d(width, 1, 1)

    def forward(self, wrapped: Tensor) -> Tensor:
        maps = self.body(wrapped)
        return torch.cat([self.order(maps, wrapped != 0), self.regions(maps)], 1)


def train_baseline(kind: str, folder: Path, minutes: float) -> None:
    def course(_: float) -> Course:
        if kind == "dlpu":
            return dhm.phase_course(Unet(dhm.PAPER_WIDTHS, _residual, dhm.PAPER_WIDTHS[0]), dhm.PAPER_WIDTHS[0])
        network = Orders(Unet((8, 16, 32, 64, 96, 128), _plain), 8) if kind == "unet" else Orders(DeepLab(), 24)
        return Course(network, order_loss, pdi.PUBLISHED_OPTIMIZER, pdi.PUBLISHED_SCHEDULE)

    scene, prepare = (
        (dhm_scenes.paper_scene, dhm.for_phase) if kind == "dlpu" else (pdi_scenes.paper_scene, pdi.for_orders)
    )
    recipe = Recipe(minutes, start="scratch", batch=4)
    train_dense(BASELINES, kind, course, Examples(scene, prepare, "simulated"), folder, recipe, "simulated")
