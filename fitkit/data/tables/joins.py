"""Rows of one table looked up in another, such as a table of stimuli or of participants."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, fold
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.table import Table


def rows_for(lookup: Table, table: Table, on: Mapping[str, str], advice: str) -> Array:
    """For each row of `table`, the one row of `lookup` with its keys, or -1.

    `on` maps each key's header in `lookup` to its header in `table`.
    """
    offered, wanted = [], []
    for in_lookup, in_table in on.items():
        labels = lookup.labels(in_lookup)
        offered.append(labels.codes)
        wanted.append(table.labels(in_table).index_in(labels.names))
    keys = pd.MultiIndex.from_arrays(offered)
    lookup.refuse(keys.duplicated(keep=False), f"the same {' and '.join(on)} more than once. {advice}")
    return keys.get_indexer(pd.MultiIndex.from_arrays(wanted))


def joined(table: Table, lookup: Table, on: Sequence[str]) -> Table:
    """The table, with the columns that only the lookup table has."""
    shared = [x for key, x in lookup.headers.items() if key in table.columns and key in lookup.columns]
    keys = _deciding_columns(lookup, on, shared)
    if keys != list(on):
        table.notes.append(f"{lookup.name}: its rows are matched to the trials by {' and '.join(keys)}.")
    advice = "Give each one row, or give the column that tells them apart the same header in both tables."
    rows = rows_for(lookup, table, {header: header for header in keys}, advice)
    among = f" for its {' and '.join(keys[1:])}" if keys[1:] else ""
    table.refuse(rows < 0, f"which has no row in {lookup.name}{among}. Add it there.", on[0])
    for header in shared:
        _check_disagreement(table, lookup, header, rows)
    new_keys = [key for key in lookup.columns if key not in table.headers]
    table = replace(table, levels=lookup.levels | table.levels)
    return table.with_columns({lookup.headers[key]: lookup.columns[key][rows] for key in new_keys})


def _deciding_columns(lookup: Table, on: Sequence[str], shared: Sequence[str]) -> list[str]:
    """`on`, and any shared columns that tell its rows apart, as when a stimulus differs by session."""
    keys = list(on)
    session_and_block_first = sorted(shared, key=lambda header: fold(header) not in ("session", "block"))
    for header in session_and_block_first:
        groups = combinations(*(lookup.labels(key).codes for key in keys))
        finer_groups = combinations(groups, lookup.labels(header).codes)
        if finer_groups.max() > groups.max():
            keys.append(header)
    return keys


def _check_disagreement(table: Table, lookup: Table, header: str, rows: Array) -> None:
    own, looked_up = table.labels(header), lookup.labels(header)
    differ = (own.index_in(looked_up.names) != looked_up.codes[rows]) & ~own.among(MISSING)
    if not differ.any():
        return
    if np.array_equal(table.try_numbers(header), lookup.try_numbers(header)[rows]):  # as 0.5 and .50
        return
    table.flag(
        "tables-disagree",
        f"{header} differs from that in {lookup.name}, which would not be used. Correct one, or rename the "
        "column if the two mean different things.",
        differ,
    )
