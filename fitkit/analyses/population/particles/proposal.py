"""A guess at where one person's likelihood is high, from which most of their particles are drawn.

It has one or more peaks. Each is kept as a normal likelihood, so it still holds when the population moves.
The peaks learn from weighted particles as the parts of a mixture do in EM.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from fitkit.arrays import Array
from fitkit.runs.record import Packed, Record

FROM_POPULATION = 8  # one particle in so many, so that no weight is large
FREEDOM, WIDENING = 8, 1.05  # of the t distribution around each peak
MOST_PEAKS = 6
FIRST_SHARE, LEAST_SHARE = 0.1, 1e-3  # a peak is given the first, and is dropped if it sinks to the second


class Prior(NamedTuple):
    """The population's mean and SD of each z, for people with this person's predictors."""

    mean: Array
    sd: Array


class Peaks(NamedTuple):
    """Under one population, for u = (z − mean) / sd. The peaks' axis is first."""

    centre: Array
    covariance: Array
    share: Array  # of the posterior

    @property
    def _roots(self) -> Array:
        return WIDENING * np.linalg.cholesky(self.covariance)

    def drawn(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draws of u, each with the log of its density in the population over that among the draws.

        A peak's draws go by the square root of its share, so that a small one has enough to learn from.
        """
        plain, wanted = n // FROM_POPULATION, np.sqrt(self.share).cumsum()
        ends = np.r_[plain, plain + ((n - plain) * (wanted / wanted[-1])).astype(int)]
        u = rng.standard_normal((n, self.centre.shape[1]))
        u[plain:] /= np.sqrt(rng.chisquare(FREEDOM, (n - plain, 1)) / FREEDOM)
        for first, end, centre, root in zip(ends[:-1], ends[1:], self.centre, self._roots, strict=True):
            u[first:end] = centre + u[first:end] @ root.T
        ratios = self._densities(u) + np.einsum("ij,ij->i", u, u) / 2
        return u, -np.log(plain / n + np.diff(ends) / n @ np.exp(ratios.clip(max=700)))

    def _densities(self, u: Array) -> Array:
        """(peaks, draws): logarithms, without the factor that every normal density has."""
        size, roots = u.shape[1], self._roots
        apart, half = (u - self.centre[:, None]) @ np.linalg.inv(roots).mT, (FREEDOM + size) / 2
        scale = gammaln(half) - gammaln(FREEDOM / 2) - size / 2 * np.log(FREEDOM / 2)
        heights = scale - np.linalg.slogdet(roots).logabsdet[:, None]
        return np.asarray(heights - half * np.log1p(np.einsum("kij,kij->ki", apart, apart) / FREEDOM))

    def improved(self, u: Array, weights: Array) -> "Peaks":
        """Each moves towards the draws that it explains, as far as their effective number deserves."""
        weights = weights * softmax(self._densities(u) + np.log(self.share)[:, None] / 2, axis=0) + 1e-100
        weights /= (mass := weights.sum(axis=1))[:, None]
        trust = 1 / (1 + 2 * u.shape[1] * np.square(weights).sum(axis=1, keepdims=True))
        centre = self.centre + np.sqrt(trust) * (weights @ u - self.centre)
        around = u - centre[:, None]
        seen = around.mT * weights[:, None] @ around
        covariance = self.covariance + trust[..., None] * (seen - self.covariance)
        share = (self.share + mass) / 2
        kept = np.argsort(-share, kind="stable")[: min(MOST_PEAKS, (share > LEAST_SHARE).sum())]
        return Peaks(centre[kept], covariance[kept], share[kept])

    def joined(self, centre: Array, covariance: Array) -> "Peaks":
        """With another, unless it lies among the usual draws from one that is known."""
        gap = (self.centre - centre)[..., None]
        if (gap.mT @ np.linalg.solve(self.covariance, gap)).min() < len(centre):
            return self
        covariances = np.r_[self.covariance, [_within_population(covariance)]]
        return Peaks(np.r_[self.centre, [centre]], covariances, np.r_[self.share, FIRST_SHARE])


class Guess(Record):
    """Near each peak, the log likelihood is pull · z − z' precision z / 2."""

    precision: Packed
    pull: Packed
    share: Packed

    @classmethod
    def flat(cls, size: int) -> "Guess":
        return cls(precision=np.zeros((1, size, size)), pull=np.zeros((1, size)), share=np.ones(1))

    @classmethod
    def of(cls, peaks: Peaks, prior: Prior) -> "Guess":
        inverse = np.linalg.inv(_within_population(peaks.covariance))
        precision = (inverse - np.eye(len(prior.sd))) / np.outer(prior.sd, prior.sd)
        pull = (inverse @ peaks.centre[..., None])[..., 0] / prior.sd + precision @ prior.mean
        return cls(precision=precision, pull=pull, share=peaks.share)

    def times(self, factor: float) -> "Guess":
        return Guess(precision=factor * self.precision, pull=factor * self.pull, share=self.share)

    def peaks(self, prior: Prior) -> Peaks:
        covariance = np.linalg.inv(self.precision * np.outer(prior.sd, prior.sd) + np.eye(len(prior.sd)))
        pull = prior.sd * (self.pull - self.precision @ prior.mean)
        return Peaks((covariance @ pull[..., None])[..., 0], covariance, self.share)


def _within_population(covariance: Array) -> Array:
    """No wider than the population along any axis, and nowhere flat."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * variances.clip(1e-8, 1)[..., None, :] @ axes.mT)
