"""The reported score of a set of parameters: many learners, on random numbers that no search has seen."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fitkit.analyses.group.fit_record import MeasuredLearners
from fitkit.analyses.group.problem import Problem, Searchable
from fitkit.analyses.group.searching.predictive import describe_learners
from fitkit.arrays import Array
from fitkit.errors import FATAL
from fitkit.measures.individuals import Individuals
from fitkit.measures.parts.part import Measures
from fitkit.simulation.failures import describe
from fitkit.simulation.learners import measure_learners

REPLICATES = 20  # independent cohorts, whose scatter gives the Monte Carlo error
POOL_CELLS = 10**7  # of individuals' tallies, beyond which later cohorts' are not kept


class Score(NamedTuple):
    sse: dict[str, float]  # for each part, unweighted
    jackknife: dict[str, Array]  # the same with each cohort left out in turn
    learners: MeasuredLearners  # averaged over the cohorts
    cohorts: Measures  # each part's values in each of them

    def weighted(self, weights: Mapping[str, float]) -> tuple[float, Array]:
        """The SSE of the fitted parts together, and its jackknife."""
        sse = sum(weight * self.sse[part] for part, weight in weights.items())
        return sse, np.sum([weight * self.jackknife[part] for part, weight in weights.items()], axis=0)


def cohort_size(problem: Searchable) -> int:
    return min(max(3 * problem.options.learners, 100), max(problem.options.learners, 1000))


def score(values: Mapping[str, float], problem: Problem) -> Score | str:
    """The score, or the reason that the model failed."""
    observed, agent = problem.observed, problem.space.agent(values)
    needs, results, kept = problem.needs(observed.people.parts, individuals=True), [], list[Individuals]()
    for replicate in range(REPLICATES):
        cohort = problem.cohort(cohort_size(problem), "score", replicate, single=problem.costly)
        try:
            parts, individuals = measure_learners(cohort, cohort.batches(), agent, needs)
            observed.residuals(parts)  # which fails where the learners leave a gap
        except FATAL:
            raise
        except Exception as error:
            return describe(error)
        results.append(parts)
        if (
            len(kept) * individuals.tallies.run.size * (len(observed.experiment.design.dimensions) + 4)
            < POOL_CELLS
        ):
            kept.append(individuals)
    stacks = {part: np.array([parts[part] for parts in results]) for part in observed.people.parts}
    pooled = {part: stack.mean(axis=0) for part, stack in stacks.items()}
    without = [
        observed.sse({part: np.delete(stack, i, axis=0).mean(axis=0) for part, stack in stacks.items()})
        for i in range(REPLICATES)
    ]
    jackknife = {part: np.array([sums[part] for sums in without]) for part in pooled}
    learners = describe_learners(problem, Individuals.pooled(kept), pooled)
    return Score(observed.sse(pooled), jackknife, learners, stacks)
