"""The weights of a particle filter, and resampling by them."""

import numpy as np
from scipy.special import logsumexp

from fitkit.arrays import Array, jackknife_error, ratio


class Weights:
    """The weights (candidates, particles) of several filters at once. Each row sums to 1."""

    def __init__(self, candidates: int, particles: int) -> None:
        self.values = np.full((candidates, particles), 1 / particles)

    def update(self, loglik: Array) -> Array:
        """Multiply in each particle's likelihood of some data, and return each filter's log likelihood.

        A diverged learner, whose likelihood is NaN, predicts nothing.
        """
        log_weights = np.log(self.values) + np.fmax(loglik, -np.inf).reshape(self.values.shape)
        highest = log_weights.max(axis=1, keepdims=True)
        weights = np.where(highest > -np.inf, np.exp(log_weights - highest), 1)
        total = weights.sum(axis=1, keepdims=True)
        self.values = weights / total
        return np.asarray(highest + np.log(total))[:, 0]

    @property
    def ess(self) -> Array:
        """The effective number of particles in each filter."""
        return np.asarray(1 / np.square(self.values).sum(axis=1))

    def mean(self, values: Array) -> Array:
        """Over each filter's particles that have not diverged."""
        by_filter = values.reshape(*values.shape[:-1], *self.values.shape)
        weights = np.where(np.isfinite(by_filter), self.values, 0)
        return ratio((np.nan_to_num(by_filter) * weights).sum(axis=-1), weights.sum(axis=-1))

    def resample(self, uniform: float, size: int | None = None) -> Array | None:
        """Systematic resampling. Return each new particle's parent, or None if none changes.

        It is done where under half are effective, or else everywhere, to give each filter a new `size`.
        """
        present = self.values.shape[1]
        due = self.ess < (np.inf if size else present / 2)
        if not due.any():
            return None
        size, cumulative = size or present, self.values[due].cumsum(axis=1)
        copies = np.ones(self.values.shape, int)
        copies[due] = np.diff(np.floor(size * (cumulative / cumulative[:, -1:]) + uniform), prepend=0)
        self.values = self.values if size == present else np.empty((len(due), size))
        self.values[due] = 1 / size
        return np.repeat(np.arange(copies.size), copies.ravel())


def pooled(logliks: Array, weights: Array | None = None) -> tuple[float, float]:
    """One log likelihood from those of independent filters, and its Monte Carlo error.

    Likelihoods are averaged, not their logs, since only they are unbiased. Any fixed weights keep them so.
    """
    weights = np.ones(len(logliks)) if weights is None else weights
    without_each = weights * (1 - np.eye(len(weights)))
    jackknife = logsumexp(logliks, axis=1, b=without_each / without_each.sum(axis=1, keepdims=True))
    return float(logsumexp(logliks, b=weights / weights.sum())), jackknife_error(jackknife)
