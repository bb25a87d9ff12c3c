"""The U-Net with a VGG-16 encoder."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from metrology_kit.training.dense import convolution

DEPTHS = (2, 2, 3, 3, 3)
"""VGG-16's convolutions at each level."""


def _stack(inputs: int, outputs: int, depth: int) -> nn.Module:
    return nn.Sequential(*(convolution(*pair) for pair in pairwise([inputs, *[outputs] * depth])))


class Unet(nn.Module):
    """From a levelled slice to the logit of the first material."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            _stack(*pair, depth) for pair, depth in zip(pairwise([1, *widths]), DEPTHS, strict=True)
        )
        self.up = nn.ModuleList(_stack(width + deep, width, 2) for width, deep in pairwise(widths))
        self.head = nn.Conv2d(widths[0], 1, 1)

    def forward(self, picture: Tensor) -> Tensor:
        levels = [self.down[0](picture / 4)]
        for stack in self.down[1:]:
            levels.append(stack(functional.max_pool2d(levels[-1], 2)))
        maps = levels.pop()
        for level, stack in zip(reversed(levels), reversed(self.up), strict=True):
            maps = stack(torch.cat([level, functional.interpolate(maps, scale_factor=2.0)], 1))
        return self.head(maps)  # type: ignore[no-any-return]


def segment_loss(output: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(output[:, 0], truth)
