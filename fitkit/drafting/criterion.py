"""The rule by which people stopped training, if their trials show one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.checks.criterion import check_criterion, endings
from fitkit.data.dataset import Dataset
from fitkit.data.doubts import Doubt
from fitkit.data.study import Criterion
from fitkit.data.tables.table import Table
from fitkit.drafting.draft import Draft, Question
from fitkit.errors import counted

SHORTEST_CRITERION = 6  # trials


def choose_criterion(data: Dataset, table: Table, draft: Draft) -> None:
    """A run of correct trials, if it explains exactly where nearly everyone stopped."""
    if not data.behaviour:
        return
    rows = data.sequences
    training = rows.block >= 0
    lengths = np.bincount(rows.learner[training])
    early = lengths < pd.Series(lengths).groupby(data.condition).transform("max").to_numpy()
    if not early.any():
        return
    answers = np.split(data.behaviour.wrong[training], lengths.cumsum()[:-1])
    final = np.array([_final_run(wrong) for wrong in answers])
    for run in np.unique(final[early & (final >= SHORTEST_CRITERION)]).tolist():
        every = int(np.gcd.reduce(lengths[early & (final >= run)]))
        window = run - run % every
        if window < SHORTEST_CRITERION:
            continue
        study = data.study.model_copy(update={"criterion": Criterion(window=window, every=every)})
        ended = endings(replace(data, study=study))
        met = (ended.window[early] >= 0).sum()
        if not ended.went_on.any() and met >= max(0.9 * early.sum(), 3):
            reason = f"{met} of the {early.sum()} early stops came after this many right in a row"
            draft.set("criterion.window", window, reason, sure=False)
            draft.set("criterion.every", every, "they all stopped at a multiple of this")
            _ask_for_limit(data, table, draft)
            return
    draft.remarks.append(
        f"{counted(int(early.sum()), 'learner')} had fewer trials than others, and no run of correct answers "
        "explains it. If a criterion stopped them, declare it under [criterion]."
    )


def _ask_for_limit(data: Dataset, table: Table, draft: Draft) -> None:
    """If everyone met the criterion, the data do not show how long they could have gone on."""
    table = replace(table, notes=[])
    check_criterion(replace(data, study=draft.study()), table)
    if any(isinstance(note, Doubt) and note.check == "max-blocks-unknown" for note in table.notes):
        slowest = int(data.sequences.block.max()) + 1
        text = f"How many blocks were people allowed? The slowest met the criterion in block {slowest}."
        draft.set("criterion.max_blocks", draft.ask(Question("criterion.max_blocks", text, slowest)))


def _final_run(wrong: Array) -> int:
    """The number of trials since the last that was wrong or unanswered."""
    return int(np.cumprod(wrong[::-1] == 0).sum())
