"""Simulated learners' measures.

Their curves average probabilities. Their stopping and their per-person statistics use sampled responses
and noisy viewing, because people's do.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.errors import FitError
from fitkit.measures import records
from fitkit.measures.cohort import Batch, Cohort
from fitkit.measures.records import Choices, Parts, Tallies
from fitkit.measures.samples import Individuals
from fitkit.measures.stopping import Stop, find_stop
from fitkit.measures.viewing import linked, observed
from fitkit.models.agent import Agent
from fitkit.simd.compiling import compiled


class Needs(NamedTuple):
    """What is to be measured, so that nothing else is computed."""

    parts: Collection[str]
    viewing: bool  # whether any of those parts uses viewing
    precision: float
    individuals: bool = False  # whether they are wanted even without the part of that name


class Run(NamedTuple):
    """A batch's behaviour, trial by trial."""

    p: Array
    attention: Array
    error: Array  # the probability of one
    stop: Stop

    def reached(self, batch: Batch) -> Array:
        """The rows (T, n) that each learner meets: those before its stop, and a final test."""
        final_test = ~np.logical_or.accumulate(batch.schedule.block[::-1] >= 0)[::-1]
        reached: Array = (batch.schedule.row >= 0) & (
            final_test | (np.arange(len(self.p))[:, None] < self.stop.end)
        )
        reached[:, batch.real :] = False
        return reached


def run_batch(batch: Batch, agent: Agent, stopping: bool) -> Run:
    """Run learners until the criterion stops them, or without `stopping` to the end."""
    schedule, criterion = batch.schedule, batch.experiment.dataset.study.criterion
    p, attention = batch.run(agent)
    error = _error_probability(np.ascontiguousarray(p, float), schedule.category)
    stop = Stop(schedule.whole, np.full(len(schedule.whole), -1))
    if criterion and stopping:
        stop = find_stop(criterion, schedule.block, batch.luck < error, schedule.whole)
        if len(batch.experiment.test_items):  # a test must find them as they were when they stopped
            p, attention = batch.run(agent, stop.end)
            error = _error_probability(np.ascontiguousarray(p, float), schedule.category)
    return Run(p, attention, error, stop)


def measure_learners(
    cohort: Cohort, batches: Iterable[Batch], agent: Agent, needs: Needs
) -> tuple[Parts, Individuals | None]:
    """The parts, and the individuals if they are needed."""
    experiment, condition = cohort.experiment, cohort.condition
    expected, sampled, choices = zip(*(_measure_batch(batch, agent, needs) for batch in batches), strict=True)
    parts, individuals = (
        records.curve_parts(experiment, records.joined(expected, len(condition)), condition),
        None,
    )
    if "transfer" in needs.parts:
        parts["transfer"] = records.transfer_part(experiment, records.joined(choices))
    if sampled[0]:
        tallies = records.joined(sampled, len(condition))
        if tallies.shares is not None:
            tallies = tallies._replace(shares=observed(tallies.shares, needs.precision, cohort.stream))
        individuals = Individuals(experiment, cohort.people, tallies)
        parts["individuals"] = records.quantiles(
            records.statistics(experiment, tallies, condition), condition
        )
    return {part: parts[part] for part in needs.parts}, individuals


def _measure_batch(
    batch: Batch, agent: Agent, needs: Needs
) -> tuple[Tallies, Tallies | None, Choices | None]:
    """Tallies of expected errors, tallies of sampled ones, and the test trials."""
    experiment, schedule, criterion = (
        batch.experiment,
        batch.schedule,
        batch.experiment.dataset.study.criterion,
    )
    unstopped = criterion is not None and not criterion.stop_learners
    run = run_batch(batch, agent, stopping=not unstopped)
    expected, sampled, choices = _tally(batch, run, agent, needs.viewing), None, None
    if "transfer" in needs.parts:
        choices = records.choices_at_test(
            experiment, schedule, batch.learners.condition, run.reached(batch), run.p
        )
    if needs.individuals or "individuals" in needs.parts:
        wrong, sampled = batch.luck < run.error, expected
        if unstopped:  # people's statistics end at the criterion, so these must too
            run = run._replace(stop=find_stop(criterion, schedule.block, wrong, run.stop.end))
            sampled = _tally(batch, run, agent, needs.viewing)
        sampled = sampled._replace(wrong=schedule.sums(wrong, run.stop.end, experiment.blocks))
    return expected, sampled, choices


def shown_shares(batch: Batch, run: Run, agent: Agent) -> Array:
    """Viewing shares (blocks, dimensions, n), before noise."""
    attention = finite(batch.schedule.sums(run.attention, run.stop.end, batch.experiment.blocks))
    return linked(attention, agent.params(batch.learners.stream))


def _tally(batch: Batch, run: Run, agent: Agent, viewing: bool) -> Tallies:
    schedule, blocks, (end, window) = batch.schedule, batch.experiment.blocks, run.stop
    wrong = finite(schedule.sums(run.error, end, blocks))
    trials = schedule.counts(end, blocks) if (window >= 0).any() else batch.planned
    return Tallies(
        wrong, trials, trials, batch.planned, window, shown_shares(batch, run, agent) if viewing else None
    )


def finite(values: Array) -> Array:
    """Further on, NaN would pass for a gap in the data."""
    if not np.isfinite(values).all():
        raise FitError("a learner diverged, or gave a result that is not a finite number")
    return values


@compiled
def _error_probability(p: Array, category: Array) -> Array:
    error = np.empty(category.shape)
    for t in range(len(p)):
        for k in range(p.shape[1]):
            for i in range(p.shape[2]):
                error[t, i] = 1 - p[t, k, i] if k == 0 or category[t, i] == k else error[t, i]
    return error
