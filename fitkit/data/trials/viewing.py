"""Viewing times, from a column for each area or from a table with a row for each fixation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING
from fitkit.data.study import Study
from fitkit.data.tables.table import Table
from fitkit.data.trials.areas import Viewed, areas_shown, dimensions_of_areas, read_times
from fitkit.data.trials.fixations import times_from_fixations
from fitkit.data.trials.responses import by_group
from fitkit.errors import listed


def read_viewing(
    table: Table, study: Study, dimensions: Sequence[str], folder: Path, of_groups: bool = False
) -> Viewed | None:
    """Each row's time on each dimension. A row that lacks any of them lacks all, so that shares stay fair.

    `of_groups` says that the rows are a group's means, among which a blank is always a missing figure.
    """
    if study.viewing.files:
        times, area = times_from_fixations(table, study, dimensions, folder)
    else:
        given = _from_columns(table, study, dimensions, "missing" if of_groups else study.viewing.blanks)
        if given is None:
            return None
        times, area = given, areas_shown(table, study.viewing, dimensions)
    blank = np.isnan(times)
    partly = np.asarray(blank.any(axis=1) & ~blank.all(axis=1))
    if partly.any():
        table.note(partly, "some viewing times are missing, so these rows' viewing is left out")
    times[blank.any(axis=1)] = np.nan
    if not np.nansum(times) > 0:
        table.notes.append(f"{table.name}: every viewing time is blank or 0, so viewing is left out.")
        return None
    return Viewed(times, area)


def _from_columns(table: Table, study: Study, dimensions: Sequence[str], blanks: str | None) -> Array | None:
    conventional = {f"view_{name}": name for name in dimensions}
    if not study.viewing.areas and not any(header in table for header in conventional):
        if study.viewing.by:
            table.notes.append("[viewing] by has no effect, because [viewing] has no areas.")
        unused = [header for key, header in table.headers.items() if key.startswith(("view", "dwell"))]
        if unused:
            table.notes.append(
                f"{table.name}: to use {listed(unused, 3)} as viewing times, see [viewing] areas."
            )
        return None
    groups = list(by_group(table, study.viewing.areas or conventional, study.viewing.by, "[viewing] areas"))
    targets = [dimensions_of_areas(areas, dimensions) for _, areas in groups]
    headers = list(dict.fromkeys(header for _, areas in groups for header in areas))
    cells = np.column_stack([read_times(table, header, study) for header in headers])
    used = np.zeros(cells.shape, bool)
    for rows, areas in groups:
        used[rows] = np.isin(headers, list(areas))
    if blanks != "missing":
        cells[_not_looked_at(table, study, headers, np.where(used, cells, np.nan), used)] = 0

    times = np.zeros((len(table), len(dimensions)))
    for (rows, areas), own_targets in zip(groups, targets, strict=True):
        for header, target in zip(areas, own_targets, strict=True):
            times[rows, target] += cells[rows, headers.index(header)]
    return times


def _not_looked_at(table: Table, study: Study, headers: Sequence[str], cells: Array, used: Array) -> Array:
    """The blank cells that mean 0. A pivot table leaves one for each area that a trial has no fixation on.

    That reading is flagged if the table has zeros too, or if an area is blank throughout a file.
    """
    given = ~np.isnan(cells)
    blank: Array = used & np.column_stack([table.labels(header).among(MISSING) for header in headers])
    blank &= given.any(axis=1, keepdims=True)
    if study.viewing.blanks == "zero" or not blank.any():
        return blank
    rows = np.asarray(blank.any(axis=1))
    in_file = pd.DataFrame(given).groupby(table.file).transform("any").to_numpy()
    if (cells == 0).any():
        reason = "other cells say 0"
    elif (blank & ~in_file).any():
        reason = "one area is blank throughout a file"
    else:
        table.note(rows, "a blank viewing time beside one that is given is read as 0, for no look")
        return blank
    table.flag(
        "viewing-blanks",
        f"only some viewing times are given, and {reason}, so it is unclear what a blank means. If the area "
        'was not looked at, set [viewing] blanks = "zero". If it was not measured, set [viewing] blanks = '
        '"missing", which leaves out these rows\' viewing.',
        rows,
    )
    return np.zeros_like(blank)
