"""Training trials that people had, but that are not among the rows, as after trimming by response time.

People learned from them, and a model would not. It would seem to need fewer trials, so its rates of learning
would come out too high.
"""

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING
from fitkit.data.study import Study
from fitkit.data.tables.counters import numbers_of
from fitkit.data.tables.labels import Labels, combinations
from fitkit.data.tables.table import Table
from fitkit.errors import counted

FEW = 0.03  # of all trials may be lost, as in trimming at 2.5 SDs
FEW_OF_ONE, FEWEST_OF_ONE = 0.1, 5  # the share and the number of one learner's that may be
LARGEST_STEP = 10  # a column that usually rises by more is a clock, and not a count


def check_gaps(table: Table, study: Study, learner: Array, training: Array) -> None:
    """The rows must be in trial order."""
    lost, compared = _lost_before(table, study, learner, training)
    if not lost.any():
        return
    each, had = (np.bincount(learner, weights=x) for x in (lost, lost + compared))
    many = each.sum() > FEW * had.sum() or ((each > FEW_OF_ONE * had) & (each >= FEWEST_OF_ONE)).any()
    header = table.role("trial", study.columns)
    what = f"{header} skips" if header else "keep and drop leave out"
    what += f" {counted(int(lost.sum()), 'training trial')}, or {each.sum() / had.sum():.1%} of all"
    if not many:
        table.note(lost > 0, f"{what}. No model learns from those")
        return
    advice = f' If {header} does not count the trials, ignore it: [columns] trial = "".' if header else ""
    table.flag(
        "trial-gaps",
        f"{what}. People learned from those trials, and no model would, so its rates would be too high. To "
        "exclude an answer, such as a slow one, keep its row and make its response blank, or name it under "
        f"[data] unscored in place of drop.{advice}",
        lost > 0,
        stops="learning",
    )


def _lost_before(table: Table, study: Study, learner: Array, training: Array) -> tuple[Array, Array]:
    """For each row, the training trials that were lost just before it, and whether that can be known."""
    subject, header = table.required("subject", study.columns), table.role("trial", study.columns)
    needed = [subject, *filter(None, [header])]
    gone = [x.rows for x in table.left_out if x.joined_to is None and all(y in x.rows for y in needed)]
    lost, compared = np.zeros(len(table), int), np.zeros(len(table), bool)
    if not (header or gone):
        return lost, compared

    # From here on, the rows that were left out stand below the table's own.
    tables, own = [table, *gone], np.flatnonzero(training)
    person = _codes(tables, subject)
    if header:
        number = np.concatenate([numbers_of(x, header) for x in tables])
    else:
        number = pd.Series(np.concatenate([x.place for x in tables])).groupby(person).rank().to_numpy()
    if (number[own] % 1).any() or not (np.diff(number[own]) > 1).any():
        return lost, compared
    stretch = _stretches(tables, study, person, number, own)
    one_count_for_everyone = header and pd.Index(number[own]).is_unique
    series = stretch if one_count_for_everyone else combinations(stretch, person)

    # A number is not lost if it belongs to a test, to another screen, or to a phase that nobody keeps.
    moment = combinations(stretch, pd.factorize(number)[0])
    is_trial = np.concatenate([np.zeros(len(table), bool), *(_have_a_category(x, study) for x in gone)])
    explained = np.isfinite(number) & ~(is_trial & np.isin(moment, moment[own]))
    along = series * (np.nanmax(number) - np.nanmin(number) + 1) + number  # keeps each series apart
    taken, before, after = np.unique(along[explained]), own[:-1], own[1:]
    between = np.searchsorted(taken, along[after]) - np.searchsorted(taken, along[before], "right")
    skipped = number[after] - number[before] - 1 - between

    new_hundred = (number[after] % 100 <= 1) & (skipped > LARGEST_STEP)  # as from trial 108 to 201
    known = (learner[before] == learner[after]) & (series[before] == series[after]) & (skipped >= 0)
    known &= ~new_hundred
    step = np.median(skipped[known]) + 1 if known.any() else np.inf
    if step > LARGEST_STEP:
        return lost, compared
    # Even steps show a count of screens. But steps of two, with no rows between, may be the odd trials.
    if step <= 2 and not is_trial.any():
        step = 1
    lost[after[known]] = ((skipped[known] + 1) // step - 1).clip(min=0)
    compared[after[known]] = True
    return lost, compared


def _codes(tables: list[Table], header: str) -> Array:
    """One column of all the tables, which is blank in any that lacks it."""
    cells = [x.cells(header) if header in x else np.full(len(x), "", object) for x in tables]
    return Labels.of(np.concatenate(cells)).codes


def _stretches(tables: list[Table], study: Study, person: Array, number: Array, training: Array) -> Array:
    """For each row, a code for the part of the experiment within which trials are counted."""
    stretch, value = np.zeros(len(person), int), pd.factorize(number)[0]
    for role in ("condition", "session", "block"):
        header = tables[0].role(role, study.columns)
        if header and pd.Index(combinations(person, stretch, value)[training]).has_duplicates:  # it restarts
            stretch = combinations(stretch, _codes(tables, header))
    return stretch


def _have_a_category(rows: Table, study: Study) -> Array:
    """Where the category comes from another table, a response must do."""
    for header in (study.columns.category or "category", study.columns.response or "response"):
        if header in rows:
            return ~rows.labels(header).among(MISSING)
    return np.zeros(len(rows), bool)
