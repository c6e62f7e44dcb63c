"""Measures as tidy tables, and as JSON."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import DECILE_COLUMNS, OFFSETS, SHIFT
from fitkit.measures.experiment import Experiment
from fitkit.measures.records import Parts


class Labels(NamedTuple):
    """The names along the axes of the parts."""

    conditions: list[str]
    dimensions: list[str]
    categories: list[str]
    statistics: list[str]
    test_items: list[list[str]]  # each a condition and a stimulus

    @classmethod
    def of(cls, experiment: Experiment) -> "Labels":
        data = experiment.dataset
        condition, stimulus = np.divmod(experiment.test_items, len(data.stimuli))
        items = [
            [data.conditions[c], text] for c, text in zip(condition, data.describe(stimulus), strict=True)
        ]
        return cls(
            list(data.conditions),
            list(data.dimension_names),
            list(data.categories),
            list(experiment.statistics),
            items,
        )

    def curves(self, parts: Parts) -> pd.DataFrame:
        blocks = range(1, parts["error"].shape[1] + 1)
        table = pd.MultiIndex.from_product([self.conditions, blocks], names=["condition", "block"]).to_frame(
            index=False
        )
        table["error"] = parts["error"].ravel()
        if "viewing" in parts:
            table[[f"view_{name}" for name in self.dimensions]] = parts["viewing"].reshape(len(table), -1)
        return table

    def individuals(self, parts: Parts, moments: Array | None) -> pd.DataFrame:
        if moments is None:
            moments = np.full((len(self.conditions), len(self.statistics), 3), np.nan)
        index = pd.MultiIndex.from_product(
            [self.conditions, self.statistics], names=["condition", "statistic"]
        )
        deciles = parts.get("individuals", np.full((*moments.shape[:2], 9), np.nan))
        values = np.concatenate([moments, deciles], axis=-1).reshape(len(index), -1)
        table = pd.DataFrame(values, index, ["n", "mean", "sd", *DECILE_COLUMNS]).dropna(subset="p50")
        return table.astype({"n": "Int64"}).reset_index()

    def shifts(self, shift: Array) -> pd.DataFrame:
        """Rows for the table of individuals."""
        return self._replace(statistics=[SHIFT]).individuals(
            {"individuals": shift[:, None, 3:]}, shift[:, None, :3]
        )

    def backward(self, values: Array) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([self.conditions, OFFSETS], names=["condition", "offset"])
        table = pd.DataFrame(
            values.reshape(len(index), -1), index, ["n", "error", *(f"view_{x}" for x in self.dimensions)]
        )
        table = table if np.isfinite(values[..., 2:]).any() else table[["n", "error"]]
        return table.dropna(subset="error").astype({"n": "Int64"}).reset_index()

    def picked(self, values: Array, table: pd.DataFrame) -> Array:
        """From (conditions, statistics, ...), the cells for the rows of a table of individuals."""
        names = (self.conditions, "condition"), (self.statistics, "statistic")
        return values[tuple(pd.Index(known).get_indexer(pd.Index(table[column])) for known, column in names)]

    def transfer(self, parts: Parts) -> pd.DataFrame:
        columns = [f"p_{name}" for name in self.categories]
        if "transfer" not in parts:
            return pd.DataFrame(columns=["condition", "stimulus", *sorted(columns)])
        table = pd.DataFrame(self.test_items, columns=["condition", "stimulus"])
        return table.join(pd.DataFrame(parts["transfer"], columns=columns).sort_index(axis=1))


def plain(value: Any) -> Any:
    """A nest of values as strict JSON holds them: NaN is null, and infinity the text 'inf'."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [plain(member) for member in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return None if value is pd.NA else value
