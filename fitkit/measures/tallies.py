"""Behaviour in the one form that people and simulated learners share: tallies by block, and test choices."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from fitkit.arrays import Array, ratio
from fitkit.measures.experiment import Experiment
from fitkit.measures.schedule import Schedule, values_at
from fitkit.simd.compiling import compiled

Columns = TypeVar("Columns", "Tallies", "Choices")


class Tallies(NamedTuple):
    """What learners did in each block, over the trials that they really ran. The learner axis is last."""

    wrong: Array
    answered: Array
    run: Array
    planned: Array  # trials in the block, run or not
    window: Array  # the block in which the criterion's window began; -1 if it was not met
    shares: Array | None  # (blocks, dimensions, n); NaN where nothing was viewed
    use: Array | None = None  # the same shape: how far their answers went by each, as in `use_of_dimensions`
    looked: Array | None = None  # (blocks, n): the mean number of dimensions that they looked at on a trial
    around_last_error: Array | None = None  # these two are as in `narrowing.py`
    lag: Array | None = None
    consistency: Array | None = None  # (n,). These three are of the test, as in `generalisation.py`
    following: Array | None = None  # (dimensions, n)
    pattern: Array | None = None  # (patterns, n)

    def of_first(self, n: int) -> "Tallies":
        return Tallies._make(x if x is None else x[..., :n] for x in self)


class Choices(NamedTuple):
    """One column for each test trial."""

    item: Array
    learner: Array
    weight: Array  # sums to 1 over one learner's trials with one item
    chosen: Array  # (categories, trials)


def side_by_side(batches: Sequence[Columns]) -> Columns:
    """Join batches along the learner axis."""
    if len(batches) == 1:
        return batches[0]
    columns = zip(*batches, strict=True)
    return type(batches[0])._make(None if x[0] is None else np.concatenate(x, axis=-1) for x in columns)


def shares_of(times: Array) -> Array:
    return ratio(times, times.sum(axis=1, keepdims=True))


def mean_shares(shares: Array, blocks: Array) -> Array:
    """Each learner's mean (dimensions, n) over the marked blocks that have shares."""
    return _marked_means(np.ascontiguousarray(shares), np.ascontiguousarray(blocks))


@compiled
def _marked_means(shares: Array, marked: Array) -> Array:
    blocks, dimensions, n = shares.shape
    totals, counts = np.zeros((dimensions, n)), np.zeros((dimensions, n))
    for b in range(blocks):
        for d in range(dimensions):
            for i in range(n):
                share = shares[b, d, i]
                counted = marked[b, i] & (share == share)
                totals[d, i] += share if counted else 0.0
                counts[d, i] += counted
    for d in range(dimensions):
        for i in range(n):
            totals[d, i] /= counts[d, i]
    return totals


def contrasts_of(
    experiment: Experiment, schedule: Schedule, condition: Array, dtype: DTypeLike = np.float64
) -> Array:
    """Each trial's stimulus on the experiment's contrasts: (T, contrasts, n)."""
    values, _ = experiment.contrasts
    by_contrast = values.reshape(-1, values.shape[-1]).T.astype(dtype)
    return values_at(by_contrast, condition * values.shape[1] + schedule.stimulus)


def use_of_dimensions(
    experiment: Experiment,
    schedule: Schedule,
    contrasts: Array,
    response: Array,
    end: Array,
    tallies: Tallies,
) -> Array:
    """How far the responses (T, n) in each block went by each dimension. It is NaN if none was wrong.

        use = Σ_categories ‖ mean over answers of (the answer is this category) × the dimension's contrasts ‖

    With two categories and two equally common values, that is the size of their mean agreement (±1).
    """
    data, (_, dimension) = experiment.dataset, experiment.contrasts
    belongs = (np.arange(len(data.dimensions))[:, None] == dimension).astype(contrasts.dtype)
    total = sum(
        np.sqrt(belongs @ np.square(schedule.sums(contrasts, end, experiment.blocks, response == category)))
        for category in range(len(data.categories))
    )
    return np.asarray(total / np.where(tallies.wrong > 0, tallies.answered, np.nan)[:, None])


def blocks_run(tallies: Tallies) -> Array:
    last: Array = len(tallies.run) - (tallies.run[::-1] > 0).argmax(axis=0)
    return last


class TrialsAtTest(NamedTuple):
    """The same columns as `Choices`, before any choice is made."""

    row: Array
    item: Array
    learner: Array
    weight: Array

    @classmethod
    def of(
        cls, experiment: Experiment, schedule: Schedule, condition: Array, counted: Array
    ) -> "TrialsAtTest":
        """Those that `counted` (T, n) marks."""
        t, i = np.nonzero(schedule.is_test & counted)
        keys = condition[i] * len(experiment.dataset.stimuli) + schedule.stimulus[t, i]
        item = np.searchsorted(experiment.test_items, keys)
        _, group, repeats = np.unique(item * len(condition) + i, return_inverse=True, return_counts=True)
        return cls(t, item, i, 1 / repeats[group])

    def choices(self, chosen: Array) -> Choices:
        """From choices or their probabilities (T, categories, n)."""
        return Choices(self.item, self.learner, self.weight, chosen[self.row, :, self.learner].T)
