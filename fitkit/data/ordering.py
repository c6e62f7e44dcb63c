"""Who each row belongs to, the order of their trials, and the blocks that these fall into."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.data.limits import check_limit
from fitkit.data.study import Study
from fitkit.data.table import Array, Labels, Table
from fitkit.errors import counted

ONLY_CONDITION = "all"


class Roster(NamedTuple):
    """A learner is one subject in one condition. They are numbered by condition, then subject."""

    learner: Array  # for each row
    subjects: tuple[str, ...]  # for each learner
    condition: Array  # for each learner
    conditions: tuple[str, ...]


def read_conditions(table: Table, study: Study) -> Labels:
    header = table.role("condition", study.columns)
    conditions = table.filled(header) if header else Labels.constant(ONLY_CONDITION, len(table))
    check_limit("conditions", len(conditions.names), f"{table.name}, column {header}")
    return conditions.sorted()


def read_roster(table: Table, study: Study) -> Roster:
    subjects, conditions = (
        table.filled(table.required("subject", study.columns)).sorted(),
        read_conditions(table, study),
    )
    pairs, learner = np.unique(conditions.codes * len(subjects.names) + subjects.codes, return_inverse=True)
    condition, subject = np.divmod(pairs, len(subjects.names))
    check_limit("trials for one learner", np.bincount(learner).max(), table.name, "Check the subject column.")
    return Roster(learner, tuple(subjects.names[i] for i in subject), condition, tuple(conditions.names))


def read_block_ranks(table: Table, header: str, training: Array) -> Array:
    """Blocks as 0, 1, ...: by number, or for names in order of appearance. Test trials may have none."""
    numbers = table.try_numbers(header)
    if np.isnan(numbers[training]).all():
        table.take(training).filled(header)
        numbers = table.labels(header).codes
    table.refuse(
        training & np.isnan(numbers), "where other rows have a number. Correct it, or drop such rows.", header
    )
    known = np.unique(numbers[training])
    check_limit("blocks", len(known), f"{table.name}, column {header}")
    return np.where(np.isnan(numbers), len(known), np.searchsorted(known, numbers))


def trial_order(table: Table, study: Study, learner: Array, test: Array) -> Array:
    """The rows, learner after learner, in the order in which they were run."""
    header, block = table.role("trial", study.columns), table.role("block", study.columns)
    if not header:
        return np.argsort(learner, kind="stable")
    trial = table.numbers(header)
    table.refuse(np.isnan(trial), f"{header} is blank. Number the trial, or drop such rows.")
    # Trial numbers may run on, start again in each block, or start again in a final test.
    blocks = [read_block_ranks(table, block, ~test)] if block else []
    for keys in ([trial], [*blocks, trial], [test, trial], [test, *blocks, trial]):
        repeated = pd.MultiIndex.from_arrays([learner, *keys]).duplicated(keep=False)
        if not repeated.any():
            break
    table.refuse(
        repeated & (learner == learner[repeated.argmax()]),
        "which is a duplicate trial for one subject. "
        "Remove the copy, or tell sessions apart by condition or block.",
        header,
    )
    return np.lexsort([*reversed(keys), learner])


def read_blocks(table: Table, study: Study, learner: Array, test: Array, stimulus: Array) -> Array:
    """For rows in trial order: the block from 0, counted from each learner's first; -1 on test trials."""
    header, size = table.role("block", study.columns), study.data.block_size
    own = pd.Series(learner[~test])
    if header and not size:
        rank = pd.Series(read_block_ranks(table, header, ~test)[~test])
        advice = "after a later block. Sort the rows, add a trial column, or look for a reused subject id."
        table.take(~test).refuse((rank.groupby(own).diff() < 0).to_numpy(), advice, header)
        first = rank.groupby(own).transform("min")
        if late := own[first > 0].nunique():
            table.notes.append(
                f"{table.name}: a later first block counts as block 1 for {counted(late, 'learner')}."
            )
        blocks = (rank - first).to_numpy()
    else:
        blocks = own.groupby(own).cumcount().to_numpy() // (size or _block_size(table, own, stimulus[~test]))
    check_limit("blocks", blocks.max() + 1, table.name, "Make them longer: [data] block_size.")
    check_limit(
        "learners times blocks", (blocks.max() + 1) * (learner.max() + 1), table.name, "Check both columns."
    )
    result = np.full(len(table), -1)
    result[~test] = blocks
    return result


def _block_size(table: Table, learner: pd.Series, stimulus: Array) -> int:
    """One pass through the stimuli; where they hardly repeat, a tenth of the trials."""
    distinct, trials = pd.Series(stimulus).groupby(learner).nunique().max(), learner.value_counts().max()
    size = int(distinct if 2 * distinct <= trials else -(-trials // 10))
    table.notes.append(
        f"{table.name} has no block column, so a block is {counted(size, 'trial')}: see [data] block_size."
    )
    return size
