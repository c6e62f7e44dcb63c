"""Text with commas, tabs or the like between its cells, and where a table's header stands."""

import csv
import io
import re
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from fitkit.data.limits import check_limit
from fitkit.errors import InputError, counted

SAMPLE_ROWS = 100
SAMPLE_CHARACTERS = 2_000_000
E_PRIME_ROWS = 4  # E-DataAid's text export describes its columns in three rows above the header

Rows = list[list[str]]


def read_delimited(text: str, path: Path, has_header: bool) -> tuple[Rows, pd.DataFrame, str]:
    """The rows down to the header, the cells below them, and the delimiter."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    lines = text.count("\n") + (not text.endswith("\n"))
    check_limit("rows", lines - 1, str(path), "Split the study.")
    try:
        with _cells_as_long_as(len(text)):
            comments, text = _without_comments(text)
            delimiter, sample = _sample(text[:SAMPLE_CHARACTERS])
            top = sample[: rows_above_data(sample, path, has_header)]
            width = max(map(len, sample[len(top) - has_header :]))
            try:
                cells = _parse(text, delimiter, len(top), width)
            except pd.errors.ParserError:
                cells = None
            # A row is wider than those in the sample, or a quoted cell runs over several lines.
            if cells is None or len(top) + len(cells) != lines:
                widest = _widest_row(text, delimiter, path)
                cells = _parse(text, delimiter, len(top), widest) if cells is None else cells
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(f'{path}: {cause}. Look there for a stray quote (").') from None
    if not has_header and (cells.iloc[:, -1] == "").any():
        cells = _with_none_past_ends(cells, text, delimiter, len(top))
    if has_header and cells.shape[1] > len(top[-1]):
        beyond = cells.iloc[:, len(top[-1]) :].ne("").any(axis=1)
        if beyond.any():
            row = len(top) + 1 + int(beyond.argmax())
            advice = f"Add the missing header, or put quotes around cells that contain '{delimiter}'."
            raise InputError(f"{path}, row {row}: more cells than there are headers. {advice}")
    return [*([line] for line in comments), *top[len(comments) :]], cells, delimiter


def _with_none_past_ends(cells: pd.DataFrame, text: str, delimiter: str, skipped: int) -> pd.DataFrame:
    """pandas gives a short row blank cells, which would hide that its other cells may have moved."""
    with _cells_as_long_as(len(text)):
        rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        widths = np.array([len(row) for row in rows][skipped:])
    return cells.where(np.arange(cells.shape[1]) < widths[:, None], None)


def _without_comments(text: str) -> tuple[list[str], str]:
    """The opening lines that start with #, and the text with those left empty, so rows keep their numbers."""
    opening = re.match(r"(?:#.*\n|[ \t]*\n)*", text)
    comments = opening[0].split("\n")[:-1] if opening else []
    rest = text[sum(len(line) + 1 for line in comments) :]
    if not any(comments) or not rest.strip() or rest.startswith("#"):
        return [], text
    delimiter, rows = _sample(rest[:SAMPLE_CHARACTERS])
    # The header itself may start with #, as NumPy writes it. Where spaces part the cells, any remark could
    # pass for one.
    if delimiter != " " and any(re.fullmatch(r"-?[\d.,]+", cell) for cell in rows[0]):
        while comments and comments[-1].count(delimiter) + 1 == len(rows[0]):
            rest = f"{comments.pop()}\n{rest}"
    return comments, "\n" * len(comments) + rest


def rows_above_data(rows: Rows, path: Path, has_header: bool) -> int:
    """How many rows the titles and the header take. A title has fewer cells filled than a typical row."""
    filled = [len(row) - list(map(str.strip, row)).count("") for row in rows]
    if not any(filled):
        raise InputError(f"{path} is empty.")
    typical = statistics.median_high(count for count in filled if count)
    if not has_header:  # the first trial may have a few blank cells, and must not pass for a title
        return next(i for i, count in enumerate(filled) if count > typical / 2)
    if len(rows) > E_PRIME_ROWS and {"EXPNAME", "VARIABLE"} <= {*rows[1]}:
        return E_PRIME_ROWS
    # R and pandas leave the header of their row numbers blank.
    return next(i + 1 for i, n in enumerate(filled) if n and n + (not rows[i][0].strip()) >= typical)


@contextmanager
def _cells_as_long_as(characters: int) -> Iterator[None]:
    """The csv module refuses cells over 131,072 characters, and a trial's gaze samples can be longer."""
    before = csv.field_size_limit(max(characters, csv.field_size_limit()))
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _sample(opening: str) -> tuple[str, Rows]:
    """The delimiter that splits the first rows most evenly, and those rows."""

    def rows(delimiter: str) -> Rows:
        reader = csv.reader(io.StringIO(opening), delimiter=delimiter, skipinitialspace=True)
        return list(islice(reader, SAMPLE_ROWS))

    tried = {delimiter: rows(delimiter) for delimiter in "\t;,|" if delimiter in opening}
    best = max(tried, key=lambda delimiter: _evenness(tried[delimiter]), default=None)
    if best is None or _evenness(tried[best]) == (0, 0):
        return " ", rows(" ")
    return best, tried[best]


def _evenness(rows: Rows) -> tuple[int, int]:
    """How many rows have the commonest width, and that width, if a delimiter splits most of them."""
    widths = [len(row) for row in rows if any(row)]
    width = max(statistics.multimode(widths), default=0)
    return (widths.count(width), width) if width > 1 else (0, 0)


def _parse(text: str, delimiter: str, skipped: int, width: int) -> pd.DataFrame:
    return pd.read_csv(
        io.BytesIO(text.encode(errors="replace")),
        sep=delimiter,
        skiprows=skipped,
        names=range(width),
        index_col=False,
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,  # in chunks, pandas does not check the width of each chunk's first row
    )


def _widest_row(text: str, delimiter: str, path: Path) -> int:
    """The most cells in any row. A quoted cell that holds whole rows of the table is refused."""
    delimiters = [line.count(delimiter) for line in text.split("\n")]
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    widest, start, one_line, several_lines = 0, 0, [], []
    for row in reader:
        if reader.line_num > start + 1:
            several_lines.append((start, reader.line_num))
        elif len(row) > 1:
            one_line.append(delimiters[start])
        widest, start = max(widest, len(row)), reader.line_num
    usual = statistics.mode(one_line or [widest - 1])
    for start, end in several_lines:
        counts = [count for count in delimiters[start + 1 : end] if count] or [0]
        if delimiters[start] >= usual > 1 and statistics.median_low(counts) == usual:
            raise InputError(
                f'{path}, line {start + 1}: a cell starts with a quote (") that the line does not close, so '
                f"it would swallow the next {counted(end - start - 1, 'row')}. Remove that quote."
            )
    return widest
