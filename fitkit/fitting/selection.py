"""Random-effects model selection (Stephan et al., 2009), protected against chance (Rigoux et al., 2014).

Each person uses one of the models, drawn with frequencies that have a flat Dirichlet prior.
"""

from typing import NamedTuple

import numpy as np
import scipy
from scipy import special

from fitkit.arrays import Array

CONVINCING = 0.95  # a protected exceedance probability


class Selection(NamedTuple):
    frequency: Array  # the expected share of the population that uses each model
    exceedance: Array  # the probability that it is the most frequent
    protected: Array  # the same, allowing that all may be equally frequent
    risk: float  # the probability that they are


def select(evidence: Array, prior: float = 1) -> Selection:
    """From log model evidences (people, models)."""
    evidence, models = evidence - evidence.max(axis=1, keepdims=True), evidence.shape[1]
    alpha = np.full(models, float(prior))
    for _ in range(100_000):
        expected = special.digamma(alpha) - special.digamma(alpha.sum())
        alpha, before = prior + special.softmax(evidence + expected, axis=1).sum(axis=0), alpha
        if np.abs(alpha - before).max() < 1e-10:
            break
    # The free energy of unequal frequencies, and the log evidence for equal ones.
    distance = _log_beta(np.full(models, prior)) - _log_beta(alpha) + (alpha - prior) @ expected
    unequal = special.logsumexp(evidence + expected, axis=1).sum() - distance
    risk = float(special.expit(special.logsumexp(evidence, axis=1, b=1 / models).sum() - unequal))
    exceedance = np.array([_exceedance(alpha[k], np.delete(alpha, k)) for k in range(models)])
    return Selection(alpha / alpha.sum(), exceedance, (1 - risk) * exceedance + risk / models, risk)


def _log_beta(alpha: Array) -> float:
    return float(special.gammaln(alpha).sum() - special.gammaln(alpha.sum()))


def _exceedance(own: float, others: Array) -> float:
    """A Dirichlet is a set of gamma variates over their sum, so this is the chance of the largest variate."""
    return scipy.integrate.quad(lambda u: special.gammainc(others, special.gammaincinv(own, u)).prod(), 0, 1)[
        0
    ]
