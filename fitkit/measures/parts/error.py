"""Learning curves: the proportion of errors, by condition and block."""

import pandas as pd

from fitkit.arrays import Array, ratio
from fitkit.data.dataset import Aggregates
from fitkit.measures.experiment import Experiment
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Part


class ErrorCurves(Part):
    name, title, needs, table = "error", "error curves", "responses", "curves"
    by_block = True

    def each(self, individuals: Individuals) -> Array:
        """After the criterion, the remaining trials count as correct."""
        tallies = individuals.tallies
        spared = (tallies.planned - tallies.run) * (tallies.window >= 0)
        return ratio(tallies.wrong, tallies.answered + spared)[: individuals.experiment.fitted_blocks]

    def published(self, experiment: Experiment, figures: Aggregates) -> Array:
        return figures.error[:, : experiment.fitted_blocks]

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        return pd.DataFrame(
            {"error": values.ravel()}, names.by_condition("block", range(1, values.shape[1] + 1))
        )
