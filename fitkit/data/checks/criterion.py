"""Who met the learning criterion, and whether the criterion explains where people stopped."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.tables.table import Table
from fitkit.errors import counted, listed

FEWEST_UNEXPLAINED = 3  # fewer people than this may well have left for reasons of their own
RARE_TIME_OUTS = 0.1  # of a window; too few for someone to meet the criterion by not answering
MASTERY = 0.9  # the accuracy of someone who seems to have learned the task


class Endings(NamedTuple):
    """How each learner's training ended."""

    window: Array  # the block in which their last window began, if they ended at the criterion; else -1
    went_on: Array  # whether they had more training after they first met the criterion


def endings(data: Dataset) -> Endings:
    """Only a right answer counts towards the criterion, so an unanswered trial breaks a run.

    Some experiments pass over a rare time-out, as Rehder and Hoffman's (2005) did. That shows when someone's
    training ends at a check with nothing else amiss, so such a person met the criterion too.
    """
    assert data.behaviour
    criterion, learners = data.study.criterion, len(data.condition)
    if criterion is None:
        return Endings(np.full(learners, -1), np.zeros(learners, bool))
    training = data.sequences.block >= 0
    learner, block = data.sequences.learner[training], data.sequences.block[training]
    lengths = np.bincount(learner)
    last = lengths.cumsum() - 1
    row = np.arange(len(learner))
    done = row - (last - lengths)[learner]  # the learner's trials so far, with this one

    first_of_window = (row + 1 - min(criterion.window, len(row) + 1)).clip(min=0)
    wrong = data.behaviour.wrong[training]
    errors, unanswered = (_in_windows(x, first_of_window) for x in (wrong == 1, np.isnan(wrong)))
    full = done >= criterion.window
    checked = full & (done % min(criterion.every, len(row) + 1) == 0)
    met = checked & (errors + unanswered <= criterion.errors_allowed)
    went_on = np.bincount(learner, weights=met) > met[last]

    holds = (errors <= criterion.errors_allowed) & (unanswered <= RARE_TIME_OUTS * criterion.window)
    ended_there = met[last] | (holds[last] & (checked[last] | went_on))
    return Endings(np.where(ended_there, block[first_of_window[last]], -1), went_on)


def _in_windows(marked: Array, first: Array) -> Array:
    """For each row, how many are marked from its `first` up to itself."""
    before = np.append(0, np.cumsum(marked))
    return np.asarray(before[1:] - before[first])


def check_criterion(data: Dataset, table: Table) -> None:
    """Add a failed check to the table's notes for each way in which people did not stop as the study says."""
    criterion = data.study.criterion
    if criterion is None:
        return
    window, went_on = endings(data)
    last_block = np.maximum.reduceat(data.sequences.block, data.sequences.bounds[:-1])
    blocks = int(last_block.max()) + 1
    early = last_block + 1 < (criterion.max_blocks or blocks)
    unexplained = early & (window < 0) & (_accuracy_in(data, last_block) >= MASTERY)
    if went_on.any():
        table.flag(
            "criterion-did-not-stop",
            f"{named_learners(data, went_on)} went on training after meeting the criterion, whereas it "
            "would stop simulated learners. Correct `window`, `accuracy` or `every` under [criterion]. If a "
            "new phase followed, such as a reversal, remove [criterion], or leave that phase out with [data] "
            "drop. People's answers are kept as they gave them.",
        )
    elif unexplained.sum() >= max(FEWEST_UNEXPLAINED, early.sum() / 2):
        table.flag(
            "criterion-not-met",
            f"{named_learners(data, unexplained)} stopped early with hardly an error in their last block, "
            "but without meeting the criterion, so they would count as missing from then on. Correct "
            "`window`, `accuracy` or `every` under [criterion].",
        )
    elif not criterion.max_blocks and (window[~early] >= 0).all():
        table.flag(
            "max-blocks-unknown",
            f"nobody ran out of blocks, so the data do not show how many were allowed. The slowest person "
            f"took {blocks}. The fit depends on the limit, so state it: [criterion] max_blocks.",
            mend={"criterion.max_blocks": blocks},
        )


def undeclared_criterion(data: Dataset) -> Iterator[FailedCheck]:
    """Group curves would mislead if people stopped on mastery, and no criterion is declared."""
    if data.study.criterion or not data.behaviour or data.simulated:
        return
    shown = data.sequences
    last_block = np.maximum.reduceat(shown.block, shown.bounds[:-1])
    longest = pd.Series(last_block).groupby(data.condition).transform("max").to_numpy()
    early = last_block < longest
    mastered = early & (_accuracy_in(data, last_block) >= MASTERY)
    # A group that was given fewer blocks by design ends all at once.
    at_several_points = len(np.unique(last_block[mastered])) > 1
    if mastered.sum() < max(FEWEST_UNEXPLAINED, early.sum() / 2) or not at_several_points:
        return
    yield FailedCheck(
        "criterion-undeclared",
        f"{named_learners(data, mastered)} stopped early with hardly an error in their last block, so later "
        "blocks hold only the slower people. If a criterion stopped them, declare it under [criterion].",
        stops="group",
    )


def _accuracy_in(data: Dataset, block: Array) -> Array:
    """Each learner's share of right answers in one block of theirs."""
    assert data.behaviour
    rows = data.sequences.block == block[data.sequences.learner]
    learner = data.sequences.learner[rows]
    return np.asarray(np.bincount(learner, weights=data.behaviour.wrong[rows] == 0) / np.bincount(learner))


def named_learners(data: Dataset, marked: Array) -> str:
    """Some learners for a message: '2 learners (p1, p4)'."""
    names = listed((data.subjects[i] for i in np.flatnonzero(marked)), 3)
    return f"{counted(int(marked.sum()), 'learner')} ({names})"
