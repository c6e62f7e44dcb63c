"""Shares from a symmetric Dirichlet distribution: gamma variates, over their sum.

The variates come by inversion, so that a learner's draw moves smoothly with the parameter. Exact inversion
takes longer than all of a learner's trials, so in single precision a spline that is as precise stands in.
"""

from functools import cache

import numpy as np
import scipy
from scipy.special import gammaincinv, ndtr, ndtri

from fitkit.arrays import Array

STEP = 1 / 20
SPREADS, Z = (np.arange(0.5 - n, n) * STEP for n in (105, 130))  # the grid; a spread is 1 / √evenness


def dirichlet(evenness: Array, uniform: Array, single: bool) -> Array:
    """(D, n), from as many random numbers."""
    gamma = _interpolated(evenness**-0.5, ndtri(uniform)) if single else gammaincinv(evenness, uniform)
    return np.asarray(gamma / sum(gamma))


def _interpolated(spread: Array, z: Array) -> Array:
    places = np.array(np.broadcast_arrays(spread - SPREADS[0], z - Z[0])) / STEP
    logs = scipy.ndimage.map_coordinates(_spline(), places, mode="nearest", prefilter=False)
    return np.asarray(np.exp(logs))


@cache
def _spline() -> Array:
    """Of ln(gamma / evenness). It runs smoothly on through a spread of 0, with z turned round."""
    evenness = SPREADS[len(SPREADS) // 2 :, None] ** -2
    logs = np.log(gammaincinv(evenness, ndtr(Z)) / evenness)
    return scipy.ndimage.spline_filter(np.vstack([logs[::-1, ::-1], logs]), mode="nearest")
