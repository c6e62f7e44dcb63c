"""People, or whole phases, that seem to have no answers."""

import numpy as np

from fitkit.data.cells import MISSING
from fitkit.data.checks.criterion import named_learners
from fitkit.data.dataset import Dataset
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.table import Table
from fitkit.errors import InputError


def check_unanswered(data: Dataset, table: Table) -> None:
    """Responses that are blank for a whole person, or for all of training, may stand in another column."""
    assert data.behaviour
    shown, (wrong, response, *_) = data.sequences, data.behaviour
    answered = ~np.isnan(wrong) | (response >= 0)
    if not answered.any():
        raise InputError(f"{table.name}: no trial has a response. Check [columns] response and [data] drop.")
    silent = np.bincount(shown.learner, weights=answered) == 0
    if silent.any():
        table.doubt(
            "never-answered",
            f"{named_learners(data, silent)} gave no answer at all. If their answers are in another column, "
            "join the two with [data] merge. Otherwise leave them out with [data] drop.",
        )
    # People may only watch during training, and then the test trials carry all that they did.
    if np.isnan(wrong[shown.block >= 0]).all():
        table.notes.append(
            f"{table.name}: no training trial has a response, so training is read as observational. Models "
            "learn from it, and are judged by the test trials."
        )
        _doubt_other_answers(data, table)


def _doubt_other_answers(data: Dataset, table: Table) -> None:
    """A column that only training fills in, with the answers of the test, and that is not the category."""
    response = table.role("response", data.study.columns)
    if not response:
        return
    training = data.sequences.block >= 0
    taught, tested = table.take(training), table.take(~training)
    possible = [*tested.labels(response).names, *data.study.data.missing, *MISSING]
    shown = data.sequences.take(training)
    kinds = combinations(shown.learner, shown.stimulus, shown.category)
    for key in table.columns:
        header = table.headers[key]
        cells = taught.labels(header)
        if not (cells.among(possible).all() and tested.labels(header).among(MISSING).all()):
            continue
        varies_for_a_stimulus = combinations(kinds, cells.codes).max() > kinds.max()
        if varies_for_a_stimulus:
            table.doubt(
                "training-answers-unused",
                f"{header} seems to hold the answers in training. To use them, set [data] merge = "
                f'{{ answer = ["{response}", "{header}"] }} and [columns] response = "answer".',
            )
