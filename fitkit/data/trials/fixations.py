"""Viewing times from a table with a row for each fixation."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, fold
from fitkit.data.study import Study, Viewing
from fitkit.data.tables.filters import filtered
from fitkit.data.tables.joins import rows_for
from fitkit.data.tables.reshaping import filled_down
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_table, with_file_as_subject
from fitkit.data.trials.areas import Viewed, areas_shown, dimensions_of_areas, read_times
from fitkit.data.trials.responses import by_group
from fitkit.errors import InputError, counted

MANY_UNMATCHED = 0.1  # of both the fixations and the trials; either alone has ordinary causes
FEWEST_SEEN = 0.6  # of tracked people's trials; counting afresh in each of two blocks would leave a half


def times_from_fixations(table: Table, study: Study, dimensions: Sequence[str], folder: Path) -> Viewed:
    """With a row for each trial. Its times are NaN if it has no fixation."""
    looks = _read_fixations(table, study, folder)
    trial = _trial_of(looks, table, study)
    if (trial < 0).all():
        raise InputError(
            f"No row of {looks.name} has the subject and trial of a row of {table.name}. Check both."
        )
    if (trial < 0).any():
        looks.note(trial < 0, f"no such trial in {table.name}, so these are left out")
    _check_unmatched(looks, table, study, trial)
    looks, trial = looks.take(trial >= 0), trial[trial >= 0]

    by = study.viewing.by
    if by and by not in looks:
        looks = looks.with_columns({by: table.cells(by)[trial]})
    dimension = _dimension_of(looks, study.viewing, dimensions)
    duration = read_times(looks, looks.required("duration", study.viewing.columns, "viewing.columns"), study)
    inside = dimension >= 0
    times = np.zeros((len(table), len(dimensions)))
    np.add.at(times, (trial[inside], dimension[inside]), duration[inside])
    times[np.bincount(trial, minlength=len(table)) == 0] = np.nan
    of_looks = areas_shown(looks, study.viewing, dimensions)
    if of_looks is None:
        return Viewed(times, None)
    area = np.full(times.shape, -1, of_looks.dtype)
    area[trial] = of_looks
    return Viewed(times, area)


def _check_unmatched(looks: Table, table: Table, study: Study, trial: Array) -> None:
    """Tables that number their trials in different ways leave many trials without a fixation."""
    seen = np.bincount(trial[trial >= 0], minlength=len(table)) > 0
    subject = table.labels(table.required("subject", study.columns)).codes
    tracked = np.isin(subject, subject[seen])
    both_left_over = min((trial < 0).mean(), (~seen).mean()) > MANY_UNMATCHED
    if both_left_over or seen[tracked].mean() < FEWEST_SEEN:
        looks.flag(
            "fixations-unmatched",
            f"{(~seen).sum():,} of the {len(table):,} trials in {table.name} get no fixation. Check that "
            "both tables have the same ids, and count trials alike: either on through the blocks, or afresh "
            "in each. [viewing.columns] names the fixations' own subject, block and trial.",
        )


def _read_fixations(table: Table, study: Study, folder: Path) -> Table:
    source = study.viewing
    looks = read_table(source, folder, table.notes)
    if source.files == study.data.files:  # each row is a fixation, and carries its trial's columns
        looks = filled_down(looks, study.data.fill)
        if not looks.role("subject", study.columns):
            looks = with_file_as_subject(looks)
    # Practice trials may share their numbers with real ones, so the trials' own filter applies here too.
    keep = {header: values for header, values in study.data.keep.items() if header in looks}
    drop = {}
    for header, values in study.data.drop.items():
        # The fixations need not have every value that the trials have, so a lacking one is no slip here.
        if header in looks:
            drop[header] = tuple(x for x in values if looks.labels(header).among([x]).any())
    return filtered(looks, keep | source.keep, drop | source.drop)


def _dimension_of(looks: Table, source: Viewing, dimensions: Sequence[str]) -> Array:
    """The dimension that each fixation was on, or -1."""
    header = looks.required("area", source.columns, "viewing.columns")
    area = looks.labels(header)
    dimension = np.full(len(looks), -1)
    mapping = source.areas or {name: name for name in dimensions}
    for rows, areas in by_group(looks, mapping, source.by, "[viewing] areas"):
        of_area = np.append(dimensions_of_areas(areas, dimensions), -1)  # the last is for any other area
        dimension[rows] = of_area[area.index_in(list(areas))[rows]]
    stray = (dimension < 0) & ~area.among([*MISSING, *source.ignore])
    looks.refuse(
        stray,
        "which is no dimension. Map it under [viewing] areas, or list it under [viewing] ignore.",
        header,
    )
    outside = int((dimension < 0).sum())
    if outside:
        looks.notes.append(f"{looks.name}: left out {counted(outside, 'row')} on no dimension's area.")
    return dimension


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
    trial = rows_for(table, looks, on, advice)

    # Where one table counts from 0 and the other from 1, nearly every fixation finds a trial: the wrong one.
    for role in ("trial", "block", "session"):
        if role not in shared or role in study.viewing.offsets:
            continue
        here, there = shared[role]
        first, first_look = _lowest(table, here), _lowest(looks, there)
        if not abs(first - first_look) >= 1:
            continue
        offset = int(first - first_look)
        if _trials_found(rows_for(table, _shifted(looks, there, offset), on, advice)) > _trials_found(trial):
            looks.flag(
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
