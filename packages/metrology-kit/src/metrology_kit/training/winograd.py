"""3x3 convolutions with a quarter of the multiplications (Lavin and Gray, CVPR 2016), for training on few cores.

Tiles of 6x6 inputs are transformed, multiplied channel by channel as 36 matrix products, and transformed back into
4x4 outputs. The backward pass is the same steps transposed. Arrays are (picture, row, column, channel).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from metrology_kit.arrays import Floats
from metrology_kit.compiled import kernel

POINTS = np.array([0, 1, -1, 2, -2])
TO_INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
TO_OUTPUT = np.vstack([np.vander(POINTS, 4, increasing=True), [0, 0, 0, 1]]).astype(np.float32)
_TO_KERNEL = np.vstack([np.vander(POINTS, 3, increasing=True) / np.array([[4], [-6], [-6], [24], [24]]), [0, 0, 1]])
TO_KERNEL = torch.tensor(np.kron(_TO_KERNEL, _TO_KERNEL), dtype=torch.float32)
LEAST_CHANNELS = 48
MOST_THREADS = 2
"""The transforms run on one thread, so with more than this torch's own convolution wins."""


@contextmanager
def fast_convolutions(model: torch.nn.Module) -> Iterator[None]:
    """Within this block, the model's plain 3x3 convolutions go this way, if that is the faster one here."""
    worthwhile = not torch.cuda.is_available() and torch.get_num_threads() <= MOST_THREADS
    chosen = [part for part in model.modules() if worthwhile and type(part) is torch.nn.Conv2d and _suits(part)]
    for part in chosen:
        vars(part)["forward"] = partial(convolve, weight=part.weight, bias=part.bias)
    try:
        yield
    finally:
        for part in chosen:
            del vars(part)["forward"]


def _suits(part: torch.nn.Conv2d) -> bool:
    form = part.kernel_size, part.stride, part.padding, part.dilation, part.groups, part.padding_mode
    return form == ((3, 3), (1, 1), (1, 1), (1, 1), 1, "zeros") and min(part.weight.shape[:2]) >= LEAST_CHANNELS


def convolve(given: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`conv2d` with a padding of 1."""
    kernels = (TO_KERNEL @ weight.permute(2, 3, 0, 1).reshape(9, -1)).view(36, *weight.shape[:2])
    found: Tensor = _Convolution.apply(given.permute(0, 2, 3, 1).contiguous(), kernels)
    return (found if bias is None else found + bias).permute(0, 3, 1, 2)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, given: Tensor, kernels: Tensor) -> Tensor:
        tiles = _gathered(given, TO_INPUT, 1)
        ctx.save_for_backward(tiles, kernels)
        return _scattered(tiles @ kernels.mT, TO_OUTPUT, 0, given.shape)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        tiles, kernels = ctx.saved_tensors
        errors = _gathered(gradients[0].contiguous(), TO_OUTPUT, 0)
        return _scattered(errors @ kernels, TO_INPUT, 1, gradients[0].shape), errors.mT @ tiles


def _gathered(pictures: Tensor, matrix: Floats, padding: int) -> Tensor:
    count, rows, columns, channels = pictures.shape
    tiles = torch.empty(6, 6, count, -(-rows // 4), -(-columns // 4), channels)
    _gather(pictures.detach().numpy().reshape(count, rows, -1), matrix, padding, tiles.numpy())
    return tiles.view(36, -1, channels)


def _scattered(tiles: Tensor, matrix: Floats, padding: int, shape: torch.Size) -> Tensor:
    (count, rows, columns, _), channels = shape, tiles.shape[2]
    pictures = torch.zeros(count, rows, columns, channels)
    grid = tiles.numpy().reshape(6, 6, count, -(-rows // 4), -(-columns // 4), channels)
    _scatter(grid, matrix, padding, pictures.numpy().reshape(count, rows, -1))
    return pictures


@partial(kernel, fastmath=True)
def _gather(pictures: Floats, matrix: Floats, padding: int, tiles: Floats) -> None:
    """`matrix` down each strip of rows, and then along each tile of that strip."""
    rows, channels = pictures.shape[1], tiles.shape[5]
    strip, along = np.empty((4 * tiles.shape[4] + 2) * channels, np.float32), np.zeros((6, 6), np.float32)
    along[:, : matrix.shape[1]] = matrix
    inner = strip[padding * channels : padding * channels + pictures.shape[2]]
    for picture, down, a in np.ndindex(len(pictures), tiles.shape[3], 6):
        strip[:] = 0
        for i in range(matrix.shape[1]):
            row, factor = 4 * down + i - padding, matrix[a, i]
            if factor != 0 and 0 <= row < rows:
                source = pictures[picture, row]
                for c in range(len(source)):
                    inner[c] += factor * source[c]
        grid = strip.reshape(-1, channels)
        for b, across in np.ndindex(6, tiles.shape[4]):
            for c in range(channels):
                total = np.float32(0)
                for j in range(6):
                    total += along[b, j] * grid[np.uint64(4 * across + j), c]
                tiles[a, b, picture, down, across, c] = total


@partial(kernel, fastmath=True)
def _scatter(tiles: Floats, matrix: Floats, padding: int, pictures: Floats) -> None:
    """The transpose of `_gather`, added to `pictures`."""
    rows, channels = pictures.shape[1], tiles.shape[5]
    strip = np.empty((4 * tiles.shape[4] + 2) * channels, np.float32)
    inner = strip[padding * channels : padding * channels + pictures.shape[2]]
    for picture, down, a in np.ndindex(len(pictures), tiles.shape[3], 6):
        strip[:] = 0
        grid = strip.reshape(-1, channels)
        for across, j in np.ndindex(tiles.shape[4], matrix.shape[1]):
            for c in range(channels):
                total = np.float32(0)
                for b in range(6):
                    total += matrix[b, j] * tiles[a, b, picture, down, across, c]
                grid[np.uint64(4 * across + j), c] += total
        for i in range(matrix.shape[1]):
            row, factor = 4 * down + i - padding, matrix[a, i]
            if factor != 0 and 0 <= row < rows:
                target = pictures[picture, row]
                for c in range(len(target)):
                    target[c] += factor * inner[c]
