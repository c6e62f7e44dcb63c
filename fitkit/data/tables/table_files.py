"""One table from the files that a study names."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.data.failed_checks import Notes
from fitkit.data.limits import check_limit
from fitkit.data.study import Files
from fitkit.data.tables.files import find_files
from fitkit.data.tables.filters import filtered
from fitkit.data.tables.formats import Grid, numbered, read_grid
from fitkit.data.tables.table import Table, spelt_in_two_ways
from fitkit.errors import counted, listed

LACKED_COLUMN = "A column that a file lacks is read as blank there."

_frames: ContextVar[Mapping[str, pd.DataFrame]] = ContextVar("frames")


@contextmanager
def standing_in(frames: Mapping[str, pd.DataFrame]) -> Iterator[None]:
    """Meanwhile, a study that has one of these names for a file gets that DataFrame."""
    token = _frames.set(frames)
    try:
        yield
    finally:
        _frames.reset(token)


def read_frame(frame: pd.DataFrame, name: str, notes: Notes, decimal: str | None = None) -> Table:
    check_limit("rows", len(frame), name, "Split the study.")
    return replace(Table.of(numbered(frame), name, notes), decimal=decimal)


def read_table(source: Files, folder: Path, notes: Notes) -> Table:
    """All the files of a source as one table, before its row filter."""
    if _frames.get({}).keys() & source.files:
        return read_frame(_frames.get()[source.files[0]], source.files[0], notes, source.decimal)
    named = [find_files([pattern], folder) for pattern in source.files]
    files = {path: parts for found in named for path, parts in found.items()}
    entry = {path: i for i, found in enumerate(named) for path in found}
    pattern = tuple(entry[path] for path in files)
    if len(files) == len(named) and list(source.files) == natsorted(source.files):
        pattern = (0,) * len(files)  # a list in the order of the alphabet shows no order of its own
    grids, rows = {}, 0
    for path in files:
        grids[path] = read_grid(path, source)
        rows += len(grids[path].cells)
        check_limit("rows", rows, str(path), "Split the study.")
    exact = {key for grid in grids.values() for key in spelt_in_two_ways(grid.cells)}

    tables = []
    repeated_headers: Notes = []
    for path, grid in grids.items():
        table = Table.of(grid.cells, str(path), repeated_headers, exact)
        from_name = {header: np.full(len(table), part, dtype=object) for header, part in files[path].items()}
        tables.append(replace(table, notes=notes).with_columns(from_name))
    notes += _each_said_once(grids, repeated_headers)
    semicolons = any(grid.delimiter == ";" for grid in grids.values())
    return replace(_stacked(tables), decimal=source.decimal, semicolons=semicolons, pattern=pattern)


def _each_said_once(grids: Mapping[Path, Grid], repeated_headers: Notes) -> list[str]:
    """What was skipped or assumed, with one note for all the files that it concerns."""
    files_by_remark: dict[str, list[str]] = {}
    for path, grid in grids.items():
        for remark in grid.remarks:
            files_by_remark.setdefault(remark, []).append(path.name)
    notes = [f"{listed(names, 2)}: {remark}." for remark, names in files_by_remark.items()]
    if repeated_headers:
        first, *others = repeated_headers
        notes.append(f"{first} So too in {counted(len(others), 'other file')}." if others else str(first))
    return notes


def read_file(name: str, folder: Path, like: Files, notes: Notes) -> Table:
    """A side table, such as a design, which is saved as the main one is. It must have rows."""
    source = Files(files=(name,), encoding=like.encoding, decimal=like.decimal)
    return filtered(read_table(source, folder, notes), {}, {})


def with_file_as_subject(table: Table) -> Table:
    """With a subject column that holds each file's name, or its whole path where names repeat."""
    stems = [Path(file).stem for file in table.files]
    names = stems if len(set(stems)) == len(stems) else table.files
    return table.with_columns({"subject": np.array(names, dtype=object)[table.file]})


def _stacked(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    notes = tables[0].notes
    headers = {key: header for table in reversed(tables) for key, header in table.headers.items()}
    faults = {key: fault for table in tables for key, fault in table.faults.items()}
    partial = [table for table in tables if len(table) and len(table.headers) < len(headers)]
    if partial:
        names = listed((table.name for table in partial), 3)
        lacking = [x for key, x in headers.items() if any(key not in table.headers for table in partial)]
        notes.append(f"{names}: no column {listed(map(repr, lacking))}. {LACKED_COLUMN}")
    columns = {}
    for key in headers:
        if key not in faults:
            pieces = [table.columns.get(key, np.full(len(table), "", dtype=object)) for table in tables]
            columns[key] = np.concatenate(pieces)
    file = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    row = np.concatenate([table.row for table in tables])
    left_out = tuple(x for table in tables for x in table.left_out)
    files, levels = [table.name for table in tables], tables[0].levels
    return Table(columns, headers, files, file, row, notes, faults, levels=levels, left_out=left_out)
