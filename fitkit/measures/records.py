"""The measures themselves. People and simulated learners both come through here."""

import warnings
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import DECILES
from fitkit.measures.experiment import Experiment
from fitkit.measures.schedule import Schedule

# error (conditions, blocks); viewing (conditions, blocks, dimensions);
# individuals (conditions, statistics, deciles); transfer (test items, categories). NaN marks a gap.
Parts: TypeAlias = dict[str, Array]
Columns = TypeVar("Columns", "Tallies", "Choices")


class Tallies(NamedTuple):
    """What learners did in each block, over the trials that they really ran. The learner axis is last."""

    wrong: Array
    answered: Array
    run: Array
    planned: Array  # trials in the block, run or not
    window: Array  # the block in which the criterion's window began; -1 if it was not met
    shares: Array | None  # (blocks, dimensions, n); NaN where nothing was viewed


class Choices(NamedTuple):
    """One column for each test trial."""

    item: Array
    learner: Array
    weight: Array  # sums to 1 over one learner's trials with one item
    chosen: Array  # (categories, trials)


def joined(batches: Sequence[Columns], n: int | None = None) -> Columns:
    """Batches side by side, cut to the first n."""
    columns = zip(*batches, strict=True)
    return type(batches[0])._make(
        None if x[0] is None else np.concatenate(x, axis=-1)[..., :n] for x in columns
    )


def ratio(a: Array, b: Array) -> Array:
    """a / b, and NaN where b is 0."""
    result: Array = a / np.where(b == 0, np.nan, b)
    return result


def shares_of(times: Array) -> Array:
    return ratio(times, times.sum(axis=1, keepdims=True))


def _mean_shares(shares: Array, blocks: Array) -> Array:
    """Each learner's mean (dimensions, n) over the marked blocks that have shares."""
    counted = (blocks & ~np.isnan(shares[:, 0]))[:, None]
    return ratio(np.where(counted, shares, 0).sum(axis=0), counted.sum(axis=0))


def _blocks_run(tallies: Tallies) -> Array:
    last: Array = len(tallies.run) - (tallies.run[::-1] > 0).argmax(axis=0)
    return last


def error_curves(tallies: Tallies) -> Array:
    """(blocks, n). After the criterion, the remaining trials count as correct."""
    spared = (tallies.planned - tallies.run) * (tallies.window >= 0)
    return ratio(tallies.wrong, tallies.answered + spared)


def viewing_curves(tallies: Tallies, shares: Array) -> Array:
    """(blocks, dimensions, n). After the criterion, shares stay at their mean over its window."""
    block, met = np.arange(len(shares))[:, None], tallies.window >= 0
    after = met & (block >= _blocks_run(tallies))
    return np.where(after[:, None], _mean_shares(shares, block >= tallies.window), shares)


def statistics(
    experiment: Experiment, tallies: Tallies, condition: Array, blocks: Array | bool = True
) -> Array:
    """(statistics, n), as `Experiment.statistics` names them. `blocks` marks the ones to use."""
    late = np.full((len(experiment.dataset.dimensions), len(condition)), np.nan)
    if tallies.shares is not None:
        late = _mean_shares(
            tallies.shares, blocks & (np.arange(len(tallies.run))[:, None] >= _blocks_run(tallies) // 2)
        )
    ratios = [
        np.where(late[a] + late[b] == 0, 0.5, ratio(late[a], late[a] + late[b])) for a, b in experiment.pairs
    ]
    mean_error = ratio(*(x.sum(axis=0, where=blocks) for x in (tallies.wrong, tallies.answered)))
    trials_run = tallies.run.sum(axis=0) / experiment.most_trials[condition]
    return np.array([mean_error, trials_run, *late, *ratios])


def by_condition(values: Array, condition: Array) -> list[Array]:
    """Split the last axis, on which the learners of a condition are adjacent."""
    return np.split(values, np.flatnonzero(np.diff(condition)) + 1, axis=-1)


def condition_means(values: Array, condition: Array) -> Array:
    """Means over the learners who have a value, with the condition axis first."""
    starts, known = np.flatnonzero(np.diff(condition, prepend=-1)), ~np.isnan(values)
    sums = (np.add.reduceat(x, starts, axis=-1, dtype=float) for x in (np.where(known, values, 0), known))
    return np.moveaxis(ratio(*sums), -1, 0)


def quantiles(values: Array, condition: Array, levels: Array = DECILES) -> Array:
    """(conditions, statistics, levels). NumPy's default method would shrink a small sample's tails."""
    quantile = np.nanquantile if np.isnan(values).any() else np.quantile  # the second is much quicker
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a statistic that nobody has
        groups = by_condition(values, condition)
        # Groups of one size take one call, whose overhead would otherwise be a tenth of an evaluation.
        stacks = [np.stack(list(alike)) for _, alike in groupby(groups, np.shape)]
        each = [quantile(x, levels, axis=-1, method="median_unbiased") for x in stacks]
    return np.moveaxis(np.concatenate(each, axis=1), 0, -1)


def moments(values: Array, condition: Array) -> Array:
    """The count, mean and sample SD of each statistic: (conditions, statistics, 3)."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        groups = by_condition(values, condition)
        rows = [
            [np.isfinite(x).sum(axis=1), np.nanmean(x, axis=1), np.nanstd(x, axis=1, ddof=1)] for x in groups
        ]
    return np.array(rows).transpose(0, 2, 1)


def curve_parts(experiment: Experiment, tallies: Tallies, condition: Array) -> Parts:
    curves = {"error": error_curves(tallies)}
    if tallies.shares is not None:
        curves["viewing"] = viewing_curves(tallies, tallies.shares)
    return {part: condition_means(x[: experiment.fitted_blocks], condition) for part, x in curves.items()}


def choices_at_test(
    experiment: Experiment, schedule: Schedule, condition: Array, counted: Array, chosen: Array
) -> Choices:
    """The test trials that `counted` (T, n) marks, from choices or their probabilities (T, categories, n)."""
    t, i = np.nonzero(schedule.is_test & counted)
    keys = condition[i] * len(experiment.dataset.stimuli) + schedule.stimulus[t, i]
    item = np.searchsorted(experiment.test_items, keys)
    _, group, repeats = np.unique(item * len(condition) + i, return_inverse=True, return_counts=True)
    return Choices(item, i, 1 / repeats[group], chosen[t, :, i].T)


def transfer_part(experiment: Experiment, choices: Choices) -> Array:
    """For each test item, the mean over learners of the proportion of their choices of each category."""
    items = len(experiment.test_items)
    sums = np.array([np.bincount(choices.item, choices.weight * row, items) for row in choices.chosen])
    return ratio(sums, np.bincount(choices.item, choices.weight, items)).T
