"""A table whose cells stay as typed until asked for, and whose rows remember where they came from."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, NO, YES, as_text, decimal_mark, fold, match, parse_numbers, plain
from fitkit.data.doubts import Doubt, Notes
from fitkit.data.files import find_files
from fitkit.data.formats import read_grid
from fitkit.data.limits import check_limit
from fitkit.data.study import Files, Filter
from fitkit.errors import InputError, counted, listed, unknown
from fitkit.saving import unguarded
from fitkit.sections import Section

LACKED_COLUMN = "A column that a file lacks is read as blank there."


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


def combinations(*codes: Array) -> Array:
    """A number for each distinct combination of some columns' codes, in order of first appearance."""
    result = np.zeros(len(codes[0]), np.int64)
    for column in codes:
        result = pd.factorize(result * (int(column.max(initial=0)) + 2) + column + 1)[0].astype(np.int64)
    return result


def _typed_headers(frame: pd.DataFrame) -> list[str]:
    return [unguarded(str(header).strip()) for header in frame.columns]


def _spelt_in_two_ways(frame: pd.DataFrame) -> set[str]:
    """Folded headers that stand for more than one column, as with feedback and Feedback."""
    return {key for key, count in Counter(map(fold, set(_typed_headers(frame)))).items() if count > 1}


@dataclass(frozen=True)
class Table:
    """A column's key is its folded header. Where two headers fold alike, it is '=' and the exact header."""

    columns: dict[str, Array]  # by key
    headers: dict[str, str]  # as typed, by key
    files: list[str]
    file: Array  # each row's index into `files`
    row: Array  # each row's number in its file
    notes: Notes  # shared with every table of one study
    faults: dict[str, str] = field(default_factory=dict)  # why a key of `headers` is not in `columns`
    decimal: str | None = None
    semicolons: bool = False

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str, notes: Notes, exact: Collection[str] = ()) -> "Table":
        """From a frame that is indexed by row number. Empty rows and repeats of the header are left out.

        `exact` has the folded headers whose spelling counts because another file spells them in two ways.
        """
        typed, exact = _typed_headers(frame), {*exact, *_spelt_in_two_ways(frame)} - {""}
        keys = [f"={header}" if fold(header) in exact else fold(header) for header in typed]
        counts, headers = Counter(keys), {key: header for key, header in zip(keys, typed, strict=True) if key}
        columns = {key: frame.iloc[:, i].to_numpy() for i, key in enumerate(keys) if key and counts[key] == 1}
        faults = {
            key: f"{name} has two columns named '{header}'. Rename or remove one."
            for key, header in headers.items()
            if key not in columns
        }
        table = cls(
            columns, headers, [name], np.zeros(len(frame), int), frame.index.to_numpy(), notes, faults
        )
        empty, repeated = table._rows_of(dict.fromkeys(headers, "")), table._rows_of(headers)
        if repeated.any():
            table.note(repeated, "skipped the header where it stands again")
        return table.take(~(empty | repeated)) if (empty | repeated).any() else table

    def _rows_of(self, cells: Mapping[str, str]) -> Array:
        """The rows that hold just these cells."""
        rows = np.full(len(self), bool(self.columns))
        for key, column in self.columns.items():
            if not rows.any():
                break
            labels = Labels.of(column[rows])
            rows[rows] = labels.codes == (
                labels.names.index(cells[key]) if cells[key] in labels.names else -1
            )
        return rows

    def __len__(self) -> int:
        return len(self.row)

    def __contains__(self, header: str) -> bool:
        return self.key(header) in self.headers or bool(self._spellings(header))

    def key(self, header: str) -> str:
        return f"={header}" if f"={header}" in self.headers else fold(header)

    def _spellings(self, header: str) -> list[str]:
        """The headers that differ from this one, and from each other, only in case, spaces or underscores."""
        return [x for key, x in self.headers.items() if key[0] == "=" and fold(x) == fold(header)]

    @property
    def name(self) -> str:
        return listed(self.files, 2)

    def take(self, rows: Array) -> "Table":
        columns = {key: column[rows] for key, column in self.columns.items()}
        return replace(self, columns=columns, file=self.file[rows], row=self.row[rows])

    def with_columns(self, columns: Mapping[str, Array]) -> "Table":
        added = {self.key(header): column for header, column in columns.items()}
        return replace(
            self, columns=self.columns | added, headers=self.headers | {self.key(x): x for x in columns}
        )

    def without(self, headers: Iterable[str]) -> "Table":
        gone = set(map(self.key, headers))
        return replace(
            self,
            columns={key: column for key, column in self.columns.items() if key not in gone},
            headers={key: header for key, header in self.headers.items() if key not in gone},
        )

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
        others = [self.files[i] for i in np.unique(self.file[rows]) if i != first]
        elsewhere = others[0] if len(others) == 1 else counted(len(others), "other file")
        more = f" (and rows in {elsewhere})" if others else ""
        numbers = listed(here[:5]) + (f" and {len(here) - 5:,} more" if len(here) > 5 else "")
        return f"{self.files[first]}, {'row' if len(here) == 1 else 'rows'} {numbers}{more}"

    def note(self, rows: Array, message: str) -> None:
        self.notes.append(f"{self.where(rows)}: {message}.")

    def doubt(self, check: str, message: str, rows: Array | None = None) -> None:
        """Note a reading that is probably wrong. The load then stops, unless the study accepts it."""
        place = self.name if rows is None else self.where(rows)
        self.notes.append(Doubt(check, f"{place}: {message}"))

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

    def role(self, role: str, columns: Section) -> str | None:
        """The header that plays a role: the one that the study names, or else the role's own name."""
        named: str | None = getattr(columns, role)
        if role == "subject" and named == "":  # each file is one person, whose name is put in this column
            named = None
        if named:
            self.cells(named)
        if named is not None or role not in self:
            return named or None
        # Labs call all sorts of columns feedback or correct, so any other use of one comes first.
        if role in ("feedback", "correct") and any(x and fold(x) == role for _, x in columns):
            return None
        if len(self._spellings(role)) > 1:
            raise InputError(self._which_spelling(role))
        return role

    def required(self, role: str, columns: Section, section: str = "columns") -> str:
        if header := self.role(role, columns):
            return header
        raise self.lacking(
            f"column '{role}'", f'Rename one, or name it in a study file ([{section}] {role} = "...")'
        )

    def lacking(self, what: str, advice: str) -> InputError:
        """The error for a column that is not there. Headers that are numbers suggest a deeper cause."""
        numbers = np.isfinite(parse_numbers(list(self.headers.values()), "."))
        if numbers.sum() >= len(numbers) / 3:
            advice = "If the file has no header, name its columns in a study file ([data] header = [...])"
        return InputError(
            f"{self.name} has no {what}; its columns are {listed(self.headers.values(), 30)}. {advice}, "
            "which `fitkit init` will draft."
        )

    def cells(self, header: str) -> Array:
        key = self.key(header)
        if key in self.columns:
            return self.columns[key]
        if key in self.headers:
            raise InputError(self.faults[key])
        if self._spellings(header):
            raise InputError(self._which_spelling(header))
        raise InputError(f"{self.name}: {unknown('column', header, self.headers.values())}")

    def _which_spelling(self, header: str) -> str:
        spellings = " and ".join(f"'{x}'" for x in self._spellings(header))
        return (
            f"{self.name} has two columns named alike, {spellings}. Rename one, or give the exact spelling "
            "of the one that you mean in the study file."
        )

    def labels(self, header: str) -> Labels:
        return Labels.of(self.cells(header))

    def filled(self, header: str) -> Labels:
        """Labels, of which none may be blank."""
        labels = self.labels(header)
        if "" in labels.names:
            advice = (
                f'If a blank means "as above", as under merged cells, say so: [data] fill = "{header}". '
                f'Otherwise fill it in, or leave such rows out: [data] drop = {{ "{header}" = "" }}.'
            )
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
            self._note_unmatched(header, values)
        return [self.labels(header).among(values) for header, values in rule.items()]

    def _note_unmatched(self, header: str, values: Sequence[str]) -> None:
        """A value that no row has is probably misspelt if some row has nearly that value."""
        names = self.labels(header).names
        known, named = set(map(plain, names)), set(map(plain, values))
        for value in values:
            if not value or plain(value) in known:
                continue
            message = f"no row has {header} = '{value}', which the study file names."
            meant = get_close_matches(plain(value), sorted(known - named), n=1, cutoff=0.75)
            if meant:
                self.doubt("unmatched-filter", f"{message} Did you mean '{meant[0]}'? If not, remove it.")
            else:
                self.notes.append(f"{self.name}: {message}")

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
        """This table, with the columns that only a lookup table has.

        Where `on` leaves several rows of the lookup table to choose from, as when a stimulus differs by
        session, the other columns that both tables have decide.
        """
        keys = list(on)
        shared = [x for key, x in lookup.headers.items() if key in self.columns and key in lookup.columns]
        for header in sorted(shared, key=lambda x: fold(x) not in ("session", "block")):
            known = combinations(*(lookup.labels(x).codes for x in keys))
            if combinations(known, lookup.labels(header).codes).max() > known.max():
                keys.append(header)
        if keys != list(on):
            self.notes.append(f"{lookup.name}: its rows are matched to the trials by {' and '.join(keys)}.")
        advice = "Give each one row, or give the column that tells them apart the same header in both tables."
        rows = lookup.rows_for(self, {header: header for header in keys}, advice)
        among = f" for its {' and '.join(keys[1:])}" if keys[1:] else ""
        self.refuse(rows < 0, f"which has no row in {lookup.name}{among}. Add it there.", on[0])
        for header in shared:
            mine, theirs = self.labels(header), lookup.labels(header)
            differ = (mine.index_in(theirs.names) != theirs.codes[rows]) & ~mine.among(MISSING)
            if differ.any() and not np.array_equal(
                self.try_numbers(header), lookup.try_numbers(header)[rows]
            ):
                self.doubt(
                    "tables-disagree",
                    f"{header} differs from that in {lookup.name}, which would not be used. Correct one, or "
                    "rename the column if the two mean different things.",
                    differ,
                )
        return self.with_columns(
            {lookup.headers[key]: c[rows] for key, c in lookup.columns.items() if key not in self.headers}
        )


def read_table(source: Files, folder: Path, notes: Notes) -> Table:
    """All the files of a source as one table, before its row filter."""
    files, grids, rows = find_files(source.files, folder), {}, 0
    for path in files:
        grids[path] = read_grid(path, source)
        check_limit("rows", rows := rows + len(grids[path].cells), str(path), "Split the study.")
    exact = {key for grid in grids.values() for key in _spelt_in_two_ways(grid.cells)}
    tables, remarks, repeats = [], dict[str, list[str]](), Notes()
    for path, grid in grids.items():
        table = Table.of(grid.cells, str(path), repeats, exact)
        named = {header: np.full(len(table), part, dtype=object) for header, part in files[path].items()}
        tables.append(replace(table, notes=notes).with_columns(named))
        for remark in grid.remarks:
            remarks.setdefault(remark, []).append(path.name)
    notes += [f"{listed(names, 2)}: {remark}." for remark, names in remarks.items()]
    if repeats:
        notes.append(
            str(repeats[0]) + f" So too in {counted(len(repeats) - 1, 'other file')}." * (len(repeats) > 1)
        )
    semicolons = any(grid.delimiter == ";" for grid in grids.values())
    return replace(_stacked(tables), decimal=source.decimal, semicolons=semicolons)


def with_file_as_subject(table: Table) -> Table:
    """With a subject column that holds each file's name, or its whole path where names repeat."""
    stems = [Path(file).stem for file in table.files]
    names = stems if len(set(stems)) == len(stems) else table.files
    return table.with_columns({"subject": np.array(names, dtype=object)[table.file]})


def read_file(name: str, folder: Path, like: Files, notes: Notes) -> Table:
    """A side table, such as a design, which is saved as the main one is."""
    return read_table(
        Files(files=(name,), encoding=like.encoding, decimal=like.decimal), folder, notes
    ).filtered({}, {})


def _stacked(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    headers = {key: header for table in reversed(tables) for key, header in table.headers.items()}
    faults = {key: fault for table in tables for key, fault in table.faults.items()}
    partial = [table for table in tables if len(table) and len(table.headers) < len(headers)]
    if partial:
        lacking = [x for key, x in headers.items() if any(key not in table.headers for table in partial)]
        tables[0].notes.append(
            f"{listed((table.name for table in partial), 3)}: no column "
            f"{listed(map(repr, lacking))}. {LACKED_COLUMN}"
        )
    columns = {
        key: np.concatenate(
            [table.columns.get(key, np.full(len(table), "", dtype=object)) for table in tables]
        )
        for key in headers
        if key not in faults
    }
    file = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    row = np.concatenate([table.row for table in tables])
    return Table(columns, headers, [table.name for table in tables], file, row, tables[0].notes, faults)
