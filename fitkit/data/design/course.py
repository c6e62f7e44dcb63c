"""One condition's trials from first to last, and an order of them that everyone shared."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table


class Course(NamedTuple):
    """Each array has a value for each trial."""

    row: Array  # of the design
    drawn: Array  # whether each learner gets a fresh draw from that row's pool instead
    phase: Array
    round: Array  # counts the blocks, with those that hold only tests
    block: Array  # counts only those with feedback, and is -1 in the others
    run: Array  # trials that share a run are shuffled

    def take(self, trials: Array | slice) -> "Course":
        return Course._make(column[trials] for column in self)


def in_trial_order(table: Table) -> Table:
    """By any columns block and trial."""
    keys = [table.counts(header) for header in ("trial", "block") if header in table]
    if "trial" in table:
        table.refuse(pd.MultiIndex.from_arrays(keys).duplicated(keep=False), "the same trial twice.")
    return table.take(np.lexsort(keys)) if keys else table


def in_fixed_order(course: Course, order: Table, rows: pd.DataFrame, of_phase: list[Array]) -> Course:
    """The course, with its first trials as a table lists them.

    `rows` has the design's item, category, kind of trial and pool, and `of_phase` each phase's rows.
    """
    n, everywhere = len(order), np.ones(len(order), bool)
    inside = n > len(course.row) or (n < len(course.row) and course.round[n - 1] == course.round[n])
    order.refuse(
        (np.arange(n) == n - 1) & inside,
        f"the order ends after {n:,} trials, which is not the end of any of the design's blocks.",
    )
    listed = {x: order.labels(x) for x in ("item", "category") if x == "item" or x in order}
    row = course.row.copy()
    for number in np.unique(course.round[:n]):
        here = course.round[:n] == number
        own = rows.iloc[of_phase[course.phase[here.argmax()]]]
        fits = np.all([_same(labels, here, own[x]) for x, labels in listed.items()], axis=0)
        block = order.take(here)
        block.refuse(~fits.any(axis=1), "which the design does not have at that point.", "item")
        first = fits.argmax(axis=1)
        kinds = own["kind"].to_numpy()
        block.refuse(
            (fits & (kinds != kinds[first, None])).any(axis=1),
            "which names several different rows of the design. Name them apart, or add a column category.",
            "item",
        )
        row[:n][here] = own.index[first]
        # Rows of one pool stand for one another.
        counted = rows["kind"].where(rows["pool"] < 0, -1 - rows["pool"]).to_numpy()
        given, planned = counted[row[:n][here]], counted[course.row[:n][here]]
        block.refuse(
            (given[:, None] == given).sum(axis=1) > (given[:, None] == planned).sum(axis=1),
            "which comes more often in this block than the design says.",
            "item",
        )
    fixed = np.append(everywhere, np.zeros(len(row) - n, bool))
    run = np.where(fixed, np.arange(len(row)), course.run + n)
    return course._replace(row=row, drawn=course.drawn & ~fixed, run=run)


def _same(labels: Labels, here: Array, names: "pd.Series[str]") -> Array:
    """(trials, rows of the design)."""
    known = Labels.of(names)
    return np.asarray(labels.index_in(known.names)[here, None] == known.codes)
