"""What is constant for a person, such as an age group or a test score, and so can predict parameters."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, plain
from fitkit.data.table import Labels, Table

GLANCE = 2000  # the rows in which most columns already show that they vary


def read_traits(table: Table, subjects: Sequence[str], learner: Array) -> Table:
    """A row for each distinct subject, in the order of `subjects`. A value may be given on just one trial."""
    codes, names = pd.factorize(np.array(subjects, object))
    person = codes[learner]
    columns, faults = {}, dict(table.faults)
    for key, cells in table.columns.items():
        for rows in (slice(GLANCE), slice(None)):
            stated = _statements(cells[rows], person[rows])
            if len(twice := stated["person"][stated["person"].duplicated()]):
                faults[key] = (
                    f"{table.headers[key]} cannot be a predictor, because it is not constant for a person: "
                    f"subject {names[twice.iloc[0]]} has several values. Give each person one."
                )
                break
        else:
            columns[key] = np.full(len(names), "", object)
            columns[key][stated["person"]] = cells[stated.index]
    first = np.unique(person, return_index=True)[1]
    return replace(table, columns=columns, faults=faults, file=table.file[first], row=table.row[first])


def _statements(cells: Array, person: Array) -> pd.DataFrame:
    """The first row of each distinct value for each person."""
    labels = Labels.of(cells)
    value = pd.factorize(np.array([plain(name) for name in labels.names], object))[0][labels.codes]
    return pd.DataFrame({"person": person, "value": value})[~labels.among(MISSING)].drop_duplicates()


def trait(traits: Table, header: str, missing: Sequence[str], as_groups: bool) -> pd.Series:
    """Each person's number if most cells hold one, and otherwise their group. It is NaN where missing."""
    labels = traits.labels(header)
    given = ~labels.among([*MISSING, *missing])
    if not as_groups and 2 * np.isfinite(traits.try_numbers(header)).sum() > given.sum():
        return pd.Series(traits.numbers(header, missing))
    # Young and young are one group, which goes by its commonest spelling.
    spelling = {plain(name): name for name in pd.Series(labels.text()).value_counts().index[::-1]}
    return pd.Series([spelling[plain(name)] for name in labels.text()], dtype=object).where(given)
