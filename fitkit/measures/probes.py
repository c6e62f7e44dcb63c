"""What a test can show of each person: which of their trials to compare, and which stimuli make a pattern."""

from itertools import product
from typing import NamedTuple

import numpy as np
import scipy

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset, Sequences
from fitkit.embedding import MANY_DIMENSIONS

MOST_PATTERNS = 256
AT_ONCE = 500  # trials whose distances are held in memory
USUAL = 0.8  # the share of a condition's people who must have answered a stimulus, for it to be a probe


class Probes(NamedTuple):
    """A pattern is someone's usual answer to each of their condition's probes, which it never taught.

    Where there are none that nearly all answered, or too many, it is the dimension that they follow most.
    """

    partner: Array  # for each test row that was answered, the row to compare it with; -1 for any other row
    stimuli: list[Array]  # each condition's probes, which may be none
    patterns: list[str]  # those of all conditions
    places: list[Array]  # of each condition's own among them

    @classmethod
    def of(cls, data: Dataset, rows: Sequences, given_row: Array) -> "Probes | None":
        """None unless the data have single people's answers at test."""
        if not data.behaviour or not data.sequences.in_order:
            return None
        answered = (rows.block < 0) & (data.behaviour.response[given_row] >= 0)
        if not answered.any():
            return None
        partner = np.full(len(answered), -1)
        for own in np.split(np.flatnonzero(answered), np.flatnonzero(np.diff(rows.learner[answered])) + 1):
            partner[own] = own[_partners(data, rows.stimulus[own])]
        stimuli = [_probes(data, rows, answered, c) for c in range(len(data.conditions))]
        each = [_patterns(data, len(x)) for x in stimuli]
        patterns = list(dict.fromkeys(x for own in each for x in own))
        return cls(
            partner, stimuli, patterns, [np.array([patterns.index(x) for x in own], int) for own in each]
        )


def _partners(data: Dataset, stimulus: Array) -> Array:
    """For each of one person's trials: the next with the same stimulus, or else with the most similar one."""
    values, nominal = data.stimuli[stimulus], np.array([bool(x.levels) for x in data.dimensions])
    trials, partners = np.arange(len(stimulus)), []
    for some in np.array_split(trials, len(trials) // AT_ONCE + 1):
        if data.pictures:
            apart = data.pictures.embedding.squared[
                np.ix_(values[some, 0].astype(int), values[:, 0].astype(int))
            ]
        else:
            apart = scipy.spatial.distance.cdist(
                values[some][:, ~nominal], values[:, ~nominal], "sqeuclidean"
            )
            apart += sum(x[some, None] != x for x in values.T[nominal])
        later = (trials - some[:, None]) % len(trials)  # and round again from the start
        apart = np.where(later, apart, np.inf)
        is_nearest = apart <= apart.min(axis=1, keepdims=True) * (1 + 1e-9)
        partners.append(np.where(is_nearest, later, len(trials)).argmin(axis=1))
    return np.concatenate(partners)


def _probes(data: Dataset, rows: Sequences, answered: Array, condition: int) -> Array:
    """In the order of their descriptions."""
    own = data.condition[rows.learner] == condition
    people, stimuli = np.unique([rows.learner[own & answered], rows.stimulus[own & answered]], axis=1)
    novel = np.setdiff1d(stimuli, rows.stimulus[own & (rows.block >= 0)])
    probes = novel[np.bincount(stimuli)[novel] >= USUAL * len(set(people.tolist()))]
    if 2 * len(probes) < len(novel) or len(data.categories) ** len(probes) > MOST_PATTERNS:
        return np.empty(0, int)
    return np.asarray(probes[np.argsort(data.describe(probes), kind="stable")])


def _patterns(data: Dataset, probes: int) -> list[str]:
    if not probes:
        return list(data.dimension_names) if 1 < len(data.dimensions) <= MANY_DIMENSIONS else []
    between = "" if max(map(len, data.categories)) == 1 else "/"
    return [between.join(x) for x in product(data.categories, repeat=probes)]
