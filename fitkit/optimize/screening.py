"""The points with which every race begins."""

import numpy as np

from fitkit.arrays import Array


def latin_hypercube(dimensions: int, count: int, rng: np.random.Generator) -> Array:
    """Points that are spread evenly along every axis of the unit cube. scipy.stats is slow to import."""
    strata = rng.permuted(np.arange(count)[:, None].repeat(dimensions, axis=1), axis=0)
    return np.asarray((strata + rng.random((count, dimensions))) / count)
