"""The rule by which people stopped training, if their trials show one."""

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.drafting.draft import Draft
from fitkit.errors import counted

SHORTEST_CRITERION = 6  # trials


def guess_criterion(data: Dataset, draft: Draft) -> None:
    """A run of correct trials, if it explains exactly where nearly everyone stopped."""
    if not data.behaviour:
        return
    rows = data.sequences
    training = rows.block >= 0
    lengths = np.bincount(rows.learner[training])
    early = lengths < pd.Series(lengths).groupby(data.condition).transform("max").to_numpy()
    if not early.any():
        return
    runs = [_runs(wrong) for wrong in np.split(data.behaviour.wrong[training] == 1, lengths.cumsum()[:-1])]
    final = np.array([run[-1] for run in runs])
    for window in np.unique(final[early & (final >= SHORTEST_CRITERION)])[:8].tolist():
        every = int(np.gcd.reduce(lengths[early & (final >= window)]))
        window -= window % every
        in_time = not any((run[every - 1 : -1 : every] >= window).any() for run in runs)
        if in_time and (met := (final[early] >= window).sum()) >= max(0.9 * early.sum(), 3):
            reason = f"{met} of the {early.sum()} early stops came after this many right in a row"
            draft.set("criterion", "window", window, reason, sure=False)
            draft.set("criterion", "every", every, "they all stopped at a multiple of this")
            return
    draft.doubts.append(
        f"{counted(int(early.sum()), 'learner')} had fewer trials than others, and no run of correct answers "
        "explains it. If a criterion stopped them, declare it under [criterion]."
    )


def _runs(wrong: Array) -> Array:
    """After each trial, the number since the last error."""
    trial = np.arange(1, len(wrong) + 1)
    since: Array = trial - np.maximum.accumulate(trial * wrong)
    return since
