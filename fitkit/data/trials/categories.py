"""Each row's category, and whether it is a test trial."""

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, fold
from fitkit.data.checks.lookalikes import check_lookalikes
from fitkit.data.limits import check_limit
from fitkit.data.study import Study
from fitkit.data.tables.filters import matching
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, listed


def read_categories(table: Table, study: Study) -> tuple[Labels, Array]:
    """Each row's category, with -1 for none, and whether the row is a test trial."""
    header = table.required("category", study.columns)
    labels = table.labels(header)
    check_limit("categories", len(labels.names), f"{table.name}, column {header}")
    test = _marked_as_test(table, study) | _without_feedback(table, study)
    # A label such as NA is a category like any other, unless only test trials have it.
    marks = {name for name in labels.names if name.casefold() in MISSING}
    # Where the category column itself marks the tests, that mark means that there is no right answer.
    own_marks = [x for key, rule in study.data.test.items() if fold(key) == fold(header) for x in rule]
    taught = {labels.names[code] for code in np.unique(labels.codes[~test])}
    blank = labels.among(["", *study.data.missing, *own_marks, *(marks - taught)])
    if (blank & ~test).any():
        table.note(blank & ~test, f"no {header}, so these are test trials, without feedback")
    found = Labels.of(labels.text()[~blank])
    if len(found.names) < 2 or (test | blank).all():
        raise InputError(
            f"{table.name}: {header} must give at least two categories, on trials with feedback."
        )
    suspect = marks & set(found.names)
    if suspect and len(found.names) > 2:
        advice = "If it marks test trials, list it under [data] missing."
        response, rows = table.role("response", study.columns), labels.among(suspect)
        is_chosen = response and table.labels(response).among(suspect)[rows].mean() > 0.25
        mend = {} if is_chosen else {"data.missing": [*study.data.missing, *sorted(suspect)]}
        table.flag(
            "missing-or-label", f"'{listed(sorted(suspect))}' is read as a category. {advice}", mend=mend
        )
    check_lookalikes(table, header, found)
    codes = np.full(len(table), -1)
    codes[~blank] = found.codes
    return Labels(codes, found.names), test | blank


def _marked_as_test(table: Table, study: Study) -> Array:
    test = np.zeros(len(table), bool)
    for rows in matching(table, study.data.test):
        test |= rows
    if study.data.test and not test.any():
        table.flag("unmatched-filter", "[data] test marks no row, so every trial would teach. Correct it.")
    return test


def _without_feedback(table: Table, study: Study) -> Array:
    header = table.role("feedback", study.columns)
    if not header:
        return np.zeros(len(table), bool)
    given = table.yes_or_no(header)
    advice = 'Say 1 or 0 for whether feedback was given, or ignore the column: [columns] feedback = "".'
    is_content = table.labels(header).among(["correct", "incorrect", "wrong"]).any()
    if is_content and not study.columns.feedback:
        table.refuse(np.ones(len(table), bool), f"which looks like the feedback's content. {advice}", header)
    if table.labels(header).among(["incorrect", "wrong"]).any():
        table.flag(
            "feedback-is-accuracy",
            f"{header} says what the feedback was, so every trial that was called wrong would be taken for a "
            f"test trial. {advice}",
        )
    table.refuse(np.isnan(given), f"{header} is blank. {advice}")
    if not given.all():
        table.note(given == 0, f"{header} says that there was none, so these are test trials")
    return np.asarray(given == 0)
