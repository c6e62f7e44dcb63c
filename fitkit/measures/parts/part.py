"""What a part is. Unless it says otherwise, it is each condition's mean of some values of each individual."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from fitkit.arrays import Array, ratio
from fitkit.data.dataset import Aggregates
from fitkit.measures.experiment import Experiment
from fitkit.measures.groups import by_condition, condition_means
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames

Measures: TypeAlias = dict[str, Array]  # each part's values by its name, with NaN for a gap


class Part:
    name: str
    title: str
    needs: str  # what the data must have
    table: str  # parts that name the same table share its rows
    by_block = False  # whether it ends with the fitted blocks, so that later ones need not be simulated
    from_responses = False  # whether learners must give noisy responses as people do, and not probabilities
    from_use = False  # whether it needs to know by which dimensions those responses went
    from_tests = False
    by_item = False  # whether the study's own figures by stimulus say what is measured

    def each(self, individuals: Individuals) -> Array | None:
        """(..., individuals), or None if their behaviour does not allow this part."""
        raise NotImplementedError

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        """The values as a table, whose index says which cell each is."""
        raise NotImplementedError

    def published(self, experiment: Experiment, figures: Aggregates) -> Array | None:
        """The values in group-level figures, if those have them."""
        return None

    def by_default(self, experiment: Experiment) -> bool:
        """Whether it is fitted without being asked for."""
        return True

    def weight(self, experiment: Experiment) -> float:
        """Unless the study gives it another."""
        return 1.0

    def uses_viewing(self, experiment: Experiment, known: Array) -> bool:
        """Whether any of the cells that the people have depends on viewing times."""
        return False

    def measure(self, individuals: Individuals) -> Array | None:
        values = self.each(individuals)
        return None if values is None else condition_means(values, individuals.condition)

    def resample(self, individuals: Individuals, samples: Array) -> Array:
        """`measure` for each row of `samples`, which lists individuals in order of condition."""
        values, n = self.each(individuals), len(individuals.person)
        assert values is not None
        counts, cells, means = times_drawn(samples, n), values.reshape(-1, n).T, []
        for own in by_condition(np.arange(n), individuals.condition):
            sums = (counts[:, own] @ x for x in (np.nan_to_num(cells[own]), np.isfinite(cells[own]) * 1.0))
            means.append(ratio(*map(np.asarray, sums)).reshape(len(samples), *values.shape[:-1]))
        return np.stack(means, axis=1)


def times_drawn(samples: Array, individuals: int) -> "sparse.csc_array[np.float64]":
    """(samples, individuals)."""
    row = np.repeat(np.arange(len(samples)), samples.shape[1])
    return sparse.csc_array((np.ones(samples.size), (row, samples.ravel())), (len(samples), individuals))
