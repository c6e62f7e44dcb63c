"""People, or whole phases, that seem to have no answers."""

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import MISSING
from fitkit.data.checks.criterion import named_learners
from fitkit.data.dataset import Dataset
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.table import Table
from fitkit.errors import InputError, counted

FEWEST_ELSEWHERE = 8  # answers that another column must hold to be taken for a column of answers
SELDOM = 0.2  # people who were asked to answer do so far more often than this


def check_unanswered(data: Dataset, table: Table) -> None:
    """Responses that are blank for a whole person, or for a whole phase, may stand in another column."""
    assert data.behaviour
    shown, answered = data.sequences, data.behaviour.answered
    if not answered.any():
        raise InputError(f"{table.name}: no trial has a response. Check [columns] response and [data] drop.")
    silent = np.bincount(shown.learner, weights=answered) == 0
    if silent.any():
        table.flag(
            "never-answered",
            f"{named_learners(data, silent)} gave no answer at all. If their answers are in another column, "
            "join the two with [data] merge. Otherwise leave them out with [data] drop.",
        )
    training = shown.block >= 0
    # People may only watch during training, and then the test trials carry all that they did.
    if not answered[training].any():
        table.notes.append(
            f"{table.name}: no training trial has a response, so training is read as observational. Models "
            "learn from it, and are judged by the test trials."
        )
    elsewhere = _answers_elsewhere(data, table, answered, training)
    if elsewhere:
        table.flag("training-answers-unused", f"some training trials have no response, but {elsewhere}")
    _check_silent_tests(data, table, answered)
    _check_stray_answers(data, table, answered, silent)


def _answers_elsewhere(data: Dataset, table: Table, answered: Array, phase: Array) -> str:
    """Advice, if a column has answers only where the response has none, and they are not the category."""
    response, lacking = table.role("response", data.study.columns), phase & ~answered
    if not response or lacking.sum() < FEWEST_ELSEWHERE:
        return ""
    silent, spoken = table.take(lacking), table.take(answered)
    possible, shown = spoken.labels(response).names, data.sequences.take(lacking)
    for header in (table.headers[key] for key in table.columns):
        cells = silent.labels(header)
        given = cells.among(possible)
        if given.sum() < max(FEWEST_ELSEWHERE, (~cells.among(MISSING)).sum() / 2):
            continue
        kinds = combinations(shown.learner[given], shown.category[given])
        varies_for_a_category = combinations(kinds, cells.codes[given]).max() > kinds.max()
        if varies_for_a_category and spoken.labels(header).among([*MISSING, *data.study.data.missing]).all():
            return (
                f"{header} seems to hold their answers. To use them, set [data] merge = "
                f'{{ answer = ["{response}", "{header}"] }} and [columns] response = "answer".'
            )
    return ""


def _check_silent_tests(data: Dataset, table: Table, answered: Array) -> None:
    test, condition = data.sequences.block < 0, data.condition[data.sequences.learner]
    silent = test & (np.bincount(condition, weights=test & answered) == 0)[condition]
    elsewhere = _answers_elsewhere(data, table, answered, test)
    rows = test & ~answered if elsewhere else silent
    if rows.any():
        advice = "Check [columns] response. If they are not trials, leave them out with [data] drop."
        message = f"nobody answered these {counted(int(rows.sum()), 'test trial')}"
        message += f", but {elsewhere}" if elsewhere else f". {advice}"
        table.flag("tests-unanswered", message, rows, stops="learning")


def _check_stray_answers(data: Dataset, table: Table, answered: Array, silent: Array) -> None:
    """Where people only watched, a few key presses would make the whole error curve."""
    shown, suspect = data.sequences, []
    for c, name in enumerate(data.conditions):
        rows = (shown.block >= 0) & ((data.condition == c) & ~silent)[shown.learner]
        learner, block, given = shown.learner[rows], shown.block[rows], answered[rows]
        if not given.any():
            continue
        most_are_silent = len(np.unique(learner[given])) <= len(np.unique(learner)) / 2
        if most_are_silent or given[np.isin(block, block[given])].mean() < SELDOM:
            suspect.append(name)
    if not suspect:
        return
    header = table.role("condition", data.study.columns)
    rows = (shown.block >= 0) & np.isin(data.conditions, suspect)[data.condition[shown.learner]]
    everywhere = not header or answered[(shown.block >= 0) & ~rows].sum() == 0
    setting = '"training"' if everywhere else f'{{ "{header}" = {suspect} }}'
    table.flag(
        "stray-answers",
        f"only {(rows & answered).sum():,} of {counted(int(rows.sum()), 'training trial')} have an answer, "
        "and the error curve would rest on those. If training was observational, and they are stray presses, "
        f"set [data] unscored = {setting}.",
        rows & answered,
        mend={"data.unscored": "training" if everywhere else {header: suspect}},
    )
