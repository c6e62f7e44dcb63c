"""What a table's values say about its columns: which of them count, vary, or follow from others."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.blocks import numbers_in_labels
from fitkit.data.cells import MISSING, NO, YES
from fitkit.data.drafting.names import hint
from fitkit.data.expectations import constancy, repeats
from fitkit.data.table import Labels, Table, combinations

MANY = 20  # a column with more values than this holds measurements or ids, and not labels


def _blanks(header: str, labels: Labels) -> set[str]:
    """What marks a cell as empty here. A common 'none' is a feature, and 'NA' may be one of two labels."""
    names = [name.casefold() for name in labels.names]
    common = {
        x for x, rows in zip(names, np.bincount(labels.codes), strict=False) if rows > len(labels.codes) / 8
    }
    if len(set(names) - MISSING) == 1:
        return {"", *(MISSING - common)}
    return set(MISSING if hint(header, "response") else MISSING - (common & {"none"}))


class Column:
    """One column, with each person's rows together and in the file's order."""

    def __init__(self, table: Table, header: str, person: Array) -> None:
        self.header, self.labels = header, table.labels(header)
        self.filled = ~self.labels.among(_blanks(header, self.labels))
        self.codes = np.where(self.filled, self.labels.codes, -1)
        self.values = [self.labels.names[i] for i in pd.unique(self.codes[self.filled])]
        numerals = pd.Series(self.labels.names, dtype=object).str.replace(",", ".")
        self.numbers = pd.to_numeric(numerals, errors="coerce").to_numpy(float)[self.labels.codes]
        self.numeric = bool(np.isfinite(self.numbers).sum() > 0.8 * self.filled.sum())
        within = np.diff(person[self.filled]) == 0
        changes = (np.diff(self.codes[self.filled]) != 0)[within]
        self.rate = float(
            changes.sum() / max(len(changes), 1)
        )  # how often it changes from one row to the next
        numbers = self.numbers if self.numeric else numbers_in_labels(self.labels, self.values)
        steps = np.diff(numbers[self.filled])[within][changes] if numbers is not None else np.empty(0)
        steps = steps[np.isfinite(steps)]
        # A counter mostly goes up. So, by luck, may a short column of two or three values that changes often.
        rising = bool((steps > 0).sum() > 0.65 * len(steps))
        self.counts = rising and (len(self.values) > 3 or self.rate < 0.26)
        self.counts_by_one = self.counts and bool((steps == 1).mean() > 0.6)
        self.complete = bool(self.filled.all())
        self.yes = self.labels.among(YES)
        self.yes_or_no = self.yes.any() and self.labels.among([*YES, *NO])[self.filled].mean() > 0.9


class Values:
    def __init__(self, table: Table, subject: str | None) -> None:
        person = table.labels(subject).codes if subject else np.zeros(len(table), int)
        order = np.argsort(person, kind="stable")
        self.table, self.subject, self.person = table.take(order), subject, person[order]
        self.headers = [table.headers[key] for key in table.columns]
        self.column = cache(lambda header: Column(self.table, header, self.person))

    def __getitem__(self, header: str) -> Column:
        return self.column(header)

    def on(self, rows: Array) -> "Values":
        return Values(self.table.take(rows), self.subject)

    def between_people(self) -> list[str]:
        """The columns that could sort people into groups."""
        fixed = [x for x in self.headers if x != self.subject and self[x].rate == 0]
        return [
            x
            for x in fixed
            if 1 < len(self[x].values) <= min(8, self.person.max()) and self[x].filled.mean() > 0.5
        ]

    def varied(self) -> list[str]:
        """The columns that change from trial to trial without counting, as stimuli and answers do."""
        return [x for x in self.headers if self[x].rate > 0.08 and not self[x].counts]

    def rise(self, marks: Array, among: Array | slice = slice(None)) -> float:
        """By how many standard errors these marks are commoner than in people's first trials."""
        person = self.person[among]
        rows = np.bincount(person)
        early = np.arange(len(marks)) < (rows.cumsum() - 0.7 * rows)[person]
        return float((marks.mean() - marks[early].mean()) * np.sqrt(early.sum()) / max(marks.std(), 0.1))

    def pairs(self, given: Sequence[str]) -> tuple[Array, Array]:
        """Pairs of one person's rows that agree in the given columns, or roughly so in measurements."""

        def rough(column: Column) -> Array:
            if column.numeric and len(column.values) > MANY:
                return np.searchsorted(np.nanquantile(column.numbers, [0.25, 0.5, 0.75]), column.numbers)
            return column.codes

        return repeats(combinations(self.person, *(rough(self[x]) for x in given)))

    def follows(self, header: str, given: Sequence[str]) -> float:
        """1 if the given columns settle this one's value for each person, and 0 if they say nothing of it."""
        return float(np.nan_to_num(constancy(self[header].codes + 1, self.pairs(given))))

    def steadying(self, header: str, given: Sequence[str]) -> float:
        """By how many standard errors a column follows the given ones better than it did at first."""
        now, before = self.pairs(given)
        order, codes = np.argsort(now), self[header].codes
        return self.rise((codes[now] == codes[before])[order], now[order]) if len(now) else 0

    def settles(self, given: Sequence[str], header: str) -> bool:
        """Whether the given columns' exact values settle this one's, in a table that could show otherwise."""
        now, before = repeats(combinations(self.person, *(self[x].codes for x in given)))
        return len(now) > 3 and bool((self[header].codes[now] == self[header].codes[before]).mean() > 0.98)

    def are_twins(self, a: str, b: str) -> bool:
        """Whether two columns say the same, perhaps in different words."""
        return self.settles([a], b) and self.settles([b], a)


def runs(column: Column) -> Array:
    """The lengths of the stretches of rows over which a column stays the same."""
    return np.diff(np.flatnonzero(np.diff(column.codes, prepend=-2, append=-2)))
