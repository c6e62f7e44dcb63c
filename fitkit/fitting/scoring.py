"""The reported score of a set of parameters: many learners, on random numbers that no search has seen."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.errors import FATAL, FitError
from fitkit.fitting.checks import describe_learners
from fitkit.fitting.problem import Problem, describe
from fitkit.fitting.target import Target
from fitkit.measures.cohort import Cohort
from fitkit.measures.learners import measure_learners
from fitkit.measures.records import Parts
from fitkit.measures.samples import Individuals

REPLICATES = 20  # independent cohorts, whose scatter gives the Monte Carlo error
POOL_CELLS = 10**7  # of individuals' tallies, beyond which later cohorts' are not kept


class Score(NamedTuple):
    parts: Parts  # the learners' measures, averaged over the cohorts
    sse: dict[str, float]  # for each part, unweighted
    jackknife: dict[str, Array]  # the same with each cohort left out in turn
    learners: dict[str, Any]  # how individuals differ


def cohort_size(problem: Problem) -> int:
    return min(max(3 * problem.options.learners, 100), max(problem.options.learners, 1000))


def score(problem: Problem, values: Mapping[str, float]) -> Score:
    target, agent = problem.target, problem.space.agent(values)
    needs, results, kept = (
        problem.needs(target.people.parts)._replace(individuals=True),
        [],
        list[Individuals](),
    )
    for replicate in range(REPLICATES):
        cohort = Cohort.of(target.experiment, cohort_size(problem), problem.options.seed, "score", replicate)
        try:
            parts, individuals = measure_learners(cohort, cohort.batches(), agent, needs)
        except FATAL:
            raise
        except Exception as error:
            raise FitError(describe(error)) from error
        results.append(parts)
        if (
            individuals
            and len(kept) * individuals.tallies.run.size * (len(target.experiment.design.dimensions) + 4)
            < POOL_CELLS
        ):
            kept.append(individuals)
    stacks = {part: np.array([parts[part] for parts in results]) for part in needs.parts}
    pooled = {part: stack.mean(axis=0) for part, stack in stacks.items()}
    without = [
        _sums(target, {part: np.delete(stack, i, axis=0).mean(axis=0) for part, stack in stacks.items()})
        for i in range(REPLICATES)
    ]
    jackknife = {part: np.array([sums[part] for sums in without]) for part in pooled}
    learners = describe_learners(problem, Individuals.pooled(kept), pooled.get("individuals"))
    return Score(pooled, _sums(target, pooled), jackknife, learners)


def _sums(target: Target, parts: Parts) -> dict[str, float]:
    return {part: float(np.square(vector).sum()) for part, vector in target.residuals(parts).items()}


def standard_error(jackknife: Sequence[float] | Array) -> float:
    return float(np.sqrt((len(jackknife) - 1) * np.var(jackknife)))
