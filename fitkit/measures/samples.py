"""Individuals, real or simulated, from whom many samples can be drawn and measured at once."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, stats

from fitkit.arrays import Array
from fitkit.data.dataset import DECILES
from fitkit.measures import records
from fitkit.measures.experiment import Experiment
from fitkit.measures.records import Choices, Parts, Tallies

CELLS = 2**22  # handled at a time
FEWEST = 4  # people for a correlation


@dataclass(frozen=True, eq=False)
class Individuals:
    experiment: Experiment
    person: Array  # who each is, or replays; in rising order, if samples are to be drawn
    tallies: Tallies
    choices: Choices | None = None

    @classmethod
    def pooled(cls, groups: Sequence["Individuals"]) -> "Individuals":
        order = np.argsort(person := np.concatenate([group.person for group in groups]), kind="stable")
        tallies = records.joined([group.tallies for group in groups])
        return cls(
            groups[0].experiment,
            person[order],
            Tallies._make(x if x is None else x[..., order] for x in tallies),
        )

    @cached_property
    def condition(self) -> Array:
        return self.experiment.dataset.condition.take(self.person)

    @cached_property
    def statistics(self) -> Array:
        """(statistics, individuals), with NaN where one does not apply."""
        values = records.statistics(self.experiment, self.tallies, self.condition)
        return np.where(self.experiment.applies[self.condition].T, values, np.nan)

    def reliability(self) -> Array:
        """(conditions, statistics): odd blocks against even, stepped up by the Spearman-Brown formula."""
        odd = np.arange(len(self.tallies.run))[:, None] % 2 == 0
        halves = np.array(
            [records.statistics(self.experiment, self.tallies, self.condition, x) for x in (odd, ~odd)]
        )
        result = np.array(
            [list(map(_split_half, *group)) for group in records.by_condition(halves, self.condition)]
        )
        result[:, 1] = np.nan  # the trials run have no halves
        return np.where(self.experiment.applies, result, np.nan)

    def replaying(self, people: Array, count: int, rng: np.random.Generator) -> Array:
        """(count, people): samples that have, for each of these people, someone who replays them."""
        first, end = np.searchsorted(self.person, [people, people + 1])
        return np.asarray(rng.integers(first, end, (count, len(people))))

    def parts(self, samples: Array) -> Parts:
        """Of each row of `samples`, which lists individuals condition by condition. That axis comes first."""
        experiment, tallies = self.experiment, self.tallies
        row = np.repeat(np.arange(len(samples)), samples.shape[1])
        counts = sparse.csc_array(
            (np.ones(samples.size), (row, samples.ravel())), (len(samples), len(self.person))
        )
        curves = {"error": records.error_curves(tallies)}
        if tallies.shares is not None:
            curves["viewing"] = records.viewing_curves(tallies, tallies.shares)
        parts = {}
        for part, values in curves.items():
            cells, means = values[: experiment.fitted_blocks].reshape(-1, len(self.person)).T, []
            for own in records.by_condition(np.arange(len(self.person)), self.condition):
                sums = (
                    np.asarray(counts[:, own] @ x)
                    for x in (np.nan_to_num(cells[own]), np.isfinite(cells[own]) * 1.0)
                )
                means.append(records.ratio(*sums).reshape(len(samples), -1, *values.shape[1:-1]))
            parts[part] = np.stack(means, axis=1)
        parts["individuals"] = self.distributions(samples)[..., 2:]
        if self.choices and len(self.choices.item):
            item, learner, weight, chosen = self.choices
            shape = len(self.person), len(experiment.test_items)
            total, *each = (
                (counts @ sparse.csr_array((weight * x, (learner, item)), shape)).toarray()
                for x in (1, *chosen)
            )
            parts["transfer"] = records.ratio(np.stack(each, axis=-1), total[..., None])
        return parts

    def distributions(self, samples: Array, missing: Array | None = None) -> Array:
        """(samples, conditions, statistics, 11): the mean, the SD and the deciles.

        `missing` (statistics, people) marks values to leave out.
        """
        pieces, condition = [], self.condition[samples[0]]
        for some in np.array_split(
            samples, min(samples.size * len(self.statistics) // CELLS + 1, len(samples))
        ):
            values = self.statistics[:, some].swapaxes(0, 1)
            values = values if missing is None else np.where(missing, np.nan, values)
            pieces.append(
                np.stack([_summary(group) for group in records.by_condition(values, condition)], axis=1)
            )
        return np.concatenate(pieces)


def _summary(values: Array) -> Array:
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a statistic that nobody has
        moments = np.stack([np.nanmean(values, axis=-1), np.nanstd(values, axis=-1, ddof=1)], axis=-1)
        deciles = stats.quantile(values, DECILES, method="median_unbiased", axis=-1, nan_policy="omit")
    return np.concatenate([moments, deciles], axis=-1)


def _split_half(one: Array, other: Array) -> float:
    both = np.isfinite(one + other)
    if both.sum() < FEWEST or min(np.ptp(one[both]), np.ptp(other[both])) < 1e-12:
        return np.nan
    r = max(float(np.corrcoef(one[both], other[both])[0, 1]), 0)
    return 2 * r / (1 + r)
