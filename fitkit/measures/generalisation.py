"""How each individual generalises at test. The first two measures are fitkit's own.

Consistency is the share of their answers that agree with their answer on the partner trial of `probes.py`.
How far they follow a dimension is the correlation of their answers with it. For more than two categories or
values, that is the root of the share of the answers' variance that the dimension's contrasts explain.
"""

import numpy as np

from fitkit.arrays import Array
from fitkit.measures.experiment import Experiment
from fitkit.measures.schedule import Schedule
from fitkit.measures.tallies import Tallies
from fitkit.simd.compiling import compiled


def with_test(
    tallies: Tallies, experiment: Experiment, schedule: Schedule, condition: Array, response: Array
) -> Tallies:
    """`response` (T, n) is -1 where there is none. Learners skip the test trials that their person did."""
    probes, data = experiment.probes, experiment.dataset
    if not probes:
        return tallies
    contrasts, dimension = experiment.test_contrasts
    partner = np.where(schedule.row < 0, -1, probes.partner[schedule.row] - schedule.row[0])
    probe_of = np.full((len(data.conditions), len(data.stimuli)), -1)
    for own, stimuli in zip(probe_of, probes.stimuli, strict=True):
        own[stimuli] = np.arange(len(stimuli))
    votes = np.zeros((probe_of.max() + 1, len(data.categories), len(condition)))
    stimulus, response = np.ascontiguousarray(schedule.stimulus), response.astype(np.int32, copy=False)
    consistency, explained = _tally(response, partner, stimulus, condition, contrasts, probe_of, votes)
    following = np.sqrt((np.arange(len(data.dimensions))[:, None] == dimension) @ explained)

    pattern = np.full((len(probes.patterns), len(condition)), np.nan)
    for c in np.unique(condition):
        has_pattern = votes.any(axis=(0, 1)) if len(probes.stimuli[c]) else np.isfinite(explained[0])
        who = np.flatnonzero((condition == c) & has_pattern)
        if len(probes.stimuli[c]):
            pattern[np.ix_(probes.places[c], who)] = _profile(votes[: len(probes.stimuli[c]), :, who])
        elif len(probes.places[c]):
            pattern[np.ix_(probes.places[c], who)] = _highest(following[:, who])
    return tallies._replace(consistency=consistency, following=following, pattern=pattern)


def _highest(values: Array) -> Array:
    """1 at the highest along the first axis. Any that tie divide it."""
    is_highest = values >= values.max(axis=0) - 1e-9
    return np.asarray(is_highest / is_highest.sum(axis=0))


def _profile(votes: Array) -> Array:
    """(patterns, n), from the answers (probes, categories, n) of each kind to each probe."""
    shares = np.ones((1, votes.shape[-1]))
    for own in votes:
        shares = (shares[:, None] * _highest(own)).reshape(len(shares) * len(own), shares.shape[1])
    return shares


@compiled
def _tally(
    response: Array,
    partner: Array,
    stimulus: Array,
    condition: Array,
    contrasts: Array,
    probe_of: Array,
    votes: Array,
) -> tuple[Array, Array]:
    """Consistency (n,), and the share of the variance that each contrast explains (contrasts, n)."""
    (trials, n), size, categories = response.shape, contrasts.shape[2], votes.shape[1]
    consistency, explained = np.full(n, np.nan), np.full((size, n), np.nan)
    counts, sums, squares = np.empty(categories), np.empty((size, categories)), np.empty(size)
    for i in range(n):
        counts[:], sums[:], squares[:], agreed, compared = 0, 0, 0, 0, 0
        for t in range(trials):
            k, other = response[t, i], partner[t, i]
            if other < 0 or k < 0:
                continue
            counts[k] += 1
            if other != t and response[other, i] >= 0:
                agreed, compared = agreed + (response[other, i] == k), compared + 1
            for j, value in enumerate(contrasts[condition[i], stimulus[t, i]]):
                sums[j, k] += value
                squares[j] += value**2
            if probe_of[condition[i], stimulus[t, i]] >= 0:
                votes[probe_of[condition[i], stimulus[t, i]], k, i] += 1
        total = counts.sum()
        if total < 2:
            continue
        consistency[i], of_answers = agreed / compared, total - (counts**2).sum() / total
        for j in range(size):
            mean, products = sums[j].sum() / total, 0.0
            for k in range(categories):
                products += (sums[j, k] - mean * counts[k]) ** 2
            both = of_answers * (squares[j] - total * mean**2)
            explained[j, i] = products / both if both > 1e-9 else 0
    return consistency, explained
