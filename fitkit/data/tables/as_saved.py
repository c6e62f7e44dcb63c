"""A source's rows and cells as the user saved them, for `predict` to give back with its own columns."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import as_text, decimal_mark, fold
from fitkit.data.study import Study
from fitkit.data.tables.formats import read_grid
from fitkit.data.tables.table import Table, place_of, typed
from fitkit.saving import USUAL_CSV, Dialect


class Saved(NamedTuple):
    frame: pd.DataFrame
    trial: Array  # for each of its rows, that of the table of trials, or -1 if it was left out
    dialect: Dialect = USUAL_CSV


def as_saved(trials: Table, study: Study, given: pd.DataFrame | None = None) -> Saved:
    """From the DataFrame that was `given`, or from the files. Only a wide table has its rows changed."""
    if study.data.wide:
        return Saved(trials.to_frame(), np.arange(len(trials)))
    if given is not None:
        return Saved(given, _trial_at(place_of(0, np.arange(len(given)) + 1), trials))
    grids = [read_grid(Path(file), study.data) for file in trials.files]
    frames = [x.cells[x.cells.map(as_text).ne("").any(axis=1)] for x in grids]
    place = np.concatenate([place_of(i, x.index.to_numpy()) for i, x in enumerate(frames)])
    columns = _stacked(frames)
    own = {fold(header) for header, _ in columns}
    added = [trials.headers[key] for key in trials.columns if fold(trials.headers[key]) not in own]
    columns |= {(header, 0): _cells_at(place, trials, header) for header in added}
    frame = pd.DataFrame(dict(enumerate(map(typed, columns.values()))))
    frame = frame.set_axis([header for header, _ in columns], axis=1)
    return Saved(frame, _trial_at(place, trials), _dialect(frame, {x.delimiter for x in grids}, study))


def _stacked(frames: list[pd.DataFrame]) -> dict[tuple[str, int], Array]:
    """By header, and by how often it stood before, since a header may be blank or stand twice."""
    each = []
    for frame in frames:
        headers = [str(x) for x in frame.columns]
        keys = [(header, headers[:i].count(header)) for i, header in enumerate(headers)]
        each.append(dict(zip(keys, (column.to_numpy(object) for _, column in frame.items()), strict=True)))
    return {
        key: np.concatenate(
            [own.get(key, np.full(len(x), "", object)) for own, x in zip(each, frames, strict=True)]
        )
        for key in dict.fromkeys(key for own in each for key in own)
    }


def _trial_at(place: Array, trials: Table) -> Array:
    trial = pd.Series(np.arange(len(trials)), trials.place)
    joined = [
        pd.Series(x.joined_to, x.rows.place).map(trial) for x in trials.left_out if x.joined_to is not None
    ]
    return np.asarray(pd.concat([trial, *joined]).reindex(place).fillna(-1), int)


def _cells_at(place: Array, trials: Table, header: str) -> Array:
    """A column from the files' names or from a side table. Rows that were left out may have it too."""
    tables = [x for x in (trials, *(x.rows for x in trials.left_out)) if x.key(header) in x.columns]
    cells = pd.concat(
        [pd.Series(x.cells(header), x.place, object) for x in tables if x.files == trials.files]
    )
    return np.asarray(cells.reindex(place, fill_value=""))


def _dialect(frame: pd.DataFrame, delimiters: set[str], study: Study) -> Dialect:
    """New numbers are written as the file's own are. Text from a workbook must not become a formula."""
    mark: str | None = study.data.decimal
    if not mark and delimiters <= {";", "\t"}:
        mark = decimal_mark(map(as_text, frame.head(1000).to_numpy().ravel()))
    if ";" in delimiters or mark == ",":
        return Dialect(";", mark or ",", guarded="" in delimiters)
    return Dialect(guarded="" in delimiters)
