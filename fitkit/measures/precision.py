"""How noisy people's viewing shares are, as the precision of a Dirichlet-multinomial with COUNTS draws."""

import math

import numpy as np

from fitkit.arrays import Array

COUNTS = 50
DEFAULT_PRECISION = 30.0


def estimate_precision(odd: Array, even: Array) -> float:
    """The precision that the scatter between two halves of each block implies, from their shares.

    A block's share has variance rho m (1 − m) about its mean m, where rho = (precision + COUNTS) /
    (COUNTS (precision + 1)). Each half has twice that, so their difference has four times as much.
    """
    scatter, room = np.nansum((odd - even) ** 2), np.nansum(odd * (1 - even))
    if scatter < 1e-12:
        return DEFAULT_PRECISION
    rho = min(float(scatter / (4 * room)), 0.99)
    return COUNTS * (1 - rho) / (COUNTS * rho - 1) if COUNTS * rho > 1 else math.inf
