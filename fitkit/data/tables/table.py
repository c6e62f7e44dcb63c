"""A table whose cells stay as typed until asked for, and whose rows remember where they came from."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, NO, YES, as_text, decimal_mark, fold, header_of, parse_numbers
from fitkit.data.failed_checks import FailedCheck, Notes, Stops
from fitkit.data.tables.labels import Labels, duplicated
from fitkit.errors import InputError, counted, listed, unknown
from fitkit.saving import unguarded
from fitkit.sections import Section


def _typed_headers(frame: pd.DataFrame) -> list[str]:
    return [unguarded(str(header).strip()) for header in frame.columns]


def spelt_in_two_ways(frame: pd.DataFrame) -> set[str]:
    """Folded headers that stand for more than one column, as with feedback and Feedback."""
    spellings = Counter(map(fold, set(_typed_headers(frame))))
    return {key for key, count in spellings.items() if count > 1}


def typed(cells: Array) -> Array:
    """Text becomes whole numbers only where that loses nothing."""
    labels = Labels.of(cells)
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", name) for name in labels.names)
    return labels.text().astype(int) if whole else cells


def place_of(file: Array | int, row: Array) -> Array:
    """One number for a file and a row in it, which rises in the order of reading."""
    return np.asarray(np.int64(2**32) * file + row)


class LeftOut(NamedTuple):
    """Rows that were read, but are no longer in the table."""

    reason: str  # the setting that left them out
    rows: "Table"
    joined_to: Array | None = None  # if they became part of other rows, the `place` of each one's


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
    levels: dict[str, Sequence[str]] = field(default_factory=dict)  # by key, in order, for factors
    left_out: tuple[LeftOut, ...] = ()
    pattern: tuple[int, ...] = (0,)  # for each file, which entry of the study's `files` named it

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str, notes: Notes, exact: Collection[str] = ()) -> "Table":
        """From a frame that is indexed by row number. Empty rows and repeats of the header are left out.

        `exact` has the folded headers whose spelling counts because another file spells them in two ways.
        """
        as_typed = _typed_headers(frame)
        exact = {*exact, *spelt_in_two_ways(frame)} - {""}
        keys = [f"={header}" if fold(header) in exact else fold(header) for header in as_typed]
        counts = Counter(keys)
        headers = {key: header for key, header in zip(keys, as_typed, strict=True) if key}
        cells = [column.to_numpy() for _, column in frame.items()]
        columns = {key: cells[i] for i, key in enumerate(keys) if key and counts[key] == 1}
        faults = {
            key: f"{name} has two columns named '{header}'. Rename or remove one."
            for key, header in headers.items()
            if key not in columns
        }
        file = np.zeros(len(frame), int)
        levels: dict[str, Sequence[str]] = {
            key: [as_text(x) for x in kind.categories]
            for key, kind in zip(keys, frame.dtypes, strict=True)
            if isinstance(kind, pd.CategoricalDtype)
        }
        table = cls(columns, headers, [name], file, frame.index.to_numpy(), notes, faults, levels=levels)
        empty = table._rows_of(dict.fromkeys(headers, ""))
        repeated = table._rows_of(headers)
        if repeated.any():
            table.note(repeated, "skipped the header where it stands again")
        skipped = empty | repeated
        return table.leaving(skipped, "empty, or the header again")

    def _rows_of(self, cells: Mapping[str, str]) -> Array:
        """The rows that hold just these cells."""
        rows = np.full(len(self), bool(self.columns))
        for key, column in self.columns.items():
            if not rows.any():
                break
            labels = Labels.of(column[rows])
            wanted = labels.names.index(cells[key]) if cells[key] in labels.names else -1
            rows[rows] = labels.codes == wanted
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

    def leaving(self, rows: Array, reason: str, joined_to: Array | None = None) -> "Table":
        """Without the marked rows, which stay on record so that every row can be accounted for."""
        if not rows.any():
            return self
        gone = LeftOut(reason, replace(self.take(rows), left_out=()), joined_to)
        return replace(self.take(~rows), left_out=(*self.left_out, gone))

    @property
    def place(self) -> Array:
        return place_of(self.file, self.row)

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
        """Under the headers as typed. A column that cannot be used is left out."""
        return pd.DataFrame({self.headers[key]: typed(cells) for key, cells in self.columns.items()})

    def where(self, rows: Array) -> str:
        """Name the first few of these rows: 'trials.csv, rows 5, 9'."""
        first = self.file[rows][0]
        numbers = np.unique(self.row[rows][self.file[rows] == first])
        place = f"{self.files[first]}, {'row' if len(numbers) == 1 else 'rows'} {listed(numbers[:5])}"
        if len(numbers) > 5:
            place += f" and {len(numbers) - 5:,} more"
        others = [self.files[i] for i in np.unique(self.file[rows]) if i != first]
        if others:
            elsewhere = others[0] if len(others) == 1 else counted(len(others), "other file")
            place += f" (and rows in {elsewhere})"
        return place

    def note(self, rows: Array, message: str) -> None:
        self.notes.append(f"{self.where(rows)}: {message}.")

    def flag(
        self,
        check: str,
        message: str,
        rows: Array | None = None,
        stops: Stops = "load",
        mend: Mapping[str, Any] | None = None,
    ) -> FailedCheck:
        """Note a reading that is probably wrong. The load then stops, unless the study accepts it."""
        place = self.name if rows is None else self.where(rows)
        failed_check = FailedCheck(check, f"{place}: {message}", stops, mend)
        self.notes.append(failed_check)
        return failed_check

    def refuse(self, rows: Array, message: str, column: str | None = None) -> None:
        """Raise if any of the rows is marked, quoting what a column holds there."""
        if not rows.any():
            return
        if column:
            values = Labels.of(self.cells(column)[rows]).names
            quoted = listed((f"'{value}'" for value in values), 5)
            message = f"{column} is {quoted}, {message}"
        raise InputError(f"{self.where(rows)}: {message}")

    def refuse_repeats(self, what: str, *keys: Array) -> None:
        self.refuse(duplicated(*keys), f"the same {what} twice. Remove the copy.")

    def role(self, role: str, columns: Section) -> str | None:
        """The header that plays a role: the one that the study names, or else the role's own name.

        None if there is no such column, or if the study names "", which says that there is none.
        """
        named: str | None = header_of(getattr(columns, role))
        if role == "subject" and named == "":  # each file is one person, whose name is put in this column
            named = None
        if named:
            self.cells(named)
        if named is not None or role not in self:
            return named or None
        # Labs call all sorts of columns feedback or correct, so any other use of one comes first.
        if role in ("feedback", "correct") and any(fold(str(x)) == role for _, x in columns):
            return None
        if len(self._spellings(role)) > 1:
            raise InputError(self._which_spelling(role))
        return role

    def required(self, role: str, columns: Section, section: str = "columns") -> str:
        header = self.role(role, columns)
        if header:
            return header
        raise self.lacking(
            f"column '{role}'", f'Rename one, or name it in a study file ([{section}] {role} = "...")'
        )

    def lacking(self, what: str, advice: str) -> InputError:
        """The error for a column that is not there. Headers that are numbers suggest a deeper cause."""
        numbers = np.isfinite(parse_numbers(list(self.headers.values()), "."))
        if numbers.sum() >= len(numbers) / 3:  # a row of data has words in it too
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
        """The decimal mark: as declared, as this column shows, or as the other columns show."""
        marked = [text.strip() for text in texts if "," in text or "." in text]
        mark = self.decimal or decimal_mark(marked)
        if mark:
            return mark
        like_thousands = [text for text in marked if text[-3:].isdigit() and text[0] in "-+−0123456789"]
        suspect = [text for text in like_thousands if "," in text or self.semicolons]
        if not suspect:
            return "."
        top_cells = (cell for column in self.columns.values() for cell in column[:1000])
        mark = decimal_mark(as_text(cell) for cell in top_cells if isinstance(cell, str))
        if not mark:
            advice = 'Say which mark is the decimal one: [data] decimal = "," or ".".'
            rows = self.labels(header).among(suspect[:1])
            self.refuse(rows, f"which may be a fraction or thousands. {advice}", header)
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
            marked = labels.among([mark]) & ~absent
            wrong_in_other_words = no & ~absent & ~marked
            if marked.any() and wrong_in_other_words.any():
                advice = "If it marks a trial without an answer, list it under [data] missing."
                self.refuse(marked, f"while other rows spell a wrong answer differently. {advice}", header)
        return np.where(absent, np.nan, yes)
