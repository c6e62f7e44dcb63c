"""Summaries over the individuals in each condition. The individuals' axis is last, in order of condition."""

import warnings
from itertools import groupby

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.data.dataset import DECILES


def by_condition(values: Array, condition: Array) -> list[Array]:
    return np.split(values, np.flatnonzero(np.diff(condition)) + 1, axis=-1)


def condition_means(values: Array, condition: Array) -> Array:
    """Means over the individuals who have a value, with the condition axis first."""
    starts, known = np.flatnonzero(np.diff(condition, prepend=-1)), ~np.isnan(values)
    sums = (np.add.reduceat(x, starts, axis=-1, dtype=float) for x in (np.where(known, values, 0), known))
    return np.moveaxis(ratio(*sums), -1, 0)


def deciles(values: Array, condition: Array) -> Array:
    """(conditions, statistics, 9). NumPy's default method would shrink a small sample's tails."""
    quantile = np.nanquantile if np.isnan(values).any() else np.quantile  # the second is much quicker
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a statistic that nobody has
        # Groups of one size take one call, whose overhead would otherwise be a tenth of an evaluation.
        stacks = [np.stack(list(alike)) for _, alike in groupby(by_condition(values, condition), np.shape)]
        each = [quantile(x, DECILES, axis=-1, method="median_unbiased") for x in stacks]
    return np.moveaxis(np.concatenate(each, axis=1), 0, -1)


def moments(values: Array, condition: Array) -> Array:
    """The count, mean and sample SD of each statistic: (conditions, statistics, 3)."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        groups = by_condition(values, condition)
        rows = [
            [np.isfinite(x).sum(axis=1), np.nanmean(x, axis=1), np.nanstd(x, axis=1, ddof=1)] for x in groups
        ]
    return np.array(rows).transpose(0, 2, 1)
