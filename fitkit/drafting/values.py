"""What a table's values say about its columns: which of them count, vary, or follow from others."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, NO, YES, plain
from fitkit.data.checks.answered import repeats
from fitkit.data.checks.expectations import constancy
from fitkit.data.tables.counters import numbers_in_labels
from fitkit.data.tables.labels import Labels, combinations
from fitkit.data.tables.table import Table
from fitkit.drafting.names import hint
from fitkit.errors import listed

MANY = 20  # a column with more values than this holds measurements or ids, and not labels
SAMPLE = 6000  # this many rows are enough to rank columns by


@dataclass(frozen=True, eq=False)
class Column:
    """One column, with each person's rows together and in the file's order."""

    header: str
    labels: Labels
    filled: Array
    numbers: Array  # NaN where a cell holds none
    person: Array

    @classmethod
    def of(cls, header: str, cells: Array, person: Array) -> Self:
        labels = Labels.of(cells)
        names = [name.casefold() for name in labels.names]
        blank = np.array([name in MISSING for name in names])
        # 'NA' may be one of two labels, and a common 'none' is a feature unless it is a response.
        for i in np.flatnonzero(blank & (np.bincount(labels.codes) > len(cells) / 8)):
            is_label = (~blank).sum() == 1 or (names[i] == "none" and not hint(header, "response"))
            blank[i] = not (names[i] and is_label)
        numerals = pd.Series([name.replace(",", ".") for name in names], dtype=object)
        numbers = pd.to_numeric(numerals, errors="coerce").to_numpy(float)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan)
        return cls(header, labels, ~blank[labels.codes], numbers[labels.codes], person)

    def on(self, rows: Array) -> Self:
        labels = Labels(self.labels.codes[rows], self.labels.names)
        filled, numbers, person = self.filled[rows], self.numbers[rows], self.person[rows]
        return replace(self, labels=labels, filled=filled, numbers=numbers, person=person)

    @property
    def is_full(self) -> bool:
        """A few stray blanks do not cost a column its role. The loader will point them out."""
        return bool(self.filled.mean() > 0.98)

    @cached_property
    def codes(self) -> Array:
        return np.where(self.filled, self.labels.codes, -1)

    @cached_property
    def values(self) -> list[str]:
        return self.marks(self.filled)

    def marks(self, rows: Array) -> list[str]:
        """The distinct cells of these rows, blank or not."""
        return [self.labels.names[i] for i in pd.unique(self.labels.codes[rows])]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(map(plain, self.values))

    @cached_property
    def numeric(self) -> bool:
        return bool(np.isfinite(self.numbers).sum() > 0.8 * self.filled.sum())

    def _steps(self, numbers: Array) -> Array:
        """The differences from each filled row to the same person's next."""
        return np.asarray(np.diff(numbers[self.filled])[np.diff(self.person[self.filled]) == 0])

    @cached_property
    def rate(self) -> float:
        """How often it changes from one of a person's rows to the next."""
        steps = self._steps(self.codes)
        return np.count_nonzero(steps) / max(len(steps), 1)

    @cached_property
    def _changes(self) -> Array:
        """The changes of its number, which may stand in a label such as 'Trial: 7'."""
        if self.numeric:
            steps = self._steps(self.numbers)
        elif numbers_in_labels(Labels(np.arange(0), []), self.values[:MANY]) is None:
            return np.empty(0)
        else:
            numbers = numbers_in_labels(self.labels, self.values)
            steps = np.empty(0) if numbers is None else self._steps(numbers)
        return np.asarray(steps[np.isfinite(steps) & (steps != 0)])

    @cached_property
    def counts(self) -> bool:
        """A counter mostly goes up. So, by luck, may a column of two or three values that changes often."""
        rising = (self._changes > 0).sum() > 0.65 * len(self._changes)
        return bool(rising and (len(self.values) > 3 or self.rate < 0.26))

    @property
    def counts_by_one(self) -> bool:
        return self.counts and bool((self._changes == 1).mean() > 0.6)

    @property
    def varies(self) -> bool:
        """Whether it changes from trial to trial without counting, as stimuli and answers do."""
        return self.rate > 0.08 and not self.counts

    @cached_property
    def yes(self) -> Array:
        return self.labels.among(YES)

    @cached_property
    def yes_or_no(self) -> bool:
        if not 0 < len(self.values) <= 4:
            return False
        return bool(self.yes.any() and self.labels.among([*YES, *NO])[self.filled].mean() > 0.9)

    @cached_property
    def stretch(self) -> Array:
        """For each row, the number of the stretch over which the person and this column stay the same."""
        return np.append(0, np.cumsum((np.diff(self.codes) != 0) | (np.diff(self.person) != 0)))

    @property
    def returns(self) -> int:
        """How many stretches take a person back to a value that they had before."""
        return int(self.stretch.max() - combinations(self.person, self.codes).max())

    def shares_labels(self, other: "Column") -> bool:
        return len(self.vocabulary & other.vocabulary) > 1

    def described(self) -> str:
        """The header with some of its values, as in 'key (f, j)'."""
        samples = (textwrap.shorten(x, 30, placeholder="...") for x in self.values[:4])
        more = f" and {len(self.values) - 4:,} more" if len(self.values) > 4 else ""
        return f"{self.header} ({listed(samples)}{more})"


@dataclass(frozen=True, eq=False)
class Values:
    columns: dict[str, Column]  # by header
    person: Array

    @classmethod
    def of(cls, table: Table, subject: str | None = None) -> Self:
        person = table.labels(subject).codes if subject else np.zeros(len(table), int)
        order = np.argsort(person, kind="stable")
        cells = {table.headers[key]: column[order] for key, column in table.columns.items()}
        return cls({x: Column.of(x, column, person[order]) for x, column in cells.items()}, person[order])

    def __getitem__(self, header: str) -> Column:
        return self.columns[header]

    @property
    def headers(self) -> list[str]:
        return list(self.columns)

    def on(self, rows: Array) -> "Values":
        return Values({x: column.on(rows) for x, column in self.columns.items()}, self.person[rows])

    def by(self, header: str) -> "Values":
        """The same rows, as they would be if this column told the people apart."""
        person = self[header].labels.codes
        columns = {x: replace(column, person=person) for x, column in self.columns.items()}
        return Values(columns, person).on(np.argsort(person, kind="stable"))

    @cached_property
    def sample(self) -> "Values":
        """All the rows of some people from across the table."""
        turn = pd.factorize(self.person)[0]
        step = min(len(turn) // SAMPLE + 1, turn.max() // 6 + 1)
        return self.on(turn % step == 0) if step > 1 else self

    def choices(self, headers: Iterable[str]) -> dict[str, str]:
        return {self[x].described(): x for x in headers}

    def between_people(self) -> list[str]:
        """The columns that could sort people into groups."""
        most = min(8, len(pd.unique(self.person)) // 2)
        fixed = (x for x in self.columns.values() if x.rate == 0 and x.filled.mean() > 0.5)
        return [x.header for x in fixed if 1 < len(x.values) <= most]

    def answered(self, category: str, response: str) -> Array:
        """The rows that have both, as far as they are known. A button such as 'Continue' is no response."""
        rows = np.ones(len(self.person), bool)
        for header in filter(None, (category, response)):
            rows &= self[header].filled
        if category and response and self[category].shares_labels(self[response]):
            rows &= self[response].labels.among(self[category].values)
        return rows

    def group(self, given: Iterable[str]) -> Array:
        """A number for each person's rows that agree in the given columns."""
        return combinations(self.person, *(self[x].codes for x in given))

    def follows(self, header: str, given: Sequence[str]) -> float:
        """1 if the given columns settle this one for each person, and 0 if they say nothing of it.

        Measurements that seldom repeat count as the same within a quartile.
        """
        pairs = repeats(self.group(given))
        if len(pairs[0]) < len(self.person) / 4:
            pairs = repeats(combinations(self.person, *(_in_quartiles(self[x]) for x in given)))
        return float(np.nan_to_num(constancy(self[header].codes + 1, pairs)))

    def settles(self, given: Sequence[str], header: str) -> bool:
        """Whether the given columns' exact values settle this one's, in a table that could show otherwise."""
        now, before = repeats(self.group(given))
        return len(now) > 3 and bool((self[header].codes[now] == self[header].codes[before]).mean() > 0.98)

    def are_twins(self, a: str, b: str) -> bool:
        """Whether two columns say the same to each person, perhaps in different words."""
        return self.settles([a], b) and self.settles([b], a)


def _in_quartiles(column: Column) -> Array:
    if column.numeric and len(column.values) > 4:
        return np.searchsorted(np.nanquantile(column.numbers, [0.25, 0.5, 0.75]), column.numbers)
    return column.codes


def improvement(right: Array, person: Array) -> float:
    """By how many standard errors people are right more often overall than in their first trials."""
    rows = np.bincount(person)
    early = np.arange(len(right)) < (rows.cumsum() - 0.7 * rows)[person]
    return float((right.mean() - right[early].mean()) * np.sqrt(early.sum()) / max(right.std(), 0.1))
