"""A table of group figures, however it is laid out, as a row for each figure."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.aggregates.stretches import STRETCH, span
from fitkit.data.cells import fold
from fitkit.data.study import Study
from fitkit.data.tables.table import Table
from fitkit.errors import listed

VALUES = "observed", "error", "accuracy", "errors", "rating"
LABELS = "condition", *STRETCH, "item", "response"
ROLES = *LABELS, *VALUES, "n", "observations"


def with_own_headers(table: Table, study: Study) -> Table:
    """With each column under its role's name, and with any `stimulus` as the item."""
    headers = {role: table.role(role, study.columns) for role in ROLES}
    found = {role: header for role, header in headers.items() if header}
    if "item" not in found:
        stimulus = table.role("stimulus", study.columns)
        if stimulus:
            found["item"] = stimulus
    ignored = [role for role in ROLES if role not in found]
    cells = {role: table.cells(header) for role, header in found.items()}
    return table.without([*found.values(), *ignored]).with_columns(cells)


def text_of(table: Table, header: str) -> Array:
    return table.labels(header).text() if header in table else np.full(len(table), "", object)


def rows_by_item(table: Table) -> Array:
    """Which rows are figures by stimulus, and not points of a curve. A curve may count its trials too."""
    item, trial, block = (text_of(table, x) != "" for x in ("item", "trial", "block"))
    keys = pd.MultiIndex.from_arrays([text_of(table, x) for x in ("condition", "block")])
    by_trial = trial & (~block | keys[trial].has_duplicates)
    choices = text_of(table, "response") != ""
    pooled = np.array([len(span(x) or ()) > 1 for x in text_of(table, "block")])
    return np.asarray(item | by_trial | choices | pooled | (~block & (text_of(table, "phase") != "")))


def a_row_for_each_response(table: Table, responses: Sequence[str]) -> Table:
    """Where there is a column for each, headed A or p_A."""
    roles = set(map(fold, ROLES))
    headers = {x: y for x in responses for y in (x, f"p_{x}") if y in table and fold(y) not in roles}
    _check_near_misses(table, [*headers.values()], [f"p_{x}" for x in responses if x not in headers])
    if not headers:
        return table
    responses_of_rows, proportions, given = [], [], []
    for response, header in headers.items():
        values = table.numbers(header)
        refuse_percentages(table, values, header)
        own = np.flatnonzero(text_of(table, header) != "")
        given.append(own)
        responses_of_rows.append(np.full(len(own), response, object))
        proportions.append(values[own].astype(object))
    added = {"response": np.concatenate(responses_of_rows), "observed": np.concatenate(proportions)}
    for header in VALUES[1:]:
        if header in table:
            added[header] = np.full(len(added["response"]), "", object)

    # A row that has a figure of another kind stays too.
    rest = np.flatnonzero(np.any([text_of(table, x) != "" for x in VALUES], axis=0))
    rows = np.concatenate([*given, rest])
    columns = {x: np.concatenate([cells, text_of(table, x)[rest]]) for x, cells in added.items()}
    return table.take(rows).with_columns(columns).take(np.argsort(rows, kind="stable"))


def _check_near_misses(table: Table, used: Sequence[str], wanted: Sequence[str]) -> None:
    """Other columns are no mistake, since a paper's table often has a model's predictions."""
    absent = {fold(x): x for x in (*ROLES, *wanted) if x not in table}
    for header in table.headers.values():
        if fold(header) not in map(fold, (*ROLES, *used)) and not fold(header).endswith(("sd", "se")):
            for meant in get_close_matches(fold(header), absent, n=1, cutoff=0.8):
                table.flag(
                    "misspelt-column", f"the column {header} is not read. Did you mean {absent[meant]}?"
                )


def refuse_percentages(table: Table, values: Array, header: str) -> None:
    advice = "but must be a proportion from 0 to 1. Divide percentages by 100."
    table.refuse((values < 0) | (values > 1), advice, header)


def a_row_for_each_value(table: Table, study: Study) -> tuple[Table, Array, Array]:
    """The rows that have a figure, the column that each one's stands in, and its value."""
    headers = [x for x in VALUES if x in table]
    if not headers:
        raise table.lacking(f"column of figures ({listed(VALUES)})", "Rename one, or name it in a study file")
    values = np.column_stack([table.numbers(x, study.data.missing) for x in headers])
    for header, column in zip(headers, values.T, strict=True):
        if header == "errors":
            table.refuse(column < 0, "but cannot be negative.", header)
        else:
            refuse_percentages(table, column, header)
    if {"error", "accuracy"} <= set(headers):  # they say the same
        values[np.isfinite(values[:, headers.index("error")]), headers.index("accuracy")] = np.nan
    blank = np.isnan(values).all(axis=1)
    table.refuse(blank & blank.all(), f"{listed(headers)} is blank throughout.")
    if blank.any():
        table.note(blank, "there is no figure, so the row is left out")
    row, column = np.nonzero(np.isfinite(values))
    return table.take(row), np.array(headers)[column], values[row, column]
