"""Coupling: whether people choose by the dimensions that they look at. The measure is fitkit's own.

Someone who attends to a dimension also chooses by it, and someone who only likes looking at it does not. In
each block that has an error, a dimension has a `use`, as in `tallies.py`, and a share of viewing. Both are
centred within the block, and then on the condition's mean for that block and dimension. Coupling is their
correlation.

A test gives another such correlation, of how far someone follows each dimension there with their late share
of viewing it. Coupling is then the mean of the two.
"""

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Aggregates
from fitkit.measures.experiment import Experiment
from fitkit.measures.groups import condition_bounds
from fitkit.measures.individuals import Individuals
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Part
from fitkit.measures.statistics import CONSISTENCY
from fitkit.simd.compiling import compiled


class Coupling(Part):
    name = table = "coupling"
    title = "coupling"
    needs = "the answers and viewing times of single trials, from four people or more in a condition"
    from_responses = from_use = True

    def measure(self, individuals: Individuals) -> Array | None:
        if individuals.tallies.use is None:
            return None
        return np.asarray(self.resample(individuals, np.arange(len(individuals.person))[None])[0])

    def resample(self, individuals: Individuals, samples: Array) -> Array:
        use, shares, data = (
            individuals.tallies.use,
            individuals.tallies.shares,
            individuals.experiment.dataset,
        )
        assert use is not None and shares is not None
        bounds = condition_bounds(individuals.condition[samples[0]])
        has = np.ones((len(bounds) - 1, use.shape[1]), bool) if data.lacking is None else ~data.lacking
        coupling = _correlations(
            np.ascontiguousarray(use), np.ascontiguousarray(shares), has, bounds, samples
        )
        following = individuals.tallies.following
        if following is None:
            return coupling
        late = individuals.late().astype(float)
        at_test = _correlations(np.ascontiguousarray(following)[None], late[None], has, bounds, samples)
        tested = individuals.experiment.applies[:, list(individuals.experiment.statistics).index(CONSISTENCY)]
        return np.where(tested, (coupling + at_test) / 2, coupling)

    def published(self, experiment: Experiment, figures: Aggregates) -> Array | None:
        return figures.coupling

    def uses_viewing(self, experiment: Experiment, known: Array) -> bool:
        return True

    def rows(self, names: AxisNames, values: Array) -> pd.DataFrame:
        return pd.DataFrame(
            {"coupling": values}, pd.MultiIndex.from_arrays([names.conditions], names=["condition"])
        )


@compiled
def _correlations(use: Array, shares: Array, has: Array, bounds: Array, samples: Array) -> Array:
    """(samples, conditions). `has` marks each condition's dimensions. Where nothing varies, coupling is 0."""
    blocks, dimensions, _ = use.shape
    result, use_sum, share_sum = (
        np.zeros((len(samples), len(has))),
        np.empty(dimensions),
        np.empty(dimensions),
    )
    for s in range(len(samples)):
        for c in range(len(has)):
            products, use_squares, share_squares, own = 0.0, 0.0, 0.0, has[c].sum()
            for b in range(blocks):
                use_sum[:], share_sum[:], count = 0.0, 0.0, 0
                for i in samples[s, bounds[c] : bounds[c + 1]]:
                    if np.isnan(use[b, 0, i]) or np.isnan(shares[b, :, i].sum()):
                        continue
                    count += 1
                    mean_use = 0.0
                    for d in range(dimensions):
                        mean_use += has[c, d] * use[b, d, i] / own
                    for d in range(dimensions):
                        u, v = has[c, d] * (use[b, d, i] - mean_use), has[c, d] * (shares[b, d, i] - 1 / own)
                        use_sum[d] += u
                        share_sum[d] += v
                        products += u * v
                        use_squares += u * u
                        share_squares += v * v
                for d in range(dimensions if count else 0):  # centre them on the condition's means
                    products -= use_sum[d] * share_sum[d] / count
                    use_squares -= use_sum[d] ** 2 / count
                    share_squares -= share_sum[d] ** 2 / count
            if min(use_squares, share_squares) > 1e-9:
                result[s, c] = products / np.sqrt(use_squares * share_squares)
    return result
