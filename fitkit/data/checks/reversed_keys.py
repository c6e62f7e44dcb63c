"""Answers that are so often wrong that the keys were probably reversed or mixed up."""

from statistics import NormalDist

import numpy as np
from scipy.special import bdtrc

from fitkit.arrays import Array, ratio
from fitkit.data.checks.answered import Answered
from fitkit.data.dataset import Dataset
from fitkit.data.failed_checks import Findings
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.table import Table
from fitkit.errors import listed

FALSE_ALARMS = 0.001  # how often chance alone may set off a check
LOW_BY_LUCK = 0.035  # how often a guesser ends 1.9 SD below chance, rounded up


def check_counts(data: Dataset, table: Table) -> None:
    """Counts say nothing of single trials, so only their accuracy can be checked."""
    assert data.behaviour
    trials = Answered.of(data, data.behaviour, table)
    if not len(trials.row):
        return
    who = _far_below_chance(trials)
    if who.mean() > 1 / 4:
        table.flag(
            "below-chance",
            f"{trials.names(who)} end far below chance. Check that [columns] n_correct counts "
            "right answers, and that their keys were not reversed.",
        )


def _far_below_chance(trials: Answered) -> Array:
    """The learners who end far below chance, if that is too far or too many of them to be luck."""

    late_z, late_ratio = _against_chance(trials, trials.late)
    early_z, _ = _against_chance(trials, ~trials.late)
    learners = len(late_z)

    pooled_z = late_z.sum() / np.sqrt(learners)
    whole_group_is_low = pooled_z < -3.5 and np.nanmean(late_ratio) < 0.7 and early_z.mean() < 0.5
    if whole_group_is_low:
        return np.asarray(late_z < 0)
    # Someone who did well at first has met a reversal, or has given up.
    low: Array = (late_z < -1.9) & (late_ratio < 0.65) & (early_z < 1.5)
    too_many = bdtrc(int(low.sum()) - 1, learners, LOW_BY_LUCK) < FALSE_ALARMS
    too_far = (late_z[low] < NormalDist().inv_cdf(FALSE_ALARMS / learners)).any()
    return low & (too_many or too_far)


def _against_chance(trials: Answered, rows: Array) -> tuple[Array, Array]:
    """Each learner's right answers on these rows, as a binomial z score and as a ratio to chance."""
    n = trials.per_learner(rows)
    right = trials.per_learner(rows & (trials.wrong == 0))
    expected = n * trials.chance
    sd = np.sqrt(expected * (1 - trials.chance))
    return np.nan_to_num(ratio(right - expected, sd)), ratio(right, expected)


def below_chance(trials: Answered) -> Findings:
    who = _far_below_chance(trials)
    if not who.any():
        return
    error = trials.wrong[trials.late & who[trials.learner]].mean()
    fix = "Say which key meant which category under [responses] keys"
    if not trials.table.role("response", trials.data.study.columns):
        fix = f"Check also that {trials.header('correct')} is 1 for a right answer, and not for a wrong one"
    elif not who.all():
        column, value = _group_of(trials, who)
        fix += f', with by = "{column}"'
        if value and who.sum() > 1:
            fix += f", since they all have {column} = '{value}'"
    message = (
        f"{trials.names(who)} end far below chance, with {error:.0%} errors in the second half of training. "
        f"Their keys may be reversed. {fix}."
    )
    yield "below-chance", message


def _group_of(trials: Answered, who: Array) -> tuple[str, str]:
    """The column and the value that best set these learners apart, or else the subject column."""
    table, shown = trials.table, trials.data.sequences
    first_trials = table.take(shown.bounds[:-1])
    found = []
    for key in table.columns:
        header = table.headers[key]
        labels = first_trials.labels(header)
        code = labels.codes[who][0]
        members = labels.codes == code
        if members[who].all() and not members.all() and members.sum() <= 2 * who.sum():
            constant_for_each = combinations(shown.learner, table.labels(header).codes).max() < len(who)
            if constant_for_each:
                found.append((members.sum(), header, labels.names[code]))
    return min(found)[1:] if found else (trials.header("subject"), "")


def swapped_labels(trials: Answered) -> Findings:
    """With more than two categories, people can stay above chance although some keys are mixed up."""
    names, rows = trials.data.categories, trials.late & (trials.response >= 0)
    k = len(names)
    counts = np.bincount((trials.category * k + trials.response)[rows], minlength=k * k).reshape(k, k)
    usual, most, right = counts.argmax(axis=1), counts.max(axis=1), counts.diagonal()
    swapped = np.flatnonzero((most > 2 * right) & (most - right > 3 * np.sqrt(most + right)))
    if k > 2 and len(swapped) and set(usual[swapped]) == set(swapped):
        answers = listed(f"{names[usual[i]]} for {names[i]}" for i in swapped)
        message = (
            f"late in training, people mostly answer {answers}. The keys may be reversed or mixed up. Say "
            "which key meant which category under [responses] keys."
        )
        yield "swapped-keys", message
