"""The rows that a study file's `keep`, `drop` and `test` pick out."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import plain
from fitkit.data.study import Filter
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, counted, listed


def matching(table: Table, rule: Filter) -> list[Array]:
    """For each column of a rule, the rows that hold one of its values."""
    for header, values in rule.items():
        _note_unmatched(table, header, values)
    return [table.labels(header).among(values) for header, values in rule.items()]


def _note_unmatched(table: Table, header: str, values: Sequence[str]) -> None:
    """A value that no row has is probably misspelt if some row has nearly that value, or none has any."""
    known = set(map(plain, table.labels(header).names))
    named = set(map(plain, values))
    for value in values:
        if not value or plain(value) in known:
            continue
        message = f"no row has {header} = '{value}', which the study file names."
        meant = get_close_matches(plain(value), sorted(known - named), n=1, cutoff=0.75)
        if meant:
            table.flag("unmatched-filter", f"{message} Did you mean '{meant[0]}'? If not, remove it.")
        elif not known & named:
            examples = listed((f"'{x}'" for x in table.labels(header).names), 5)
            table.flag("unmatched-filter", f"{message} The column has {examples}. Correct or remove it.")
        else:
            table.notes.append(f"{table.name}: {message}")


def filtered(table: Table, keep: Filter, drop: Filter) -> Table:
    """The rows that match every column of `keep` and no column of `drop`."""
    if not len(table):
        raise InputError(f"{table.name} has no rows of data.")
    unwanted = {f"keep, on {x}": ~rows for x, rows in zip(keep, matching(table, keep), strict=True)}
    unwanted |= {f"drop, on {x}": rows for x, rows in zip(drop, matching(table, drop), strict=True)}
    rest, kept = table, np.ones(len(table), bool)
    for setting, rows in unwanted.items():
        rest = rest.leaving(rows[kept], f"[data] {setting}")
        kept &= ~rows
    if not kept.any():
        raise InputError(f"{table.name} has no rows left after keep and drop.")
    if not kept.all():
        left_out = counted(len(table) - len(rest), "row")
        table.notes.append(f"{table.name}: keep and drop left out {left_out} of {len(table):,}.")
    return rest
