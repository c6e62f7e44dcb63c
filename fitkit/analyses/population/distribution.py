"""The population's own parameters, and how each person's distribution follows from them.

    z = intercept + effects · predictors + the person's own level + their deviation in this task

That holds for each parameter of the model. Levels and deviations are normal, and there are deviations only if
a predictor changes between a person's tasks. Predictors are standardised, so the intercept belongs to the
average person.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.special import ndtr

from fitkit.analyses.population.particles.proposal import Prior
from fitkit.arrays import Array

# A weak penalty keeps the fit away from infinity, where a parameter would sit at a bound for everyone, and an
# SD away from 0, where no draw could show that it should rise. It is left out of reported likelihoods.
INTERCEPT_SD, EFFECT_SD, LIKELIEST_SD, SMALL_SD = 2, 0.5, 1.5, 0.07


class Layout(NamedTuple):
    """How people's coordinates, as in `Prior`, follow from the population's vector.

    Someone who has fewer coordinates than the others has rows of zeros after their own.
    """

    to_means: Array  # (people, coordinates, size)
    to_log_sds: Array  # the same shape
    coordinates: list[int]  # how many each person has
    to_tasks: list[Array]  # as in `Prior`


@dataclass(frozen=True, eq=False)
class Distribution:
    """Its parameters stand in one vector: the intercepts, the log SDs, and then the effects.

    The SDs are those between people and then, if there are deviations, those within them.
    """

    has: Array  # (people, parameters): not everyone has viewing times, or each condition's own parameter
    columns: Array  # (rows, columns) of predictors, with a row for each person or for each of their tasks
    person: Array  # (rows,)
    acts: Array  # (parameters, columns): which effects there are
    shared: Array  # (parameters,): those in which people do not differ, so that their SDs are not estimated
    is_unit: Array  # (parameters,): those that others are measured against, whose intercepts stay at 0
    totals: Array  # (parameters, parameters): as `totals_of` gives them, for any that are shares

    @property
    def within(self) -> bool:
        return len(self.person) > len(self.has)

    @property
    def log_sds(self) -> slice:
        return slice(self.has.shape[1], (2 + self.within) * self.has.shape[1])

    @property
    def size(self) -> int:
        return int(self.log_sds.stop + self.acts.sum())

    @cached_property
    def effects(self) -> Array:
        """(parameters, columns): each effect's place in the vector, which means something where it `acts`."""
        return np.asarray(self.log_sds.stop - 1 + self.acts.cumsum().reshape(self.acts.shape))

    @cached_property
    def shared_sds(self) -> Array:
        """Their places in the vector."""
        return np.asarray(self.log_sds.start + np.flatnonzero(np.tile(self.shared, 1 + self.within)))

    @cached_property
    def estimated(self) -> Array:
        """The places in the vector that a fit may change."""
        return np.setdiff1d(np.arange(self.size), np.r_[np.flatnonzero(self.is_unit), self.shared_sds])

    def to_z(self, row: Array) -> Array:
        """(parameters, size): from the vector to the mean z at these values of the columns."""
        matrix, (parameter, column) = np.eye(self.has.shape[1], self.size), np.nonzero(self.acts)
        mean, sd = self._scale
        matrix[parameter, self.effects[self.acts]] = ((row - mean) / sd)[column]
        return matrix

    @cached_property
    def _scale(self) -> tuple[Array, Array]:
        return self.columns.mean(axis=0), self.columns.std(axis=0)

    def places(self, z: Array, among: Any = slice(None)) -> Array:
        """In the ranges, from z (..., parameters) of all of them or of some. Shares are rescaled."""
        totals, places = self.totals[among][:, among], ndtr(z)
        return np.asarray(places / (places @ totals.T + ~totals.any(axis=1)) if totals.any() else places)

    def sds(self, vector: Array) -> Array:
        """(2, parameters): between people, and within them. A shared parameter has none."""
        sds = np.zeros((2, self.has.shape[1]))
        sds[: 1 + self.within] = np.exp(vector[self.log_sds]).reshape(1 + self.within, self.has.shape[1])
        return np.where(self.shared, 0, sds)

    def without(self, effects: Array, vector: Array) -> Array:
        """The vector with these places at 0. The SDs between people take up what those explained."""
        kept, between = vector.copy(), self.log_sds.start + np.flatnonzero(~self.shared)
        kept[effects] = 0
        lost = np.square((vector - kept)[self.effects] * self.acts).sum(axis=1)
        kept[between] = np.log(np.exp(2 * vector[between]) + lost[~self.shared]) / 2
        return kept

    @cached_property
    def layout(self) -> Layout:
        """Helmert's contrasts between a person's tasks are independent, and have the SD of a deviation."""
        count, tasks = self.has.shape[1], np.bincount(self.person)
        coordinates, to_tasks = (tasks * self.has.sum(axis=1)).tolist(), []
        to_means, to_log_sds = np.zeros((2, len(tasks), max(coordinates), self.size))
        for i, (has, own, size) in enumerate(zip(self.has, tasks, coordinates, strict=True)):
            by_task = np.array([self.to_z(row)[has] for row in self.columns[self.person == i]])
            contrasts = scipy.linalg.helmert(own)
            by_set = np.tensordot(np.vstack([np.full(own, 1 / own), contrasts]), by_task, 1)
            to_means[i, :size] = by_set.reshape(size, self.size)
            places = np.concatenate([count * kind + np.flatnonzero(has) for kind in [1] + [2] * (own - 1)])
            to_log_sds[i, np.arange(size), places] = 1
            to_tasks.append(np.column_stack([np.ones(own), contrasts.T]))
        return Layout(to_means, to_log_sds, coordinates, to_tasks)

    def means_and_log_sds(self, vector: Array) -> tuple[Array, Array]:
        """Each is (people, coordinates)."""
        return self.layout.to_means @ vector, self.layout.to_log_sds @ vector

    def priors(self, vector: Array) -> list[Prior]:
        means, log_sds = self.means_and_log_sds(vector)
        each = zip(means, np.exp(log_sds), self.layout.coordinates, self.layout.to_tasks, strict=True)
        return [Prior(mean[:size], sd[:size], tasks) for mean, sd, size, tasks in each]

    def draw(self, vector: Array, repeats: int, rng: np.random.Generator) -> Array:
        """(repeats, rows, parameters): the z of new people, who have the predictors of these ones."""
        means = np.array([self.to_z(row) @ vector for row in self.columns])
        return around(means, self.sds(vector), self.person[None].repeat(repeats, axis=0), rng)

    def penalty(self, vector: Array) -> tuple[float, Array, Array]:
        """Its log, gradient and information.

        It is normal for intercepts and effects. For an SD it is Rayleigh's, times exp(−(SMALL_SD / SD)²).
        """
        curvature = np.full(self.size, EFFECT_SD**-2, float)
        curvature[: self.has.shape[1]] = INTERCEPT_SD**-2
        logs, gradient = -curvature * vector**2 / 2, -curvature * vector
        log_sds = vector[self.log_sds]
        large, small = (np.exp(log_sds) / LIKELIEST_SD) ** 2 / 2, (SMALL_SD / np.exp(log_sds)) ** 2
        logs[self.log_sds] = log_sds - large - small
        gradient[self.log_sds], curvature[self.log_sds] = 1 - 2 * (large - small), 4 * (large + small)
        return float(logs.sum()), gradient, np.diag(curvature)


def around(means: Array, sds: Array, person: Array, rng: np.random.Generator) -> Array:
    """The z (repeats, rows, parameters) around some means. A repeat's rows of one `person` share a level."""
    repeats, parameters = len(person), means.shape[1]
    levels = sds[0] * rng.standard_normal((repeats, person.max() + 1, parameters))
    z: Array = means + np.take_along_axis(levels, person[..., None], axis=1)
    return np.asarray(z + sds[1] * rng.standard_normal(z.shape))
