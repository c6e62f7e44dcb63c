"""The distribution from which one person's particles are drawn, for importance sampling.

It is a t distribution that adapts to weighted particles. Between rounds it is kept as an approximation to the
likelihood, which, unlike the posterior, stays the same when the population changes.

A parameter's place in its range is Φ(z). The proposal is for u = (z − mean) / sd, under one population.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import chdtri, ndtri

from fitkit.arrays import Array
from fitkit.runs.record import Packed, Record

FROM_POPULATION = 8  # one draw in so many comes from the population itself, so that no weight can be large
FREEDOM = 20  # of the t distribution, since thin tails would give wild weights
LARGEST_EXPONENT = 700  # beyond which exp overflows
BITS = 15  # of each coordinate of a Sobol point, and of their number


class Prior(NamedTuple):
    """The population's mean and SD of each of a person's coordinates, given their predictors.

    The first coordinates are the z of each parameter. If parameters differ between the person's tasks, those
    are means over the tasks, and a set of coordinates follows for each contrast between tasks.
    """

    mean: Array
    sd: Array
    to_tasks: Array = np.ones((1, 1))  # (tasks, sets of coordinates), or one row for all tasks
    luck: int = 0  # how many of the last coordinates are the random numbers of the tasks' starts, as z

    def with_luck(self, count: int) -> "Prior":
        return Prior(np.r_[self.mean, np.zeros(count)], np.r_[self.sd, np.ones(count)], self.to_tasks, count)

    def z(self, u: Array) -> Array:
        """(tasks, draws, parameters), from u (draws, coordinates)."""
        sets = self.to_tasks.shape[1]
        by_set = (self.mean + self.sd * u).T[: len(self.sd) - self.luck].reshape(sets, -1)
        return np.asarray(self.to_tasks @ by_set).reshape(len(self.to_tasks), -1, len(u)).mT


class Proposal(NamedTuple):
    centre: Array
    covariance: Array  # of the posterior, before widening

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draws of u, and their log importance weights: the population's density over the mixture's.

        The draws are spread evenly, which for a smooth likelihood is worth five times as many. Their two
        halves are independent, so the difference between those shows the Monte Carlo error. `n` is even.
        """
        size = len(self.centre)
        # Wider draws also serve for other populations, but waste more, the more coordinates there are.
        factor = (1 + 1.5 / (size + 2)) * np.linalg.cholesky(self.covariance)
        from_population = n // 2 // FROM_POPULATION
        points = _sobol(size + 1)[:, None, : n // 2] ^ rng.integers(2**BITS, size=(size + 1, 2, 1))
        normal, t_over_normal = _quantiles()
        u = normal.take(
            points[1:]
        )  # (coordinates, halves, draws), since NumPy is quick along a long last axis
        t = (u * t_over_normal.take(points[0])).reshape(size, n)
        near = (self.centre[:, None] + factor @ t).reshape(u.shape)
        u[..., from_population:] = near[..., from_population:]
        u = u.reshape(size, n).T

        # Both densities leave out the normal's factor of 2π.
        exponent = (FREEDOM + size) / 2
        constant = math.lgamma(exponent) - math.lgamma(FREEDOM / 2) - size / 2 * math.log(FREEDOM / 2)
        standardised = (np.linalg.inv(factor) @ (u - self.centre).T).T
        squared_distance = np.einsum("ij,ij->i", standardised, standardised)
        log_t = constant - np.log(factor.diagonal()).sum() - exponent * np.log1p(squared_distance / FREEDOM)
        log_population = -np.einsum("ij,ij->i", u, u) / 2
        share = from_population / (n // 2)
        return u, -np.log(share + (1 - share) * np.exp(np.minimum(log_t - log_population, LARGEST_EXPONENT)))

    def adapted(self, u: Array, weights: Array) -> "Proposal":
        """Moved towards the moments of weighted draws, and less far where few of them are effective.

        Uneven weights are first tempered (Koblents & Míguez, 2015), so that more than a few draws have a say.
        """
        u, weights = u[weights > 0], weights[weights > 0]
        enough = min(4 * u.shape[1], len(u) / 3)
        while weights @ weights * enough > 1:
            weights = weights**0.8 / np.sum(weights**0.8)
        # The covariance takes a half step with twice as many effective draws as there are coordinates. The
        # centre needs fewer draws, and steps further.
        step = 1 / (1 + 2 * u.shape[1] * weights @ weights)
        centre = self.centre + np.sqrt(step) * (weights @ u - self.centre)
        deviations = u - centre
        scatter = deviations.T * weights @ deviations
        return Proposal(centre, self.covariance + step * (scatter - self.covariance))


class LikelihoodApproximation(Record):
    """The log likelihood is near linear · z − z' precision z / 2, but for a constant."""

    precision: Packed
    linear: Packed

    @classmethod
    def flat(cls, size: int) -> "LikelihoodApproximation":
        return cls(precision=np.zeros((size, size)), linear=np.zeros(size))

    @classmethod
    def of(cls, proposal: Proposal, prior: Prior, power: float = 1) -> "LikelihoodApproximation":
        """Divide the proposal, taken as the posterior under this power of the likelihood, by the prior."""
        variances, axes = np.linalg.eigh(proposal.covariance)
        posterior_precision = axes / variances.clip(1e-8, 1) @ axes.T  # nowhere wider than the population
        precision = (posterior_precision - np.eye(len(prior.sd))) / np.outer(prior.sd, prior.sd)
        linear = posterior_precision @ proposal.centre / prior.sd + precision @ prior.mean
        return cls(precision=precision / power, linear=linear / power)

    def proposal(self, prior: Prior, power: float = 1) -> Proposal:
        """Multiply it by a prior, which undoes `of`."""
        posterior_precision = power * self.precision * np.outer(prior.sd, prior.sd) + np.eye(len(prior.sd))
        covariance = np.linalg.inv(posterior_precision)
        linear_in_u = power * prior.sd * (self.linear - self.precision @ prior.mean)
        return Proposal(covariance @ linear_in_u, covariance)


@cache
def _sobol(dimensions: int) -> Array:
    """Points as whole numbers. Flipping the same bits at random in all of them makes each one uniform."""
    points = scipy.stats.qmc.Sobol(dimensions, seed=0).random_base2(BITS)
    return np.ascontiguousarray(points.T * 2**BITS, np.intp)


@cache
def _quantiles() -> tuple[Array, Array]:
    """For each such number: the normal's quantile, and that of the factor that makes normal draws t."""
    levels = (np.arange(2**BITS) + 0.5) / 2**BITS
    return ndtri(levels), np.sqrt(FREEDOM / chdtri(FREEDOM, levels))
