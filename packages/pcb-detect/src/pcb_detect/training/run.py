"""From labelled pictures to a model's folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config
from numpy.random import Generator

from metrology_kit import MetrologyError
from metrology_kit.outputs import staging
from metrology_kit.training.loop import (
    Budget,
    Schedule,
    Spent,
    compute_spent,
    first_process_first,
    join_processes,
    train,
)
from metrology_kit.training.runs import claim
from metrology_sim.boards import KINDS
from pcb_detect.detector import Detector
from pcb_detect.labels.example import Example, box_counts
from pcb_detect.model import FILES, ModelFacts, detector_folder
from pcb_detect.settings import Recipe
from pcb_detect.training import photos
from pcb_detect.training.export import export_detector
from pcb_detect.training.mining import confusing_in_photos, confusing_in_renders
from pcb_detect.training.network import build_network, load_config, start_from_imagenet, start_from_model
from pcb_detect.training.patches import Mosaics

SIMULATED_SHARE = 0.45
CALIBRATION_STEPS = 4
LEARNT_STEPS = 300
"""Before this, a network with new classes calls everything a defect."""


@dataclass(frozen=True)
class Batches:
    """Mosaics as MMDetection takes them."""

    mosaics: Mosaics
    classes: tuple[str, ...]

    def __call__(self, rng: Generator) -> dict[str, Any]:
        from mmdet.structures import DetDataSample
        from mmengine.structures import InstanceData

        drawn = self.mosaics(rng)
        samples = [
            DetDataSample(
                metainfo={"img_shape": each.image.shape[:2]},
                gt_instances=InstanceData(
                    bboxes=torch.from_numpy(each.boxes).float(),
                    labels=torch.tensor([self.classes.index(label) for label in each.labels], dtype=torch.long),
                ),
            )
            for each in drawn
        ]
        return {"inputs": [torch.from_numpy(each.image).permute(2, 0, 1) for each in drawn], "data_samples": samples}


def train_detector(examples: Sequence[Example], folder: Path, recipe: Recipe, budget: Budget) -> ModelFacts:
    """Train, going on from the checkpoint if `folder` holds the same run, and write the model there."""
    counts = box_counts(examples)
    if not counts:
        raise MetrologyError("no picture has a box, so there is nothing to learn; check the labels")
    config, classes, rank = load_config(recipe.config), tuple(counts), join_processes()
    levelled = config.levelled and not recipe.templates  # a pair is levelled already
    simulated = _simulated_share(recipe, classes, levelled)
    record = {**asdict(recipe), "pictures": len(examples), "boxes": counts}

    with first_process_first():
        network, knows_classes = _starting_network(config, recipe, classes)
        claim(folder, record)
        found = photos.survey(examples, cache := folder / "work" / "pictures")
        camera = photos.fixed_camera(examples, found, recipe.fixed_scale)
        trace_px = photos.fixed_trace_px(examples, camera) if camera else config.trace_px
        stored = photos.store(examples, found, camera, trace_px, cache, pairs=recipe.templates)
    mosaics = Mosaics(stored, config.trace_px, simulated, levelled, **config.pictures)
    stride = config.model.data_preprocessor.pad_size_divisor
    facts = ModelFacts(
        classes,
        Path(recipe.config).stem,
        trace_px,
        levelled,
        stride,
        camera=camera,
        mosaics=mosaics.mosaic,
        paired=recipe.templates,
    )

    def write(target: Path, facts: ModelFacts) -> None:
        copy = build_network(config, len(classes))
        copy.load_state_dict(network.state_dict())
        drawn = (mosaics(np.random.default_rng(index)) for index in range(CALIBRATION_STEPS))
        export_detector(copy, target, [each.image for pictures in drawn for each in pictures])
        facts.save(target)

    def revise(spent: Spent) -> None:
        if mosaics.mosaic and (spent.steps >= LEARNT_STEPS or knows_classes):
            with staging(folder / "work" / "mining") as scratch:
                write(scratch, facts)
                detector, rng = Detector.load(scratch), np.random.default_rng([recipe.seed, rank, spent.steps])
            mosaics.confusing[:] = confusing_in_photos(detector, stored, rng)
            mosaics.confusing_renders[:] = confusing_in_renders(detector, config.trace_px, rng) if simulated else []

    config.optim_wrapper.optimizer.lr = recipe.learning_rate or config.optim_wrapper.optimizer.lr
    spent = train(
        network, Batches(mosaics, classes), folder / "work", budget=budget, optimizer=config.optim_wrapper,
        schedule=Schedule(**config.schedule), seed=recipe.seed, scope="mmdet", revise=revise,
    )  # fmt: skip
    done = {"simulated": simulated, "version": version("pcb-detect")}
    facts = replace(facts, training=record | done | compute_spent(spent))
    if not rank:
        with staging(folder / "work" / "model") as scratch:
            write(scratch, facts)
            for name in FILES:
                (scratch / name).replace(folder / name)
    return facts


def _starting_network(config: Config, recipe: Recipe, classes: tuple[str, ...]) -> tuple[Any, bool]:
    """And whether it knows these classes already."""
    torch.manual_seed(recipe.seed)
    network = build_network(config, len(classes))
    if recipe.start == "imagenet" or (recipe.start is None and recipe.config != "slim"):
        start_from_imagenet(network, config.imagenet)
        return network, False
    start_from_model(network, folder := detector_folder(recipe.start), classes)
    return network, ModelFacts.load(folder).classes == classes


def _simulated_share(recipe: Recipe, classes: Sequence[str], levelled: bool) -> float:
    known = set(KINDS) <= set(classes)
    if recipe.simulated is None:
        return SIMULATED_SHARE * (known and levelled)
    if recipe.simulated and recipe.templates:
        raise MetrologyError("simulated patches have no templates; give --simulated or --templates")
    if not 0 <= recipe.simulated <= 1 or (recipe.simulated and not known):
        raise MetrologyError(f"the simulated share is 0 to 1, and above 0 needs the classes {', '.join(KINDS)}")
    return recipe.simulated
