"""The population's own parameters, and the slope and curvature of the marginal likelihood in them.

    z ~ Normal(intercept + effects · predictors, sd²)      for each person and each parameter of the model

Predictors are standardised, so the intercept belongs to the average person. By Fisher's identity a person's
score is a posterior mean, and by Louis's (1982) their information needs only a posterior covariance besides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from fitkit.analyses.population.particles.integral import PosteriorSample
from fitkit.analyses.population.particles.proposal import Prior
from fitkit.arrays import Array
from fitkit.runs.record import Packed, Record

# A weak penalty keeps the fit away from infinity, where a parameter would sit at a bound for everyone, and an
# SD away from 0, where no particle could show that it should rise. It is left out of reported likelihoods.
INTERCEPT_SD, EFFECT_SD, LIKELIEST_SD = 2, 2.5, 1.5


class Moments(Record):
    """The posterior mean and covariance of u and u² − 1, for one person's u = (z − mean) / sd."""

    mean: Packed
    covariance: Packed
    ess: float  # the effective number of particles behind them

    @classmethod
    def of(cls, sample: PosteriorSample) -> "Moments":
        statistics = np.hstack([sample.u, sample.u**2 - 1])
        mean = sample.weights @ statistics
        deviations = statistics - mean
        # Weights that are made to sum to 1 bias both moments. These terms undo the leading part of that.
        mean += sample.weights**2 @ deviations
        bessel = max(1 - 1 / sample.ess, 0.5)  # capped, since one draw may have all the weight
        return cls(
            ess=sample.ess, mean=mean, covariance=(deviations.T * sample.weights) @ deviations / bessel
        )


class Derivatives(NamedTuple):
    """Of the penalised log marginal likelihood, with respect to the population's vector."""

    gradient: Array
    information: Array  # the negative Hessian
    complete: Array  # the information that there would be if everyone's parameters were known
    penalty: Array  # the penalty's part in both of those
    outer_product: Array  # of people's scores, which is a second estimate of the data's information
    # The gradient's Monte Carlo variance, as a share of the missing information (complete less observed).
    # Along a ridge, where nearly all is missing, that is its share of the complete information too.
    gradient_variance: float
    # The Monte Carlo error of the information's eigenvalues, as a share of the complete information. Each
    # entry's is √(gradient_variance / people), and a random matrix's eigenvalues spread √size times as far.
    information_error: float

    def of_only(self, which: Array) -> "Derivatives":
        """With the rest of the vector held still."""
        square = np.ix_(which, which)
        names = "information", "complete", "penalty", "outer_product"
        matrices = {name: getattr(self, name)[square] for name in names}
        return self._replace(gradient=self.gradient[which], **matrices)

    def covariance(self, gradient_variance: float) -> Array:
        """Of an estimate: its sampling error, and what this much Monte Carlo error in the gradient adds."""
        information = self.definite_information
        sampling = np.linalg.inv(information)
        return np.asarray(sampling + gradient_variance * sampling @ (self.complete - information) @ sampling)

    @property
    def definite_information(self) -> Array:
        """Along axes where Monte Carlo error swamps the information, the outer product stands in."""
        if not self.gradient.size:  # which older versions of SciPy refuse
            return self.penalty
        # These axes make the complete information the identity.
        by_curvature, axes = scipy.linalg.eigh(self.information - self.penalty, self.complete)
        by_scores = (axes * (self.outer_product @ axes)).sum(axis=0) - self.gradient_variance
        shares = np.where(by_curvature > self.information_error, by_curvature, by_scores).clip(0)
        scaled_axes = self.complete @ axes
        return np.asarray(scaled_axes * shares @ scaled_axes.T + self.penalty)


@dataclass(frozen=True, eq=False)
class Distribution:
    """Its parameters stand in one vector: each intercept, then each log SD, then each effect."""

    has: Array  # (people, parameters): not everyone has viewing times, or each condition's own parameter
    affected: Array  # (effects,): the parameter that each acts on
    predictors: Array  # (people, effects), standardised

    @classmethod
    def of(cls, has: Array, effects: Sequence[tuple[int, Array]]) -> "Distribution":
        """From each effect's parameter, and its predictor's value for each person."""
        columns = [(values - values.mean()) / values.std() for _, values in effects]
        return cls(has, np.array([j for j, _ in effects], int), np.reshape(columns, (-1, len(has))).T)

    @property
    def size(self) -> int:
        return int(2 * self.has.shape[1] + len(self.affected))

    @cached_property
    def _map(self) -> Array:
        """(people, 2 × parameters, size): from the vector to each person's means and log SDs."""
        people, own = len(self.has), 2 * self.has.shape[1]
        matrix = np.tile(np.eye(own, self.size), (people, 1, 1))
        matrix[:, self.affected, np.arange(own, self.size)] = self.predictors
        return matrix

    def means(self, vector: Array) -> Array:
        """(people, parameters)."""
        return np.asarray(self._map[:, : self.has.shape[1]] @ vector)

    def sds(self, vector: Array) -> Array:
        return np.asarray(np.exp(vector[self.has.shape[1] : 2 * self.has.shape[1]]))

    def priors(self, vector: Array) -> list[Prior]:
        sd = self.sds(vector)
        return [Prior(mean[own], sd[own]) for mean, own in zip(self.means(vector), self.has, strict=True)]

    def _penalty(self, vector: Array) -> tuple[Array, Array]:
        """Its gradient and information. It is normal for intercepts and effects, and Rayleigh for SDs."""
        count, relative_variance = self.has.shape[1], (self.sds(vector) / LIKELIEST_SD) ** 2
        curvature = np.r_[
            np.full(count, INTERCEPT_SD**-2),
            2 * relative_variance,
            np.full(len(self.affected), EFFECT_SD**-2),
        ]
        gradient = -curvature * vector
        gradient[count : 2 * count] = 1 - relative_variance
        return gradient, np.diag(curvature)

    def derivatives(self, vector: Array, people: Sequence[Moments]) -> Derivatives:
        """If a person's u were known, their score would be (u, u² − 1).

        That is for their mean, in units of the present SD, and for the log of the SD.
        """
        gradient, penalty = self._penalty(vector)
        information, complete, outer_product = penalty.copy(), penalty.copy(), np.zeros_like(penalty)
        units = np.append(self.sds(vector), np.ones(self.has.shape[1]))[:, None]
        for own_map, has, moments in zip(self._map, self.has, people, strict=True):
            jacobian = (own_map / units)[np.tile(has, 2)]  # from the vector to those two
            score = jacobian.T @ moments.mean  # Fisher's identity
            gradient += score
            outer_product += np.outer(score, score)

            mean_u, mean_square_less_1 = np.split(moments.mean, 2)
            identity = np.eye(has.sum())
            cross = 2 * mean_u * identity
            if_known = np.block([[identity, cross], [cross, 2 * (mean_square_less_1 + 1) * identity]])
            information += jacobian.T @ (if_known - moments.covariance) @ jacobian  # Louis's identity
            complete += jacobian.T * np.repeat([1, 2], has.sum()) @ jacobian  # `if_known`, expected
        gradient_variance = float(np.mean([1 / x.ess for x in people]))
        information_error = np.sqrt(self.size * gradient_variance / len(people))
        return Derivatives(
            gradient, information, complete, penalty, outer_product, gradient_variance, information_error
        )
