"""From a table as it was saved to the rows that count, and the kind of data that they are."""

import re
from pathlib import Path

import numpy as np

from fitkit.data.cells import MISSING, fold
from fitkit.data.study import Filter, Study
from fitkit.data.tables.filters import filtered
from fitkit.data.tables.joins import joined
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.reshaping import filled_down, lengthened, one_row_a_trial, with_merged_columns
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
    if present & {"n_trials", "n_correct"}:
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
            _doubt_files_as_people(table)
        table = with_file_as_subject(table)
    table = with_merged_columns(
        lengthened(filled_down(table, data.fill), data.wide), data.merge, data.missing
    )
    # Instruction rows may have no subject or trial, so the table's own columns filter it before any join.
    keep_early, keep_late = _before_and_after_joins(data.keep, table, study)
    drop_early, drop_late = _before_and_after_joins(data.drop, table, study)
    table = one_row_a_trial(filtered(table, keep_early, drop_early), study)
    if data.participant_table:
        table = _with_participants(table, read_file(data.participant_table, folder, data, table.notes), study)
    if data.trial_table:
        table = _with_trial_order(table, read_file(data.trial_table, folder, data, table.notes), study)
    return filtered(table, keep_late, drop_late)


def _doubt_files_as_people(table: Table) -> None:
    """A column of ids may show that a file has several people, or that a person has several files."""
    for key in table.columns:
        if not ID_HEADER.fullmatch(key):
            continue
        header = table.headers[key]
        ids = table.labels(header)
        given = ~ids.among(MISSING)
        file, person = table.file[given], ids.codes[given]
        pairs = len(np.unique(combinations(file, person)))
        if pairs > min(len(np.unique(file)), len(np.unique(person))):
            table.doubt(
                "files-are-not-people",
                f"each file would be one subject, but the column {header} divides the rows in another way. "
                f'If it tells people apart, set [columns] subject = "{header}".',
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
    return joined(table, people, person)


def _with_trial_order(table: Table, order: Table, study: Study) -> Table:
    trial = table.required("trial", study.columns)
    if trial not in order:
        table.notes.append(f"{order.name} has no column '{trial}', so its rows count as trials 1, 2, ...")
        order = order.with_columns({trial: np.arange(len(order)) + 1})
        last = np.fmax.reduce(table.try_numbers(trial))
        if last < len(order):
            order.doubt(
                "trial-table-too-long",
                f"it has {len(order):,} rows, but {trial} never passes {last:g}, so the rest would not be "
                f"used. If {trial} starts again in each block, add the columns block and {trial} here.",
            )
    return joined(table, order, [trial])
