"""Detectors under MMDetection itself, as its users would run them."""

from functools import cache
from typing import Any

import cv2

from metrology_kit.arrays import Array
from pcb_detect.model import SHIPPED, ModelFacts
from pcb_detect.pictures import levelled
from pcb_detect.traces import Traces


@cache
def _network(config: str) -> Any:
    """The time does not depend on the weights, so `paper` keeps those that it is built with."""
    import torch

    from pcb_detect.training.network import build_network, load_config, start_from_model

    classes = ModelFacts.load(SHIPPED).classes
    network = build_network(load_config(config), len(classes))
    if config == "slim":
        start_from_model(network, SHIPPED, classes)
    return network.to(memory_format=torch.contiguous_format).eval()


def predict(config: str, image: Array, traces: Traces) -> Any:
    """`test_step` on the whole picture at our working scale, with its resizing but none of our search for the scale."""
    import torch
    from mmdet.structures import DetDataSample

    network, scale = _network(config), ModelFacts.load(SHIPPED).trace_px / traces.width_px
    small = cv2.resize(image, None, fx=scale, fy=scale)
    small = levelled(small, traces.colour, traces.step) if config == "slim" else small
    sample = DetDataSample(
        metainfo={"img_shape": small.shape[:2], "ori_shape": image.shape[:2], "scale_factor": (scale, scale)}
    )
    with torch.no_grad():
        return network.test_step(
            {"inputs": [torch.from_numpy(small).permute(2, 0, 1).contiguous()], "data_samples": [sample]}
        )[0]
