"""Several learners' trials side by side, with the learner axis last, and the sums over their blocks."""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.measures.experiment import Experiment
from fitkit.simd.compiling import blank, compiled, real_type
from fitkit.simd.lanes import SINGLE_WIDTH
from fitkit.simd.streams import uniforms


class Schedule(NamedTuple):
    """Each array is (T, n). Shorter sequences are padded, with -1 in `row`, `block` and `category`."""

    row: Array  # in the experiment's sequences, before any shuffling
    block: Array
    stimulus: Array
    category: Array

    @classmethod
    def of(cls, experiment: Experiment, people: Array, shown: Array | None = None) -> "Schedule":
        """`shown` has the rows in another order, as from `shuffled_rows`."""
        row = ragged(experiment.sequences.bounds, people)
        return cls(
            row, *(column.take(row if shown is None else shown) for column in experiment.padded_columns)
        )

    @property
    def is_test(self) -> Array:
        return np.logical_and(self.row >= 0, self.block < 0)

    @property
    def whole(self) -> Array:
        """The `end` that takes in every row."""
        return np.full(self.row.shape[1], len(self.row))

    def training(self, end: Array) -> Array:
        """Marks the trials with feedback among each learner's first `end` rows."""
        return np.asarray((self.block >= 0) & (np.arange(len(self.block))[:, None] < end))

    def sums(self, values: Array, end: Array, blocks: int, only: Array | None = None) -> Array:
        """Values (T, ..., n) summed within blocks over each learner's first `end` rows: (blocks, ..., n).

        `only` (T, n) marks the trials that count.
        """
        (t, n), dtype = self.block.shape, real_type(values)
        sums = blank(blocks, *values.shape[1:], dtype=dtype)
        columns = np.ascontiguousarray(values, bool if values.dtype == bool else dtype).reshape(t, -1, n)
        sums.fill(0)
        end, counts = end.astype(np.int32), np.empty(n, np.int32)
        _block_sums(columns[: end.max()], self.block, end, only, counts, sums.reshape(blocks, -1, n))
        return sums

    def counts(self, end: Array, blocks: int) -> Array:
        return self.sums(np.ones(self.block.shape, bool), end, blocks)


def ragged(bounds: Array, which: Array) -> Array:
    """The indices from bounds[i] up to bounds[i + 1] as a column for each i, padded with -1."""
    lengths = bounds[which + 1] - bounds[which]
    steps = np.arange(lengths.max())[:, None]
    return np.where(steps < lengths, bounds[which] + steps, -1)


def values_at(table: Array, which: Array) -> Array:
    """(T, D, n): the columns of a table (D, stimuli) that `which` (T, n) names, laid out for a kernel."""
    values = blank(len(which), len(table), which.shape[1], dtype=table.dtype)
    _look_up(np.ascontiguousarray(table), np.ascontiguousarray(which, np.int32), values)
    return values


@compiled
def _look_up(table: Array, which: Array, values: Array) -> None:
    for t in range(len(values)):
        for d in range(len(table)):
            for i in range(which.shape[1]):
                values[t, d, i] = table[d, which[t, i]]


def batch_size(experiment: Experiment) -> int:
    """How many learners to handle at once: enough to hide the cost of a call, within about 16 MB.

    It is an odd multiple of the vector width, so that successive rows do not compete for cache lines.
    """
    data = experiment.dataset
    cells = np.diff(experiment.sequences.bounds).max() * (len(data.dimensions) + len(data.categories))
    return SINGLE_WIDTH * (min(int(2**21 // cells), 680) // SINGLE_WIDTH | 1)


def shuffled_rows(experiment: Experiment, people: Array, keys: Array) -> Array:
    """(T, n): these people's rows, shuffled by a key for each wherever their order is unknown."""
    rows = ragged(experiment.sequences.bounds, people)
    if experiment.sequences.in_order:
        return rows
    shuffled = np.empty_like(rows)
    _rank_by_luck(rows, np.asarray(experiment.sequences.run, np.int64), uniforms(keys, len(rows)), shuffled)
    return shuffled


@compiled
def _rank_by_luck(rows: Array, run: Array, luck: Array, shuffled: Array) -> None:
    """Each row goes after those of its run that drew lower numbers. In short runs, counting beats sorting."""
    trials, n = rows.shape
    runs, place = np.empty((trials, n), np.int64), np.empty((trials, n), np.int64)
    for t in range(trials):
        for i in range(n):
            runs[t, i], place[t, i] = run[rows[t, i]] if rows[t, i] >= 0 else -1 - t, t
        for earlier in range(t - 1, -1, -1):
            is_any_in_run = False
            for i in range(n):
                in_run = runs[earlier, i] == runs[t, i]
                swapped = np.int64(in_run & (luck[earlier, i] > luck[t, i]))
                place[earlier, i] += swapped
                place[t, i] -= swapped
                is_any_in_run |= in_run
            if not is_any_in_run:
                break
    for t in range(trials):
        for i in range(n):
            shuffled[place[t, i], i] = rows[t, i]


@compiled
def _block_sums(
    values: Array, block: Array, end: Array, only: Array | None, counts: Array, sums: Array
) -> None:
    (trials, columns, n), zero = values.shape, sums.dtype.type(0)
    for t in range(trials):
        b, apart = block[t, 0], np.int32(0)
        for i in range(n):
            apart = np.int32(apart | (block[t, i] ^ b))
            counts[i] = np.int32(t) < end[i]
        if only is not None:
            for i in range(n):
                counts[i] &= only[t, i]
        for v in range(columns):
            if not apart and b >= 0:  # all are in one block, which is the usual case and vectorises
                for i in range(n):
                    value = sums.dtype.type(values[t, v, i])
                    sums[b, v, i] += value if counts[i] else zero
            else:
                for i in range(n):
                    if block[t, i] >= 0 and counts[i]:
                        sums[block[t, i], v, i] += values[t, v, i]
