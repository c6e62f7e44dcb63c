"""A table's columns as attributes, and its values as the numbers that the hierarchy works on."""

import logging
import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.concepts.hierarchy.concepts import UNHEARD_OF
from fitkit.data.cells import MISSING, fold, match
from fitkit.data.study import Files
from fitkit.data.tables.table import Table
from fitkit.data.tables.table_files import read_file
from fitkit.errors import InputError, counted, listed, unknown

Declared: TypeAlias = Mapping[Any, float | Iterable[Any]]

MOST_VALUES, MOST_ATTRIBUTES = 1000, 1000
FEW_ROWS = 10  # too few to show an attribute's kind or scale
GAPS = (MISSING | {"?"}) - {"none"}  # "none" is a likely value of a symbolic attribute

log = logging.getLogger("fitkit")


@dataclass(frozen=True)
class Column:
    """Continuous if it has a scale, and else symbolic. With no values either, it is still unknown."""

    name: Hashable
    values: tuple[Any, ...] = ()
    scale: float | None = None
    declared: bool = False

    @classmethod
    def declare(cls, name: Hashable, kind: float | Iterable[Any]) -> "Column":
        if isinstance(kind, Iterable) and not isinstance(kind, str):
            return cls(name, tuple(dict.fromkeys(kind)), declared=True)
        if not isinstance(kind, Real) or not 0 < float(kind) < np.inf:
            raise InputError(
                f"attributes: give {name} a scale above 0, or a list of its values, not {kind!r}."
            )
        return cls(name, scale=float(kind), declared=True)

    @property
    def levels(self) -> int:
        return 0 if self.scale else max(len(self.values), 1)

    def meeting(self, cells: Array) -> "Column":
        """The same column, ready to learn these cells."""
        if self.scale:
            return self
        present = cells[pd.notna(cells)]
        new = [x for x in pd.unique(present).tolist() if x not in self._codes]
        if not new:
            return self
        numbers = all(isinstance(x, Real) and not isinstance(x, bool | np.bool_) for x in new)
        two_valued = set(new) <= {0, 1} or (len(new) == 2 and len(present) >= FEW_ROWS)
        if numbers and not (self.values or self.declared or two_valued):
            if len(present) < FEW_ROWS:
                log.warning(
                    f"The scale of {self.name} rests on {counted(len(present), 'value')}. Declare it in "
                    "`attributes`."
                )
            return replace(self, scale=float(self._numbers(present).std()) if len(new) > 1 else 1.0)
        if numbers and not self.declared and 0 < len(self.values) <= 2 < len(self.values) + len(new):
            log.warning(
                f"{self.name} was taken as symbolic, but has more numbers now. If it is continuous, declare "
                "its scale."
            )
        if len(self.values) + len(new) > MOST_VALUES:
            raise InputError(
                f"{self.name} has {len(self.values) + len(new):,} values, and a symbolic attribute can have "
                f"{MOST_VALUES:,}. If it is an id, leave it out."
            )
        return replace(self, values=(*self.values, *natsorted(new, key=str)))

    def encode(self, cells: Array, acuity: float) -> Array:
        if self.scale:
            return self._numbers(cells) / (acuity * self.scale)
        which, distinct = pd.factorize(cells)
        return np.array([*(self._codes.get(x, UNHEARD_OF) for x in distinct.tolist()), np.nan])[which]

    def decode(self, codes: Array, acuity: float) -> Array:
        if self.scale:
            return codes * (acuity * self.scale)
        values = np.array([*self.values, None], object)[np.nan_to_num(codes, nan=-1).astype(int)]
        return pd.Series(values).infer_objects().to_numpy()

    @cached_property
    def _codes(self) -> dict[Any, int]:
        return {value: code for code, value in enumerate(self.values)}

    def _numbers(self, cells: Array) -> Array:
        numbers = np.asarray(pd.to_numeric(cells, errors="coerce"), float)
        if (wrong := ~(np.abs(numbers) < 1e100) & pd.notna(cells)).any():
            raise InputError(
                f"{self.name} is continuous, but has the value '{cells[wrong][0]}'. Mark a missing one as "
                "None or NaN."
            )
        return numbers


def position(name: Hashable, names: Iterable[Hashable]) -> int:
    known = list(names)
    if name in known:
        return known.index(name)
    if (place := match([str(name)], list(map(str, known)))[0]) >= 0:
        return int(place)
    raise InputError(unknown("column", str(name), map(str, known)))


def as_frame(table: Any, symbolic: Iterable[Hashable] = (), ignore: Iterable[str] = ()) -> pd.DataFrame:
    """From a file, or from anything that a DataFrame can be made of."""
    if isinstance(table, str | os.PathLike):
        return _read(Path(table), [str(name) for name in symbolic], list(ignore))
    try:
        frame = pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make a table of this {type(table).__name__}: {error}") from None
    if frame.columns.has_duplicates:
        raise InputError(
            f"Two columns are named {listed(frame.columns[frame.columns.duplicated()])}. Rename one."
        )
    return frame.drop(columns=[frame.columns[position(name, frame.columns)] for name in ignore])


def _read(path: Path, symbolic: list[str], ignore: list[str]) -> pd.DataFrame:
    table = read_file(str(path), Path(), Files(), [])
    for name in ignore:
        table.cells(name)
    headers = [header for header in table.headers.values() if table.key(header) not in map(table.key, ignore)]
    frame = pd.DataFrame({x: _typed(table, x, fold(x) in map(fold, symbolic)) for x in headers})
    if gaps := int(frame.isna().sum().sum()):
        table.notes.append(
            f"{path.name}: {counted(gaps, 'cell')} blank or marked as missing (such as NA or ?)."
        )
    for note in table.notes:
        log.warning(note)
    return frame


def _typed(table: Table, header: str, symbolic: bool) -> Array:
    labels = table.labels(header)
    gaps = labels.among(GAPS)
    if not symbolic:
        numbers = table.try_numbers(header)
        text = np.isnan(numbers) & ~gaps
        if len(np.unique(numbers[~np.isnan(numbers)])) > 2 and text.sum() < (~gaps).sum() / 2:
            table.refuse(
                text, "where other rows have a number. Correct it, or declare the column symbolic.", header
            )
            return numbers
        if not text.any() and not gaps.all():  # two values, perhaps spelt 1 and 1.0
            return np.array(
                [None if np.isnan(x) else x if x % 1 else int(x) for x in numbers.tolist()], object
            )
    return np.where(gaps, np.array(None), labels.text())
