"""The ASPP-CNN of Wang, Gao and Li, with their heads or the guided one."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from metrology_kit.training.dense import ResidualPair, convolution


class AsppCnn(nn.Module):
    """An encoder and decoder of residual pairs, then atrous spatial pyramid pooling. It keeps the first width."""

    def __init__(self, widths: Sequence[int], rates: Sequence[int], branch: int) -> None:
        super().__init__()
        self.down = nn.ModuleList(ResidualPair(*pair) for pair in pairwise([widths[0], *widths]))
        self.skips = nn.ModuleList(convolution(width, width, 1, nn.Identity) for width in widths[:-1])
        self.narrowing = nn.ModuleList(convolution(deep, width, 1, nn.Identity) for width, deep in pairwise(widths))
        self.up = nn.ModuleList(ResidualPair(width, width) for width in widths[:-1])
        self.pyramid = nn.ModuleList(convolution(widths[0], branch, dilation=rate) for rate in rates)
        self.merge = convolution(widths[0] + branch * len(rates), widths[0], 1)

    def forward(self, maps: Tensor) -> Tensor:
        levels = [self.down[0](maps)]
        for pair in self.down[1:]:
            levels.append(pair(functional.max_pool2d(levels[-1], 2)))
        maps = levels.pop()
        for level, skip, narrow, pair in reversed(list(zip(levels, self.skips, self.narrowing, self.up, strict=True))):
            maps = pair(skip(level) + functional.interpolate(narrow(maps), scale_factor=2.0))
        return self.merge(torch.cat([maps, *(branch(maps) for branch in self.pyramid)], 1))  # type: ignore[no-any-return]


class OrderNetworks(nn.Module):
    """From wrapped phase to two maps: the softmax's expected fringe order, and the logit of lying inside a region."""

    def __init__(self, widths: Sequence[int], region_widths: Sequence[int]) -> None:
        super().__init__()
        self.order, self.regions = (
            nn.Sequential(convolution(1, each[0]), AsppCnn(each, rates, 8))
            for each, rates in ((widths, (2, 4)), (region_widths, (2,)))
        )
        self.order_head, self.region_head = OrderHead(widths[0]), nn.Conv2d(region_widths[0], 1, 1)

    def forward(self, wrapped: Tensor) -> Tensor:
        order = self.order_head(self.order(wrapped), wrapped != 0)
        return torch.cat([order, self.region_head(self.regions(wrapped))], 1)


class OrderHead(nn.Module):
    """The expected order under a softmax, whose logits are a parabola over the five nearest orders.

    Wrapping hides where the count starts, so the parabolas' peaks are first moved together onto whole numbers.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.peak, self.sharpness = nn.Conv2d(width, 1, 1), nn.Parameter(torch.zeros(1))

    def forward(self, maps: Tensor, known: Tensor) -> Tensor:
        peak, near = self.peak(maps).float(), torch.arange(-2, 3, device=maps.device)[:, None, None]
        angle = 2 * torch.pi * peak.detach()
        sine, cosine = ((part(angle) * known).mean((2, 3), keepdim=True) for part in (torch.sin, torch.cos))
        peak = peak - torch.atan2(sine, cosine + 1e-9) / (2 * torch.pi)
        orders = peak.detach().round() + near
        shares: Tensor = (-self.sharpness.exp() * (orders - peak) ** 2).softmax(1)
        return torch.sum(shares * orders, 1, keepdim=True)


def order_loss(output: Tensor, order: Tensor) -> Tensor:
    """RMSE of the order, but for the constant that wrapping hides, and cross-entropy of the regions.

    A pixel is inside a region if its four neighbours have its order. `order` is NaN where it is unknown.
    """
    known, order = order.isfinite(), order.nan_to_num()
    count, error = known.sum((1, 2), keepdim=True).clamp(min=1), (output[:, 0] - order) * known
    error = (error - error.sum((1, 2), keepdim=True) / count) * known
    rmse = (error.square().sum((1, 2), keepdim=True) / count + 1e-4).sqrt().mean()
    padded = functional.pad(order[:, None], (1, 1, 1, 1), "replicate")[:, 0]
    neighbours = torch.stack([padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]])
    inside = (neighbours == order).all(0) & known
    return rmse + functional.binary_cross_entropy_with_logits(output[:, 1], inside.float())
