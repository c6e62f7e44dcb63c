"""How much of the spread between a model's learners comes from pace, habit, its own mechanism, and chance.

Each cause has its own random numbers. Learners are run again with some causes drawn afresh, and half the mean
squared change in a statistic is the variance that those causes account for. They act together, so each gets
its Shapley value: what it adds, averaged over every order in which the causes could be drawn afresh.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.record import CAUSE_COLUMNS, CAUSES
from fitkit.analyses.group.searching.scoring import cohort_size
from fitkit.analyses.group.tables import stacked
from fitkit.arrays import Array
from fitkit.contract.learners import Learners
from fitkit.contract.model import Model
from fitkit.errors import FitError
from fitkit.gaze.habits import LIKING
from fitkit.measures.experiment import Experiment
from fitkit.measures.groups import by_condition
from fitkit.runs.cache import digest
from fitkit.runs.record import Record, Table
from fitkit.runs.workers import Job, Workers
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Batch, Cohort
from fitkit.simulation.failures import failures_named
from fitkit.simulation.learners import Needs, measure_learners


class Causes(Record):
    table: Table  # a row for each measure: its SD between learners, and each cause's share of its variance


def causes_of(problems: Sequence[Problem], fits: Sequence[FitRecord], workers: Workers) -> pd.DataFrame:
    """A model whose learners fail here is left out."""
    params = {problem: fit.params for problem, fit in zip(problems, fits, strict=True)}
    jobs = [Job.of(x, digest(x.key, params[x]), 2, "causes") for x in problems]
    results = workers.complete(jobs, lambda job, run: run.last(partial(_causes, params[job.problem])), Causes)
    tables = {job.label: x.table for job, x in zip(jobs, results, strict=True) if not isinstance(x, FitError)}
    return stacked(tables) if tables else pd.DataFrame(columns=["model", *CAUSE_COLUMNS])


def _causes(params: Mapping[str, float], problem: Problem) -> Causes:
    experiment, agent = problem.observed.experiment, problem.space.agent(params)
    needs = problem.needs(["individuals"], individuals=True)._replace(parts=[])
    first, second = (problem.cohort(cohort_size(problem), "causes", i, single=True) for i in range(2))
    # Whose trials a learner meets is a matter of chance, and whose layout of the screen is one of habit.
    rng = np.random.default_rng(0)
    others = np.concatenate(
        [rng.permutation(people) for people in by_condition(second.people, second.condition)]
    )
    cohorts = first, replace(second, people=others)

    @cache
    def with_redrawn(causes: frozenset[str]) -> Array:
        with failures_named(agent):
            return _statistics(cohorts, agent, needs, causes)

    # A cause that this model lacks changes nothing, and need not be tried together with the others.
    unchanged = with_redrawn(frozenset())
    present = {
        x for x in CAUSES if not np.array_equal(with_redrawn(frozenset([x])), unchanged, equal_nan=True)
    }
    subsets = [frozenset(x) for count in range(len(CAUSES) + 1) for x in combinations(CAUSES, count)]
    statistics = {causes: with_redrawn(causes & present) for causes in subsets}
    # A fit may have turned the model's mechanism off, so it is looked for at the model's defaults too.
    usual = problem.space.agent(problem.space.values({}))
    with failures_named(usual):
        has_mechanism = "mechanism" in present or not np.array_equal(
            _statistics(cohorts, usual, needs, ()),
            _statistics(cohorts, usual, needs, ["mechanism"]),
            equal_nan=True,
        )
    rows = []
    for measure, which in _measures(experiment, needs.viewing).items():
        variance = {
            causes: np.nanmean((x[which] - unchanged[which]) ** 2) / 2 for causes, x in statistics.items()
        }
        total, shares = variance[frozenset(CAUSES)], _shapley(variance).clip(0)
        if total > 0:
            rows.append((measure, np.sqrt(total), *shares / shares.sum(), has_mechanism))
    return Causes(table=pd.DataFrame(rows, columns=CAUSE_COLUMNS))


def _measures(experiment: Experiment, viewing: bool) -> dict[str, Array]:
    """The statistics behind each. Viewing ratios need a pair of dimensions, or else late shares stand in."""
    names = pd.Index(experiment.statistics)
    measures = {"errors": names == "mean_error"}
    if experiment.probes:
        measures["test answers"] = np.array([x.of_test for x in experiment.statistics.values()])
    if viewing and experiment.pairs:
        measures["viewing ratios"] = names.str.startswith("ratio_")
    elif viewing:
        measures["late viewing"] = names.str.startswith("late_")
    return measures


def _statistics(
    cohorts: tuple[Cohort, Cohort], agent: Agent, needs: Needs, redrawn: Collection[str]
) -> Array:
    """Each learner's, with the second cohort's random numbers for the `redrawn` causes."""
    of = {cause: cohorts[cause in redrawn] for cause in CAUSES}

    def quantiles(name: str) -> Array:
        """Any other parameter that was asked to vary counts with the pace."""
        return of["habit" if name.startswith(LIKING) else "pace"].quantiles(name)

    def with_layouts(batch: Batch) -> Batch:
        experiment, learners = batch.experiment, batch.learners
        place = pd.Index(of["chance"].stream).get_indexer(pd.Index(learners.stream))
        people, learners = (
            of["habit"].people[place],
            replace(learners, look_stream=of["mechanism"].stream[place]),
        )
        if experiment.exposure is not None:
            own = experiment.dataset.dimensions_of(learners.condition[0])
            learners = replace(learners, exposure=experiment.exposure[own][..., people])
        if learners.physical is not None:
            learners = replace(learners, physical=experiment.physical[:, people])
        return replace(batch, learners=learners)

    own_streams = pd.Series(of["mechanism"].stream, index=of["chance"].stream)
    agent = replace(agent, model=_with_streams(agent.model, own_streams))
    batches = map(with_layouts, of["chance"].batches(quantiles=quantiles))
    return measure_learners(of["chance"], batches, agent, needs)[1].statistics


def _with_streams(model: Model, streams: "pd.Series[float]") -> Model:
    """The same model, whose own random numbers have other keys."""

    def rekeyed(learners: Learners) -> Learners:
        return replace(learners, stream=np.array(streams.loc[learners.stream]))

    return replace(
        model,
        start=lambda learners: model.start(rekeyed(learners)),
        advance=lambda learners, state, trials: model.advance(rekeyed(learners), state, trials),
    )


def _shapley(variance: Mapping[frozenset[str], float]) -> Array:
    orders, added = list(permutations(CAUSES)), dict.fromkeys(CAUSES, 0.0)
    for order in orders:
        for i, cause in enumerate(order):
            added[cause] += variance[frozenset(order[: i + 1])] - variance[frozenset(order[:i])]
    return np.array([x / len(orders) for x in added.values()])
