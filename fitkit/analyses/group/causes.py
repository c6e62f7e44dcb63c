"""How much of the spread between a model's learners comes from pace, habit, its own mechanism, and chance.

Each cause has its own random numbers. Learners are run again with some causes drawn afresh, and half the mean
squared change in a statistic is the variance that those causes account for. They act together, so each gets
its Shapley value: what it adds, averaged over every order in which the causes could be drawn afresh.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, permutations

import numpy as np
import pandas as pd

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Problem, sum_of_squares
from fitkit.analyses.group.record import CAUSE_COLUMNS, CAUSES, ComparisonRecord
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

# A refit to another sample raises the SSE by half the price on average, and by over this much in about 5%.
ALLOWED_RISE = 1.3  # prices
STEPS = 1.5, 1, 0.5, 0.25  # along a move, of which the longest that the data allow is taken
FEWEST = 150  # learners in all, however few the search had, since their luck widens every range
OTHER_ENDS = 2  # of the search's, which may lie on another part of a ridge


class Causes(Record):
    table: Table  # a row for each measure: its SD between learners, and each cause's share of its variance


def causes_of(problems: Sequence[Problem], comparison: ComparisonRecord, workers: Workers) -> pd.DataFrame:
    """A model whose learners fail here is left out. One that is worse gets no range, as none is quoted."""
    contenders = [fit.model for fit in comparison.contenders]
    found = {
        x: fit if fit.model in contenders else fit.model_copy(update={"moves": None})
        for x, fit in zip(problems, comparison.fits, strict=True)
    }
    jobs = [
        Job.of(x, digest(fit.hash, fit.params, fit.penalty, fit.moves is None), 2, "causes")
        for x, fit in found.items()
    ]
    results = workers.complete(jobs, lambda job, run: run.last(partial(_causes, found[job.problem])), Causes)
    tables = {job.label: x.table for job, x in zip(jobs, results, strict=True) if not isinstance(x, FitError)}
    return stacked(tables) if tables else pd.DataFrame(columns=["model", *CAUSE_COLUMNS])


def _causes(fit: FitRecord, problem: Problem) -> Causes:
    """The shares at the fit, and their range over other values that the data allow."""
    learners = -(-max(cohort_size(problem) // 2, FEWEST) // len(problem.observed.people.n))
    table = shares_at(fit.params, problem, 3 * learners)
    each = [table]
    for i, values in enumerate(_allowed(fit, problem), 1):
        with suppress(FitError):  # each has other learners, so that the range covers their luck too
            each.append(shares_at(values, problem, learners, i))
    if fit.moves is not None:
        by_measure = pd.concat(each).groupby("measure")[list(CAUSES)]
        table = table.join([by_measure.min().add_suffix("_low"), by_measure.max().add_suffix("_high")])

    # A fit may have turned the model's mechanism off, so it is looked for at the model's defaults too.
    usual = problem.space.values({})
    has_mechanism = bool(table["mechanism"].any()) or "mechanism" in _runs(usual, problem, learners)[1]
    table = table.assign(has_mechanism=has_mechanism).reset_index()
    return Causes(table=table.reindex(columns=CAUSE_COLUMNS))


def _allowed(fit: FitRecord, problem: Problem) -> Iterator[Mapping[str, float]]:
    if fit.moves is None or fit.penalty is None:
        return
    yield from fit.ends_within(fit.penalty / 2)[::-1][:OTHER_ENDS]
    space, misfit = problem.space, problem.misfit(-(-problem.options.learners // 2), "allowed")
    position = np.array([p.position(fit.params[p.name]) for p in space.free])
    most = sum_of_squares(misfit(fit.params)) + ALLOWED_RISE * fit.penalty
    for move in (*fit.moves, *-fit.moves):
        points = (space.at((position + step * move).clip(0, 1)) for step in STEPS)
        yield next((x for x in points if sum_of_squares(misfit(x)) <= most), fit.params)


def shares_at(values: Mapping[str, float], problem: Problem, learners: int, draw: int = 0) -> pd.DataFrame:
    """By measure: the SD between learners, and each cause's share of the variance."""
    with_redrawn, present = _runs(values, problem, learners, draw)
    subsets = [frozenset(x) for count in range(len(CAUSES) + 1) for x in combinations(CAUSES, count)]
    changes = {causes: with_redrawn(causes & present) - with_redrawn(frozenset()) for causes in subsets}
    rows, experiment = [], problem.observed.experiment
    for measure, which in _measures(experiment, problem.needs(["individuals"]).viewing).items():
        variance = {causes: np.nanmean(change[which] ** 2) / 2 for causes, change in changes.items()}
        total, shares = variance[frozenset(CAUSES)], _shapley(variance).clip(0)
        if total > 0:
            rows.append((measure, np.sqrt(total), *shares / shares.sum()))
    return pd.DataFrame(rows, columns=["measure", "sd", *CAUSES]).set_index("measure")


def _runs(
    values: Mapping[str, float], problem: Problem, learners: int, draw: int = 0
) -> tuple[Callable[[frozenset[str]], Array], set[str]]:
    """The learners' statistics with some causes drawn afresh, and the causes that change them at all."""
    agent, needs = problem.space.agent(values), problem.needs(["individuals"], True)._replace(parts=[])
    first, second = (problem.cohort(learners, "causes", draw, i, single=True) for i in range(2))
    # Whose trials a learner meets is a matter of chance, and whose layout of the screen is one of habit.
    rng = np.random.default_rng(0)
    others = np.concatenate([rng.permutation(x) for x in by_condition(second.people, second.condition)])
    cohorts = first, replace(second, people=others)

    @cache
    def with_redrawn(causes: frozenset[str]) -> Array:
        with failures_named(agent):
            return _statistics(cohorts, agent, needs, causes)

    usual = with_redrawn(frozenset())
    return with_redrawn, {x for x in CAUSES if not np.array_equal(with_redrawn(frozenset([x])), usual, True)}


def _measures(experiment: Experiment, viewing: bool) -> dict[str, Array]:
    """The statistics behind each."""
    names = pd.Index(experiment.statistics)
    measures = {"errors": names == "mean_error"}
    if experiment.probes:
        measures["test answers"] = np.array([x.of_test for x in experiment.statistics.values()])
    if viewing:
        measures["late viewing"] = names.str.startswith("late_")
    if viewing and experiment.pairs:
        measures["viewing ratios"] = names.str.startswith("ratio_")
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
