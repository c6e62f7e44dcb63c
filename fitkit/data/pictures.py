"""Stimuli with more coordinates than can be kept as dimensions, such as those of an image embedding.

They become one nominal dimension, whose levels are the stimuli, and carry the coordinates with them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from fitkit.data.limits import check_limit
from fitkit.data.tables.table import Table
from fitkit.embedding import Embedding

PICTURE = "picture"  # the dimension's name


class Pictures(tuple[str, ...]):
    """That dimension's levels, one for each row of the embedding."""

    embedding: Embedding
    table: str | None  # the stimulus table that they came from, if any

    @classmethod
    def of(cls, names: Sequence[str], embedding: Embedding, table: str | None) -> Self:
        pictures = cls(names)
        pictures.embedding, pictures.table = embedding, table
        return pictures

    def __repr__(self) -> str:
        return repr((tuple(self), self.embedding))


def with_pictures(table: Table, names: Sequence[str], key: str | None, path: str | None = None) -> Table:
    """The table with one column in place of these. Pictures go by the column `key`, or else are numbered."""
    check_limit("coordinates", len(names), table.name, "Reduce them first.")
    values = np.column_stack([table.try_numbers(name) for name in names])
    for d in np.flatnonzero(np.isnan(values).any(axis=0))[:1]:
        table.refuse(
            np.isnan(values[:, d]), f"but each of {len(names):,} coordinates must be a number.", names[d]
        )
    given = table.labels(key).text() if key else np.full(len(table), "")
    rows = pd.MultiIndex.from_arrays([given, pd.util.hash_pandas_object(pd.DataFrame(values), index=False)])
    picture = rows.factorize()[0]
    firsts = np.unique(picture, return_index=True)[1]
    check_limit("stimuli in an embedding", len(firsts), table.name, "Keep only those that were shown.")
    labels = (
        given[firsts].tolist() if len(set(given)) == len(firsts) else [str(i + 1) for i in range(len(firsts))]
    )
    pictures = Pictures.of(labels, Embedding(tuple(names), values[firsts]), path)
    table = table.without(names).with_columns({PICTURE: np.array(labels, object)[picture]})
    return replace(table, levels=table.levels | {PICTURE: pictures})


def pictures_in(table: Table) -> Pictures | None:
    levels = table.levels.get(PICTURE)
    return levels if isinstance(levels, Pictures) else None
