"""Individual differences: the deciles of each per-person statistic, by condition."""

from itertools import compress

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import DECILE_COLUMNS, SHIFT, Aggregates
from fitkit.errors import InputError, unknown
from fitkit.measures.experiment import Experiment
from fitkit.measures.groups import deciles
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Part


class Distributions(Part):
    name = table = "individuals"
    title, needs = "individual differences", "single people's results, or their deciles"
    from_responses = True

    def measure(self, individuals: Individuals) -> Array:
        values = deciles(individuals.statistics_over(), individuals.condition)
        return np.where(individuals.experiment.applies[..., None], values, np.nan)

    def resample(self, individuals: Individuals, samples: Array) -> Array:
        return individuals.distributions(samples)[..., 2:]

    def published(self, experiment: Experiment, figures: Aggregates) -> Array | None:
        if figures.individuals is None:
            return None
        for condition, name in figures.individuals.index:
            applies = experiment.applies[experiment.dataset.conditions.index(condition)]
            known = [*compress(experiment.statistics, applies), SHIFT]
            if name not in known and not name.startswith("test_"):  # which figures cannot give learners
                file = experiment.dataset.study.sample.individuals
                raise InputError(f"{file}: {unknown('statistic', name, known)}")
        return published_columns(experiment, figures, [*experiment.statistics], DECILE_COLUMNS)

    def uses_viewing(self, experiment: Experiment, known: Array) -> bool:
        return bool(known[:, [x.of_viewing for x in experiment.statistics.values()]].any())

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        index = names.by_condition("statistic", names.statistics)
        return pd.DataFrame(values.reshape(len(index), -1), index, DECILE_COLUMNS)


def published_columns(
    experiment: Experiment, figures: Aggregates, statistics: list[str], columns: list[str]
) -> Array:
    """(conditions, statistics, columns) of the figures' table of individuals, with NaN for what it lacks."""
    index = pd.MultiIndex.from_product([experiment.dataset.conditions, statistics])
    table = pd.DataFrame(index=index) if figures.individuals is None else figures.individuals
    return (
        table.reindex(index=index, columns=columns).to_numpy(float).reshape(-1, len(statistics), len(columns))
    )
