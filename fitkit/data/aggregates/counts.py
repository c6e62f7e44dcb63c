"""A table with a row for each person and block, which counts their right answers.

Trials that give only their accuracy are read here too, since they also need a design.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.data.checks.criterion import check_criterion
from fitkit.data.checks.gaps import check_gaps
from fitkit.data.checks.reversed_keys import check_counts
from fitkit.data.dataset import Behaviour, Dataset
from fitkit.data.design.plans import read_items
from fitkit.data.limits import check_limit
from fitkit.data.study import Study
from fitkit.data.tables.table import Table
from fitkit.data.trials.blocks import block_numbers, read_blocks, skipped
from fitkit.data.trials.ordering import trial_order
from fitkit.data.trials.read import labels_of
from fitkit.data.trials.roster import Roster, read_roster
from fitkit.data.trials.traits import read_traits
from fitkit.data.trials.viewing import read_viewing
from fitkit.errors import InputError


def read_counts(name: str, table: Table, study: Study, folder: Path) -> Dataset:
    """The rows become trials of the design with as many errors, which are measured as any others."""
    items = read_items(study, folder, table.notes)
    roster = read_roster(table, study)
    by_trial = not table.role("n_correct", study.columns) and table.role("correct", study.columns)
    order, block, trials, wrong = (_single_trials if by_trial else _blocks)(table, study, roster)
    table, learner = table.take(order), roster.learner[order]

    lengths = np.bincount(learner, weights=trials).astype(int)
    course_of = cache(items.training)
    courses = [course_of(roster.conditions[c], n) for c, n in zip(roster.condition, lengths, strict=True)]
    shown = items.dataset(name, study, roster.conditions, courses)
    viewing, _ = read_viewing(table, study, items.listed.dimension_names, folder) or (None, None)
    if viewing is not None:
        viewing = (viewing / trials[:, None]).repeat(trials, axis=0)
    data = replace(
        shown,
        sequences=replace(shown.sequences, block=block.repeat(trials)),
        condition=roster.condition,
        subjects=roster.subjects,
        behaviour=Behaviour(wrong, np.full(len(wrong), -1), viewing),
        traits=read_traits(table, study, roster.subjects, learner),
        labels=labels_of(table, study, order) if by_trial else None,
    )
    check_counts(data, table)
    check_criterion(data, table)
    return data


class _Rows(NamedTuple):
    """In the order in which they were run."""

    order: Array  # where each stood in the table
    block: Array
    trials: Array  # that each row stands for
    wrong: Array  # for each of all those trials


def _single_trials(table: Table, study: Study, roster: Roster) -> _Rows:
    """Trials that say only whether the answer was right."""
    if not (table.role("block", study.columns) or study.data.block_size):
        raise table.lacking("column 'block'", "Name it, or give the trials in a block ([data] block_size)")
    no_tests = np.zeros(len(table), bool)
    order = trial_order(table, study, roster.learner, no_tests)
    table, learner = table.take(order), roster.learner[order]
    block = read_blocks(table, study, learner, roster.person[learner], no_tests, order)
    check_gaps(table, study, learner, ~no_tests)
    right = table.yes_or_no(table.required("correct", study.columns), study.data.missing)
    return _Rows(order, block, np.ones(len(table), int), 1 - right)


def _blocks(table: Table, study: Study, roster: Roster) -> _Rows:
    if study.data.block_size:
        raise InputError(
            f"{table.name} holds counts for whole blocks, so [data] block_size cannot apply. Remove it."
        )
    training = np.ones(len(table), bool)
    number = block_numbers(table, study, roster.learner, training)
    table.refuse_repeats("subject and block", roster.learner, number)
    order = np.lexsort([number, roster.learner])
    table, learner, number = table.take(order), roster.learner[order], number[order]

    trials = table.counts(table.required("n_trials", study.columns), least=1)
    header = table.required("n_correct", study.columns)
    unrecorded = np.isnan(table.numbers(header, study.data.missing))
    correct = np.zeros(len(table), int)
    correct[~unrecorded] = table.take(~unrecorded).counts(header)
    block = read_blocks(table, study, learner, roster.person[learner], ~training, number)
    table.refuse(
        _after_a_gap(learner, block, number),
        f"the block before this is missing, but a model must learn from it. Add it with a blank {header}.",
    )
    table.refuse(correct > trials, "which is more than the block's trials.", header)
    check_limit("rows", trials.sum(), table.name, "Check the column of trial counts.")
    if study.criterion:
        splits_a_block = (study.criterion.window % trials > 0) | (study.criterion.every % trials > 0)
        table.refuse(
            splits_a_block, "counts cannot show a criterion unless its `window` and `every` are whole blocks."
        )
    block_start = trials.cumsum() - trials
    place_in_block = np.arange(trials.sum()) - block_start.repeat(trials)
    wrong = np.where(unrecorded.repeat(trials), np.nan, place_in_block >= correct.repeat(trials))
    return _Rows(order, block, trials, wrong)


def _after_a_gap(learner: Array, block: Array, number: Array) -> Array:
    """The rows that follow a block which their learner lacks, or the first block that everyone lacks."""
    after_own_gap = np.append(False, (np.diff(learner) == 0) & (np.diff(block) > 1))
    first_shared_gap = min(skipped(number), default=np.inf)
    next_number = number[number > first_shared_gap].min(initial=np.inf)
    return np.asarray(after_own_gap | (number == next_number))
