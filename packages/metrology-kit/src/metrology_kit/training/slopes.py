"""The ends and the loss of a network that tells a map's local slopes, and how far to trust them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from metrology_kit.training.dense import convolution

LEAST_DOUBT = 0.01


class SlopeNetwork(nn.Module):
    """From int8 features to four maps: the step to the right, the step down, and the error to expect of each.

    `body` works on one cell for each `patch` by `patch` pixels, and keeps their `width`.
    """

    def __init__(self, body: nn.Module, features: int, width: int, patch: int) -> None:
        super().__init__()
        self.stem = convolution(features, width, 2 * patch, stride=patch, padding=patch // 2)
        self.body = body
        self.head = nn.Sequential(nn.Conv2d(width, 4 * patch**2, 1), nn.PixelShuffle(patch))

    def forward(self, features: Tensor) -> Tensor:
        return self.head(self.body(self.stem(features.float() * (1 / 127))))  # type: ignore[no-any-return]


def slope_loss(output: Tensor, truth: Tensor) -> Tensor:
    """`truth` is (map, row, column), NaN where it is unknown. Errors that add up over many pixels count extra."""
    steps = torch.stack([truth.diff(dim=2, append=truth[..., :1]), truth.diff(dim=1, append=truth[:, :1])], 1)
    steps[:, 0, :, -1] = steps[:, 1, -1] = torch.nan
    known = steps.isfinite()
    error = (output[:, :2] - steps.nan_to_num()) * known
    size = error.abs()
    loss = size.mean() + functional.huber_loss(error, torch.zeros_like(error))
    loss = loss + sum(functional.avg_pool2d(error, side).abs().mean() for side in (4, 16))
    # Laplace's likelihood: the second pair of maps learns the logarithm of the mean absolute error.
    doubt = output[:, 2:]
    likelihood = (size.detach() + LEAST_DOUBT) * torch.exp(-doubt.clamp(min=-7)) + (doubt + 5).abs()
    return loss + 0.03 * (likelihood * known).mean()
