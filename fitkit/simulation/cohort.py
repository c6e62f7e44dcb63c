"""Simulated learners' trials: each replays one person's sequence, shuffled wherever its order is unknown."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, Trials, check_outputs
from fitkit.contract.model import Model
from fitkit.errors import InputError
from fitkit.measures.experiment import Experiment
from fitkit.measures.groups import by_condition
from fitkit.measures.schedule import Schedule, batch_size, ragged, shuffled_rows, values_at
from fitkit.measures.tallies import TrialsAtTest, contrasts_of
from fitkit.simd.compiling import aligned
from fitkit.simd.lanes import SINGLE_WIDTH
from fitkit.simd.streams import Purpose, random_key, uniform, uniforms
from fitkit.simulation.agent import Agent, Quantiles
from fitkit.simulation.key_habits import with_key_habits


@dataclass(frozen=True, eq=False)
class Batch:
    """Learners who are run together, all with the same dimensions. Nothing here depends on the model."""

    experiment: Experiment
    schedule: Schedule
    learners: Learners  # without settings or parameters
    trials: Trials
    real: int  # any further learners are padding
    quantiles: Quantiles

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        people: Array,
        stream: Array,
        blocks: int | None,
        real: int,
        dtype: DTypeLike,
        quantiles: Quantiles,
    ) -> "Batch":
        """Learners who replay these people, for so many blocks or to the end."""
        data, draws, keys = experiment.dataset, experiment.sequences.draws, uniform(stream, Purpose.ORDER)
        shown = shuffled_rows(experiment, people, keys)
        schedule = Schedule.of(experiment, people, shown)
        if draws:
            drawn = (shown >= 0) & ((pool := draws.of_row[shown]) >= 0)
            # The shuffle took each key's first numbers, one for each trial.
            luck = uniform(keys, len(shown) + (shown - schedule.row[0]).clip(0))
            outcome = draws.outcomes(pool[drawn], luck[drawn])
            schedule.stimulus[drawn] = draws.stimulus[outcome]
            schedule.category[drawn] = draws.category[outcome]
        if blocks:
            needed = np.flatnonzero(((schedule.block >= 0) & (schedule.block < blocks)).any(axis=1))[-1] + 1
            schedule = Schedule._make(x[:needed] for x in schedule)

        condition = data.condition[people]
        dimensions = data.dimensions_of(condition[0])
        features = partial(values_at, data.stimuli.T[dimensions].astype(dtype))
        taught, bounds = experiment.taught
        slots = ragged(bounds, people)
        exemplars, present = features(taught[slots]), aligned(slots >= 0, dtype)
        lessons = aligned(experiment.lessons[slots].swapaxes(1, 2) * present[:, None], dtype)
        design = experiment.design if data.lacking is None else experiment.design_with(dimensions)
        exposure = None if experiment.exposure is None else experiment.exposure[dimensions][..., people]
        physical = experiment.physical[:, people] if data.roles else None
        learners = Learners(
            design, {}, {}, exemplars, present, condition, stream, lessons, exposure, physical
        )
        label = np.where(schedule.block < 0, -1, schedule.category)
        return cls(
            experiment,
            schedule,
            learners,
            Trials(features(schedule.stimulus), label),
            min(real, len(people)),
            quantiles,
        )

    @cached_property
    def luck(self) -> Array:
        """The numbers (T, n) that turn probabilities into responses."""
        luck = uniforms(uniform(self.learners.stream, Purpose.RESPONSES), len(self.schedule.row))
        return luck.astype(self.trials.stimulus.dtype, copy=False)

    @cached_property
    def contrasts(self) -> Array:
        return contrasts_of(
            self.experiment, self.schedule, self.learners.condition, self.trials.stimulus.dtype
        )

    @cached_property
    def planned(self) -> Array:
        return self.schedule.counts(self.schedule.whole, self.experiment.blocks)

    def reached(self, end: Array) -> Array:
        """The rows (T, n) that each learner meets: their first `end`, and a final test."""
        return np.asarray(self._needs_rows <= end)

    @cached_property
    def _needs_rows(self) -> Array:
        """For each row, the `end` from which on it is met. That is never, for padding."""
        schedule, rows = self.schedule, len(self.schedule.row)
        is_final_test = ~np.logical_or.accumulate(schedule.block[::-1] >= 0)[::-1]
        is_real = (schedule.row >= 0) & (np.arange(self.learners.n) < self.real)
        return np.where(is_real, np.where(is_final_test, 0, np.arange(1, rows + 1)[:, None]), rows + 1)

    def trials_at_test(self, end: Array) -> TrialsAtTest:
        """Those that are reached. Usually all are."""
        every = self._every_test_trial
        if (self._needs_rows[every.row, every.learner] <= end[every.learner]).all():
            return every
        return TrialsAtTest.of(self.experiment, self.schedule, self.learners.condition, self.reached(end))

    @cached_property
    def _every_test_trial(self) -> TrialsAtTest:
        reached = self.reached(self.schedule.whole)
        return TrialsAtTest.of(self.experiment, self.schedule, self.learners.condition, reached)

    def learners_as(self, agent: Agent) -> Learners:
        return replace(
            self.learners, settings=agent.settings, params=agent.params(self.learners, self.quantiles)
        )

    def run(
        self,
        model: Model,
        learners: Learners,
        end: Array | None = None,
        quantities: dict[str, Array] | None = None,
    ) -> tuple[Array, Array]:
        """Choice probabilities and attention shares, with no feedback from row `end` on.

        The model's own `quantities` are put in that dict, if one is given.
        """
        trials = self.trials if quantities is None else replace(self.trials, quantities=quantities)
        if end is not None:
            trials = replace(
                trials, label=np.where(np.arange(len(trials.label))[:, None] < end, trials.label, -1)
            )
        p, attention = model.advance(learners, model.start(learners), trials)
        t, _, n = trials.stimulus.shape
        wanted = [(t, len(learners.design.categories), n), trials.stimulus.shape]
        if (shapes := [np.shape(p), np.shape(attention)]) != wanted:
            raise InputError(f"{model.name}: advance must return arrays of shapes {wanted}, not {shapes}.")
        if not model.title:  # which only a built-in model has
            sample = p[t // 2, None, :, :8], attention[t // 2, None, :, :8]
            check_outputs(model.name, *sample, model.chooses_looks)
        return with_key_habits(p, learners), self.on_every_dimension(attention)

    def on_every_dimension(self, shares: Array) -> Array:
        """Shares (..., D, n) of these learners' dimensions, with 0 for any that their condition lacks."""
        data = self.experiment.dataset
        if shares.shape[1] == len(data.dimensions):
            return shares
        whole = self.learners.full((len(shares), len(data.dimensions)), 0)
        whole[:, data.dimensions_of(self.learners.condition[0])] = shares
        return whole


@dataclass(frozen=True, eq=False)
class Cohort:
    """Simulated learners, with those of a condition adjacent."""

    experiment: Experiment
    people: Array  # the person whose sequence each learner replays
    stream: Array
    dtype: DTypeLike = np.float64  # the precision that they run in
    stratified: bool = False  # whether they stand for a population, and not for a sample of people

    @classmethod
    def of(
        cls, experiment: Experiment, learners: int | Array, *seed: object, exactly: bool = False
    ) -> "Cohort":
        """`learners` in each condition. Unless `exactly`, it rises until all are replayed equally often.

        They are then also stratified.
        """
        data, people, streams = experiment.dataset, [], []
        for c, (name, n) in enumerate(
            zip(data.conditions, np.resize(learners, len(data.conditions)), strict=True)
        ):
            own = np.flatnonzero(data.condition == c)
            n = n if exactly else max(n, experiment.fewest_learners)
            people.append(np.resize(own, n if exactly else n + -n % len(own)))
            streams.append(uniform(random_key(*seed, name), np.arange(len(people[-1]))))
        return cls(experiment, np.concatenate(people), np.concatenate(streams), stratified=not exactly)

    @property
    def condition(self) -> Array:
        condition: Array = self.experiment.dataset.condition[self.people]
        return condition

    def quantiles(self, name: str) -> Array:
        """Each learner's place in the population, from 0 to 1, on something in which people differ.

        Stratified learners make a Latin hypercube in each condition. That takes most of the noise out of the
        measures of a small cohort, and biases none of its means.
        """
        u = uniform(uniform(self.stream, Purpose.VARYING), int(random_key(name) * 2**53))
        if not self.stratified:
            return u
        within_stratum = uniform(u, 0)
        ranks = [x.argsort().argsort() for x in by_condition(u, self.condition)]
        return np.asarray(
            (np.concatenate(ranks) + within_stratum) / np.bincount(self.condition)[self.condition]
        )

    def in_single_precision(self) -> "Cohort":
        """The same learners, left in double precision if single would blur the stimuli."""
        return replace(self, dtype=np.float32) if self.experiment.suits_single_precision else self

    def batches(
        self, blocks: int | None = None, skip: int = 0, quantiles: Quantiles | None = None
    ) -> Iterator[Batch]:
        """The last batch is padded with repeats to fill its vectors, which spares the kernels a copy.

        `quantiles` takes the place of the cohort's own.
        """
        places = cache(quantiles or self.quantiles)
        for first, end in self._spans[skip:]:
            own = np.minimum(np.arange(first, end + (first - end) % SINGLE_WIDTH), end - 1)
            yield Batch.of(
                self.experiment,
                self.people[own],
                self.stream[own],
                blocks,
                end - first,
                self.dtype,
                partial(_of_some, places, own),
            )

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        """Where each batch starts and ends."""
        size, lacking, cuts = batch_size(self.experiment), self.experiment.dataset.lacking, []
        if lacking is not None:
            cuts = (np.flatnonzero(np.diff(lacking[self.condition], axis=0).any(axis=1)) + 1).tolist()
        alike = pairwise([0, *cuts, len(self.people)])
        return [(i, min(i + size, end)) for first, end in alike for i in range(first, end, size)]


def _of_some(quantiles: Quantiles, which: Array, name: str) -> Array:
    return quantiles(name)[which]
