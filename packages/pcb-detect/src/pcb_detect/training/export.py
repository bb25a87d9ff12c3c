"""MMDetection's Cascade R-CNN as one ONNX graph. Its own `predict` cannot be traced."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import nms, roi_align

from metrology_kit.arrays import Array
from metrology_kit.models import CPU_WEIGHTS, WEIGHTS
from metrology_kit.training.export import export_onnx, quantize_onnx

MAX_LOG_RATIO = 4.135166556742356
"""MMDetection's limit on how much one stage may resize a box."""


def export_detector(network: Any, folder: Path, examples: Sequence[Array]) -> None:
    """Write both ONNX files. `examples` are pictures as the network takes them."""
    axes = {"picture": {0: "rows", 1: "columns"}, "boxes": {0: "count"}, "scores": {0: "count"}}
    traceable = _Traceable(network.cpu().to(memory_format=torch.contiguous_format))
    export_onnx(traceable, torch.from_numpy(examples[0]), folder / WEIGHTS, axes=axes)
    quantize_onnx(folder / WEIGHTS, folder / CPU_WEIGHTS, examples, part="backbone")


class _Traceable(torch.nn.Module):
    """From (row, column, 3) bytes, in multiples of the coarsest stride, to boxes and their classes' scores."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        network, prepare = self.network, self.network.data_preprocessor
        # One number for all channels is several times faster in onnxruntime than three.
        mean, spread = (float(each[0]) if len(each.unique()) == 1 else each for each in (prepare.mean, prepare.std))
        image = (picture.permute(2, 0, 1).float()[None] - mean) * (1 / spread)
        limits = torch.stack([torch.as_tensor(image.shape[axis]) for axis in (3, 2, 3, 2)]).float()
        levels = _balanced(network.neck[0](network.backbone(image)))
        boxes, logits = self._proposals(levels, limits), []
        for extractor, head in zip(network.roi_head.bbox_roi_extractor, network.roi_head.bbox_head, strict=True):
            score, change = head(_pooled(levels, boxes, extractor))
            boxes = _decoded(boxes, change * change.new_tensor(head.bbox_coder.stds), limits)
            logits.append(score)
        return boxes, torch.stack(logits).mean(0).softmax(1)[:, :-1]

    def _proposals(self, levels: Sequence[Tensor], limits: Tensor) -> Tensor:
        head, options = self.network.rpn_head, self.network.test_cfg.rpn
        found = []
        for number, level in enumerate(levels):
            logit, change = (each[0].permute(1, 2, 0) for each in head.forward_single(level))
            base, stride = head.prior_generator.base_anchors[number], head.prior_generator.strides[number][0]
            logit = logit.reshape(-1)
            logit, best = _highest(logit, options.nms_pre)
            cell, columns = best // len(base), level.shape[3]
            anchors = base[best % len(base)] + stride * torch.stack([cell % columns, cell // columns] * 2, 1).float()
            boxes = _decoded(anchors, change.reshape(-1, 4)[best], limits)
            sized = ((boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])).nonzero()[:, 0]
            boxes, score = boxes[sized], logit[sized].sigmoid()
            kept = nms(boxes, score, options.nms.iou_threshold)
            found.append((boxes[kept], score[kept]))
        boxes, score = (torch.cat(each) for each in zip(*found, strict=True))
        return boxes[_highest(score, options.max_per_img)[1]]


def _highest(values: Any, count: int) -> Any:
    """`topk`, with a count that the graph lowers where there are fewer values."""
    return values.topk(torch.as_tensor(values.shape[0]).clamp(max=count))


def _balanced(levels: Sequence[Tensor]) -> list[Tensor]:
    """BFP at the finest level, with fixed windows in place of adaptive ones."""
    mean = levels[-1]
    for level in levels[-2::-1]:
        mean = level + functional.interpolate(mean, scale_factor=2.0)
    balanced, mean = [], mean * (1 / len(levels))
    for level in levels:
        balanced.append(level + mean)
        mean = functional.max_pool2d(mean, 2)
    return balanced


def _pooled(levels: Sequence[Tensor], boxes: Tensor, extractor: Any) -> Tensor:
    rois, layers = functional.pad(boxes, (1, 0)), extractor.roi_layers
    pooled = [
        roi_align(level, rois, layer.output_size, layer.spatial_scale, layer.sampling_ratio, aligned=True)
        for level, layer in zip(levels, layers, strict=False)
    ]
    if len(pooled) == 1:
        return torch.as_tensor(pooled[0])
    chosen = extractor.map_roi_levels(rois, len(pooled))[:, None, None, None]
    return torch.stack([each * (chosen == number) for number, each in enumerate(pooled)]).sum(0)


def _decoded(boxes: Tensor, change: Tensor, limits: Tensor) -> Tensor:
    size = boxes[:, 2:] - boxes[:, :2]
    centre = boxes[:, :2] + size * (0.5 + change[:, :2])
    half = 0.5 * size * change[:, 2:].clamp(-MAX_LOG_RATIO, MAX_LOG_RATIO).exp()
    return torch.minimum(torch.cat([centre - half, centre + half], 1).clamp(min=0), limits)
