"""The distribution from which one person's particles are drawn, for importance sampling.

It is a mixture with a component for each mode of their posterior, and it adapts to weighted particles as a
mixture does in EM. Between rounds it is kept as an approximation to the likelihood,
which, unlike the posterior, stays the same when the population changes.

A parameter's place in its range is Φ(z). The proposal is for u = (z − mean) / sd, under one population.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from fitkit.arrays import Array
from fitkit.runs.record import Packed, Record

FROM_POPULATION = 8  # one draw in so many comes from the population itself, so that no weight can be large
# Each component is a t distribution, a little wider than its mode, since thin tails would give wild weights.
FREEDOM, WIDENING = 8, 1.05
MOST_COMPONENTS = 6
FIRST_SHARE, LEAST_SHARE = (
    0.1,
    1e-3,
)  # a new component has the first, and is dropped if it sinks to the second
LARGEST_EXPONENT = 700  # beyond which exp overflows


class Prior(NamedTuple):
    """The population's mean and SD of each z, for people with this person's predictors."""

    mean: Array
    sd: Array


class Proposal(NamedTuple):
    centre: Array  # (components, parameters)
    covariance: Array  # (components, parameters, parameters): of the mode, before widening
    share: Array  # (components,): of the posterior; only their ratios matter

    @property
    def _scale_factors(self) -> Array:
        return WIDENING * np.linalg.cholesky(self.covariance)

    def draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draws of u, and their log importance weights: the population's density over the mixture's.

        Components are drawn from by the square roots of their shares, so that a small one can still adapt.
        """
        from_population = n // FROM_POPULATION
        from_components = n - from_population
        cumulative = np.sqrt(self.share).cumsum()
        bounds = from_population + np.r_[0, (from_components * (cumulative / cumulative[-1])).astype(int)]

        u = rng.standard_normal((n, self.centre.shape[1]))
        u[from_population:] /= np.sqrt(rng.chisquare(FREEDOM, (from_components, 1)) / FREEDOM)
        for k, (centre, factor) in enumerate(zip(self.centre, self._scale_factors, strict=True)):
            own = slice(bounds[k], bounds[k + 1])
            u[own] = centre + u[own] @ factor.T

        log_population = -np.einsum("ij,ij->i", u, u) / 2
        density_ratios = np.exp((self._log_densities(u) - log_population).clip(max=LARGEST_EXPONENT))
        return u, -np.log(from_population / n + np.diff(bounds) / n @ density_ratios)

    def _log_densities(self, u: Array) -> Array:
        """(components, draws). Like the population's, they leave out the normal's factor of 2π."""
        size, factors = u.shape[1], self._scale_factors
        exponent = (FREEDOM + size) / 2
        constant = gammaln(exponent) - gammaln(FREEDOM / 2) - size / 2 * np.log(FREEDOM / 2)
        at_centre = constant - np.linalg.slogdet(factors).logabsdet[:, None]
        standardised = (u - self.centre[:, None]) @ np.linalg.inv(factors).mT
        squared_distance = np.einsum("kij,kij->ki", standardised, standardised)
        return np.asarray(at_centre - exponent * np.log1p(squared_distance / FREEDOM))

    def adapted(self, u: Array, weights: Array) -> "Proposal":
        """After one step of EM on weighted draws. The step is shorter where few draws are effective."""
        # By the square roots of the shares, as the draws were made.
        responsibility = softmax(self._log_densities(u) + np.log(self.share)[:, None] / 2, axis=0)
        weights = weights * responsibility + 1e-100  # so that no component has none at all
        mass = weights.sum(axis=1)
        weights /= mass[:, None]

        # The covariance takes a half step with twice as many effective draws as there are parameters. The
        # centre needs fewer draws, and steps further.
        step = 1 / (1 + 2 * u.shape[1] * np.square(weights).sum(axis=1, keepdims=True))
        centre = self.centre + np.sqrt(step) * (weights @ u - self.centre)
        deviations = u - centre[:, None]
        scatter = deviations.mT * weights[:, None] @ deviations
        covariance = self.covariance + step[..., None] * (scatter - self.covariance)
        share = (self.share + mass) / 2

        count = min(MOST_COMPONENTS, (share > LEAST_SHARE).sum())
        kept = np.argsort(-share, kind="stable")[:count]
        return Proposal(centre[kept], covariance[kept], share[kept])

    def with_component(self, centre: Array, covariance: Array) -> "Proposal":
        """With one more, unless it lies among the usual draws from one that is there already."""
        gap = (self.centre - centre)[..., None]
        squared_distance = gap.mT @ np.linalg.solve(self.covariance, gap)
        if squared_distance.min() < len(centre):
            return self
        covariances = np.r_[self.covariance, [_within_population(covariance)]]
        return Proposal(np.r_[self.centre, [centre]], covariances, np.r_[self.share, FIRST_SHARE])


class LikelihoodApproximation(Record):
    """Near each mode, the log likelihood is linear · z − z' precision z / 2, but for a constant."""

    precision: Packed
    linear: Packed
    share: Packed

    @classmethod
    def flat(cls, size: int) -> "LikelihoodApproximation":
        return cls(precision=np.zeros((1, size, size)), linear=np.zeros((1, size)), share=np.ones(1))

    @classmethod
    def of(cls, proposal: Proposal, prior: Prior) -> "LikelihoodApproximation":
        """Divide each component, taken as a normal posterior, by the prior."""
        posterior_precision = np.linalg.inv(_within_population(proposal.covariance))
        precision = (posterior_precision - np.eye(len(prior.sd))) / np.outer(prior.sd, prior.sd)
        linear_in_u = (posterior_precision @ proposal.centre[..., None])[..., 0]
        linear = linear_in_u / prior.sd + precision @ prior.mean
        return cls(precision=precision, linear=linear, share=proposal.share)

    def proposal(self, prior: Prior) -> Proposal:
        """Multiply it by a prior, which undoes `of`."""
        posterior_precision = self.precision * np.outer(prior.sd, prior.sd) + np.eye(len(prior.sd))
        covariance = np.linalg.inv(posterior_precision)
        linear_in_u = prior.sd * (self.linear - self.precision @ prior.mean)
        return Proposal((covariance @ linear_in_u[..., None])[..., 0], covariance, self.share)

    def raised_to(self, power: float) -> "LikelihoodApproximation":
        return LikelihoodApproximation(
            precision=power * self.precision, linear=power * self.linear, share=self.share
        )


def _within_population(covariance: Array) -> Array:
    """The same, but along no axis wider than the population, or without any width."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * variances.clip(1e-8, 1)[..., None, :] @ axes.mT)
