"""Whether conditions differ in the strategies that people use."""

import numpy as np
import pandas as pd

from fitkit.analyses.strategies.bounds import STRATEGIES
from fitkit.arrays import Array, holm
from fitkit.fitting.verdict import SURE

SHUFFLES = 9999


def differences(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A test for each window that has several conditions, with Holm's correction.

    The statistic is Pearson's chi-squared, on the counts of sure verdicts. Uncertain ones are mostly noise,
    and a test of everyone's weights would find a difference where one group is only noisier. Its distribution
    comes from shuffling the conditions, which needs no least count in a cell. Someone who did several
    conditions is shuffled among their own.
    """
    rows = []
    for window, own in table.groupby("window"):
        if own["condition"].nunique() > 1:
            statistics = _chi_squared(own[STRATEGIES].to_numpy() >= SURE, _shuffled(own, rng))
            rows.append(
                (window, own["subject"].nunique(), statistics[0], np.mean(statistics >= statistics[0] - 1e-9))
            )
    tests = pd.DataFrame(rows, columns=["window", "people", "chi_squared", "p_uncorrected"])
    return tests.assign(p=holm(tests["p_uncorrected"].to_numpy(float)))


def _shuffled(rows: pd.DataFrame, rng: np.random.Generator) -> Array:
    """(1 + SHUFFLES, rows) of conditions, of which the first are the real ones."""
    condition, person = (pd.factorize(rows[x])[0] for x in ("condition", "subject"))
    stratum = np.where(np.bincount(person)[person] > 1, person, -1)
    shuffled = np.tile(condition.astype(np.int16), (1 + SHUFFLES, 1))
    for own in (stratum == x for x in np.unique(stratum)):
        shuffled[1:, own] = rng.permuted(shuffled[1:, own], axis=1)
    return shuffled


def _chi_squared(verdicts: Array, conditions: Array) -> Array:
    """For each row of `conditions`. `verdicts` (people, strategies) marks each person's, if they have one."""
    total, shares = np.zeros(len(conditions)), verdicts.sum(axis=0) / max(verdicts.sum(), 1)
    for c in np.unique(conditions[0]):
        observed = (conditions == c) @ verdicts.astype(float)
        expected = observed.sum(axis=1, keepdims=True) * shares
        total += (np.square(observed - expected) / expected.clip(1e-9)).sum(axis=1)
    return total
