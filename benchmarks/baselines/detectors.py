"""Detectors from MMDetection, trained on our mosaics and run through our tiles, in torch."""

from functools import cache
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.registry import MODELS
from torch import Tensor, nn

from benchmarks.data import pku_list
from metrology_kit.arrays import Array
from metrology_kit.training.dense import convolution
from metrology_kit.training.loop import Budget, Schedule, compute_spent, train
from pcb_detect import Detector, read_examples
from pcb_detect.labels.example import box_counts
from pcb_detect.model import ModelFacts
from pcb_detect.training import photos
from pcb_detect.training.network import build_network, load_config, start_from_imagenet
from pcb_detect.training.patches import Mosaics
from pcb_detect.training.run import SIMULATED_SHARE, Batches

CONFIGS, WEIGHTS = Path(__file__).with_name("configs"), "model.pt"


@MODELS.register_module()
class SlimVgg(nn.Module):
    """VGG-16's thirteen convolutions, with batch normalisation and about the work of our backbone."""

    def __init__(self) -> None:
        super().__init__()
        layers, inputs = list[nn.Module](), 3
        for width, depth in (16, 2), (32, 2), (80, 3), (160, 3), (160, 3):
            layers += [convolution(width if index else inputs, width) for index in range(depth)]
            layers, inputs = [*layers, nn.MaxPool2d(2)], width
        self.layers = nn.Sequential(*layers[:-1])

    def forward(self, picture: Tensor) -> tuple[Tensor]:
        return (self.layers(picture),)


def _config(kind: str) -> Config:
    """Ours, with the baseline's own file merged in. One that replaces the whole model keeps our input and backbone."""
    config = load_config("slim")
    shared = {part: config.model[part] for part in ("data_preprocessor", "backbone")}
    if kind != "slim":
        config.merge_from_dict(load_config(str(CONFIGS / f"{kind}.py")).to_dict())
    config.model = shared | dict(config.model)
    return config


def train_baseline(kind: str, folder: Path, minutes: float) -> None:
    config, examples = _config(kind), read_examples(pku_list(), "train")
    classes, pictures = tuple(box_counts(examples)), folder.with_name("pku-pictures")
    torch.manual_seed(0)
    network = build_network(config, len(classes))
    if config.imagenet:
        start_from_imagenet(network, config.imagenet)
    stored = photos.store(examples, photos.survey(examples, pictures), None, config.trace_px, pictures)
    batches = Batches(Mosaics(stored, config.trace_px, SIMULATED_SHARE, True, **config.pictures), classes)
    spent = train(
        network, batches, folder / "work", budget=Budget(minutes), optimizer=config.optim_wrapper,
        schedule=Schedule(**config.schedule), scope="mmdet",
    )  # fmt: skip
    torch.save(
        {name: each.half() if each.ndim > 1 else each for name, each in network.state_dict().items()}, folder / WEIGHTS
    )
    facts = {"start": "imagenet" if config.imagenet else "scratch", **compute_spent(spent)}
    ModelFacts(classes, kind, config.trace_px, True, 32, training=facts).save(folder)


@cache
def load_baseline(folder: Path) -> Detector:
    facts = ModelFacts.load(folder)
    network = build_network(_config(facts.config), len(facts.classes)).eval()
    network.load_state_dict(torch.load(folder / WEIGHTS, weights_only=True))
    if facts.config == "ssd":
        network.bbox_head.loss_cls = None  # MMDetection 3.3 looks for it, though this head has none

    def guesses(picture: Array) -> list[Array]:
        from mmdet.structures import DetDataSample

        size = picture.shape[:2]
        sample = DetDataSample(metainfo={"img_shape": size, "ori_shape": size, "scale_factor": (1, 1)})
        with torch.no_grad():
            given = {"inputs": [torch.from_numpy(picture).permute(2, 0, 1)], "data_samples": [sample]}
            found = network.test_step(given)[0].pred_instances
        return [found.bboxes.numpy(), (torch.eye(len(facts.classes))[found.labels] * found.scores[:, None]).numpy()]

    runner: Any = guesses
    return Detector(runner, facts)
