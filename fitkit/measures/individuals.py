"""The behaviour of some individuals, real or simulated, and their per-person statistics."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fitkit.arrays import Array
from fitkit.measures.experiment import Experiment
from fitkit.measures.groups import by_condition, deciles, moments
from fitkit.measures.statistics import TRIALS_RUN, Totals
from fitkit.measures.tallies import Choices, Tallies, blocks_run, mean_shares, side_by_side

CELLS = 2**22  # values handled at a time, which bounds the memory
FEWEST = 4  # people for a correlation


@dataclass(frozen=True, eq=False)
class Individuals:
    experiment: Experiment
    person: Array  # who each is, or replays; in rising order, if samples are to be drawn
    tallies: Tallies
    choices: Choices | None = None
    by_item: dict[str, Array] = field(default_factory=dict)  # for each such part, what `item_sums` gives

    @classmethod
    def pooled(cls, groups: Sequence["Individuals"]) -> "Individuals":
        person = np.concatenate([group.person for group in groups])
        order = np.argsort(person, kind="stable")
        tallies = side_by_side([group.tallies for group in groups])
        return cls(
            groups[0].experiment,
            person[order],
            Tallies._make(x if x is None else x.take(order, axis=-1) for x in tallies),
        )

    @cached_property
    def condition(self) -> Array:
        return self.experiment.dataset.condition.take(self.person)

    def late(self, blocks: Array | bool = True) -> Array:
        """(dimensions, individuals): mean viewing shares in the marked blocks of their own second half."""
        tallies = self.tallies
        if tallies.shares is None:
            return np.full((len(self.experiment.dataset.dimensions), len(self.person)), np.nan)
        second_half = np.arange(len(tallies.run))[:, None] >= blocks_run(tallies) // 2
        return mean_shares(tallies.shares, blocks & second_half)

    def statistics_over(self, blocks: Array | bool = True) -> Array:
        """(statistics, individuals), from the marked blocks."""
        tallies, experiment = self.tallies, self.experiment
        wrong, answered = (x.sum(axis=0, where=blocks) for x in (tallies.wrong, tallies.answered))
        run, most = tallies.run.sum(axis=0), experiment.most_trials[self.condition]
        totals = Totals(wrong, answered, run, most, self.late(blocks), tallies.consistency, tallies.following)
        return np.array([statistic.value(totals) for statistic in experiment.statistics.values()])

    @cached_property
    def statistics(self) -> Array:
        """The same from all blocks, with NaN where a statistic does not apply."""
        return np.where(self.experiment.applies[self.condition].T, self.statistics_over(), np.nan)

    def reliability(self) -> Array:
        """(conditions, statistics): odd blocks against even, stepped up by the Spearman-Brown formula."""
        odd = np.arange(len(self.tallies.run))[:, None] % 2 == 0
        halves = np.array([self.statistics_over(odd), self.statistics_over(~odd)])
        result = np.array([list(map(_split_half, *group)) for group in by_condition(halves, self.condition)])
        has_halves = [name != TRIALS_RUN and not x.of_test for name, x in self.experiment.statistics.items()]
        return np.where(self.experiment.applies & has_halves, result, np.nan)

    def replaying(self, people: Array, count: int, rng: np.random.Generator) -> Array:
        """(count, people): samples that have, for each of these people, someone who replays them."""
        first, end = np.searchsorted(self.person, [people, people + 1])
        return np.asarray(rng.integers(first, end, (count, len(people))))

    def distributions(self, samples: Array, missing: Array | None = None) -> Array:
        """(samples, conditions, statistics, 11): the mean, the SD and the deciles.

        `missing` (statistics, people) marks values to leave out.
        """
        pieces, condition = [], self.condition[samples[0]]
        for some in np.array_split(
            samples, min(samples.size * len(self.statistics) // CELLS + 1, len(samples))
        ):
            values = self.statistics[:, some].swapaxes(0, 1)
            rows = (values if missing is None else np.where(missing, np.nan, values)).reshape(
                -1, len(condition)
            )
            summary = np.concatenate([moments(rows, condition)[..., 1:], deciles(rows, condition)], axis=-1)
            pieces.append(summary.reshape(len(summary), *values.shape[:2], -1).swapaxes(0, 1))
        return np.concatenate(pieces)


def _split_half(one: Array, other: Array) -> float:
    both = np.isfinite(one + other)
    if both.sum() < FEWEST or min(np.ptp(one[both]), np.ptp(other[both])) < 1e-12:
        return np.nan
    r = max(float(np.corrcoef(one[both], other[both])[0, 1]), 0)
    return 2 * r / (1 + r)
