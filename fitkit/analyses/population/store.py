"""Some rounds of draws, which give the marginal likelihood of any population near them.

A person's likelihood does not depend on the population. So draws that were made under some populations serve
for another, once they are reweighted (Geyer & Thompson, 1992). Round r has size n_r, and its weights w sum to
its own estimate of the person's marginal likelihood. Then

    marginal likelihood ≈ Σ over draws z of  w n_r population(z) / Σ over rounds s of  n_s population_s(z)

That is the balance heuristic of multiple importance sampling (Veach & Guibas, 1995). It is smooth in the
population, and holds just as well for the draws that survive a particle filter.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitkit.analyses.population.distribution import Distribution
from fitkit.analyses.population.filters import Round
from fitkit.arrays import Array
from fitkit.runs.record import Packed, Record
from fitkit.simd.compiling import summing

NEGLIGIBLE = -50  # the log of a weight, below which single precision would soon turn slow


class Derivatives(NamedTuple):
    """Of the log marginal likelihood, with respect to the population's vector."""

    gradient: Array
    information: Array  # the negative Hessian
    complete: Array  # the information that there would be if everyone's parameters were known


class Point(Record):
    """A population, measured against the fitted one."""

    vector: Packed
    height: float  # the difference in log likelihood. The penalty guides a climb, but has no part in this
    errors: Packed  # for each person: as large as their Monte Carlo error in that
    mean_z: Packed  # (people, coordinates), in their posteriors

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.errors))

    @property
    def at_most(self) -> float:
        """The 95% upper limit of its height, given its Monte Carlo error."""
        return self.height + 1.645 * self.error


class Store:
    """Everyone's draws stand side by side, person after person."""

    def __init__(self, distribution: Distribution, rounds: Sequence[Round]) -> None:
        self.distribution, self.rounds = distribution, rounds
        draws = [x for own in zip(*(x.people for x in rounds), strict=True) for x in own]
        lengths = [len(x.weights) for x in draws]
        self.counts = np.reshape(lengths, (-1, len(rounds))).sum(axis=1)
        self.bounds = np.r_[0, self.counts.cumsum()]
        self.z = np.hstack([x.z for x in draws])
        self.in_first_half = np.concatenate([x.in_first_half for x in draws])

        mixture = np.array([self.log_density(x.vector) + math.log(x.size) for x in rounds])
        highest = mixture.max(axis=0)
        log_mixture = highest + np.log(np.exp((mixture - highest).clip(NEGLIGIBLE)).sum(axis=0))
        logliks = np.transpose([[x.logliks[0] for x in own.people] for own in rounds])
        self.offset = logliks.max(axis=1).sum()  # which keeps the rest small enough for single precision
        by_round = logliks - logliks.max(axis=1, keepdims=True) + np.log([x.size for x in rounds])
        own = np.log(np.concatenate([x.weights for x in draws])) + by_round.astype(np.float32).repeat(lengths)
        self.log_weights = own - log_mixture  # still to be multiplied by a population's density

    def log_density(self, vector: Array) -> Array:
        """Of each draw under a population."""
        means, log_sds = self.distribution.means_and_log_sds(vector)
        return _log_density(self.z, self.bounds, means, np.exp(-log_sds), -log_sds.sum(axis=1))


class Reweighted:
    """A store under one population. u stands for (z − mean) / sd."""

    def __init__(self, store: Store, vector: Array) -> None:
        self.store, self.vector, firsts = store, vector, store.bounds[:-1]
        weights = store.log_density(vector)
        weights += store.log_weights
        highest = np.maximum.reduceat(weights, firsts)
        weights -= highest.repeat(store.counts)
        self.weights = np.exp(weights.clip(NEGLIGIBLE, out=weights), out=weights)
        self.totals, first_half, squares = _sums(self.weights, store.in_first_half, store.bounds)
        self.loglik = float(store.offset + (highest + np.log(self.totals)).sum())
        # The variance of `loglik` if the draws were independent. It rises as fewer of them are effective.
        self.variance = float((squares / self.totals**2).sum())
        # How far the draws' two independent halves disagree. For each person, it is as large as their error.
        self.errors = 2 * first_half / self.totals - 1

    @cached_property
    def _posterior(self) -> tuple[Array, Array]:
        """For each person, the mean and the covariance of u and then of u² − 1."""
        store, (means, log_sds) = self.store, self.store.distribution.means_and_log_sds(self.vector)
        sums = _products(store.z, store.bounds, means, np.exp(-log_sds), self.weights)
        sums /= self.totals[:, None, None]
        return sums[:, 0, 1:], sums[:, 1:, 1:] - sums[:, :1, 1:] * sums[:, 1:, :1]

    @property
    def mean_u(self) -> Array:
        """(people, coordinates), in their posteriors."""
        return np.split(self._posterior[0], 2, axis=1)[0]

    def against(self, top: "Reweighted") -> Point:
        means, log_sds = self.store.distribution.means_and_log_sds(self.vector)
        height, errors = self.loglik - top.loglik, self.errors - top.errors
        return Point(
            vector=self.vector, height=height, errors=errors, mean_z=means + np.exp(log_sds) * self.mean_u
        )

    @cached_property
    def to_u(self) -> Array:
        """(people, coordinates, size): how far the vector moves each mean, in units of its SD."""
        layout = self.store.distribution.layout
        return np.asarray(layout.to_means / np.exp(layout.to_log_sds @ self.vector)[..., None])

    @cached_property
    def derivatives(self) -> Derivatives:
        """If a person's u were known, their score would be u for their mean, and u² − 1 for its log SD."""
        means, covariances = self._posterior
        of_mean, of_log_sd = self.to_u, self.store.distribution.layout.to_log_sds
        jacobian = np.hstack([of_mean, of_log_sd])

        def summed(left: Array, right: Array) -> Array:
            rows = left.shape[0] * left.shape[1]
            return np.asarray(left.reshape(rows, -1).T @ right.reshape(rows, -1))

        gradient = summed(jacobian, means[..., None])[:, 0]  # Fisher's identity
        mean_u, mean_square_less_1 = np.split(means[..., None], 2, axis=1)
        complete = summed(of_mean, of_mean) + 2 * summed(of_log_sd, of_log_sd)
        cross = 2 * summed(of_mean * mean_u, of_log_sd)
        if_known = complete + cross + cross.T + 2 * summed(of_log_sd * mean_square_less_1, of_log_sd)
        information = if_known - summed(jacobian, covariances @ jacobian)  # Louis's (1982) identity
        return Derivatives(gradient, information, complete)


@summing
def _log_density(z: Array, bounds: Array, means: Array, inverse_sds: Array, constants: Array) -> Array:
    logs = np.empty(z.shape[1], np.float32)
    for i in range(len(means)):
        own = logs[bounds[i] : bounds[i + 1]]
        own[:] = constants[i]
        for j in range(len(z)):
            mean, scale = np.float32(means[i, j]), np.float32(inverse_sds[i, j] / np.sqrt(2))
            values = z[j, bounds[i] : bounds[i + 1]]
            for k in range(len(own)):
                own[k] -= ((values[k] - mean) * scale) ** 2
    return logs


@summing
def _sums(weights: Array, in_first_half: Array, bounds: Array) -> Array:
    """For each person: of their weights, of those in the first half, and of their squares."""
    sums = np.empty((3, len(bounds) - 1))
    for i in range(len(bounds) - 1):
        own, counted = weights[bounds[i] : bounds[i + 1]], in_first_half[bounds[i] : bounds[i + 1]]
        total = half = squares = np.float32(0)
        for k in range(len(own)):
            total += own[k]
            half += own[k] * np.float32(counted[k])
            squares += own[k] * own[k]
        sums[0, i], sums[1, i], sums[2, i] = total, half, squares
    return sums


@summing
def _products(z: Array, bounds: Array, means: Array, inverse_sds: Array, weights: Array) -> Array:
    """For each person, the weighted sums of the products of 1, u and u² − 1 with one another."""
    size, at_once = 1 + 2 * len(z), 512  # which stay in the cache
    sums, rows = np.zeros((len(means), size, size)), np.empty((size, at_once), np.float32)
    for i in range(len(means)):
        for first in range(bounds[i], bounds[i + 1], at_once):
            count, root = min(at_once, bounds[i + 1] - first), rows[0]
            own = weights[first : first + count]
            for k in range(count):
                root[k] = np.sqrt(own[k])
            for j in range(len(z)):
                mean, scale = np.float32(means[i, j]), np.float32(inverse_sds[i, j])
                values, linear, square = z[j, first : first + count], rows[1 + j], rows[1 + len(z) + j]
                for k in range(count):
                    u = (values[k] - mean) * scale
                    linear[k], square[k] = root[k] * u, root[k] * (u * u - np.float32(1))
            for a in range(size):
                for b in range(a + 1):
                    total = np.float32(0)
                    for k in range(count):
                        total += rows[a, k] * rows[b, k]
                    sums[i, a, b] = sums[i, b, a] = sums[i, a, b] + total
    return sums
