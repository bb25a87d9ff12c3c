"""`evaluate`, for the packages that unwrap with a network."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from metrology_kit.command import Finish
from metrology_kit.console import progress, run_command
from metrology_kit.jobs import Job
from psi_core.commands.solvers import Classical, Learned, Solver
from psi_core.learned.pairs import Pair, find_pairs
from psi_core.learned.scores import rmse, wrong_percent

SIMULATED_MAPS = 100
SEED = 2**40
"""Training seeds its maps with three numbers, and so never draws these."""


def evaluate_model(data: Path | None, solver: Learned, finish: Finish) -> None:
    if data is None:
        scene = import_module(f"{solver.package}.training.scenes").SCENES[solver.kind]
        count, pairs = SIMULATED_MAPS, (scene(np.random.default_rng([SEED, index])) for index in range(SIMULATED_MAPS))
    else:
        files = find_pairs(data)
        count, pairs = len(files), (each.read() for each in files)

    def work(_: Job, __: Path) -> dict[str, object]:
        scores = _score({"model": solver, "psi_core": Classical()}, progress(pairs, "Unwrapping", count))
        return solver.header("evaluate") | {"maps": count, **scores, "settings": solver.settings}

    run_command([Job.of_scores(data, solver.package)], work, _summary, finish)


def _score(solvers: Mapping[str, Solver], pairs: Iterable[Pair]) -> dict[str, dict[str, list[float]]]:
    scores: dict[str, dict[str, list[float]]] = {name: {"rmse_rad": [], "wrong_percent": []} for name in solvers}
    for wrapped, truth in pairs:
        for name, solver in solvers.items():
            found = solver(wrapped, valid=None), np.where(np.isfinite(wrapped), truth, np.nan)
            scores[name]["rmse_rad"].append(rmse(*found))
            scores[name]["wrong_percent"].append(wrong_percent(*found))
    return scores


def _summary(result: Mapping[str, Any]) -> dict[str, str]:
    return {"Maps": str(result["maps"])} | {
        label: f"RMSE {np.mean(each['rmse_rad']):.4g} rad (median {np.median(each['rmse_rad']):.4g}), "
        f"{np.mean(each['wrong_percent']):.3f}% of pixels over pi off"
        for label, each in (("This model", result["model"]), ("psi-core, no network", result["psi_core"]))
    }
