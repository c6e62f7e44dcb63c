"""A column of text, coded as numbers."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.data.cells import as_text, match, plain


class Labels(NamedTuple):
    """A column of text: row i holds names[codes[i]]. Names are in order of first appearance."""

    codes: Array
    names: list[str]

    @classmethod
    def of(cls, cells: Any) -> Self:
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        places: dict[str, int] = {}
        merged = np.array([places.setdefault(as_text(value), len(places)) for value in values], np.intp)
        return cls(merged[codes], list(places))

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
        possible_codes = int(column.max(initial=0)) + 2  # they start at -1
        pairs = result * possible_codes + column + 1
        result = pd.factorize(pairs)[0].astype(np.int64)
    return result


def duplicated(*keys: Array) -> Array:
    """The rows that agree with some other row in all of these columns."""
    return pd.MultiIndex.from_arrays(keys).duplicated(keep=False)
