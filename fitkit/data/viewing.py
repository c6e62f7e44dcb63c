"""Viewing times, from a column for each area or from a table with a row for each fixation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, fold, match
from fitkit.data.reshaping import filled_down
from fitkit.data.responses import by_group
from fitkit.data.study import Study
from fitkit.data.table import Table, read_table, with_file_as_subject
from fitkit.errors import InputError, counted, listed, unknown


def read_viewing(table: Table, study: Study, dimensions: Sequence[str], folder: Path) -> Array | None:
    """Each row's time on each dimension. A row that lacks any of them lacks all, so that shares stay fair."""
    if study.viewing.files:
        times: Array | None = _from_fixations(table, study, dimensions, folder)
    else:
        times = _from_columns(table, study, dimensions)
    if times is None:
        return None
    blank = np.isnan(times)
    if (partly := np.asarray(blank.any(axis=1) & ~blank.all(axis=1))).any():
        table.note(
            partly,
            "only some viewing times are given, so these rows' viewing is left out. Write 0 for no look",
        )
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


def _from_columns(table: Table, study: Study, dimensions: Sequence[str]) -> Array | None:
    conventional = {f"view_{name}": name for name in dimensions}
    if not study.viewing.areas and not any(header in table for header in conventional):
        if study.viewing.by:
            table.notes.append("[viewing] by has no effect, because [viewing] has no areas.")
        if unused := [header for key, header in table.headers.items() if key.startswith(("view", "dwell"))]:
            table.notes.append(
                f"{table.name}: to use {listed(unused, 3)} as viewing times, see [viewing] areas."
            )
        return None
    times = np.zeros((len(table), len(dimensions)))
    columns: dict[str, Array] = {}
    for rows, areas in by_group(
        table, study.viewing.areas or conventional, study.viewing.by, "[viewing] areas"
    ):
        for header, target in zip(areas, _targets(areas, dimensions), strict=True):
            if header not in columns:
                columns[header] = _times(table, header, study)
            times[rows, target] += columns[header][rows]
    return times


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
    if outside := int((dimension < 0).sum()):
        table.notes.append(f"{looks.name}: left out {counted(outside, 'row')} on no dimension's area.")

    duration = _times(looks, looks.required("duration", source.columns, "viewing.columns"), study)
    times = np.zeros((len(table), len(dimensions)))
    np.add.at(times, (trial[dimension >= 0], dimension[dimension >= 0]), duration[dimension >= 0])
    times[np.bincount(trial, minlength=len(table)) == 0] = np.nan
    return times


def _trial_of(looks: Table, table: Table, study: Study) -> Array:
    """The row of the trial table that each fixation belongs to, or -1."""
    on = {}
    for role in ("subject", "trial", "block", "condition", "session"):
        needed = role in ("subject", "trial")
        here = table.required(role, study.columns) if needed else table.role(role, study.columns)
        same = here if here and here in looks and getattr(study.viewing.columns, role) is None else None
        there = same or looks.role(role, study.viewing.columns)
        if here and (there or needed):
            on[here] = there or looks.required(role, study.viewing.columns, "viewing.columns")
    on |= {
        header: header
        for header in (*study.data.test, *study.data.combine)
        if header in looks and fold(header) not in map(fold, on)
    }
    advice = f"To match {looks.name} to the trials, give it the block or condition too ([viewing.columns])."
    return table.rows_for(looks, on, advice)
