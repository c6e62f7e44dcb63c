"""The trials from which the checks of a reading judge what people did."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitkit.arrays import Array, ratio
from fitkit.data.dataset import Behaviour, Dataset
from fitkit.data.tables.table import Table
from fitkit.errors import counted, listed


def repeats(group: Array) -> tuple[Array, Array]:
    """Each row that has an earlier one of its group, and the latest such row."""
    order = np.argsort(group, kind="stable")
    again = np.diff(group[order]) == 0
    return order[1:][again], order[:-1][again]


@dataclass(frozen=True)
class Answered:
    """The training trials that have an answer, learner after learner."""

    data: Dataset
    table: Table
    row: Array  # in the sequences
    learner: Array
    stimulus: Array
    category: Array
    response: Array
    wrong: Array

    @classmethod
    def of(cls, data: Dataset, behaviour: Behaviour, table: Table) -> "Answered":
        shown = data.sequences
        row = np.flatnonzero((shown.block >= 0) & ~np.isnan(behaviour.wrong))
        columns = shown.learner, shown.stimulus, shown.category, behaviour.response
        learner, stimulus, category, response = (column[row] for column in columns)
        return cls(data, table, row, learner, stimulus, category, response, behaviour.wrong[row].astype(int))

    def per_learner(self, values: Array) -> Array:
        return np.bincount(self.learner, weights=values, minlength=len(self.data.condition))

    @cached_property
    def late(self) -> Array:
        """The second half of each learner's trials."""
        counts = np.bincount(self.learner)
        middle = counts.cumsum() - counts / 2
        return np.asarray(np.arange(len(self.row)) >= middle[self.learner])

    @cached_property
    def chance(self) -> Array:
        """Each learner's accuracy if their late answers had nothing to do with the stimulus."""
        shape = len(self.data.condition), len(self.data.categories)

        def shares(labels: Array) -> Array:
            cells = (self.learner * shape[1] + labels)[self.late & (labels >= 0)]
            counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
            return ratio(counts, counts.sum(axis=1, keepdims=True))

        taught = shares(self.category)
        if (self.response < 0).any():  # only right and wrong are known
            return ratio(np.ones(shape[0]), (taught > 0).sum(axis=1))
        return np.asarray((taught * shares(self.response)).sum(axis=1))

    def header(self, role: str) -> str:
        return self.table.role(role, self.data.study.columns) or role

    def names(self, who: Array) -> str:
        subjects = listed((self.data.subjects[i] for i in np.flatnonzero(who)), 6)
        return f"{who.sum():,} of {counted(len(who), 'learner')} ({subjects})"
