"""Viewing times, from a column for each area or from a table with a row for each fixation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, fold, match
from fitkit.data.reshaping import filled_down
from fitkit.data.responses import by_group
from fitkit.data.study import Study
from fitkit.data.table import Table, read_table, with_file_as_subject
from fitkit.errors import InputError, counted, listed, unknown


def read_viewing(
    table: Table, study: Study, dimensions: Sequence[str], folder: Path, of_groups: bool = False
) -> Array | None:
    """Each row's time on each dimension. A row that lacks any of them lacks all, so that shares stay fair.

    `of_groups` says that the rows are a group's means, among which a blank is always a missing figure.
    """
    if study.viewing.files:
        times: Array | None = _from_fixations(table, study, dimensions, folder)
    else:
        times = _from_columns(table, study, dimensions, "missing" if of_groups else study.viewing.blanks)
    if times is None:
        return None
    blank = np.isnan(times)
    partly = np.asarray(blank.any(axis=1) & ~blank.all(axis=1))
    if partly.any():
        table.note(partly, "some viewing times are missing, so these rows' viewing is left out")
    times[blank.any(axis=1)] = np.nan
    if not np.nansum(times) > 0:
        table.notes.append(f"{table.name}: every viewing time is blank or 0, so viewing is left out.")
        return None
    return times


def _times(table: Table, header: str, study: Study) -> Array:
    times = table.numbers(header, study.data.missing)
    table.refuse(
        times < 0, "but a viewing time cannot be negative. Blank it, or list it under [data] missing.", header
    )
    return times


def _targets(areas: dict[str, str], dimensions: Sequence[str]) -> Array:
    """The dimension that each area shows. Every dimension needs an area."""
    targets = match(areas.values(), dimensions)
    for name, target in zip(areas.values(), targets, strict=True):
        if target < 0:
            raise InputError(f"[viewing] areas: {unknown('dimension', name, dimensions)}")
    if unseen := [name for i, name in enumerate(dimensions) if i not in targets]:
        raise InputError(f"[viewing] areas gives no area for {listed(unseen)}. Every dimension needs one.")
    return targets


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
    targets = [_targets(areas, dimensions) for _, areas in groups]
    headers = list(dict.fromkeys(header for _, areas in groups for header in areas))
    cells = np.column_stack([_times(table, header, study) for header in headers])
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

    That reading is in doubt if the table has zeros too, or if an area is blank throughout a file.
    """
    given = ~np.isnan(cells)
    blank = used & np.column_stack([table.labels(header).among(MISSING) for header in headers])
    blank &= given.any(axis=1, keepdims=True)
    if study.viewing.blanks == "zero" or not blank.any():
        return blank
    in_file = pd.DataFrame(given).groupby(table.file).transform("any").to_numpy()
    if (cells == 0).any():
        reason = "other cells say 0"
    elif (blank & ~in_file).any():
        reason = "one area is blank throughout a file"
    else:
        table.note(
            blank.any(axis=1), "a blank viewing time beside one that is given is read as 0, for no look"
        )
        return blank
    table.doubt(
        "viewing-blanks",
        f"only some viewing times are given, and {reason}, so it is unclear what a blank means. If the area "
        'was not looked at, set [viewing] blanks = "zero". If it was not measured, set [viewing] blanks = '
        '"missing", which leaves out these rows\' viewing.',
        blank.any(axis=1),
    )
    return np.zeros_like(blank)


def _from_fixations(table: Table, study: Study, dimensions: Sequence[str], folder: Path) -> Array:
    source = study.viewing
    looks = read_table(source, folder, table.notes)
    if source.files == study.data.files:  # each row is a fixation, and carries its trial's columns
        looks = filled_down(looks, study.data.fill)
        if not looks.role("subject", study.columns):
            looks = with_file_as_subject(looks)
    # Practice trials may share their numbers with real ones, so the trials' own filter applies here too.
    keep, drop = (
        {h: v for h, v in rule.items() if h in looks} for rule in (study.data.keep, study.data.drop)
    )
    # The fixations need not have every value that the trials have, so a lacking one is no slip here.
    drop = {h: tuple(v for v in values if looks.labels(h).among([v]).any()) for h, values in drop.items()}
    looks = looks.filtered(keep | source.keep, drop | source.drop)
    trial = _trial_of(looks, table, study)
    if (trial < 0).all():
        raise InputError(
            f"No row of {looks.name} has the subject and trial of a row of {table.name}. Check both."
        )
    if (trial < 0).any():
        looks.note(trial < 0, f"no such trial in {table.name}, so these are left out")
    looks, trial = looks.take(trial >= 0), trial[trial >= 0]

    header = looks.required("area", source.columns, "viewing.columns")
    area, dimension = looks.labels(header), np.full(len(looks), -1)
    if source.by and source.by not in looks:
        looks = looks.with_columns({source.by: table.cells(source.by)[trial]})
    for rows, areas in by_group(
        looks, source.areas or {x: x for x in dimensions}, source.by, "[viewing] areas"
    ):
        dimension[rows] = np.append(_targets(areas, dimensions), -1)[area.index_in(list(areas))[rows]]
    stray = (dimension < 0) & ~area.among([*MISSING, *source.ignore])
    looks.refuse(
        stray,
        "which is no dimension. Map it under [viewing] areas, or list it under [viewing] ignore.",
        header,
    )
    outside = int((dimension < 0).sum())
    if outside:
        table.notes.append(f"{looks.name}: left out {counted(outside, 'row')} on no dimension's area.")

    duration = _times(looks, looks.required("duration", source.columns, "viewing.columns"), study)
    times = np.zeros((len(table), len(dimensions)))
    np.add.at(times, (trial[dimension >= 0], dimension[dimension >= 0]), duration[dimension >= 0])
    times[np.bincount(trial, minlength=len(table)) == 0] = np.nan
    return times


def _trial_of(looks: Table, table: Table, study: Study) -> Array:
    """The row of the trial table that each fixation belongs to, or -1."""
    shared = _shared_columns(looks, table, study)
    on = dict(shared.values())
    for header in (*study.data.test, *study.data.combine):
        if header in looks and fold(header) not in map(fold, on):
            on[header] = header
    for role, offset in study.viewing.offsets.items():
        if role not in shared:
            raise InputError(f"[viewing] offsets names {role}, but both tables must then have that column.")
        looks = _shifted(looks, shared[role][1], offset)
    advice = f"To match {looks.name} to the trials, give it the block or condition too ([viewing.columns])."
    trial = table.rows_for(looks, on, advice)

    # Where one table counts from 0 and the other from 1, nearly every fixation finds a trial: the wrong one.
    for role in ("trial", "block", "session"):
        if role not in shared or role in study.viewing.offsets:
            continue
        here, there = shared[role]
        first, first_look = _lowest(table, here), _lowest(looks, there)
        if not abs(first - first_look) >= 1:
            continue
        offset = int(first - first_look)
        if _trials_found(table.rows_for(_shifted(looks, there, offset), on, advice)) > _trials_found(trial):
            looks.doubt(
                "fixations-shifted",
                f"{there} starts at {first_look:g}, but at {first:g} in {table.name}, so fixations would go "
                f"to the wrong trials. To line them up, set [viewing] offsets = {{ {role} = {offset} }}.",
            )
    return trial


def _shared_columns(looks: Table, table: Table, study: Study) -> dict[str, tuple[str, str]]:
    """For each role that both tables have, its header among the trials and among the fixations."""
    shared, named = {}, study.viewing.columns
    for role in ("subject", "trial", "block", "condition", "session"):
        needed = role in ("subject", "trial")
        here = table.required(role, study.columns) if needed else table.role(role, study.columns)
        same = here if here and here in looks and getattr(named, role) is None else None
        there = same or looks.role(role, named)
        if here and (there or needed):
            shared[role] = here, there or looks.required(role, named, "viewing.columns")
    return shared


def _lowest(table: Table, header: str) -> float:
    """NaN if the column holds no number."""
    return float(np.fmin.reduce(table.try_numbers(header)))


def _shifted(table: Table, header: str, offset: int) -> Table:
    return table.with_columns({header: table.try_numbers(header) + offset})


def _trials_found(trial: Array) -> int:
    return len(np.unique(trial[trial >= 0]))
