"""Whether the categories change in the course of training, as in a reversal or a shift.

Under probabilistic feedback too, a stimulus has several categories, but in any order. After a reversal they
come in long runs, so its category changes from one meeting to the next far less often than by chance.
"""

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.checks.answered import repeats
from fitkit.data.dataset import Dataset
from fitkit.data.tables.labels import combinations

FAR_LESS = 0.7  # of the changes that chance would give
CLEARLY = 3  # standard errors below those


def is_relabelled(data: Dataset) -> bool:
    rows, rng = data.sequences, np.random.default_rng(0)
    stimulus, category = rows.stimulus.copy(), rows.category.copy()
    if rows.draws:
        drawn = rows.draws.of_row >= 0
        outcome = rows.draws.outcomes(rows.draws.of_row[drawn], rng.random(drawn.sum()))
        stimulus[drawn], category[drawn] = rows.draws.stimulus[outcome], rows.draws.category[outcome]
    order = np.argsort(rows.run + rng.random(len(rows.run)))  # the order within a run means nothing
    order = order[rows.block[order] >= 0]
    learner, stimulus, category = rows.learner[order], stimulus[order], category[order]
    kind = combinations(learner, stimulus)
    if kind.max() > len(kind) / 2:  # stimuli seldom repeat, so those on one side of every median count as one
        if _comes_in_runs(category, learner):  # categories that are taught in turn would look the same
            return False
        sides = (data.stimuli > np.median(data.stimuli, axis=0))[stimulus]
        kind = combinations(learner, *sides.T.astype(int))
    condition = data.condition[learner]
    return any(_comes_in_runs(category[condition == c], kind[condition == c]) for c in np.unique(condition))


def _comes_in_runs(category: Array, group: Array) -> bool:
    now, before = repeats(group)
    changes = np.count_nonzero(category[now] != category[before])
    if not changes:
        return False
    counts = pd.Series(category).groupby([group, category]).size()
    size = counts.groupby(level=0).sum()
    by_chance = float((size - (counts**2).groupby(level=0).sum() / size).sum())
    return bool(changes < min(FAR_LESS * by_chance, by_chance - CLEARLY * np.sqrt(by_chance / 2)))
