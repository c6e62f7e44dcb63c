"""The names along the axes of the measures."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
import pandas as pd

from fitkit.measures.experiment import Experiment
from fitkit.measures.statistics import statistics_for


@dataclass(frozen=True)
class AxisNames:
    conditions: list[str]
    dimensions: list[str]
    categories: list[str]
    statistics: list[str]
    test_items: list[tuple[str, str]]  # each a condition and a stimulus
    pairs: list[tuple[int, int, list[int]]]  # two dimensions, and the conditions that compare them
    by_item: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # each part's columns of labels
    irrelevant: dict[str, list[str]] = field(
        default_factory=dict
    )  # dimensions, by condition, where that is known
    patterns: list[str] = field(default_factory=list)
    probes: dict[str, list[str]] = field(default_factory=dict)  # by condition, as in `probes.py`

    @classmethod
    def of(cls, experiment: Experiment) -> "AxisNames":
        data, probes = experiment.dataset, experiment.probes
        condition, stimulus = np.divmod(experiment.test_items, len(data.stimuli))
        items = [
            (data.conditions[c], text) for c, text in zip(condition, data.describe(stimulus), strict=True)
        ]
        pairs = [(a, b, conditions) for (a, b), conditions in experiment.pairs.items()]
        return cls(
            [*data.conditions],
            [*data.dimension_names],
            [*data.categories],
            [*experiment.statistics],
            items,
            pairs,
            {part: {str(x): list(y) for x, y in own.labels.items()} for part, own in data.by_item.items()},
            experiment.irrelevant,
            probes.patterns if probes else [],
            dict(zip(data.conditions, map(data.describe, probes.stimuli), strict=True)) if probes else {},
        )

    def with_role(self, condition: str, dimension: str) -> str:
        """A dimension's name, with its role in this condition if any is irrelevant there."""
        if not self.irrelevant.get(condition) or "relevant" in dimension:
            return dimension
        return f"{dimension} ({'irrelevant' if dimension in self.irrelevant[condition] else 'relevant'})"

    @property
    def titles(self) -> dict[str, str]:
        """Each statistic in words."""
        statistics = statistics_for(
            self.dimensions, {(a, b): where for a, b, where in self.pairs}, tested=[0]
        )
        return {name: statistics[name].title for name in self.statistics}

    def by_condition(self, name: str, values: Sequence[str | int]) -> pd.MultiIndex:
        """An index with a row for each condition and value."""
        return _product(tuple(self.conditions), name, tuple(values)).copy()


@lru_cache(256)
def _product(conditions: tuple[str, ...], name: str, values: tuple[str | int, ...]) -> pd.MultiIndex:
    """A report asks for the same few indexes hundreds of times, and pandas is slow to make one."""
    return pd.MultiIndex.from_product([list(conditions), list(values)], names=["condition", name])
