"""Optuna's CMA-ES and TPE."""

import math
from collections.abc import Callable

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.samplers import BaseSampler, CmaEsSampler, TPESampler
from optuna.trial import TrialState

from fitkit.arrays import Array

Cost = Callable[[Array], float]


def cmaes(cost: Cost, dimensions: int, budget: int, seed: int) -> tuple[Array, float]:
    """From the best of some random points, since CMA-ES itself looks near where it begins."""
    points = np.random.default_rng(seed).random((budget // 8 + 1, dimensions))
    costs = [cost(x) for x in points]
    first = points[np.argmin(costs)], min(costs)
    middle = first[0].clip(0.1, 0.9)

    def moved(z: Array) -> Array:
        """Optuna begins at the cube's centre, so the cube is stretched to put that on the best point."""
        return np.array([np.interp(x, (0, 0.5, 1), (0, y, 1)) for x, y in zip(z, middle, strict=True)])

    z, lowest = _minimise(CmaEsSampler(seed=seed), lambda z: cost(moved(z)), dimensions, budget - len(points))
    return (moved(z), lowest) if lowest < first[1] else first


def tpe(cost: Cost, dimensions: int, budget: int, seed: int) -> tuple[Array, float]:
    return _minimise(TPESampler(seed=seed), cost, dimensions, budget)


def _minimise(sampler: BaseSampler, cost: Cost, dimensions: int, budget: int) -> tuple[Array, float]:
    cube: dict[str, BaseDistribution] = {str(i): FloatDistribution(0, 1) for i in range(dimensions)}
    best, verbosity = (np.full(dimensions, 0.5), math.inf), optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        study = optuna.create_study(sampler=sampler)
        for _ in range(budget):
            trial = study.ask(cube)
            value = cost(position := np.array([trial.params[name] for name in cube]))
            study.tell(trial, value, TrialState.COMPLETE)  # even infinity, which steers the search away
            best = (position, value) if value < best[1] else best
    finally:
        optuna.logging.set_verbosity(verbosity)
    return best
