"""UMnet, with its own head or the guided one."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from metrology_kit.training.dense import ResidualPair, convolution

EXPANSION = 3
RELU_LEVELS = 2
"""Deeper ones use hard-swish."""
PHASE_SCALE = 4.0


class _MobileBlock(nn.Module):
    """MobileNetV3's. Squeeze-and-excite pools over squares of `window` cells, or with None over the whole map."""

    def __init__(self, inputs: int, outputs: int, stride: int, act: type[nn.Module], window: int | None) -> None:
        super().__init__()
        wide = EXPANSION * inputs
        self.expand = nn.Sequential(
            convolution(inputs, wide, 1, act), convolution(wide, wide, 3, act, stride=stride, groups=wide)
        )
        squeezed = -(-wide // 32) * 8
        self.excite = nn.Sequential(
            nn.Conv2d(wide, squeezed, 1), nn.ReLU(), nn.Conv2d(squeezed, wide, 1), nn.Hardsigmoid()
        )
        self.project = convolution(wide, outputs, 1, nn.Identity)
        self.window, self.shortcut = window, stride == 1 and inputs == outputs

    def forward(self, maps: Tensor) -> Tensor:
        wide = self.expand(maps)
        if self.window is None:
            gate = self.excite(wide.mean((2, 3), keepdim=True))
        else:
            pooled = functional.avg_pool2d(wide, self.window)
            gate = functional.interpolate(self.excite(pooled), scale_factor=float(self.window))
        projected: Tensor = self.project(wide * gate)
        return projected + maps if self.shortcut else projected


class Umnet(nn.Module):
    """A U of mobile blocks down and residual blocks up, one level for each width. It keeps the first width.

    With `local`, nothing depends on the whole map, so that the tiles of a large one agree.
    """

    def __init__(self, widths: Sequence[int], *, local: bool = False) -> None:
        super().__init__()
        self.down = nn.ModuleList()
        for level, (inputs, outputs) in enumerate(pairwise([widths[0], *widths])):
            act, window = nn.ReLU if level < RELU_LEVELS else nn.Hardswish, max(16 >> level, 1) if local else None
            blocks = [_MobileBlock(inputs, outputs, 2 if level else 1, act, window)]
            blocks += [_MobileBlock(outputs, outputs, 1, act, window) for _ in range(min(level, 2))]
            self.down.append(nn.Sequential(*blocks))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(deep, width, 2, 2) for width, deep in pairwise(widths))
        self.up = nn.ModuleList(
            nn.Sequential(convolution(2 * width, width), ResidualPair(width, width), convolution(width, width))
            for width in widths[:-1]
        )

    def forward(self, maps: Tensor) -> Tensor:
        levels = [maps := blocks(maps) for blocks in self.down][:-1]
        for level, enlarge, blocks in reversed(list(zip(levels, self.enlarge, self.up, strict=True))):
            maps = blocks(torch.cat([level, enlarge(maps)], 1))
        return maps


class PhaseNetwork(nn.Module):
    """From wrapped phase to the phase itself. As in MobileNetV3, the first convolution has a stride of 2."""

    def __init__(self, body: nn.Module, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(convolution(1, width, 4, stride=2, padding=1), body, nn.Conv2d(width, 1, 1))

    def forward(self, wrapped: Tensor) -> Tensor:
        phase = PHASE_SCALE * self.layers(wrapped).float()
        return functional.interpolate(phase, scale_factor=2.0, mode="bilinear")


def phase_loss(output: Tensor, truth: Tensor) -> Tensor:
    """The absolute error but for one constant, and that of the slopes. `truth` is NaN where it is unknown."""
    known = truth.isfinite()
    error = (output[:, 0] - truth.nan_to_num()) * known
    offset = error.sum((1, 2), keepdim=True) / known.sum((1, 2), keepdim=True).clamp(min=1)
    error = (error - offset) * known
    slopes = error.diff(dim=1).abs().mean() + error.diff(dim=2).abs().mean()
    return error.abs().mean() + 2 * slopes + 1e-3 * offset.abs().mean()
