"""The rule by which people stopped training, if their trials show one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.data.checks.criterion import endings
from fitkit.data.dataset import Dataset
from fitkit.data.study import Criterion
from fitkit.drafting.draft import Draft
from fitkit.errors import counted

SHORTEST, LONGEST = 6, 120  # trials in a window
MOST = 0.9  # of those who stopped early must have met it; the rest may have left


def choose_criterion(data: Dataset, draft: Draft) -> bool:
    """Whether an accuracy over a window of trials explains exactly where nearly everyone stopped."""
    assert data.behaviour
    training = data.sequences.block >= 0
    lengths = np.bincount(data.sequences.learner[training])
    early = lengths < pd.Series(lengths).groupby(data.condition).transform("max").to_numpy()
    if not early.any():
        return False
    errors, ends = np.append(0, np.cumsum(data.behaviour.wrong[training] == 1)), lengths.cumsum()
    fitting = []
    for window in range(SHORTEST, min(int(np.median(lengths[early])), LONGEST) + 1):
        last = np.where(lengths >= window, errors[ends] - errors[(ends - window).clip(0)], window)
        allowed = int(np.quantile(last[early], MOST, method="higher"))
        every = int(np.gcd.reduce(lengths[early & (last <= allowed)]))
        if allowed > window / 3 or (window % every and allowed == 0):
            continue
        rule = Criterion(window=window, every=every, accuracy=(100 * (window - allowed) // window) / 100)
        ended = endings(replace(data, study=data.study.model_copy(update={"criterion": rule})))
        if not ended.went_on.any() and (ended.window[early] >= 0).sum() >= max(MOST * early.sum(), 3):
            fitting.append(rule)
    if not fitting:
        draft.remarks.append(
            f"{counted(int(early.sum()), 'learner')} had fewer trials than others, and no level of accuracy "
            "explains it. If a criterion stopped them, declare it under [criterion]."
        )
        return False
    # Several rules may fit, and then the plainest is taken: no errors, or else a round percentage.
    rule = min(fitting, key=lambda x: (x.accuracy < 1, round(100 * x.accuracy) % 5 > 0, x.window % 2))
    for key in ("window", "accuracy", "every"):
        draft.set(f"criterion.{key}", getattr(rule, key), "it explains where people stopped", sure=False)
    return True
