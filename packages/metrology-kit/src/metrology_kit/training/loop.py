"""The one training loop: mmengine's Runner, ended by a budget and resumed from its own folder.

Each batch is a function of the seed, the process's rank and the step, so a resumed run sees the batches that an
unbroken one would have. Under `torchrun` the processes share the work.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np
import torch
from mmengine import dist
from mmengine.hooks import Hook
from mmengine.model import BaseModel
from mmengine.runner import BaseLoop, Runner
from numpy.random import Generator
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from metrology_kit.errors import MetrologyError, reading
from metrology_kit.training.winograd import fast_convolutions

CHECKPOINT = "checkpoint.pt"
DEFAULT_MINUTES = 30
SAVE_SECONDS = 120
REVISE_SECONDS = 180 if torch.cuda.is_available() else 900


@dataclass(frozen=True)
class Budget:
    """The run ends at whichever comes first. The learning rate follows the share that is spent."""

    minutes: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.minutes, self.steps) if limit is not None]
        if not limits or not all(0 < limit < np.inf for limit in limits):
            raise MetrologyError(f"training needs a budget of minutes or steps above zero, got {self}")

    @classmethod
    def of(cls, minutes: float | None, steps: int | None) -> "Budget":
        """From a command's options, where neither need be given."""
        return cls(DEFAULT_MINUTES if minutes is None and steps is None else minutes, steps)

    def share(self, spent: "Spent") -> float:
        return max(spent.seconds / (60 * (self.minutes or np.inf)), spent.steps / (self.steps or np.inf))


@dataclass(frozen=True)
class Spent:
    steps: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class Schedule:
    """The learning rate's factor is interpolated between these points."""

    shares: tuple[float, ...] = (0, 0.02, 0.3, 1)
    factors: tuple[float, ...] = (0.02, 1, 1, 0.005)
    settled: float = 1.0
    """From this share on, batch normalisation keeps its statistics. Those of a small batch blur a precise output."""


def join_processes() -> int:
    """Meet the other processes, if `torchrun` started this one. Returns its rank."""
    if "RANK" in os.environ and not dist.is_distributed():
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        torch.distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    return int(dist.get_rank())


@contextmanager
def first_process_first() -> Iterator[None]:
    """It downloads and fills caches while the others wait. Afterwards they share the cores."""
    if join_processes():
        dist.barrier()
    yield
    if not dist.get_rank():
        dist.barrier()
    if dist.get_world_size() > 1:
        cv2.setNumThreads(torch.get_num_threads())


def compute_spent(spent: Spent) -> dict[str, object]:
    """For a model's description."""
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU"
    return {"device": device, "processes": dist.get_world_size(), **vars(spent)}


def train(
    model: BaseModel,
    batch: Callable[[Generator], Any],
    folder: Path,
    *,
    budget: Budget,
    optimizer: Mapping[str, Any],
    schedule: Schedule = Schedule(),
    seed: int = 0,
    scope: str = "mmengine",
    revise: Callable[[Spent], None] = lambda _: None,
) -> Spent:
    """Train `model` in place, from the checkpoint in `folder` if there is one.

    Args:
        batch: Draws what the model's `train_step` takes. It must pickle, to run in workers beside a GPU.
        optimizer: An mmengine `optim_wrapper` config.
        scope: The registry scope of the model's parts.
        revise: Called before the first step, and then every `REVISE_SECONDS`. It may change what `batch` draws.
    """
    os.environ.setdefault("MKL_NUM_THREADS", str(torch.get_num_threads()))  # or the Runner warns and sets it
    rank, state = join_processes(), load_checkpoint(folder)
    if state:
        model.load_state_dict(state["model"])
    spent = Spent(state["steps"], state["seconds"]) if state else Spent()
    workers = int(np.clip(cv2.getNumberOfCPUs() // dist.get_world_size() - 1, 0, 15)) * torch.cuda.is_available()
    loader = DataLoader(
        _Batches(batch, (seed, rank)), None, collate_fn=_unchanged, num_workers=workers, worker_init_fn=_one_thread
    )
    runner = Runner(
        model,
        str(folder),
        train_dataloader=loader,
        train_cfg={"type": _BudgetLoop, "plan": _Plan(budget, schedule, revise, spent, state.get("optimizer"))},
        optim_wrapper=dict(optimizer),
        launcher="pytorch" if dist.is_distributed() else "none",
        default_hooks={"logger": _Progress(), "checkpoint": None, "sampler_seed": None},
        default_scope=scope,
        randomness={"seed": seed + spent.steps, "diff_rank_seed": True},
        log_level="WARNING",
        cfg={"model_wrapper_cfg": {"type": "MMDistributedDataParallel", "device_ids": None}},
    )
    with fast_convolutions(model):
        runner.train()
    return cast(Spent, runner.train_loop.spent)


def load_checkpoint(folder: Path) -> dict[str, Any]:
    """Empty if the folder has none. It holds tensors and numbers only, so loading it runs no code."""
    if not (folder / CHECKPOINT).exists():
        return {}
    with reading(folder / CHECKPOINT, "a checkpoint"):
        return dict(torch.load(folder / CHECKPOINT, "cpu", weights_only=True))


def _one_thread(_: int) -> None:
    cv2.setNumThreads(0)


def _unchanged(batch: Any) -> Any:
    return batch


class _Batches(IterableDataset[Any]):
    def __init__(self, batch: Callable[[Generator], Any], seed: tuple[int, ...]) -> None:
        self.batch, self.seed, self.first = batch, seed, 0

    def __iter__(self) -> Iterator[Any]:
        worker = get_worker_info()
        for step in range(self.first + (worker.id if worker else 0), 2**62, worker.num_workers if worker else 1):
            yield self.batch(np.random.default_rng([*self.seed, step]))


@dataclass(frozen=True)
class _Plan:
    budget: Budget
    schedule: Schedule
    revise: Callable[[Spent], None]
    spent: Spent
    optimizer_state: Any

    def __deepcopy__(self, _: object) -> "_Plan":
        return self  # the Runner copies its configs, and `revise` must keep its own objects


class _BudgetLoop(BaseLoop):  # type: ignore[misc]
    epoch, max_epochs, max_iters = 0, 1, 2**31

    def __init__(self, runner: Runner, dataloader: DataLoader[Any], plan: _Plan) -> None:
        super().__init__(runner, dataloader)
        self.plan, self.budget, self.spent = plan, plan.budget, plan.spent

    @property
    def iter(self) -> int:
        return self.spent.steps

    def run(self) -> Any:
        runner, optimizer, schedule = self.runner, self.runner.optim_wrapper.optimizer, self.plan.schedule
        rates = [group["lr"] for group in optimizer.param_groups]
        if self.plan.optimizer_state:
            optimizer.load_state_dict(self.plan.optimizer_state)
        runner.call_hook("before_train")
        runner.call_hook("before_train_epoch")
        runner.model.train()
        norms = [each for each in runner.model.modules() if isinstance(each, torch.nn.BatchNorm2d)]
        start, saved, revised = time.monotonic() - self.spent.seconds, self.spent.seconds, -np.inf
        while (share := self.budget.share(self.spent)) < 1:
            if self.spent.seconds > revised + REVISE_SECONDS:
                self.plan.revise(self.spent)
                self.dataloader.dataset.first = self.iter
                batches, revised = iter(self.dataloader), self.spent.seconds
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * float(np.interp(share, schedule.shares, schedule.factors))
            for norm in norms if share >= schedule.settled else ():
                norm.eval()
            self._step(next(batches))
            clock = torch.tensor(time.monotonic() - start)
            dist.broadcast(clock)
            self.spent = Spent(self.iter + 1, float(clock))
            if self.spent.seconds > saved + SAVE_SECONDS:
                saved = self._save()
        self._save()
        runner.call_hook("after_train")
        return runner.model

    def _step(self, batch: Any) -> None:
        self.runner.call_hook("before_train_iter", batch_idx=self.iter, data_batch=batch)
        losses = self.runner.model.train_step(batch, optim_wrapper=self.runner.optim_wrapper)
        if not torch.isfinite(losses["loss"]):
            raise MetrologyError(f"the loss is not finite at step {self.iter}; the last checkpoint is kept")
        self.runner.call_hook("after_train_iter", batch_idx=self.iter, data_batch=batch, outputs=losses)

    def _save(self) -> float:
        if dist.is_main_process():
            model, path = self.runner.model, Path(self.runner.work_dir, CHECKPOINT)
            state = {"model": getattr(model, "module", model).state_dict(), **vars(self.spent)}
            torch.save(
                state | {"optimizer": self.runner.optim_wrapper.optimizer.state_dict()}, path.with_suffix(".new")
            )
            path.with_suffix(".new").replace(path)
        return self.spent.seconds


class _Progress(Hook):  # type: ignore[misc]
    """One line every so many steps. All the losses go to the run's scalars.json."""

    priority, interval = "BELOW_NORMAL", 50

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if not self.every_n_train_iters(runner, self.interval) or not dist.is_main_process():
            return
        scalars = runner.message_hub.log_scalars
        means = {
            name[6:]: float(each.mean(self.interval)) for name, each in scalars.items() if name.startswith("train/")
        }
        runner.visualizer.add_scalars(means, step=runner.iter + 1)
        loop = runner.train_loop
        where = f"{loop.budget.share(loop.spent):4.0%}  step {runner.iter + 1}  {loop.spent.seconds / 60:.1f} min"
        print(f"{where}  loss {means['loss']:.4f}", file=sys.stderr, flush=True)
