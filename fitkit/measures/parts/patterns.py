"""Patterns of generalisation: the share of individuals who show each at test, as in `probes.py`."""

import pandas as pd

from fitkit.arrays import Array
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Part


class Patterns(Part):
    name = table = "patterns"
    title, needs = "test patterns", "single people's answers on test trials"
    from_responses = True

    def each(self, individuals: Individuals) -> Array | None:
        pattern = individuals.tallies.pattern
        return pattern if pattern is not None and len(pattern) else None

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        return pd.DataFrame({"share": values.ravel()}, names.by_condition("pattern", names.patterns))
