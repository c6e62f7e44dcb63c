"""A table whose cells stay as typed until asked for, and whose rows remember where they came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, NO, YES, as_text, decimal_mark, fold, match, parse_numbers, plain
from fitkit.data.files import find_files, read_grid
from fitkit.data.limits import check_limit
from fitkit.data.study import Files, Filter
from fitkit.errors import InputError, counted, listed, unknown
from fitkit.saving import unguarded


class Labels(NamedTuple):
    """A column of text: row i holds names[codes[i]]. Names are in order of first appearance."""

    codes: Array
    names: list[str]

    @classmethod
    def of(cls, cells: Any) -> Self:
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        merged, names = pd.factorize(np.array([as_text(value) for value in values], dtype=object))
        return cls(merged[codes], list(names))

    @classmethod
    def constant(cls, name: str, rows: int) -> Self:
        return cls(np.zeros(rows, np.intp), [name])

    def among(self, values: Iterable[str]) -> Array:
        """Which rows hold one of these values, whatever the letter case."""
        wanted = set(map(plain, values))
        return np.array([plain(name) in wanted for name in self.names], dtype=bool)[self.codes]

    def index_in(self, known: Sequence[str]) -> Array:
        """Each row's position in `known`, or -1."""
        return match(self.names, known)[self.codes]

    def sorted(self) -> "Labels":
        names = natsorted(sorted(self.names))
        return Labels(self.index_in(names), names)

    def text(self) -> Array:
        return np.array(self.names, dtype=object)[self.codes]


@dataclass(frozen=True)
class Table:
    columns: dict[str, Array]  # by folded header
    headers: dict[str, str]  # as typed; a header that stands twice in a file has no entry in `columns`
    files: list[str]
    file: Array  # each row's index into `files`
    row: Array  # each row's number in its file
    notes: list[str]  # shared with every table of one study
    decimal: str | None = None
    semicolons: bool = False

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str, notes: list[str]) -> "Table":
        """From a frame that is indexed by row number. Empty rows and repeats of the header are left out."""
        typed = [unguarded(str(header).strip()) for header in frame.columns]
        keys = [fold(header) for header in typed]
        columns = {
            key: frame.iloc[:, i].to_numpy() for i, key in enumerate(keys) if key and keys.count(key) == 1
        }
        headers = {key: header for key, header in zip(keys, typed, strict=True) if key}
        table = cls(columns, headers, [name], np.zeros(len(frame), int), frame.index.to_numpy(), notes)
        empty, repeated = table._rows_of(dict.fromkeys(headers, "")), table._rows_of(headers)
        if repeated.any():
            table.note(repeated, "skipped the header where it stands again")
        return table.take(~(empty | repeated)) if (empty | repeated).any() else table

    def _rows_of(self, cells: Mapping[str, str]) -> Array:
        rows = np.full(len(self), bool(self.columns))
        for key, column in self.columns.items():
            labels = Labels.of(column[rows])
            rows[rows] = labels.codes == (
                labels.names.index(cells[key]) if cells[key] in labels.names else -1
            )
        return rows

    def __len__(self) -> int:
        return len(self.row)

    def __contains__(self, header: str) -> bool:
        return fold(header) in self.headers

    @property
    def name(self) -> str:
        return listed(self.files, 2)

    def take(self, rows: Array) -> "Table":
        columns = {key: column[rows] for key, column in self.columns.items()}
        return replace(self, columns=columns, file=self.file[rows], row=self.row[rows])

    def with_columns(self, columns: Mapping[str, Array]) -> "Table":
        added = {fold(header): column for header, column in columns.items()}
        return replace(
            self, columns=self.columns | added, headers=self.headers | {fold(h): h for h in columns}
        )

    def merged(self, rules: Mapping[str, Sequence[str]]) -> "Table":
        """With a new column for each rule, from the first of its columns that is not blank."""
        added = {}
        for name, headers in rules.items():
            added[name] = np.full(len(self), "", dtype=object)
            for header in reversed(headers):
                added[name] = np.where(self.labels(header).among([""]), added[name], self.cells(header))
        return self.with_columns(added)

    def to_frame(self) -> pd.DataFrame:
        """Under the headers as typed. Text becomes whole numbers only where that loses nothing."""

        def typed(cells: Array) -> Array:
            labels = Labels.of(cells)
            whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in labels.names)
            return labels.text().astype(int) if whole else cells

        return pd.DataFrame({header: typed(self.cells(header)) for header in self.headers.values()})

    def where(self, rows: Array) -> str:
        """Name the first few of these rows: 'trials.csv, rows 5, 9'."""
        first = self.file[rows][0]
        here = np.unique(self.row[rows][self.file[rows] == first])
        others = len(np.unique(self.file[rows])) - 1
        more = f" (and rows in {counted(others, 'other file')})" if others else ""
        numbers = listed(here[:5]) + (f" and {len(here) - 5:,} more" if len(here) > 5 else "")
        return f"{self.files[first]}, {'row' if len(here) == 1 else 'rows'} {numbers}{more}"

    def note(self, rows: Array, message: str) -> None:
        self.notes.append(f"{self.where(rows)}: {message}.")

    def refuse(self, rows: Array, message: str, column: str | None = None) -> None:
        """Raise if any of the rows is marked, quoting what a column holds there."""
        if rows.any():
            values = (
                listed((f"'{name}'" for name in Labels.of(self.cells(column)[rows]).names), 5)
                if column
                else ""
            )
            raise InputError(
                f"{self.where(rows)}: " + (f"{column} is {values}, " if column else "") + message
            )

    def role(self, role: str, columns: object) -> str | None:
        """The header that plays a role: the one that the study names, or else the role's own name."""
        named: str | None = getattr(columns, role)
        if named:
            self.cells(named)
        return (role if role in self else None) if named is None else named or None

    def required(self, role: str, columns: object, section: str = "columns") -> str:
        if header := self.role(role, columns):
            return header
        raise InputError(
            f"{self.name} has no column '{role}'; its columns are {listed(self.headers.values(), 30)}. "
            "Rename one, "
            f'or name it in a study file ([{section}] {role} = "..."), which `fitkit init` will draft.'
        )

    def cells(self, header: str) -> Array:
        if header not in self:
            raise InputError(f"{self.name}: {unknown('column', header, self.headers.values())}")
        if fold(header) not in self.columns:
            raise InputError(f"{self.name} has two columns named '{header}'. Rename or remove one.")
        return self.columns[fold(header)]

    def labels(self, header: str) -> Labels:
        return Labels.of(self.cells(header))

    def filled(self, header: str) -> Labels:
        """Labels, of which none may be blank."""
        labels = self.labels(header)
        if "" in labels.names:
            advice = f'Fill it in, or leave such rows out: [data] drop = {{ "{header}" = "" }}.'
            self.refuse(labels.codes == labels.names.index(""), f"{header} is blank. {advice}")
        return labels

    def try_numbers(self, header: str) -> Array:
        """Numbers, with NaN wherever a cell holds none."""
        cells = self.cells(header)
        if cells.dtype.kind in "iuf":
            return np.where(np.isfinite(cells), cells, np.nan)
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        texts = [value if isinstance(value, str) else "" for value in values]
        numbers = parse_numbers([text.strip() for text in texts], self._decimal(header, texts))
        for i in np.flatnonzero(np.isnan(numbers)):  # a workbook's own numbers need no decimal mark
            if isinstance(values[i], int | float | np.number) and np.isfinite(values[i]):
                numbers[i] = values[i]
        return numbers[codes]

    def _decimal(self, header: str, texts: list[str]) -> str:
        marked = [text.strip() for text in texts if "," in text or "." in text]
        if mark := self.decimal or decimal_mark(marked):
            return mark
        doubtful = [
            x
            for x in marked
            if x[-3:].isdigit() and x[0] in "-+−0123456789" and ("," in x or self.semicolons)
        ]
        if not doubtful:
            return "."
        others = (
            as_text(cell)
            for column in self.columns.values()
            for cell in column[:1000]
            if isinstance(cell, str)
        )
        if not (mark := decimal_mark(others)):
            advice = 'Say which mark is the decimal one: [data] decimal = "," or ".".'
            self.refuse(
                self.labels(header).among(doubtful[:1]),
                f"which may be a fraction or thousands. {advice}",
                header,
            )
        return mark or "."

    def numbers(self, header: str, missing: Iterable[str] = ()) -> Array:
        """Numbers, with NaN where a cell is marked as missing."""
        values = self.try_numbers(header)
        gaps = np.isnan(values)
        gaps[gaps] = ~Labels.of(self.cells(header)[gaps]).among([*MISSING, *missing])
        self.refuse(gaps, "which is not a number. Correct it, or list it under [data] missing.", header)
        marks = parse_numbers(list(missing), ".")
        return np.where(np.isin(values, marks), np.nan, values)

    def counts(self, header: str, least: int = 0) -> Array:
        values = self.numbers(header)
        self.refuse(
            ~(values >= least) | (values % 1 > 0), f"but must be a whole number from {least} up.", header
        )
        return np.minimum(values, 2**40).astype(int)

    def yes_or_no(self, header: str, missing: Iterable[str] = ()) -> Array:
        """1 for yes and 0 for no, in any usual spelling; NaN where missing."""
        labels = self.labels(header)
        yes, no, absent = labels.among(YES), labels.among(NO), labels.among([*MISSING, *missing])
        advice = "Use 1 and 0, or list it under [data] missing."
        self.refuse(~(yes | no | absent), f"which says neither yes nor no. {advice}", header)
        for mark in ("-1", "miss"):
            if (marked := labels.among([mark]) & ~absent).any() and (no & ~absent & ~marked).any():
                advice = "If it marks a trial without an answer, list it under [data] missing."
                self.refuse(marked, f"while other rows spell a wrong answer differently. {advice}", header)
        return np.where(absent, np.nan, yes)

    def matching(self, rule: Filter) -> list[Array]:
        """For each column of a rule, the rows that hold one of its values."""
        for header, values in rule.items():
            for value, found in zip(values, match(values, self.labels(header).names), strict=True):
                if found < 0 and value:
                    self.notes.append(
                        f"{self.name}: no row has {header} = '{value}', which the study file names."
                    )
        return [self.labels(header).among(values) for header, values in rule.items()]

    def filtered(self, keep: Filter, drop: Filter) -> "Table":
        """The rows that match every column of `keep` and no column of `drop`."""
        rows = np.all(
            [np.ones(len(self), bool), *self.matching(keep), *(~m for m in self.matching(drop))], axis=0
        )
        if not rows.any():
            raise InputError(
                f"{self.name} has no rows{' left after keep and drop' if len(self) else ' of data'}."
            )
        if rows.all():
            return self
        self.notes.append(
            f"{self.name}: keep and drop left out {counted(int((~rows).sum()), 'row')} of {len(self):,}."
        )
        return self.take(rows)

    def rows_for(self, other: "Table", on: Mapping[str, str], advice: str) -> Array:
        """For each row of `other`, the one row here with its keys, or -1. `on` maps headers here to there."""
        mine = [self.labels(header) for header in on]
        keys = pd.MultiIndex.from_arrays([labels.codes for labels in mine])
        self.refuse(keys.duplicated(keep=False), f"the same {' and '.join(on)} more than once. {advice}")
        theirs = [
            other.labels(there).index_in(here.names) for here, there in zip(mine, on.values(), strict=True)
        ]
        return keys.get_indexer(pd.MultiIndex.from_arrays(theirs))

    def joined(self, lookup: "Table", on: Sequence[str]) -> "Table":
        """This table, with the columns that only a lookup table has."""
        rows = lookup.rows_for(self, {header: header for header in on}, "Give each one row.")
        self.refuse(rows < 0, f"which has no row in {lookup.name}. Add it there.", on[0])
        return self.with_columns(
            {lookup.headers[key]: c[rows] for key, c in lookup.columns.items() if key not in self}
        )


def read_table(source: Files, folder: Path, notes: list[str]) -> Table:
    """All the files of a source as one table, before its row filter."""
    tables, delimiters, rows = [], set(), 0
    for path, parts in find_files(source.files, folder).items():
        frame, delimiter = read_grid(path, source.sheet, source.encoding, notes)
        table = Table.of(frame, str(path), notes)
        tables.append(
            table.with_columns({header: np.full(len(table), x, dtype=object) for header, x in parts.items()})
        )
        delimiters.add(delimiter)
        check_limit("rows", rows := rows + len(table), str(path), "Split the study.")
    return replace(_stacked(tables), decimal=source.decimal, semicolons=";" in delimiters)


def read_file(name: str, folder: Path, like: Files, notes: list[str]) -> Table:
    """A side table, such as a design, which is saved as the main one is."""
    return read_table(
        Files(files=(name,), encoding=like.encoding, decimal=like.decimal), folder, notes
    ).filtered({}, {})


def _stacked(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    headers = {key: header for table in reversed(tables) for key, header in table.headers.items()}
    twice = {key for table in tables for key in table.headers.keys() - table.columns.keys()}
    for key, header in headers.items():
        if lacking := [table.name for table in tables if key not in table.headers and len(table)]:
            tables[0].notes.append(
                f"{listed(lacking, 3)}: no column '{header}', so it is read as blank there."
            )
    columns = {
        key: np.concatenate(
            [table.columns.get(key, np.full(len(table), "", dtype=object)) for table in tables]
        )
        for key in headers
        if key not in twice
    }
    file = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    row = np.concatenate([table.row for table in tables])
    return Table(columns, headers, [table.name for table in tables], file, row, tables[0].notes)
