"""Tables that do not come with one full row for each trial, brought into that shape."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, header_of
from fitkit.data.study import Study
from fitkit.data.tables.files import PLACEHOLDER
from fitkit.data.tables.labels import Labels, combinations
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, counted, listed


def with_merged_columns(table: Table, rules: Mapping[str, Sequence[str]], missing: Sequence[str]) -> Table:
    """With a new column for each rule, from the first of its columns that has a value.

    A mark such as NA gives way to a value, and a blank to either. `missing` has the study's own marks.
    """
    added = {}
    for name, headers in rules.items():
        emptiness = [_emptiness(table.labels(header), missing) for header in headers]
        cells = np.array([table.cells(header) for header in headers], dtype=object)
        added[name] = cells[np.argmin(emptiness, axis=0), np.arange(len(table))]
    return table.with_columns(added)


def with_one_condition(table: Table, named: str | tuple[str, ...] | None) -> Table:
    """With a column for a condition that several make up, as in 'hint 2', once the table has them all."""
    if not (isinstance(named, tuple) and named and all(header in table for header in named)):
        return table
    labels = [table.filled(header).text() for header in named]
    return table.with_columns({str(header_of(named)): reduce(lambda a, b: a + " " + b, labels)})


def _emptiness(labels: Labels, missing: Sequence[str] = ()) -> Array:
    """0 for a value, 1 for a mark such as NA, and 2 for a blank."""
    return np.asarray(labels.among([*MISSING, *missing]).astype(int) + labels.among([""]))


def filled_down(table: Table, headers: Sequence[str]) -> Table:
    """With each blank cell of these columns taking the value above it in its file."""
    filled = {}
    for header in headers:
        given = ~table.labels(header).among([""]) | (np.diff(table.file, prepend=-1) != 0)
        filled[header] = table.cells(header)[np.maximum.accumulate(np.arange(len(table)) * given)]
    return table.with_columns(filled)


def lengthened(table: Table, patterns: Mapping[str, str]) -> Table:
    """A row for each trial, from a column for each. `{"response": "r{trial}"}` stacks r1, r2, and so on."""
    if not patterns:
        return table
    counters = PLACEHOLDER.findall(next(iter(patterns.values())))
    found = {name: _numbered_headers(table, pattern, counters) for name, pattern in patterns.items()}
    numbers = sorted({number for headers in found.values() for number in headers})
    blank = np.full(len(table), "", dtype=object)
    columns = {
        name: np.column_stack([table.cells(headers[x]) if x in headers else blank for x in numbers]).ravel()
        for name, headers in found.items()
    }
    columns |= dict(zip(counters, np.tile(numbers, (len(table), 1)).T, strict=True))
    rest = table.without([header for headers in found.values() for header in headers.values()])
    return rest.take(np.arange(len(table)).repeat(len(numbers))).with_columns(columns)


def _numbered_headers(table: Table, pattern: str, counters: list[str]) -> dict[tuple[int, ...], str]:
    form = r"(\d+)".join(map(re.escape, PLACEHOLDER.split(pattern)[::2]))
    matches = (re.fullmatch(form, header, re.IGNORECASE) for header in table.headers.values())
    found = {tuple(map(int, match.groups())): match[0] for match in matches if match}
    if not found or not counters or PLACEHOLDER.findall(pattern) != counters:
        raise InputError(
            f"[data] wide: '{pattern}' must match headers of {table.name}, with {{trial}} or {{block}} in "
            f"place of their numbers, and alike in every pattern. They are {listed(table.headers.values())}."
        )
    return found


def one_row_a_trial(table: Table, study: Study) -> Table:
    """Apply `[data] combine`.

    The subject, condition, session and block tell trials apart too, if filled in.
    """
    if not study.data.combine:
        return table
    roles = (table.role(role, study.columns) for role in ("subject", "condition", "session", "block"))
    # A column that only some of a trial's rows fill in cannot tell trials apart.
    keys = [header for header in roles if header and "" not in table.labels(header).names]
    codes = [table.filled(header).codes for header in (*keys, *study.data.combine)]
    trials = with_combined_rows(table, combinations(*codes))
    table.notes.append(
        f"{table.name}: combine made {counted(len(trials), 'trial')} of {counted(len(table), 'row')}."
    )
    return trials


def with_combined_rows(table: Table, trial: Array) -> Table:
    """One row for each trial, with what its rows say. A column on which they disagree cannot be used."""
    columns, faults = {}, {}
    for key, cells in table.columns.items():
        labels = table.labels(table.headers[key])
        emptiness = _emptiness(labels)
        best = pd.Series(emptiness).groupby(trial).idxmin().to_numpy()
        clash = (emptiness == 0) & (labels.codes != labels.codes[best][trial])
        if clash.any():
            faults[key] = (
                f"{table.where(trial == trial[clash][0])}: [data] combine makes these one trial, but they "
                f"differ in {table.headers[key]}. Add the column that tells them apart to combine, or leave "
                "the extra rows out with [data] drop."
            )
        else:
            columns[key] = cells[best]
    first_row = np.unique(trial, return_index=True)[1][trial]
    later = first_row != np.arange(len(table))
    first = table.leaving(later, "[data] combine, as part of another row", table.place[first_row[later]])
    return replace(first, columns=columns, faults=table.faults | faults)
