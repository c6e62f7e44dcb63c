"""From a file in any format that fitkit reads to a grid of cells under their headers."""

import bz2
import codecs
import gzip
import io
import json
import lzma
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
)

from fitkit.data.limits import LIMITS, check_limit
from fitkit.data.study import Files
from fitkit.data.tables.delimited import SAMPLE_ROWS, Rows, read_delimited, rows_above_data
from fitkit.data.tables.files import decode, read_bytes
from fitkit.errors import InputError, counted, listed, unknown

JSON_FILES = (".json", ".jsonl", ".ndjson")
R_FILES = (".rda", ".rdata", ".rds")
UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".dat", ".tab", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".parquet"),
    *JSON_FILES,
    *R_FILES,
    *UNPACKERS,
)
WORKBOOK_STARTS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # newer workbooks are zip archives; older ones are not
WIDE_TEXT_STARTS = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE


class Foreign(NamedTuple):
    """A format that fitkit does not read."""

    name: str
    suffixes: str
    export: str  # how to get a table out of it
    starts: tuple[bytes, ...] = ()


FOREIGN = (
    Foreign("a MATLAB", ".mat", "In MATLAB, export it with writetable(trials, 'trials.csv')", (b"MATLAB ",)),
    Foreign("an SPSS", ".sav .zsav", "In SPSS, choose File > Export > CSV Data", (b"$FL2", b"$FL3")),
    Foreign("a Stata", ".dta", "In Stata, run `export delimited` for a CSV file", (b"<stata_dta>",)),
    Foreign("a SAS", ".sas7bdat .xpt", "In SAS, run PROC EXPORT with DBMS=CSV"),
    Foreign("an E-Prime", ".edat .edat2 .edat3 .emrg .emrg2 .emrg3", "In E-DataAid, export it as text"),
    Foreign("a PsychoPy", ".psydat", "Use the CSV file that PsychoPy saved or can export"),
    Foreign("an EyeLink", ".edf", "In Data Viewer, export a fixation report", (b"SR_RESEARCH",)),
    Foreign("a Python pickle", ".pkl .pickle", "In Python, export it with DataFrame.to_csv"),
    Foreign("a NumPy", ".npy .npz", "In Python, export it as CSV with numpy.savetxt", (b"\x93NUMPY",)),
    Foreign("an HDF5", ".h5 .hdf5 .hdf", "Export its table as CSV, as with pandas", (b"\x89HDF",)),
    Foreign("a Feather", ".feather .arrow", "Export it as CSV or Parquet", (b"ARROW1",)),
    Foreign("an SQLite", ".sqlite .db", "Export its table of trials as CSV", (b"SQLite format",)),
    Foreign("a JASP or jamovi", ".jasp .omv", "Export its data as CSV from that program's menu"),
    Foreign("a Numbers", ".numbers", "In Numbers, choose File > Export To > CSV"),
    Foreign("a Word", ".doc .docx", "Copy the table into a spreadsheet, and export it as CSV"),
    Foreign("a PDF", ".pdf", "Export the table as CSV from the program that made it", (b"%PDF",)),
    Foreign("a gzip", "", "End its name in .gz, or in .rda if R saved it", (b"\x1f\x8b",)),
    Foreign("an archive", ".7z .rar .tar", "Unpack it, and name the CSV files", (b"7z\xbc\xaf", b"Rar!")),
    Foreign("an HTML or XML", "", "Open it in Excel, and save it as CSV", (b"<?xml", b"<html", b"<!DOCTYPE")),
)


class SeveralTables(InputError):
    """A file holds several tables, and the study does not say which to read."""

    tables: list[str]


class Grid(NamedTuple):
    cells: pd.DataFrame  # under their headers, and indexed by their row in a spreadsheet
    delimiter: str = ""
    remarks: tuple[str, ...] = ()  # what was skipped or assumed, in words that fit other files too


def read_grid(path: Path, source: Files) -> Grid:
    data, suffix = _unpacked(read_bytes(path), path)
    if suffix in R_FILES:
        frames = read_r(data, path)
        return _from_frame(frames[_choose(list(frames), source.sheet, path)], path, source, "sheet")
    has_zeros = b"\0" in data[:1000]  # as nearly every binary file has, and text only in UTF-16 or UTF-32
    for kind in FOREIGN:
        if data.startswith(kind.starts) or (has_zeros and suffix in kind.suffixes.split()):
            raise InputError(f"{path} is {kind.name} file, which fitkit does not read. {kind.export}.")
    if data.startswith(WORKBOOK_STARTS):
        return _workbook(data, path, source)
    if data.startswith(b"PAR1"):
        return _from_frame(_parquet(data, path), path, source)
    wide_text = re.search("16|32", source.encoding) if source.encoding else data.startswith(WIDE_TEXT_STARTS)
    if has_zeros and not wide_text:
        advice = "It has zero bytes, so it is damaged or in an unknown binary format. Export it as CSV."
        if 0.4 < data[:1000].count(0) / len(data[:1000]) <= 0.5:
            advice = 'Save it as CSV or Excel, or name its encoding: [data] encoding = "utf-16-le".'
        raise InputError(f"{path} does not look like {source.encoding or 'plain'} text. {advice}")
    text, assumed = decode(data, path, source.encoding)
    if text.startswith("*** Header Start ***"):
        raise InputError(
            f"{path} is E-Prime's log of a session, and not a table. Merge the .edat files in E-Merge, open "
            "the result in E-DataAid, and export it as text (File > Export)."
        )
    if suffix in JSON_FILES or re.match(r'\s*\[?\s*\{\s*"', text):
        grid = _from_frame(_json(text, path, source.sheet), path, source, "sheet")
    else:
        top, cells, delimiter = read_delimited(text, path, not source.header)
        grid = _headed(top, cells, path, source, _idle(source, "header"))._replace(delimiter=delimiter)
    if not assumed:
        return grid
    remark = f'it is not UTF-8, and is read as "{assumed}". If letters look wrong, set [data] encoding'
    return grid._replace(remarks=(*grid.remarks, remark))


def _unpacked(data: bytes, path: Path) -> tuple[bytes, str]:
    """The content of a file that may be compressed, and the suffix of the name that it has inside."""
    suffix, most = path.suffix.lower(), (LIMITS["megabytes in a file"] + 1) * 10**6
    try:
        if suffix in UNPACKERS:
            stream, name = UNPACKERS[suffix](io.BytesIO(data)), path.stem
        elif suffix == ".zip":
            archive = zipfile.ZipFile(io.BytesIO(data))
            names = [x for x in archive.namelist() if not x.endswith("/") and not x.startswith("__MACOSX")]
            if len(names) != 1:
                raise InputError(
                    f"{path} is a zip archive of {counted(len(names), 'file')}. Unpack it first."
                )
            stream, name = archive.open(names[0]), names[0]
        else:
            return data, suffix
        with stream:
            data = stream.read(most)
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} cannot be unpacked ({error}). Get a fresh copy, or save it as CSV."
        ) from None
    check_limit("megabytes in a file", len(data) // 10**6, str(path), "Remove unused columns.")
    return data, Path(name).suffix.lower()


def _idle(source: Files, *used: str) -> list[str]:
    """Remarks on the settings that this file's format has no use for."""
    idle = [key for key in ("sheet", "header") if getattr(source, key) and key not in used]
    return [f"the study file's `{key}` has no effect on a file of this format" for key in idle]


def _from_frame(frame: pd.DataFrame, path: Path, source: Files, *used: str) -> Grid:
    """For a format that names its columns itself. A cell that holds a list, such as of gaze, becomes text."""
    check_limit("rows", len(frame), str(path), "Split the study.")
    frame = numbered(frame)
    for header in frame.columns[frame.dtypes == "object"]:
        frame[header] = frame[header].map(lambda cell: cell if pd.api.types.is_scalar(cell) else str(cell))
    return Grid(frame, remarks=tuple(_idle(source, *used)))


def numbered(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its rows numbered from 1. An index that has a name becomes a column."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index()
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _headed(top: Rows, cells: pd.DataFrame, path: Path, source: Files, remarks: list[str]) -> Grid:
    """Put the cells under the last of the rows above them, or under the header that the study gives."""
    headers, titles = (list(source.header), top) if source.header else (top[-1], top[:-1])
    skipped = sum(any(cell.strip() for cell in row) for row in titles)
    if skipped:
        below = "the data" if source.header else f"the header, which is row {len(top)}"
        remarks.append(f"skipped {counted(skipped, 'line')} above {below}")
    if source.header:
        filled = len(cells.columns) - int(cells.fillna("").ne("").any().to_numpy()[::-1].argmax())
        if not filled <= len(headers) <= len(cells.columns):
            raise InputError(
                f"{path} has {counted(filled, 'column')}, but `header` in the study file names "
                f'{len(headers)}. Name each one, with "" for a column that is not needed.'
            )
    cells.columns = pd.Index([x.strip() for x in headers] + [""] * (cells.shape[1] - len(headers)))
    cells.index = pd.RangeIndex(len(top) + 1, len(top) + 1 + len(cells))
    return Grid(cells, remarks=tuple(remarks))


def _choose(tables: list[str], sheet: str | None, path: Path) -> str:
    """The one table in a file that can hold several, or the one that `sheet` names."""
    if sheet is not None and sheet not in tables:
        raise InputError(f"{path}: {unknown('sheet', sheet, tables)}")
    if not tables:
        raise InputError(f"{path} holds no table. Export the trials as CSV, with a row for each.")
    if sheet is None and len(tables) > 1:
        error = SeveralTables(
            f'{path} has the tables {listed(tables)}. Choose one: [data] sheet = "{tables[0]}".'
        )
        error.tables = tables
        raise error
    return sheet or tables[0]


def _workbook(data: bytes, path: Path, source: Files) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [x.name for x in book.sheets_metadata if x.typ == SheetTypeEnum.WorkSheet]
        sheets = {name: _sheet(book, name) for name in names}
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook ({error}). Save it again, or as CSV.") from None
    tables = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1] or names[:1]
    sheet = sheets[_choose(names if source.sheet else tables, source.sheet, path)]
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    cells = np.array([[_workbook_cell(cell) for cell in row] for row in rows], dtype=object)
    sample = [list(map(str, row)) for row in cells[:SAMPLE_ROWS]]
    above = rows_above_data(sample, path, not source.header)
    # A workbook keeps the value of merged cells in the first of them alone.
    merged = [(first, last) for first, last in sheet.merged_cell_ranges or [] if first[0] >= above]
    for (top, left), (bottom, right) in merged:
        cells[top : bottom + 1, left : right + 1] = cells[top : top + 1, left : left + 1]
    remarks = ["merged cells count for every row and column that they cover"] if merged else []
    return _headed(sample[:above], pd.DataFrame(cells[above:], dtype=object), path, source, remarks)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # as in OpenDocument files
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _workbook_cell(cell: object) -> object:
    """An error such as #REF! stays as its text, as in a CSV file, so that it never passes for a blank."""
    if isinstance(cell, CellError):
        return cell.value
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def read_r(data: bytes, path: Path) -> dict[str, pd.DataFrame]:
    """The data frames in a file that R saved, by name."""
    import rdata

    read = rdata.read_rds if path.suffix.lower() == ".rds" else rdata.read_rda
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about R's classes, which do not matter in a table
            content = read(io.BytesIO(data))
    except Exception as error:  # rdata has no error class of its own
        advice = 'In R, export it with write.csv(trials, "trials.csv").'
        raise InputError(f"{path} cannot be read as R data ({error}). {advice}") from None
    objects = content if isinstance(content, dict) else {path.stem: content}
    return {str(name): x.rename(columns=str) for name, x in objects.items() if isinstance(x, pd.DataFrame)}


def _parquet(data: bytes, path: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(io.BytesIO(data))
    except ImportError:
        advice = "To read it, install pyarrow (`pip install pyarrow`), or export it as CSV."
        raise InputError(f"{path} is a Parquet file. {advice}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}). Export it again, or as CSV.") from None


def _json(text: str, path: Path, sheet: str | None) -> pd.DataFrame:
    """From one JSON document, or from one on each line."""
    # Whole numbers stay text, since a long id would lose digits as a float in a column with gaps.
    decoder, visible = json.JSONDecoder(parse_int=str), re.compile(r"\S")
    records = []
    start = visible.search(text)
    while start:
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON ({error}). Correct it, or export it again.") from None
        records += document if isinstance(document, list) else [document]
        start = visible.search(text, end)
    if not records or not all(isinstance(record, dict) for record in records):
        raise InputError(
            f"{path} holds JSON, but no list of records. Export it with a record for each trial."
        )
    # A person's record may wrap their trials: {"subject": 1, "trials": [...]}.
    lists = [key for key in records[0] if all(_is_table(record.get(key)) for record in records)]
    if not (lists and (sheet or len(records) == 1 or {"trials", "data"} & set(lists))):
        return pd.json_normalize(records)
    key, trials = _choose(lists, sheet, path), []
    for record in records:
        shared = {name: value for name, value in record.items() if not isinstance(value, list)}
        trials += [shared | trial for trial in record[key]]
    return pd.json_normalize(trials)


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)
