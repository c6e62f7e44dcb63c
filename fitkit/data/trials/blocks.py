"""The blocks that trials fall into."""

import math

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.limits import check_limit
from fitkit.data.study import Study
from fitkit.data.tables.counters import numbered_per_learner, ordinals
from fitkit.data.tables.table import Table
from fitkit.errors import counted, listed


def block_numbers(table: Table, study: Study, learner: Array, training: Array) -> Array:
    """The block column's numbers. If they start again in each session, they are numbered on across them."""
    numbers = ordinals(table, table.required("block", study.columns), study, learner, training)
    header = table.role("session", study.columns)
    if not header:
        return numbers
    session = ordinals(table, header, study, learner, training)
    first_blocks = pd.Series(numbers[training]).groupby([learner[training], session[training]]).min()
    of_learner = first_blocks.index.get_level_values(0)
    restart = pd.MultiIndex.from_arrays([of_learner, first_blocks]).has_duplicates
    if not restart:
        return numbers
    table.notes.append(f"{table.name}: blocks start again with each {header}, so they are numbered on.")
    return numbered_per_learner(learner, training, [session, numbers], sort=True)


def skipped(numbers: Array) -> list[int]:
    """Block numbers that nobody has, unless the numbers go in even steps."""
    known = np.unique(numbers[~np.isnan(numbers)])
    steps = np.diff(known)
    usual_step = steps.min(initial=np.inf)
    before_gaps = known[:-1][steps > usual_step + 1e-9]
    return [int(number + usual_step) for number in before_gaps]


def read_blocks(
    table: Table, study: Study, learner: Array, person: Array, test: Array, stimulus: Array
) -> Array:
    """For rows in trial order: the block from 0, counted from each learner's first; -1 on test trials."""
    header, size = table.role("block", study.columns), study.data.block_size
    if header and not size:
        numbers = block_numbers(table, study, learner, ~test)
        blocks = _from_column(table, header, numbers, learner, test)
        late = _late_starts(numbers, learner, person, test, margin=0)
        resumed = _after_lost_rows(numbers, learner, test, fewest=1)
    else:
        own = pd.Series(learner[~test])
        size = size or _block_size(table, own, stimulus[~test])
        blocks = own.groupby(own).cumcount().to_numpy() // size
        header = table.role("trial", study.columns)
        numbers = table.try_numbers(header) if header else np.full(len(table), np.nan)
        late, resumed = _lost_by_trial(numbers, learner, person, test, size)
    if late.any():
        table.flag(
            "late-start",
            f"{counted(int(late.sum()), 'learner')} started at a later {header} than others, which would "
            "count as their block 1. If their first trials were lost, a model must still learn from them: "
            "add those rows with a blank response, or leave these people out with [data] drop.",
            late,
        )
    if resumed.any():
        table.flag(
            "missing-block",
            f"{header} jumps here, over a block or more that other people have. If those trials were lost, a "
            "model must still learn from them: add their rows with a blank response, or leave these people "
            "out with [data] drop.",
            resumed,
        )
    check_limit("blocks", blocks.max() + 1, table.name, "Make them longer: [data] block_size.")
    check_limit(
        "learners times blocks", (blocks.max() + 1) * (learner.max() + 1), table.name, "Check both columns."
    )
    result = np.full(len(table), -1)
    result[~test] = blocks
    return result


def _from_column(table: Table, header: str, numbers: Array, learner: Array, test: Array) -> Array:
    """The block of each training trial."""
    gaps = skipped(numbers)
    if gaps:
        table.flag(
            "missing-block",
            f"nobody has {header} {listed(gaps, 3)}. Later blocks would move up, and no model would learn "
            "from the missing trials. If people had them, add their rows with a blank response.",
        )
    rank = pd.Series(np.unique(numbers[~test], return_inverse=True)[1])
    check_limit("blocks", rank.max() + 1, f"{table.name}, column {header}")
    by_learner = rank.groupby(learner[~test])
    advice = (
        "after a later block. Sort the rows, look for a reused subject id, or if blocks start again in "
        'each session or phase, name its column: [columns] session = "...".'
    )
    table.take(~test).refuse((by_learner.diff() < 0).to_numpy(), advice, header)
    return (rank - by_learner.transform("min")).to_numpy()


def _late_starts(numbers: Array, learner: Array, person: Array, test: Array, margin: float) -> Array:
    """The first training row of each learner whose count starts more than `margin` after the earliest.

    A count may run on from the same person's earlier task or pretest, and then nothing is missing.
    """
    training = np.flatnonzero(~test)
    first = training[np.unique(learner[training], return_index=True)[1]]
    earliest_own = pd.Series(numbers).groupby(person).transform("min").to_numpy()
    late = np.zeros(len(numbers), bool)
    late[first] = earliest_own[first] > numbers[first].min() + margin
    return late


def _after_lost_rows(numbers: Array, learner: Array, test: Array, fewest: float) -> Array:
    """The rows at which a learner's count jumps over `fewest` or more numbers of others' training."""
    trained = np.unique(numbers[~test])
    order = np.lexsort([numbers, learner])
    order = order[~np.isnan(numbers[order])]
    before, after = order[:-1], order[1:]
    passed_over = np.searchsorted(trained, numbers[after]) - np.searchsorted(
        trained, numbers[before], "right"
    )
    resumed = np.zeros(len(numbers), bool)
    resumed[after] = (learner[after] == learner[before]) & (passed_over >= fewest) & ~test[after]
    return resumed


def _lost_by_trial(
    trial: Array, learner: Array, person: Array, test: Array, size: int
) -> tuple[Array, Array]:
    """The rows at which someone starts late, and those at which they resume, by about a block or more.

    No row is marked if the numbers do not count each person's own trials.
    """
    steps = np.diff(trial)[np.diff(learner) == 0]
    if not (steps > 0).any() or len(np.unique(trial)) == len(trial):
        return np.zeros(len(trial), bool), np.zeros(len(trial), bool)
    step = np.median(steps[steps > 0])
    late = _late_starts(trial, learner, person, test, margin=(size - 1) * step)
    return late, _after_lost_rows(trial, learner, test, fewest=size)


def _block_size(table: Table, learner: pd.Series, stimulus: Array) -> int:
    """One pass through the stimuli; where they hardly repeat, a tenth of the trials."""
    distinct = pd.Series(stimulus).groupby(learner).nunique().max()
    trials = learner.value_counts().max()
    size = int(distinct) if 2 * distinct <= trials else math.ceil(trials / 10)
    table.notes.append(
        f"{table.name}: no block column, so a block is {counted(size, 'trial')}. See [data] block_size."
    )
    return size
