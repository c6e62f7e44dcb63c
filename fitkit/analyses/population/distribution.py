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

from fitkit.analyses.population.particles.integral import Sample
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
    def of(cls, sample: Sample) -> "Moments":
        both = np.hstack([sample.u, sample.u**2 - 1])
        both -= (mean := sample.weights @ both)
        mean += sample.weights**2 @ both  # which undoes the leading bias of weights that sum to 1
        return cls(
            ess=sample.ess,
            mean=mean,
            covariance=(both.T * sample.weights) @ both / max(1 - 1 / sample.ess, 0.5),
        )


class Slopes(NamedTuple):
    """Of the penalised log likelihood."""

    gradient: Array
    information: Array
    complete: Array  # the information if everyone's parameters were known, by which EM steps
    penalty: Array  # its part in both
    spread: Array  # of people's scores, which is another estimate of the data's information
    scatter: float  # the Monte Carlo variance of the gradient, as a share of the complete information
    noise: float  # and the Monte Carlo error of the information, on the same scale

    def of_only(self, which: Array) -> "Slopes":
        """With the rest of the vector held still."""
        square = np.ix_(which, which)
        matrices = {
            name: getattr(self, name)[square] for name in ("information", "complete", "penalty", "spread")
        }
        return self._replace(gradient=self.gradient[which], **matrices)

    def covariance(self, scatter: float) -> Array:
        """Of an estimate: its sampling error, and what a gradient with this Monte Carlo scatter adds."""
        sampling = np.linalg.inv(information := self.definite)
        return np.asarray(sampling + scatter * sampling @ (self.complete - information) @ sampling)

    @property
    def definite(self) -> Array:
        """The information. Along axes where Monte Carlo error swamps it, the scores' spread stands in."""
        if not self.gradient.size:  # which older versions of SciPy refuse
            return self.penalty
        shares, axes = scipy.linalg.eigh(self.information - self.penalty, self.complete)
        second = (axes * (self.spread @ axes)).sum(axis=0) - self.scatter
        scaled = self.complete @ axes
        return np.asarray(
            scaled * np.where(shares > self.noise, shares, second).clip(0) @ scaled.T + self.penalty
        )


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

    def slopes(self, vector: Array, people: Sequence[Moments]) -> Slopes:
        sd, count = self.sds(vector), self.has.shape[1]
        curvature = np.r_[
            np.full(count, INTERCEPT_SD**-2),
            2 * (sd / LIKELIEST_SD) ** 2,
            np.full(len(self.affected), EFFECT_SD**-2),
        ]
        gradient, information, complete = -curvature * vector, np.diag(curvature), np.diag(curvature)
        gradient[count : 2 * count] = 1 - (sd / LIKELIEST_SD) ** 2
        spread, scatter = np.zeros_like(complete), float(np.mean([1 / x.ess for x in people]))
        for whole, own, moments in zip(self._map, self.has, people, strict=True):
            chain = (whole / np.append(sd, np.ones(count))[:, None])[np.tile(own, 2)]
            (u, squares), one = np.split(moments.mean, 2), np.eye(own.sum())
            known = np.block([[one, 2 * u * one], [2 * u * one, 2 * (squares + 1) * one]])
            gradient += (score := chain.T @ moments.mean)
            spread += np.outer(score, score)
            information += chain.T @ (known - moments.covariance) @ chain
            complete += chain.T * np.repeat([1, 2], own.sum()) @ chain
        return Slopes(
            gradient,
            information,
            complete,
            np.diag(curvature),
            spread,
            scatter,
            np.sqrt(self.size * scatter / len(people)),
        )
