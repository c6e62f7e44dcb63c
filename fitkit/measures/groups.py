"""Summaries over the individuals in each condition. The individuals' axis is last, in order of condition."""

from itertools import pairwise

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import DECILES
from fitkit.simd.compiling import compiled, real_type


def by_condition(values: Array, condition: Array) -> list[Array]:
    return [values[..., first:end] for first, end in pairwise(condition_bounds(condition).tolist())]


def condition_bounds(condition: Array) -> Array:
    """Where each condition starts, and where the last one ends."""
    is_edge = np.ones(len(condition) + 1, bool)
    np.not_equal(condition[1:], condition[:-1], out=is_edge[1:-1])
    return is_edge.nonzero()[0]


def condition_means(values: Array, condition: Array) -> Array:
    """Means over the individuals who have a value, with the condition axis first."""
    rows = np.ascontiguousarray(values, real_type(values)).reshape(-1, len(condition))
    means = _means(rows, condition_bounds(condition))
    return means.reshape(len(means), *values.shape[:-1])


@compiled
def _means(values: Array, bounds: Array) -> Array:
    means = np.empty((len(bounds) - 1, len(values)))
    for c in range(len(means)):
        for row in range(len(values)):
            total, count = 0.0, 0
            for value in values[row, bounds[c] : bounds[c + 1]]:
                total += 0.0 if np.isnan(value) else value
                count += not np.isnan(value)
            means[c, row] = total / count
    return means


def deciles(values: Array, condition: Array) -> Array:
    """(conditions, statistics, 9), over the individuals who have a value.

    They are NumPy's "median_unbiased" quantiles, because its default would shrink a small sample's tails.
    np.nanquantile itself would take longer than a small simulation.
    """
    groups = by_condition(values.astype(float, copy=False), condition)
    return np.array([_quantiles(np.ascontiguousarray(np.sort(group)), DECILES) for group in groups])


@compiled
def _quantiles(ordered: Array, levels: Array) -> Array:
    """Each row is in rising order, with any NaN last."""
    quantiles = np.empty((len(ordered), len(levels)))
    for row in range(len(ordered)):
        last = ordered.shape[1] - 1
        while last > 0 and np.isnan(ordered[row, last]):
            last -= 1
        for q in range(len(levels)):
            place = min(max(levels[q] * (last + 4 / 3) - 2 / 3, 0.0), last)
            below, above = ordered[row, int(place)], ordered[row, min(int(place) + 1, last)]
            quantiles[row, q] = below + (place - int(place)) * (above - below)
    return quantiles


@np.errstate(all="ignore")
def moments(values: Array, condition: Array) -> Array:
    """The count, mean and sample SD of each statistic: (conditions, statistics, 3).

    NumPy's nanmean and nanstd warn where nobody has a value, and threads cannot silence warnings safely.
    """
    rows = []
    for x in by_condition(values, condition):
        count = np.isfinite(x).sum(axis=1)
        mean = np.nansum(x, axis=1) / count
        squares = np.nansum(np.square(x - mean[:, None]), axis=1)
        rows.append([count, mean, np.sqrt(squares / (count - 1).clip(0))])
    return np.array(rows).transpose(0, 2, 1)
