"""An experiment's signature effect, measured in the same way in people and in learners."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data import study
from fitkit.data.aggregates.stretches import span
from fitkit.data.cells import match
from fitkit.data.claims import inequalities, value_of
from fitkit.errors import InputError, listed, unknown
from fitkit.measures.names import AxisNames
from fitkit.measures.parts import PARTS
from fitkit.measures.parts.by_item import RATINGS
from fitkit.measures.parts.part import Measures

NEVER_MIXED = "part", "measure", "statistic", "response"  # unless a mean asks for that


class Contrast(NamedTuple):
    claim: str  # one inequality, with the side that should be larger first
    larger: float
    smaller: float
    size: float  # larger − smaller, so above 0 where the claim holds; NaN where it cannot be measured


@dataclass(frozen=True, eq=False)
class Phenomenon:
    declared: study.Effect
    means: dict[str, tuple[str, Array]]  # each one's part, and its places among that part's values

    @classmethod
    def of(cls, declared: study.Effect, names: AxisNames, people: Measures) -> "Phenomenon":
        """Each mean takes in only figures that the people have."""
        figures = pd.concat(
            [_figures(part, names, values) for part, values in people.items()], ignore_index=True
        )
        means = {}
        for name, wanted in declared.means.items():
            try:
                own = _chosen(figures, wanted)
            except InputError as error:
                raise InputError(f"[effect.means] {name}: {error}") from None
            means[name] = own["part"].iloc[0], own.pop("place").to_numpy()
        return cls(declared, means)

    @property
    def in_learners(self) -> bool:
        """Whether learners give every figure that it needs. They give no ratings."""
        return all(part in PARTS for part, _ in self.means.values())

    def contrasts(self, measures: Measures) -> list[Contrast]:
        """One for each inequality. The effect is there if every size is above 0."""
        means = {
            name: float(measures[part].take(places).mean()) if part in measures else np.nan
            for name, (part, places) in self.means.items()
        }
        contrasts = []
        for sides in dict.fromkeys(x for claim in self.declared.claims for x in inequalities(claim)):
            larger, smaller = (value_of(side, means) for side in sides)
            # Rounding keeps two means that are equal in theory from differing in their last digit.
            contrasts.append(Contrast(" > ".join(sides), larger, smaller, round(larger - smaller, 12)))
        return contrasts


def _figures(part: str, names: AxisNames, values: Array) -> pd.DataFrame:
    """A row for each known value: its labels as text, and its place."""
    places = PARTS.get(part, RATINGS).rows(names, np.arange(values.size).reshape(values.shape))
    long = places.melt(var_name="measure", value_name="place", ignore_index=False).reset_index()
    long = long[np.isfinite(values.take(long["place"].to_numpy()))]
    return long.astype(str).assign(part=part, place=long["place"])


def _chosen(figures: pd.DataFrame, wanted: study.Filter) -> pd.DataFrame:
    keys = [str(key) for key in figures if key != "place" and figures[key].notna().any()]
    for key in wanted.keys() - set(keys):
        raise InputError(unknown("key", key, keys))
    for key in sorted(wanted, key=["part", "condition", *keys].index):
        labels = figures[key].dropna().unique().tolist()
        figures = figures[figures[key].isin([x for text in wanted[key] for x in _named(text, labels, key)])]
    if figures.empty:
        raise InputError("it names no figure.")
    for key in NEVER_MIXED:
        if key in keys and figures[key].nunique() > 1 and (key == "part" or key not in wanted):
            raise InputError(
                f"its figures differ in their {key}. Say which one: {listed(figures[key].unique())}."
            )
    return figures


def _named(text: str, labels: Sequence[str], key: str) -> list[str]:
    """The label that is meant, or those of a range such as 5-8."""
    numbers = span(text) if match([text], labels)[0] < 0 else None
    names = [str(x) for x in numbers[: len(labels) + 1]] if numbers else [text]
    found = match(names, labels)
    if (found < 0).any():
        raise InputError(unknown(f"figure with the {key}", names[found.argmin()], labels))
    return [labels[i] for i in found]
