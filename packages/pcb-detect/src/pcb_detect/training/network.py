"""Building MMDetection's network from a config, and giving it its first weights."""

import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
import torchvision
from mmengine import Config, MMLogger
from torch.nn.functional import one_hot

from metrology_kit import MetrologyError
from metrology_kit.models import WEIGHTS
from metrology_kit.training.export import exported_weights
from pcb_detect.model import ModelFacts

CONFIGS = Path(__file__).with_name("configs")


class _TorchvisionOps(ModuleType):
    """Stands in for mmcv's compiled operators, which do not build against current torch."""

    def nms(self, boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float, offset: int) -> Any:
        return torchvision.ops.nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def missing(*_: object, **__: object) -> None:
            raise MetrologyError(f"this config uses mmcv's {name}, which needs a compiled mmcv")

        return missing


def load_config(name: str) -> Config:
    """ "slim", "paper", or the path of a file like them."""
    path = CONFIGS / f"{name}.py" if (CONFIGS / f"{name}.py").is_file() else Path(name)
    if not path.is_file():
        raise MetrologyError(f"{name!r} is no config; give slim, paper or the path of a config file")
    return Config.fromfile(path, lazy_import=False)


def build_network(config: Config, classes: int) -> Any:
    if "mmcv._ext" not in sys.modules and find_spec("mmcv._ext") is None:
        sys.modules["mmcv._ext"] = _TorchvisionOps("mmcv._ext")
        sys.modules["mmcv._ext"].__spec__ = ModuleSpec("mmcv._ext", None)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from mmdet.models.losses import focal_loss
        from mmdet.registry import MODELS
        from mmdet.utils import register_all_modules

        register_all_modules()
    # On a GPU, MMDetection would take this loss from mmcv's compiled operators.
    focal_loss.sigmoid_focal_loss = lambda scores, labels, *weight, **settings: focal_loss.py_sigmoid_focal_loss(
        scores.float(), one_hot(labels, scores.shape[1] + 1)[:, :-1], *weight, **settings
    )
    for head in config.model.roi_head.bbox_head if "roi_head" in config.model else [config.model.bbox_head]:
        head.num_classes = classes
    MMLogger.get_current_instance().setLevel("WARNING")
    network = MODELS.build(config.model.copy())
    network.init_weights()
    # The Runner would draw fresh weights over those that the caller loads.
    network.init_weights = lambda: None
    return network.to(memory_format=torch.channels_last)


def start_from_imagenet(network: Any, repository: str) -> None:
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    try:
        weights = load_file(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the hub's client has many
        raise MetrologyError(f"the ImageNet weights {repository} could not be downloaded ({error})") from error
    network.backbone.load_state_dict({name: weights[name] for name in network.backbone.state_dict()})


def start_from_model(network: Any, folder: Path, classes: Sequence[str]) -> None:
    """Classes that the model knows by the same name keep their weights."""
    known = [*ModelFacts.load(folder).classes, None]
    weights = {name.removeprefix("network."): each for name, each in exported_weights(folder / WEIGHTS).items()}
    for name, own in network.state_dict().items():
        if name.endswith("num_batches_tracked"):
            continue
        if name in weights and ".fc_cls." in name and own.shape[1:] == weights[name].shape[1:]:
            for index, label in enumerate([*classes, None]):
                if label in known:
                    own[index] = weights[name][known.index(label)]
        elif name in weights and weights[name].shape == own.shape:
            own.copy_(weights[name])
        else:
            raise MetrologyError(f"the model in {folder} is of another config; give --from imagenet")
