"""The people who have every predictor, with a row for each of them or for each of their tasks."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.analyses.population.formulas import Formula, predictor_table, predictors_in
from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.errors import InputError, counted, listed

FEWEST_PEOPLE = 5


def predictors_of(
    data: Dataset, formulas: Sequence[Formula], flag: str, tests_only: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """The table by subject, and what to say of those who are left out.

    If a predictor changes between a person's tasks, those stand in the order of their names.
    """
    assert data.behaviour and data.traits
    table = predictor_table(data, predictors_in((x.terms for x in formulas), data.traits.headers.values()))
    scored = data.behaviour.answered & ((data.sequences.block < 0) | (not tests_only))
    subjects, answers = table.index.unique(), np.bincount(data.sequences.learner, scored)
    lacking = {
        "gave no answers at test" if tests_only else "gave no answers": ~subjects.isin(
            table.index[answers > 0]
        )
    }
    lacking |= {f"had no value of {name}": subjects.isin(table.index[table[name].isna()]) for name in table}
    warnings = [
        f"{counted(who.sum(), 'person', 'people')} of {len(subjects):,} {why}, and "
        f"{'were' if who.sum() > 1 else 'was'} left out: {listed(subjects[who])}."
        for why, who in lacking.items()
        if who.any()
    ]
    kept = subjects[~np.any(list(lacking.values()), axis=0)]
    if len(kept) < FEWEST_PEOPLE:
        too_few = f"{flag} needs at least {FEWEST_PEOPLE} people, and there are {len(kept)}."
        raise InputError(" ".join([too_few, *warnings]))
    for warning in warnings:
        logging.getLogger("fitkit").warning(warning)

    table = table.iloc[np.argsort(conditions_of(data), kind="stable")]
    changes = (table.groupby(level=0).nunique() > 1).any(axis=None)
    return (table if changes else table[~table.index.duplicated()]).loc[kept], warnings


def conditions_of(data: Dataset) -> Array:
    return np.array(data.conditions, object)[data.condition]


def rows_in(predictors: pd.DataFrame, subjects: Sequence[str] | Array, conditions: Array) -> Array:
    """Each learner's row of the predictors, or −1 for someone who was left out. All their tasks are given."""
    firsts = np.flatnonzero(~predictors.index.duplicated())
    person = predictors.index[firsts].get_indexer(pd.Index(subjects))
    task = pd.Series(pd.factorize(conditions, sort=True)[0]).groupby(person).rank("dense").to_numpy(int) - 1
    return np.where(person < 0, -1, firsts[person] + (0 if predictors.index.is_unique else task))
