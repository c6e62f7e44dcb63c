"""What people answered: category labels, keys that stand for them, or only right and wrong."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, NO, NO_ANSWER, YES, match
from fitkit.data.dataset import Sequences
from fitkit.data.study import Study
from fitkit.data.tables.filters import matching
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, counted, listed, unknown

# A column of accuracy may differ from the responses now and then, as when a late answer was scored as wrong.
WIDE_DISAGREEMENT = 0.1  # of one learner's trials
FEWEST_CLASHES = 3


def by_group(
    table: Table, mapping: Mapping[str, Any], by: str | None, key: str
) -> Iterator[tuple[Array, dict[str, str]]]:
    """The rows that each counterbalanced mapping covers, with that mapping."""
    if by is None:
        yield np.ones(len(table), bool), dict(mapping)
        return
    group = table.labels(by).index_in(list(mapping))
    table.refuse(group < 0, f"for which the study file has no {key}. Add them.", by)
    for i, own in enumerate(mapping.values()):
        yield group == i, own


def with_categories(table: Table, study: Study) -> Table:
    """Turn a column of correct keys into categories, or work them out from two-choice responses."""
    header = table.role("category", study.columns)
    if header and study.responses.keys and _holds_keys(table, header, study):
        table.notes.append(
            f"{table.name}: {header} holds the correct key, so [responses] keys applies to it too."
        )
        return table.with_columns({header: _answers(table, header, study).text()})
    response, correct = table.role("response", study.columns), table.role("correct", study.columns)
    if study.responses.keys and not response:
        table.notes.append("[responses] keys has no effect, because there is no column of responses.")
    if header or not (response and correct):
        return table
    answers = _answers(table, response, study)
    right = table.yes_or_no(correct, study.data.missing)
    names = [name for name in answers.names if name.casefold() not in MISSING]
    if len(names) != 2:
        return table
    chosen = answers.index_in(names)
    table.refuse(
        (chosen < 0) | np.isnan(right), "without an answer, the category is unknown. Add a category column."
    )
    table.notes.append(
        f"{table.name} has no category column, so it is worked out from {response} and {correct}."
    )
    category = np.where(right == 1, chosen, 1 - chosen)
    return table.with_columns({"category": np.array(names, dtype=object)[category]})


def _holds_keys(table: Table, header: str, study: Study) -> bool:
    """Whether a column has keys, and none of the categories that they stand for."""
    keys: list[str] = []
    categories: list[str] = []
    for _, mapping in by_group(table, study.responses.keys, study.responses.by, "[responses] keys"):
        keys += mapping.keys()
        categories += mapping.values()
    given = table.labels(header)
    return bool(given.among(keys).any() and not given.among(categories).any())


def _answers(table: Table, header: str, study: Study) -> Labels:
    """The response column, with keys replaced by what they stand for."""
    pressed = table.labels(header)
    text = np.where(pressed.among(study.data.missing), "", pressed.text())
    if study.responses.keys:
        for rows, keys in by_group(table, study.responses.keys, study.responses.by, "[responses] keys"):
            key = pressed.index_in(list(keys))
            never_right = pressed.among(study.responses.wrong)
            strange = rows & (key < 0) & (text != "") & ~pressed.among(MISSING) & ~never_right
            advice = "Add it there, or to [responses] wrong if it was never right, or to [data] missing."
            table.refuse(strange, f"which is not in [responses] keys. {advice}", header)
            text = np.where(rows & ~never_right, np.array([*keys.values(), ""], dtype=object)[key], text)
    return Labels.of(text)


def _check_discarded(table: Table, header: str, study: Study) -> None:
    """People rarely miss a trial, so a common response under `missing` may be a wrong answer."""
    suspect = [x for x in study.data.missing if not (NO_ANSWER.search(x) or x.casefold() in MISSING)]
    if not suspect:
        return
    rows = table.labels(header).among(suspect)
    if rows.mean() > 0.1:
        table.flag(
            "common-answer-missing",
            f"[data] missing leaves {counted(int(rows.sum()), 'response')} of "
            f"{len(table):,} unscored ({listed(Labels.of(table.cells(header)[rows]).names)}). If people "
            "could choose that answer and it was never right, list it under [responses] wrong instead.",
        )


def without_unscored_answers(table: Table, study: Study, training: Array) -> Table:
    """With a blank response and accuracy on the rows that `[data] unscored` names."""
    rule = study.data.unscored
    if not rule:
        return table
    rows = training if rule == "training" else np.any(matching(table, rule), axis=0)
    table.notes.append(
        f"{table.name}: [data] unscored sets aside the answers of {counted(int(rows.sum()), 'trial')}."
    )
    headers = filter(None, (table.role(role, study.columns) for role in ("response", "correct")))
    return table.with_columns({x: np.where(rows, "", table.cells(x).astype(object)) for x in headers})


def read_responses(table: Table, study: Study, category: Labels) -> tuple[Array, Array]:
    """For each row, whether the answer was wrong (NaN without one), and its category (-1 if unknown)."""
    header, correct = table.role("response", study.columns), table.role("correct", study.columns)
    if correct and not header:
        wrong = np.where(category.codes < 0, np.nan, 1 - table.yes_or_no(correct, study.data.missing))
        other = 1 - category.codes if len(category.names) == 2 else -1
        return wrong, np.select([wrong == 0, wrong == 1], [category.codes, other], -1)
    header = table.required("response", study.columns)
    for keys in study.responses.keys.values():
        for label in keys.values() if isinstance(keys, dict) else [keys]:
            if match([label], [*category.names, *study.responses.wrong])[0] < 0:
                raise InputError(f"[responses] keys: {unknown('category', label, category.names)}")
    answers = _answers(table, header, study)
    response, never_right = answers.index_in(category.names), answers.among(study.responses.wrong)
    table.refuse(
        never_right & (response >= 0), "which is a category. Take it out of [responses] wrong.", header
    )
    advice = (
        "Map keys to categories under [responses] keys. List an answer that was never right under "
        "[responses] wrong, and what marks no answer under [data] missing."
    )
    if {name.casefold() for name in category.names} <= YES | NO and (response < 0).all():
        named = table.role("category", study.columns)
        advice += f" If {named} says whether the answer was right, name it as [columns] correct."
    table.refuse(
        (response < 0) & ~answers.among(MISSING) & ~never_right,
        f"which matches no category ({listed(category.names)}). {advice}",
        header,
    )
    _check_discarded(table, header, study)
    unscored = ((response < 0) & ~never_right) | (category.codes < 0)
    wrong = np.where(unscored, np.nan, response != category.codes)
    return wrong, response


def check_accuracy_column(table: Table, study: Study, shown: Sequences, wrong: Array) -> None:
    """Where there are responses, a column of accuracy is only a check on how they were scored."""
    response, correct = table.role("response", study.columns), table.role("correct", study.columns)
    if not (response and correct):
        return
    marks = table.labels(correct)
    clash = (marks.among(YES) & (wrong == 1)) | (marks.among(NO) & (wrong == 0))
    if not clash.any():
        return
    # Programs often score every test trial as 0, so only training can show that the keys are misread.
    training = shown.block >= 0
    clashes = np.bincount(shown.learner, weights=clash & training)
    scored = np.bincount(shown.learner, weights=~np.isnan(wrong) & training)
    message = f"{correct} disagrees with {response} and the category"
    if ((clashes >= FEWEST_CLASHES) & (clashes > WIDE_DISAGREEMENT * scored)).any():
        table.flag(
            "correct-disagrees",
            f"{message}. Check [responses] keys. To score by the responses alone, set [columns] correct = "
            '""; to score by the accuracy alone, set [columns] response = "".',
            clash,
        )
    else:
        table.note(clash, f"{message}. It is ignored, but check the keys")
