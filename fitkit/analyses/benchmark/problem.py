"""One model set against several experiments, with the same values in all of them.

The search minimises the mean over experiments of their mean squared misses, so each experiment counts the
same however many figures it has. A parameter of one dimension, condition or category, such as the GCM's
`attention.type1.dim1`, has no meaning outside its experiment. Each has its own, whose name ends as
`@rehder2005`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitkit.analyses.group.problem import Problem
from fitkit.arrays import Array
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.fitting.space import Space
from fitkit.options import Options
from fitkit.runs.cache import digest


@dataclass(frozen=True, eq=False)
class Shared:
    """With only one experiment, it has the same residuals as that problem, and so the same fit."""

    problems: dict[str, Problem]  # by the experiment's name
    options: Options  # of the search

    @cached_property
    def names(self) -> dict[str, dict[str, str]]:
        """For each experiment, its free parameters with the names that the search knows them by."""
        several = len(self.problems) > 1
        return {
            name: {p.name: p.name + f"@{name}" * (several and "." in p.name) for p in problem.space.free}
            for name, problem in self.problems.items()
        }

    @cached_property
    def space(self) -> Space:
        free: dict[str, Parameter] = {}
        for name, problem in self.problems.items():
            for p in problem.space.free:
                known = self.names[name][p.name]
                free[known] = _overlap(free.get(known, p), replace(p, name=known), name)
        first = next(iter(self.problems.values())).space
        shares = [
            own._replace(names=[self.names[name][x] for x in own.names])
            for name, problem in self.problems.items()
            for own in problem.space.shares
        ]
        return replace(first, parameters=free, free=tuple(free.values()), fixed={}, shares=shares)

    @cached_property
    def scales(self) -> dict[str, float]:
        """What each experiment's residuals are multiplied by."""
        figures = {name: x.observed.figures for name, x in self.problems.items()}
        return {name: float(np.sqrt(np.mean([*figures.values()]) / n)) for name, n in figures.items()}

    @property
    def key(self) -> str:
        return digest([(name, x.key) for name, x in self.problems.items()], self.options.of_search)

    def values_in(self, name: str, values: Mapping[str, float]) -> dict[str, float]:
        """As one experiment takes them, with whatever is fixed there."""
        return self.problems[name].space.values({own: values[x] for own, x in self.names[name].items()})

    def misfit(self, learners: int, *purpose: object) -> "SharedMisfit":
        return SharedMisfit(self, learners, *purpose)


def _overlap(others: Parameter, own: Parameter, experiment: str) -> Parameter:
    low, high = max(others.low, own.low), min(others.high, own.high)
    if low >= high:
        raise InputError(
            f"{own.name} cannot be shared: its bounds are {own.low:g}:{own.high:g} in {experiment}, and "
            f"{others.low:g}:{others.high:g} elsewhere. Give --bounds for it."
        )
    return replace(own, low=low, high=high, default=min(max(others.default, low), high))


class SharedMisfit:
    """Every experiment's residuals in one vector. An evaluation fails if it fails in any of them."""

    def __init__(self, shared: Shared, learners: int, *purpose: object) -> None:
        self.shared, self.failures = shared, list[str]()
        self.misfits = {name: x.misfit(learners, *purpose) for name, x in shared.problems.items()}

    def __call__(self, values: Mapping[str, float]) -> Array | None:
        each = []
        for name, misfit in self.misfits.items():
            if (residuals := misfit(self.shared.values_in(name, values))) is None:
                self.failures.append(f"in {name}, {misfit.failures.pop()}")
                return None
            each.append(self.shared.scales[name] * residuals)
        return np.concatenate(each)
