"""The reported score of a set of parameters: many learners, on random numbers that no search has seen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fitkit.errors import FitError, InputError
from fitkit.fitting.problem import Problem, describe
from fitkit.fitting.target import Target
from fitkit.measures.cohort import Cohort
from fitkit.measures.learners import measure_learners
from fitkit.measures.records import Parts
from fitkit.models.contract import Array

REPLICATES = 20  # independent cohorts, whose scatter gives the Monte Carlo error


class Score(NamedTuple):
    parts: Parts  # the learners' measures, averaged over the cohorts
    sse: dict[str, float]  # for each part, unweighted
    jackknife: dict[str, Array]  # the same with each cohort left out in turn
    statistics: Array | None  # (statistics, learners)
    condition: Array  # for each learner


def cohort_size(problem: Problem) -> int:
    return min(max(3 * problem.options.learners, 100), max(problem.options.learners, 1000))


def score(problem: Problem, values: Mapping[str, float]) -> Score:
    target, agent = problem.target, problem.space.agent(values)
    needs, results, conditions = problem.needs(target.people.parts), [], []
    for replicate in range(REPLICATES):
        cohort = Cohort.of(target.experiment, cohort_size(problem), problem.options.seed, "score", replicate)
        try:
            results.append(measure_learners(cohort, cohort.batches(), agent, needs))
        except InputError:
            raise
        except Exception as error:
            raise FitError(describe(error)) from error
        conditions.append(cohort.condition)
    stacks = {part: np.array([parts[part] for parts, _ in results]) for part in needs.parts}
    pooled = {part: stack.mean(axis=0) for part, stack in stacks.items()}
    without = [
        _sums(target, {part: np.delete(stack, i, axis=0).mean(axis=0) for part, stack in stacks.items()})
        for i in range(REPLICATES)
    ]
    jackknife = {part: np.array([sums[part] for sums in without]) for part in pooled}
    order = np.argsort(condition := np.concatenate(conditions), kind="stable")
    each = [statistics for _, statistics in results if statistics is not None]
    statistics = np.concatenate(each, axis=1)[:, order] if each else None
    return Score(pooled, _sums(target, pooled), jackknife, statistics, condition[order])


def _sums(target: Target, parts: Parts) -> dict[str, float]:
    return {part: float(np.square(vector).sum()) for part, vector in target.residuals(parts).items()}


def standard_error(jackknife: Sequence[float] | Array) -> float:
    return float(np.sqrt((len(jackknife) - 1) * np.var(jackknife)))
