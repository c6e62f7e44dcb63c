"""From a table as it was saved to the rows that count, and the kind of data that they are."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.data.cells import MISSING, fold
from fitkit.data.failed_checks import raise_now
from fitkit.data.study import Filter, Study
from fitkit.data.tables.files import are_crossed
from fitkit.data.tables.filters import filtered
from fitkit.data.tables.joins import joined
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.reshaping import (
    filled_down,
    lengthened,
    one_row_a_trial,
    with_merged_columns,
    with_one_condition,
)
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_file, with_file_as_subject

ID_HEADER = re.compile(r"(participant|subject|subj|sub|ppt)(id|nr|no|number)?|pid")  # as folded


def kind_of(table: Table, study: Study) -> str:
    """Whether the rows are trials, counts for each person and block, or group figures ("curves").

    The first that fits decides: figures by stimulus, with nothing of any person's; a category, response or
    stimulus; counts; an error rate without a subject. Anything else is read as trials, whose reader says
    what is lacking.
    """
    # A named column may come from the stimulus table, so it is not looked for yet.
    present = {role for role, header in study.columns if header or (header is None and role in table)}
    by_item = "observed" in present or (study.design and present & {"item", "stimulus", "response", "errors"})
    if by_item and not present & {"subject", "category", "correct", "n_correct"}:
        return "curves"
    if present & {"category", "response", "stimulus"}:
        return "trials"
    if present & {"n_trials", "n_correct"} or (study.design and {"subject", "correct"} <= present):
        return "counts"
    return "curves" if present & {"error", "accuracy"} and "subject" not in present else "trials"


def prepared(table: Table, study: Study, folder: Path) -> Table:
    """The rows that count, one for each trial, with what the side tables say of them."""
    data = study.data
    figures = study.design and kind_of(table, study) == "curves"
    is_merged = fold(study.columns.subject or "subject") in map(fold, data.merge)  # and so is not there yet
    unnamed = len(table.files) > 1 and not is_merged and not table.role("subject", study.columns)
    if not figures and (unnamed or study.columns.subject == ""):
        table.notes.append(f"{table.name}: there is no subject column, so each file is one subject.")
        if study.columns.subject != "":
            _check_files_as_people(table)
        table = with_file_as_subject(table)
    table = lengthened(filled_down(table, data.fill), data.wide)
    table = with_merged_columns(table, data.merge, data.missing)
    # Instruction rows may have no subject or trial, so the table's own columns filter it before any join.
    keep_early, keep_late = _before_and_after_joins(data.keep, table, study)
    drop_early, drop_late = _before_and_after_joins(data.drop, table, study)
    table = filtered(table, keep_early, drop_early)
    if data.header:
        _check_uneven_rows(table, study)
    table = one_row_a_trial(with_one_condition(table, study.columns.condition), study)
    if data.participant_table:
        table = _with_participants(table, read_file(data.participant_table, folder, data, table.notes), study)
    if data.trial_table:
        table = _with_trial_order(table, read_file(data.trial_table, folder, data, table.notes), study)
    table = filtered(table, keep_late, drop_late)
    if isinstance(study.columns.condition, tuple):
        for header in study.columns.condition:
            table.cells(header)  # which names any that is lacking
    return with_one_condition(table, study.columns.condition)


def _check_uneven_rows(table: Table, study: Study) -> None:
    """Without a header, each kind of row may have its own columns. Past a row's end, its cells are None."""
    lacking = np.sum([pd.isna(cells) for cells in table.columns.values()], axis=0)
    if np.ptp(lacking) == 0:
        return
    rows = lacking > lacking.min()
    failed_check = table.flag(
        "uneven-rows",
        f"{rows.sum():,} of {len(table):,} rows are shorter than the others, so their cells may fall under "
        "the wrong headers. If they are not trials, leave them out with [data] keep or drop. If each kind of "
        "row has its own columns, reshape the files first, as the manual's page on your own data shows.",
        rows,
    )
    raise_now(failed_check, study.data.accept)


def _check_files_as_people(table: Table) -> None:
    """The files' names, or a column of ids, may show that files and people do not go one to one."""
    for key in table.columns:
        if not ID_HEADER.fullmatch(key):
            continue
        header = table.headers[key]
        ids = table.labels(header)
        given = ~ids.among(MISSING)
        file, person = table.file[given], ids.codes[given]
        pairs = len(np.unique(combinations(file, person)))
        if pairs > min(len(np.unique(file)), len(np.unique(person))):
            table.flag(
                "files-are-not-people",
                f"each file would be one subject, but the column {header} divides the rows in another way. "
                f'If it tells people apart, set [columns] subject = "{header}".',
            )
    if are_crossed(table.files):
        table.flag(
            "files-are-not-people",
            "each file would be one subject, but the same part of their names comes back, so a person may "
            'have several. Mark the id in the pattern, as in files = "sub-{subject}_run-{run}.csv". If each '
            'file is one person, say so: [columns] subject = "".',
        )


def _before_and_after_joins(rule: Filter, table: Table, study: Study) -> tuple[Filter, Filter]:
    """A filter's columns that the table has already, and those that a side table may bring."""
    if not (study.data.participant_table or study.data.trial_table):
        return rule, {}
    early = {header: values for header, values in rule.items() if header in table}
    late = {header: values for header, values in rule.items() if header not in table}
    return early, late


def _with_participants(table: Table, people: Table, study: Study) -> Table:
    person = [table.required("subject", study.columns)]
    if study.data.ids_restart:
        person.append(table.required("condition", study.columns))
    usual = [x for key, x in people.headers.items() if ID_HEADER.fullmatch(key) or key == "id"]
    header = study.data.participant_id or (person[0] if person[0] in people or len(usual) != 1 else usual[0])
    if header not in people and not study.data.participant_id:
        raise people.lacking(f"column '{header}'", 'Name its column of ids ([data] participant_id = "...")')
    ids = people.labels(header).text()
    if not any(x.startswith("sub-") for x in table.labels(person[0]).names):  # as BIDS has them there
        ids = np.array([x.removeprefix("sub-") for x in ids], object)
    return joined(table, people.without([header]).with_columns({person[0]: ids}), person)


def _with_trial_order(table: Table, order: Table, study: Study) -> Table:
    trial = table.required("trial", study.columns)
    if trial not in order:
        table.notes.append(f"{order.name} has no column '{trial}', so its rows count as trials 1, 2, ...")
        order = order.with_columns({trial: np.arange(len(order)) + 1})
        last = np.fmax.reduce(table.try_numbers(trial))
        if last < len(order):
            order.flag(
                "trial-table-too-long",
                f"it has {len(order):,} rows, but {trial} never passes {last:g}, so the rest would not be "
                f"used. If {trial} starts again in each block, add the columns block and {trial} here.",
            )
    return joined(table, order, [trial])
