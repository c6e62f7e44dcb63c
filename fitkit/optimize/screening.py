"""The points with which every race begins."""

import numpy as np
import scipy

from fitkit.arrays import Array


def sobol_points(dimensions: int, count: int, seed: int | np.random.Generator) -> Array:
    """Points that fill the unit cube evenly. Sobol's sequence is made in powers of 2."""
    return np.asarray(scipy.stats.qmc.Sobol(dimensions, seed=seed).random_base2(count.bit_length())[:count])
