"""Who each row belongs to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.checks.lookalikes import MOST_STRAYS, check_lookalikes
from fitkit.data.limits import check_limit
from fitkit.data.study import Study
from fitkit.data.tables.labels import Labels, duplicated
from fitkit.data.tables.table import Table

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
    check_lookalikes(table, header or "", conditions, rare=0.6)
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


def check_strays_among_learners(table: Table, study: Study, roster: Roster) -> None:
    """A mistyped subject or condition would take a trial from its owner, and make a learner of it."""
    header = table.role("trial", study.columns)
    few = (np.bincount(roster.learner) <= MOST_STRAYS)[roster.learner]
    if not (header and few.any()):
        return
    runs_on = (np.diff(table.try_numbers(header)) == 1) & (few[:-1] != few[1:])
    stray = few & (np.append(runs_on, False) | np.append(False, runs_on))
    if stray.any():
        message = (
            "the subject or condition differs from that of the trials around. If that is a slip, retype it."
        )
        table.flag("stray-label", message, stray)


def interleaved(table: Table, subject: str, condition: str, counters: Sequence[str]) -> Array:
    """The rows at which a subject goes back to an earlier condition. `counters` may put the rows in order."""
    who, kind = table.labels(subject).codes, table.labels(condition).codes
    keys = [table.try_numbers(header) for header in counters]
    back = np.zeros(len(table), bool)
    one_condition_each = len(np.unique(who * (kind.max() + 1) + kind)) == who.max() + 1
    counters_restart = bool(keys) and duplicated(who, *keys).any()
    if one_condition_each or counters_restart:
        return back
    order = np.lexsort([*reversed(keys), who])
    changes = (np.diff(who[order]) != 0) | (np.diff(kind[order]) != 0)
    starts = order[np.append(True, changes)]
    back[starts] = pd.MultiIndex.from_arrays([who[starts], kind[starts]]).duplicated()
    return back


def check_interleaving(table: Table, study: Study, roster: Roster) -> None:
    subject, condition, block, trial = (
        table.role(x, study.columns) for x in ("subject", "condition", "block", "trial")
    )
    if not (subject and condition) or len(set(roster.subjects)) == len(roster.subjects):
        return
    counters = [trial] if trial else []
    if trial and block and duplicated(table.labels(subject).codes, table.try_numbers(trial)).any():
        counters = [block, trial]
    back = interleaved(table, subject, condition, counters)
    if back.any():
        table.flag(
            "interleaved-conditions",
            f"a subject goes back to an earlier {condition}. Each condition is learned from scratch, as "
            'a separate task. If these are kinds of trial in one task, set [columns] condition = "".',
            back,
        )
