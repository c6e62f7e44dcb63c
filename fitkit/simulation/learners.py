"""Simulated learners' measures.

Their curves average probabilities. Their stopping and their per-person statistics use sampled responses
and noisy viewing, because people's do. Answers are tallied before looks, so that a fit can try another gaze
on the same learners without running them again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.gaze.protocol import PRECISION, Shares
from fitkit.measures.generalisation import with_test
from fitkit.measures.individuals import Individuals
from fitkit.measures.narrowing import with_narrowing
from fitkit.measures.parts.by_item import item_sums
from fitkit.measures.parts.part import Measures, Part
from fitkit.measures.stopping import Stop, find_stop
from fitkit.measures.tallies import Choices, Tallies, side_by_side, use_of_dimensions
from fitkit.simulation.agent import Agent
from fitkit.simulation.cohort import Batch, Cohort
from fitkit.simulation.running import Outputs, finite, run_batch


class Needs(NamedTuple):
    """What is to be measured, so that nothing else is computed."""

    parts: Sequence[Part]
    viewing: bool  # whether any of those parts uses viewing
    precision: float
    individuals: bool = False  # whether their noisy responses are wanted, even if no part uses them


class Answers(NamedTuple):
    """All that a batch did, but for its looks."""

    batch: Batch
    run: Outputs
    expected: Tallies  # of the probabilities of errors
    sampled: Tallies | None  # of noisy responses, if anything needs those
    sampled_stop: Stop  # where people's statistics end, so these must too
    choices: Choices | None  # at test
    by_item: Measures

    def looking_as(self, agent: Agent) -> "Answers":
        """For an agent that differs only in its gaze."""
        return self._replace(run=self.run._replace(learners=self.batch.learners_as(agent)))


def measure_learners(
    cohort: Cohort, batches: Iterable[Batch], agent: Agent, needs: Needs
) -> tuple[Measures, Individuals]:
    """The parts, and the individuals: with their noisy responses, if anything needs those."""
    return measure_answers(cohort, (answers_of(batch, agent, needs) for batch in batches), agent, needs)


def measure_answers(
    cohort: Cohort, answers: Iterable[Answers], agent: Agent, needs: Needs
) -> tuple[Measures, Individuals]:
    experiment, each = (
        cohort.experiment,
        ((*_tallies(x, agent, needs), x.choices, x.by_item) for x in answers),
    )
    expected, sampled, choices, sums = zip(*each, strict=True)
    by_item = {part: np.sum([x[part] for x in sums], axis=0) for part in sums[0]}
    smooth = noisy = Individuals(
        experiment, cohort.people, side_by_side(expected), choices[0] and side_by_side(choices), by_item
    )
    if sampled[0]:
        noisy = Individuals(experiment, cohort.people, side_by_side(sampled))
    measured = {part.name: part.measure(noisy if part.from_responses else smooth) for part in needs.parts}
    return {name: values for name, values in measured.items() if values is not None}, noisy


def answers_of(batch: Batch, agent: Agent, needs: Needs) -> Answers:
    experiment, schedule, condition = batch.experiment, batch.schedule, batch.learners.condition
    criterion = experiment.dataset.study.criterion
    run = run_batch(batch, agent, stopping=criterion is None or criterion.stop_learners)
    expected, choices = _tally(batch, run.stop, run.error), None
    if any(part.from_tests for part in needs.parts):
        choices = batch.trials_at_test(run.stop.end).choices(run.p)
    by_item = sums_by_item(batch, run, run.p, [part.name for part in needs.parts if part.by_item])
    if not (needs.individuals or any(part.from_responses for part in needs.parts)):
        return Answers(batch, run, expected, None, run.stop, choices, by_item)

    wrong, stop = batch.luck < run.error, run.stop
    if criterion and not criterion.stop_learners:
        stop = find_stop(criterion, schedule.block, wrong, stop.end)
        sampled = _tally(batch, stop, wrong)
    else:
        sampled = expected._replace(wrong=schedule.sums(wrong, stop.end, experiment.blocks))
    if experiment.probes:
        response = np.where(batch.reached(stop.end), run.responses(batch), np.int32(-1))
        sampled = with_test(sampled, experiment, schedule, condition, response)
    if any(part.from_use for part in needs.parts):
        use = use_of_dimensions(
            experiment, schedule, batch.contrasts, run.responses(batch), stop.end, sampled
        )
        sampled = sampled._replace(use=use)
    return Answers(batch, run, expected, sampled, stop, choices, by_item)


def _tallies(answers: Answers, agent: Agent, needs: Needs) -> tuple[Tallies, Tallies | None]:
    """The expected ones and the sampled ones, with any looks, and without the padding."""
    batch, run, expected, sampled, stop, *_ = answers
    if needs.viewing:
        shares = shares_seen(batch, run, agent, needs.precision, noisy=bool(sampled) and stop is run.stop)
        looked = None if shares.looked is None else ratio(shares.looked.sum(axis=1), expected.run)
        expected = expected._replace(shares=shares.expected, looked=looked)
    if needs.viewing and sampled:
        if stop is not run.stop:
            shares = shares_seen(batch, run._replace(stop=stop), agent, needs.precision, noisy=True)
        sampled = sampled._replace(shares=shares.observed)
        if needs.individuals and shares.times is not None:
            schedule, looked = batch.schedule, (shares.times > 0).sum(axis=1, dtype=float)
            by_block = schedule.sums(looked, stop.end, batch.experiment.blocks)
            sampled = sampled._replace(looked=ratio(by_block, sampled.run))
            sampled = with_narrowing(sampled, batch.luck < run.error, looked, schedule.training(stop.end))
    return expected.of_first(batch.real), sampled and sampled.of_first(batch.real)


def sums_by_item(batch: Batch, run: Outputs, chosen: Array, parts: Sequence[str]) -> Measures:
    """From choices, or their probabilities (T, categories, n)."""
    if not parts:
        return {}
    condition, reached = batch.learners.condition[: batch.real], batch.reached(run.stop.end)
    figures = batch.experiment.dataset.by_item
    return {part: item_sums(figures[part], batch.schedule, condition, reached, chosen) for part in parts}


def shares_seen(batch: Batch, run: Outputs, agent: Agent, precision: float, noisy: bool) -> Shares:
    """Where the learners look. `precision` serves those who have none of their own."""

    def by_block(values: Array) -> Array:
        return finite(batch.schedule.sums(values, run.stop.end, batch.experiment.blocks))

    learners, attention, data = run.learners, run.attention, batch.experiment.dataset
    learners = replace(learners, params={PRECISION: np.full(learners.n, precision), **learners.params})
    if data.lacking is not None:
        attention = attention[:, data.dimensions_of(learners.condition[0])]
    shares = agent.gaze.sample(learners, attention, by_block, noisy)
    return Shares._make(x if x is None else batch.on_every_dimension(x) for x in shares)


def _tally(batch: Batch, stop: Stop, errors: Array) -> Tallies:
    schedule, blocks, (end, window) = batch.schedule, batch.experiment.blocks, stop
    wrong = finite(schedule.sums(errors, end, blocks))
    trials = schedule.counts(end, blocks) if (window >= 0).any() else batch.planned
    return Tallies(wrong, trials, trials, batch.planned, window, None)
