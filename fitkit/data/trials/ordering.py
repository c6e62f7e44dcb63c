"""Who each row belongs to, and the order of their trials."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.checks.lookalikes import doubt_lookalikes
from fitkit.data.limits import check_limit
from fitkit.data.study import Study
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.data.trials.blocks import block_numbers, numbers_in_labels, ordinals

ONLY_CONDITION = "all"


class Roster(NamedTuple):
    """A learner is one subject in one condition. They are numbered by condition, then subject."""

    learner: Array  # each row's learner
    subjects: tuple[str, ...]  # each learner's subject id
    condition: Array  # each learner's index into `conditions`
    conditions: tuple[str, ...]

    @property
    def person(self) -> Array:
        """For each learner, a number that all of one subject's learners share."""
        return pd.factorize(np.array(self.subjects, object))[0]


def read_conditions(table: Table, study: Study) -> Labels:
    header = table.role("condition", study.columns)
    conditions = table.filled(header) if header else Labels.constant(ONLY_CONDITION, len(table))
    check_limit("conditions", len(conditions.names), f"{table.name}, column {header}")
    # One person's mistyped condition is not very rare, so a label may have over half as many rows as its
    # twin.
    doubt_lookalikes(table, header or "", conditions, rare=0.6)
    return conditions.sorted()


def _read_subjects(table: Table, study: Study) -> Labels:
    """Where ids start again in each condition, a person goes by both, as in 'easy-1'."""
    ids = table.filled(table.required("subject", study.columns))
    if study.data.ids_restart:
        conditions = table.filled(table.required("condition", study.columns))
        ids = Labels.of(conditions.text() + "-" + ids.text())
    return ids.sorted()


def read_roster(table: Table, study: Study) -> Roster:
    subjects, conditions = _read_subjects(table, study), read_conditions(table, study)
    pairs, learner = np.unique(conditions.codes * len(subjects.names) + subjects.codes, return_inverse=True)
    condition, subject = np.divmod(pairs, len(subjects.names))
    check_limit("trials for one learner", np.bincount(learner).max(), table.name, "Check the subject column.")
    return Roster(learner, tuple(subjects.names[i] for i in subject), condition, tuple(conditions.names))


def _sort_keys(table: Table, study: Study, learner: Array, training: Array) -> Iterator[list[Array]]:
    """The ways to sort trials, the simplest first, since their numbers may restart in a block or session."""
    header = table.required("trial", study.columns)
    trial = table.try_numbers(header)
    if np.isnan(trial).any():
        labels = table.labels(header)
        numbered = numbers_in_labels(labels, labels.names)
        trial = table.numbers(header) if numbered is None else numbered
    table.refuse(np.isnan(trial), f"{header} is blank. Number the trial, or drop such rows.")
    yield [trial]
    if table.role("block", study.columns):
        yield [block_numbers(table, study, learner, training), trial]
    session = table.role("session", study.columns)
    if session:
        yield [ordinals(table, session, learner, training), trial]


def _duplicated(*keys: Array) -> Array:
    return pd.MultiIndex.from_arrays(keys).duplicated(keep=False)


def trial_order(table: Table, study: Study, learner: Array, test: Array) -> Array:
    """The rows, learner after learner, in the order in which they were run."""
    header = table.role("trial", study.columns)
    if not header:
        return np.argsort(learner, kind="stable")
    tried = []
    for keys in _sort_keys(table, study, learner, ~test):
        if not np.isnan(keys[0]).any() and not _duplicated(learner, *keys).any():
            return np.lexsort([*reversed(keys), learner])
        tried.append(keys)
    return _order_with_tests_apart(table, header, learner, test, tried)


def _order_with_tests_apart(
    table: Table, header: str, learner: Array, test: Array, tried: list[list[Array]]
) -> Array:
    """Test trials are numbered apart from training, so only the file's order can say when they came."""
    file_order = np.argsort(learner, kind="stable")
    stretch = np.empty(len(table), int)  # numbers each unbroken run of training trials, or of tests
    stretch[file_order] = np.diff(test[file_order], prepend=False).cumsum()
    clashes = [_duplicated(learner, np.where(test, stretch, -1), *keys) for keys in tried]
    keys, repeated = min(zip(tried, clashes, strict=True), key=lambda pair: pair[1].sum())
    table.refuse(
        repeated & (learner == learner[repeated.argmax()]),
        "which is a duplicate trial for one subject. Remove the copy, or if the numbers start again in each "
        "block or session, name that column under [columns]. If a trial has several rows, as for its "
        f'fixations or screens, join them: [data] combine = "{header}".',
        header,
    )
    order = np.lexsort([*reversed(keys), test, learner])
    training_is_in_order = (order[~test[order]] == file_order[~test[file_order]]).all()
    if training_is_in_order:
        order, where = file_order, "stay where they stand in the file"
    else:
        where = "are put last, since the rows are not in order"
    tests_moved = (test[order] != test[file_order]).any()
    training_follows_test = test[order][:-1] & ~test[order][1:] & (np.diff(learner[order]) == 0)
    if tests_moved or training_follows_test.any():
        table.notes.append(f"{table.name}: test trials are numbered apart from training, and {where}.")
    return order


def interleaved(table: Table, subject: str, condition: str, counters: Sequence[str]) -> Array:
    """The rows at which a subject goes back to an earlier condition. `counters` may put the rows in order."""
    who, kind = table.labels(subject).codes, table.labels(condition).codes
    keys = [table.try_numbers(header) for header in counters]
    back = np.zeros(len(table), bool)
    one_condition_each = len(np.unique(who * (kind.max() + 1) + kind)) == who.max() + 1
    counters_restart = bool(keys) and _duplicated(who, *keys).any()
    if one_condition_each or counters_restart:
        return back
    order = np.lexsort([*reversed(keys), who])
    changes = (np.diff(who[order]) != 0) | (np.diff(kind[order]) != 0)
    starts = order[np.append(True, changes)]
    back[starts] = pd.MultiIndex.from_arrays([who[starts], kind[starts]]).duplicated()
    return back


def doubt_interleaving(table: Table, study: Study, roster: Roster) -> None:
    subject, condition, block, trial = (
        table.role(x, study.columns) for x in ("subject", "condition", "block", "trial")
    )
    if not (subject and condition) or len(set(roster.subjects)) == len(roster.subjects):
        return
    counters = [trial] if trial else []
    if trial and block and _duplicated(table.labels(subject).codes, table.try_numbers(trial)).any():
        counters = [block, trial]
    back = interleaved(table, subject, condition, counters)
    if back.any():
        table.doubt(
            "interleaved-conditions",
            f"a subject goes back to an earlier {condition}. Each condition is learned from scratch, as "
            'a separate task. If these are kinds of trial in one task, set [columns] condition = "".',
            back,
        )
