"""From a file as someone saved it to a grid of cells under their headers."""

import csv
import glob
import io
import re
import statistics
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
from bs4.dammit import UnicodeDammit
from natsort import natsorted
from python_calamine import CalamineError

from fitkit.data.limits import check_limit
from fitkit.errors import InputError, counted, listed, unknown

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
SAMPLE_ROWS = 100


def find_files(patterns: Sequence[str], folder: Path) -> dict[Path, dict[str, str]]:
    """The files that the patterns name, each with the parts of its name that stood for `{a_column}`."""
    found: dict[Path, dict[str, str]] = {}
    for pattern in patterns:
        path = folder / Path(pattern).expanduser()
        if path.is_file():
            found[path] = {}
            continue
        wild = PLACEHOLDER.sub("*", str(Path(pattern).expanduser()))
        names = natsorted(glob.glob(wild, root_dir=folder, recursive=True))  # noqa: PTH207
        # Excel keeps a lock file named ~$... beside each open workbook.
        paths = [folder / name for name in names if (folder / name).is_file() and Path(name).name[:2] != "~$"]
        if not paths:
            raise InputError(f"There is no file {path}. Paths in a study file start from its own folder.")
        found |= {path: _named_parts(pattern, path) for path in paths}
    return found


def _named_parts(pattern: str, path: Path) -> dict[str, str]:
    names = PLACEHOLDER.findall(pattern)
    if not names:
        return {}
    pieces = PLACEHOLDER.split(Path(pattern).expanduser().as_posix())[::2]
    wild = [
        re.escape(piece).replace(r"\*\*/", ".*?").replace(r"\*", "[^/]*").replace(r"\?", ".")
        for piece in pieces
    ]
    match = re.search("(?:^|/)" + "([^/]+?)".join(wild).lstrip("/") + "$", path.as_posix())
    if not match:
        raise InputError(f"{path}: cannot find {{{names[0]}}} in this name from the pattern '{pattern}'.")
    return dict(zip(names, match.groups(), strict=True))


def _read_bytes(path: Path) -> bytes:
    try:
        check_limit("megabytes in a file", path.stat().st_size // 10**6, str(path), "Remove unused columns.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path, encoding: str | None = None) -> str:
    known = [encoding] if encoding else []
    return UnicodeDammit(_read_bytes(path), known, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_grid(
    path: Path, sheet: str | None, encoding: str | None, notes: list[str]
) -> tuple[pd.DataFrame, str]:
    """The cells below the header, indexed by their row in a spreadsheet, and the delimiter between them."""
    if path.suffix.lower() in WORKBOOKS:
        cells, delimiter = _read_sheet(path, sheet), ""
        above = _header_row(cells.head(SAMPLE_ROWS).astype(str).to_numpy().tolist(), path)
        top, cells = cells.iloc[: above + 1].astype(str).to_numpy().tolist(), cells.iloc[above + 1 :]
    else:
        top, cells, delimiter = _read_delimited(path, read_text(path, encoding))
    if titles := sum(any(cell.strip() for cell in row) for row in top[:-1]):
        notes.append(
            f"{path.name}: skipped {counted(titles, 'line')} above the header, which is row {len(top)}."
        )
    headers = [header.strip() for header in top[-1]]
    cells.columns = pd.Index(headers + [""] * (cells.shape[1] - len(headers)))
    cells.index = pd.RangeIndex(len(top) + 1, len(top) + 1 + len(cells))
    return cells, delimiter


def _read_sheet(path: Path, sheet: str | None) -> pd.DataFrame:
    try:
        book = io.BytesIO(_read_bytes(path))
        sheets = pd.read_excel(
            book, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again, or as CSV.") from None
    if sheet is not None:
        if sheet not in sheets:
            raise InputError(f"{path}: {unknown('sheet', sheet, sheets)}")
        return sheets[sheet]
    tables = [name for name, cells in sheets.items() if min(cells.shape) > 1] or list(sheets)[:1]
    if len(tables) > 1:
        raise InputError(
            f'{path} has tables on the sheets {listed(tables)}. Choose one: [data] sheet = "{tables[0]}".'
        )
    return sheets[tables[0]]


def _read_delimited(path: Path, text: str) -> tuple[list[list[str]], pd.DataFrame, str]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if "\0" in text[:1000]:
        advice = 'Save it as CSV or Excel, or name its encoding: [data] encoding = "utf-16-le".'
        raise InputError(f"{path} does not look like text. {advice}")
    check_limit("rows", text.count("\n") - 1, str(path), "Split the study.")
    try:
        opening = text[:2_000_000]
        samples = {mark: list(islice(_rows(io.StringIO(opening), mark), SAMPLE_ROWS)) for mark in "\t;,|"}
        delimiter = max(samples, key=lambda mark: _regularity(samples[mark]))
        if _regularity(samples[delimiter]) == (0, 0):
            delimiter = " "
        sample = list(islice(_rows(io.StringIO(opening), delimiter), SAMPLE_ROWS))
        top = sample[: _header_row(sample, path) + 1]
        cells = pd.read_csv(
            io.BytesIO(text.encode(errors="replace")),
            sep=delimiter,
            skiprows=len(top),
            names=range(max(map(len, sample[len(top) - 1 :]))),
            index_col=False,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).strip().removeprefix("Error tokenizing data. C error: ")
        raise InputError(f"{path}: {cause}. Look there for a stray quote or separator.") from None
    beyond = cells.iloc[:, len(top[-1]) :].ne("").any(axis=1)
    if beyond.any():
        row = len(top) + 1 + int(beyond.argmax())
        advice = f"Add the missing header, or put quotes around cells that contain '{delimiter}'."
        raise InputError(f"{path}, row {row}: more cells than there are headers. {advice}")
    return top, cells, delimiter


def _rows(stream: io.StringIO, delimiter: str) -> "csv._reader":  # type: ignore[name-defined]
    return csv.reader(stream, delimiter=delimiter, skipinitialspace=True)


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width, if a delimiter splits most of them."""
    widths = [len(row) for row in rows if any(row)]
    width = max(statistics.multimode(widths), default=0)
    return (widths.count(width), width) if width > 1 else (0, 0)


def _header_row(rows: list[list[str]], path: Path) -> int:
    """The first row that is about as full as a typical one. Titles and notes above it are sparser."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise InputError(f"{path} is empty.")
    typical = statistics.median_high(count for count in filled if count)
    # R and pandas leave the header of their row numbers blank.
    return next(i for i, count in enumerate(filled) if count and count + (not rows[i][0].strip()) >= typical)
