"""fitkit's `auto` against other optimizers, on the same objectives and in equal time.

For each problem and seed, `auto` makes a default fit on one core. Each peer then gets all the processor time
that this took, scoring included, on `Objective` at its default 100 learners, and restarts if it ends early.
Every result is scored on the same fresh learners. It *hits* if it is within 2% of the lowest SSE found for
that problem, or within three standard errors of the difference.
"""

import logging
import math
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import optuna
import pandas as pd
from pybads import BADS
from scipy.optimize import Bounds, differential_evolution, dual_annealing

import fitkit
from studies.speed.reliability import judged

MODELS, SOURCES, SEEDS = ("alcove", "sustain", "alcove-sal"), ("nosofsky1994", "rehder2005"), range(1, 11)
FAILED = 100.0  # stands in for an infinite SSE, which some peers refuse
Cost = Callable[[Any], float]


def with_optuna(sampler: Any, cost: Cost, size: int, seed: int, calls: int) -> None:
    study = optuna.create_study(sampler=sampler(seed=seed))
    study.optimize(lambda trial: cost([trial.suggest_float(f"x{i}", 0, 1) for i in range(size)]))


def with_bads(cost: Cost, size: int, seed: int, calls: int) -> None:
    ends = [np.full(size, x) for x in (0.0, 1.0, 0.05, 0.95)]
    start = np.random.default_rng(seed).uniform(*ends[2:])
    BADS(cost, start, *ends, options={"random_seed": seed, "display": "off"}).optimize()


PEERS: dict[str, Callable[[Cost, int, int, int], object]] = {
    "vfsa": lambda cost, size, seed, calls: fitkit.vfsa(cost, [(0, 1)] * size, budget=calls, seed=seed),
    "CMA-ES": partial(with_optuna, optuna.samplers.CmaEsSampler),
    "TPE": partial(with_optuna, optuna.samplers.TPESampler),
    "dual_annealing": lambda cost, size, seed, calls: dual_annealing(cost, [(0, 1)] * size, rng=seed),
    "differential_evolution": lambda cost, size, seed, calls: differential_evolution(
        cost, Bounds(np.zeros(size), np.ones(size)), rng=seed
    ),
    "PyBADS": with_bads,
}


def best_within(seconds: float, peer: str, objective: fitkit.Objective, seed: int) -> dict[str, float]:
    tried: list[tuple[float, dict[str, float]]] = []

    def cost(position: Any) -> float:
        if time.process_time() > deadline:
            raise TimeoutError
        values = {p.name: p.at(x) for p, x in zip(objective.parameters, np.ravel(position), strict=True)}
        tried.append((min(objective(values), FAILED), values))
        return tried[-1][0]

    began, size = time.process_time(), len(objective.parameters)
    deadline = began + seconds
    for point in np.random.default_rng(seed).random((10, size)):  # to tell an annealer how long it has
        cost(point)
    calls = math.ceil(10 * seconds / (time.process_time() - began))
    with suppress(TimeoutError):
        for restart in range(1000):
            PEERS[peer](cost, size, 1000 * seed + restart, calls)
    return min(tried, key=lambda pair: pair[0])[1]


def contest(model: str, source: str, seed: int) -> list[dict[str, Any]]:
    logging.disable()
    warnings.simplefilter("ignore")
    objective = fitkit.Objective(model, source, alike=True, seed=seed)
    fitkit.fit(
        model, source, alike=True, budget=1, learners=1, jobs=1
    )  # so that nobody is charged for compiling
    began = time.process_time()
    found = {"auto": fitkit.fit(model, source, alike=True, seed=seed, jobs=1).params}
    seconds, rows = time.process_time() - began, []
    found |= {peer: best_within(seconds, peer, objective, seed) for peer in PEERS}
    for optimizer, values in found.items():
        row = {"model": model, "source": source, "seed": seed, "seconds": seconds, "optimizer": optimizer}
        with suppress(fitkit.FitError):  # which leaves no SSE, and so counts as a miss
            scored = fitkit.fit(model, source, alike=True, set=values, jobs=1)
            row |= {"sse": scored.sse, "se": scored.sse_se}
        rows.append(row)
    return rows


if __name__ == "__main__":
    tasks = (
        joblib.delayed(contest)(model, source, seed)
        for seed, model, source in product(SEEDS, MODELS, SOURCES)
    )
    Path("runs").mkdir(exist_ok=True)
    rows = []
    for more in joblib.Parallel(-1, return_as="generator")(tasks):
        rows += more
        pd.DataFrame(rows).to_csv("runs/search.csv", index=False)
    table = pd.concat(judged(runs) for _, runs in pd.DataFrame(rows).groupby(["model", "source"]))
    cells = table.groupby(["optimizer", "model", "source"], sort=False)
    print("Hits", cells["hit"].sum().unstack([1, 2]).to_string(), sep="\n")
    print("Median SSE", cells["sse"].median().unstack([1, 2]).round(4).to_string(), sep="\n")
    print(table.groupby(["model", "source"])[["best", "seconds"]].mean().round(4))
