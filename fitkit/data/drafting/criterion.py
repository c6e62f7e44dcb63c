"""The rule by which people stopped training, if their trials show one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.criterion import check_criterion
from fitkit.data.dataset import Dataset
from fitkit.data.doubts import Doubt
from fitkit.data.drafting.draft import Draft, Question
from fitkit.data.table import Table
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
    runs = [_runs(wrong) for wrong in np.split(data.behaviour.wrong[training] != 0, lengths.cumsum()[:-1])]
    final = np.array([run[-1] for run in runs])
    for window in np.unique(final[early & (final >= SHORTEST_CRITERION)])[:8].tolist():
        every = int(np.gcd.reduce(lengths[early & (final >= window)]))
        window -= window % every
        in_time = not any((run[every - 1 : -1 : every] >= window).any() for run in runs)
        met = (final[early] >= window).sum()
        if in_time and met >= max(0.9 * early.sum(), 3):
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


def _runs(wrong: Array) -> Array:
    """After each trial, the number since the last that was wrong or unanswered."""
    trial = np.arange(1, len(wrong) + 1)
    since: Array = trial - np.maximum.accumulate(trial * wrong)
    return since
