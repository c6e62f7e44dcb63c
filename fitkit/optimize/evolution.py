"""Several runs of CMA-ES (Hansen, 2016) in step, so that a whole generation costs one call of a model.

Optuna's sampler, which `--optimizer cmaes` uses, takes longer to propose one point than a compiled model
takes to score dozens for one person. So `auto` fits single people with this.
"""

from copy import copy
from typing import Self

import numpy as np

from fitkit.arrays import Array

GENERATION = 24  # points
WEIGHTS = np.log((GENERATION + 1) / 2) - np.log(np.arange(1, GENERATION // 2 + 1))
WEIGHTS /= WEIGHTS.sum()
PARENTS = 1 / np.square(WEIGHTS).sum()  # their effective number, which Hansen calls mu_eff
STRAYING = 100  # the cost of straying from the unit cube, times the squared distance


class Evolution:
    """`ask` for points (runs, GENERATION, size) in the unit cube, and `tell` their costs."""

    def __init__(self, centres: Array, step: float, rng: np.random.Generator) -> None:
        runs, size = centres.shape
        self.rng, self.centre, self.step = rng, centres.copy(), np.full(runs, step)
        self.shape, self.paths = np.tile(np.eye(size), (runs, 1, 1)), np.zeros((runs, 2, size))
        self.level = np.zeros(runs)  # the cost of each run's better points in recent generations

    def ask(self) -> Array:
        variances, axes = np.linalg.eigh(self.shape)
        root = axes * np.sqrt(variances.clip(1e-14))[:, None] @ axes.mT
        self.normal = self.rng.standard_normal((len(root), GENERATION, root.shape[1]))
        self.moves = self.normal @ root
        self.points = self.centre[:, None] + self.step[:, None, None] * self.moves
        return np.asarray(self.points.clip(0, 1))

    def tell(self, costs: Array) -> None:
        size = self.centre.shape[1]
        costs = costs + STRAYING * np.square(self.points - self.points.clip(0, 1)).sum(axis=-1)
        best = np.argsort(costs, axis=1, kind="stable")[:, : len(WEIGHTS)]
        normal, moves = (np.take_along_axis(x, best[..., None], axis=1) for x in (self.normal, self.moves))
        self.level = (self.level + np.take_along_axis(costs, best, axis=1).clip(max=1e12) @ WEIGHTS) / 2
        self.centre += self.step[:, None] * (WEIGHTS @ moves)

        rates = np.array(
            [[(PARENTS + 2) / (size + PARENTS + 5)], [(4 + PARENTS / size) / (size + 4 + 2 * PARENTS / size)]]
        )
        drift = np.stack([WEIGHTS @ normal, WEIGHTS @ moves], axis=1)
        self.paths += np.sqrt(rates * (2 - rates) * PARENTS) * drift - rates * self.paths
        one = 2 / ((size + 1.3) ** 2 + PARENTS)
        many = min(1 - one, 2 * (PARENTS - 1.75 + 1 / PARENTS) / ((size + 2) ** 2 + PARENTS))
        trend = self.paths[:, 1:].mT @ self.paths[:, 1:]
        self.shape += one * (trend - self.shape) + many * (moves.mT * WEIGHTS @ moves - self.shape)
        length = np.linalg.norm(self.paths[:, 0], axis=1) / np.sqrt(size - 0.5 + 1 / (8 * size))
        damping = 1 + rates[0] + 2 * max(np.sqrt((PARENTS - 1) / (size + 1)) - 1, 0)
        self.step = np.minimum(self.step * np.exp(rates[0] / damping * (length - 1)), 1)

    def __getitem__(self, runs: slice | Array) -> Self:
        """Only these runs, which go on from where they are."""
        some = copy(self)
        for name in ("centre", "step", "shape", "paths", "level"):
            setattr(some, name, getattr(self, name)[runs])
        return some

    def best_first(self) -> Self:
        return self[np.argsort(self.level, kind="stable")]
