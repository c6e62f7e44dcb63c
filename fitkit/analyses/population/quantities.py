"""What is reported of a population: medians, contrasts between medians, and those of products of parameters.

All are sums on the scales that are searched. On a log scale, a sum is a product and a difference is a ratio.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array
from fitkit.contract.parameter import Parameter

EDGE = 2  # a median whose z is beyond this is at an end of its range: within 2.3% of it


class Combination(NamedTuple):
    """One parameter, or the sum or difference of two on their scale."""

    parameters: tuple[int, ...]  # their places among the free ones
    signs: tuple[int, ...] = (1,)

    def name(self, free: Sequence[Parameter]) -> str:
        first = free[self.parameters[0]]
        operator = {1: " × ", -1: " / "} if first.log else {1: " + ", -1: " − "}
        return operator[self.signs[-1]].join(free[j].name for j in self.parameters)

    def in_own_units(self, free: Sequence[Parameter], values: Array) -> Array:
        return np.exp(values) if free[self.parameters[0]].log else values

    def on_scale(self, free: Sequence[Parameter]) -> tuple[float, Array]:
        """The constant and the weights that give its value from its parameters' places in their ranges."""
        low, high = np.transpose([free[j].ends for j in self.parameters])
        return float(low @ self.signs), (high - low) * self.signs


@dataclass(frozen=True, eq=False)
class Quantity:
    """A weighted sum of a combination's medians, for people with various values of the predictors."""

    to_z: Array  # (kinds of people, parameters of the combination, size): from the vector to their mean z
    weights: Array  # (kinds of people,)
    constant: float  # these two are as in `Combination.on_scale`
    slopes: Array
    log: bool
    whole: Array  # the same as `to_z` for the parameters of the whole that this one is a share of, if it is
    room: float  # what those sum to

    @classmethod
    def of(
        cls,
        problem: PopulationProblem,
        combination: Combination,
        cases: Sequence[Array] = (),
        signs: Sequence[int] = (1,),
    ) -> "Quantity":
        """A case gives everyone's predictors, and its median is the mean of theirs. By default they are real.

        The mean is on the parameters' scale, not on z. So a product that the data determine for each kind of
        person is determined for all together.
        """
        to_z, weights, own = [], [], list(combination.parameters)
        for case, sign in zip(cases or [problem.distribution.columns], signs, strict=True):
            rows, counts = np.unique(case, axis=0, return_counts=True)
            to_z += [problem.distribution.to_z(row) for row in rows]
            weights += list(sign * counts / len(case))
        log, every, totals = problem.free[own[0]].log, np.array(to_z), problem.distribution.totals[own[0]]
        scale, room = combination.on_scale(problem.free), 1 / (totals.max() or 1)
        return cls(every[:, own], np.array(weights), *scale, log, every[:, totals > 0], room)

    def _total(self, vector: Array) -> Array:
        """(kinds of people, 1): what a share is divided by. It is 1 for any other parameter."""
        total: Array = ndtr(self.whole @ vector).sum(axis=1, keepdims=True) / self.room
        return total if self.whole.size else total + 1

    def _places(self, vector: Array) -> Array:
        return np.asarray(ndtr(self.to_z @ vector) / self._total(vector))

    def value(self, vector: Array) -> float:
        return float(self.weights @ (self.constant + self._places(vector) @ self.slopes))

    def gradient(self, vector: Array) -> Array:
        def of_places(to_z: Array) -> Array:
            return np.asarray(np.exp(-((to_z @ vector) ** 2) / 2)[..., None] / np.sqrt(2 * np.pi) * to_z)

        of_total = of_places(self.whole).sum(axis=1, keepdims=True) / self.room
        each = (of_places(self.to_z) - self._places(vector)[..., None] * of_total) / self._total(vector)[
            ..., None
        ]
        return np.asarray(np.einsum("k,p,kps->s", self.weights, self.slopes, each))

    def at_edge(self, vector: Array, side: int, edge: float = EDGE) -> bool:
        """Whether the ranges keep it from going further to this side, which is −1 or 1.

        A ratio is unlimited if either of its terms is, as it is once a quarter of the people in a case are at
        an end. A difference must have run out of room in both.
        """
        outward = (
            side * np.sign(np.outer(self.weights, self.slopes)) * ndtri(self._places(vector) / self.room)
        )
        stopped = (outward > edge).all(axis=1)
        return bool(np.abs(self.weights) @ stopped >= 0.25 if self.log else stopped.all())


class Subject(NamedTuple):
    """What an interval is about: a median of everyone or in one case, or a contrast between cases."""

    combination: Combination
    predictor: int | None = None  # its place among the predictors
    case: str = ""
    contrast: str = ""  # by its words

    def quantity(self, problem: PopulationProblem) -> Quantity:
        if self.predictor is None:
            return Quantity.of(problem, self.combination)
        predictor = problem.regressors.predictors[self.predictor]
        weights = next((x.weights for x in predictor.contrasts if x.words == self.contrast), {self.case: 1})
        return Quantity.of(
            problem, self.combination, [predictor.cases[x] for x in weights], [*weights.values()]
        )
