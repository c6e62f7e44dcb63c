"""Whether one model is really better than another: the one rule for groups, populations and recoveries."""

from typing import Literal

import numpy as np
from scipy.special import ndtri

from fitkit.arrays import Array

ALPHA = 0.05
LEVEL = 0.9
ENDS = 0.5 - LEVEL / 2, 0.5 + LEVEL / 2
Verdict = Literal["best", "tie", "uncertain", "unresolved", "worse"]
TIE = 3  # Monte Carlo errors of the difference
SURE = 0.75  # the weight from which one person's model is sure: three times that of all the others together
RELIABLE = 0.8  # of a model's users must be recognised; the limit is ours


def for_choosing(luck: Array, model: int) -> float:
    """The factor that widens an interval because the winner is the luckiest of this model's rivals.

    As in Hsu's multiple comparisons with the best, it comes from the largest of their standardised leads.
    """
    leads = np.delete(luck, model, axis=1) - luck[:, [model]]
    leads = leads[:, leads.std(axis=0) > 1e-12]
    if leads.shape[1] < 2:
        return 1
    correlations = np.corrcoef(leads.T)
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(len(correlations)), correlations, 20_000)
    return max(float(np.quantile(draws.max(axis=1), ENDS[1]) / ndtri(ENDS[1])), 1)


def verdict_on(behind: float, margin: float, monte_carlo: float = 0, headroom: float = 0) -> Verdict:
    """The verdict on a model that is this far `behind` the best one.

    `margin` is half of the interval for that gap over samples of people. Where it is NaN, no model is called
    worse. `monte_carlo` is the gap's standard error from simulation, and `headroom` is how much of it a
    longer search, or more particles, might close.
    """
    if behind <= TIE * monte_carlo:
        return "tie"
    if not behind > margin:
        return "uncertain"
    return "worse" if behind > margin + headroom else "unresolved"
