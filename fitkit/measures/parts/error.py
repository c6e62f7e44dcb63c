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
        return ratio(*_wrong_and_counted(individuals))

    def published(self, experiment: Experiment, figures: Aggregates) -> Array:
        return figures.error[:, : experiment.fitted_blocks]

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        return pd.DataFrame(
            {"error": values.ravel()}, names.by_condition("block", range(1, values.shape[1] + 1))
        )


def share_of_errors(individuals: Individuals) -> Array:
    """Each one's, over the whole of their learning curve."""
    return ratio(*(x.sum(axis=0) for x in _wrong_and_counted(individuals)))


def _wrong_and_counted(individuals: Individuals) -> tuple[Array, Array]:
    """In each fitted block. After the criterion, the remaining trials count as correct."""
    tallies, blocks = individuals.tallies, individuals.experiment.fitted_blocks
    spared = (tallies.planned - tallies.run) * (tallies.window >= 0)
    return tallies.wrong[:blocks], (tallies.answered + spared)[:blocks]
