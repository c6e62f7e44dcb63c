"""What is constant within a task, such as an age group, a score or a drug, and so can predict parameters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, plain
from fitkit.data.dataset import Dataset
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.study import Study
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.errors import counted

GLANCE = 2000  # the rows in which most columns already show that they vary
NONE = "none"  # a common name for a control group, so never taken as missing unless the study says so
GROUP_OR_MISSING = frozenset({"na", "n/a", "null"})  # among names, these may be either


def read_traits(table: Table, study: Study, subjects: Sequence[str], learner: Array) -> Table:
    """A row for each learner. A value may be given on just one of a person's trials, or of a task's."""
    person = pd.factorize(np.array(subjects, object))[0]
    condition = table.key(table.role("condition", study.columns) or "")
    columns, faults = {}, dict(table.faults)
    for key, cells in table.columns.items():
        marks = [] if key == condition else [*(MISSING - {NONE}), *study.data.missing]
        for owner in (person, np.arange(len(person))):
            twice, values = _one_for_each(cells, owner[learner], marks)
            if twice is None:
                columns[key] = values[owner]
                break
        else:
            faults[key] = (
                f"{table.headers[key]} cannot be a predictor, because it is not constant for a person in one "
                f"condition: subject {subjects[twice]} has several values. Give each person one."
            )
    first = np.unique(learner, return_index=True)[1]
    return replace(table, columns=columns, faults=faults, file=table.file[first], row=table.row[first])


def _one_for_each(cells: Array, owner: Array, marks: Sequence[str]) -> tuple[Any, Array]:
    """The first owner of several values, or else None and each owner's value."""
    values = np.full(owner.max() + 1, "", object)
    for rows in (slice(GLANCE), slice(None)):
        stated = _statements(cells[rows], owner[rows], marks)
        is_again = ~_is_first(owner[stated])
        if is_again.any():
            return owner[stated][is_again][0], values
    values[owner[stated]] = cells[stated]
    return None, values


def _statements(cells: Array, person: Array, marks: Sequence[str]) -> Array:
    """The first row of each distinct value for each person. Someone with no value keeps their first mark."""
    labels = Labels.of(cells)
    value = pd.factorize(np.array([plain(name) for name in labels.names], object))[0][labels.codes]
    blank, marked = labels.among([""]), labels.among(marks)
    stated = np.flatnonzero(~blank & ~marked)
    stated = stated[_is_first(person[stated].astype(np.int64) * len(labels.names) + value[stated])]
    only_marks = np.flatnonzero(~blank & marked & ~np.isin(person, person[stated]))
    return np.concatenate([stated, only_marks[_is_first(person[only_marks])]])


def _is_first(codes: Array) -> Array:
    is_first = np.zeros(len(codes), bool)
    is_first[np.unique(codes, return_index=True)[1]] = True
    return is_first


def trait(data: Dataset, header: str, as_groups: bool) -> pd.Series:
    """Each learner's number if most cells hold one, and otherwise their group. It is NaN where missing.

    With `as_groups`, as for the conditions, every label is a group.
    """
    assert data.traits
    labels, settings = data.traits.labels(header), data.study.data
    levels = data.traits.levels.get(data.traits.key(header))
    if levels:  # a factor, whose first level is the one that the others are set against
        groups = pd.Series(labels.text()).where(~labels.among(["", *settings.missing]))
        return groups.astype(pd.CategoricalDtype(list(dict.fromkeys([*levels, *groups.dropna()]))))
    if as_groups:
        return _groups(labels, ~labels.among([""]))
    given = ~labels.among([*MISSING, *settings.missing])
    numeric = 2 * np.isfinite(data.traits.try_numbers(header)).sum() > given.sum()
    undeclared = ~labels.among(settings.missing)
    none = labels.among([NONE]) & undeclared
    unclear = none if numeric else labels.among(GROUP_OR_MISSING) & undeclared
    if unclear.any() and "missing-or-label" not in settings.accept:
        label = labels.text()[unclear][0]
        raise FailedCheck(
            "missing-or-label",
            f"{header} is '{label}' for "
            f"{counted(len(set(np.array(data.subjects)[unclear])), 'person', 'people')}. If that marks a "
            f'missing value, say so: [data] missing = ["{label}"]. If it is one of the groups of {header}, '
            'say so: [data] accept = ["missing-or-label"].',
        )
    if numeric and not unclear.any():
        return pd.Series(data.traits.numbers(header, settings.missing))
    return _groups(labels, given | none | unclear)


def _groups(labels: Labels, given: Array) -> pd.Series:
    """Young and young are one group, which goes by its commonest spelling."""
    spelling = {plain(name): name for name in pd.Series(labels.text()).value_counts().index[::-1]}
    return pd.Series([spelling[plain(name)] for name in labels.text()], dtype=object).where(given)
