"""One person's marginal likelihood: one particle filter integrates out parameters and hidden randomness.

A parameter's place in its range is Φ(z), and the population gives each z a normal distribution. A particle is
a learner with its own z. Few particles from the population would land where this person's data point, so most
come from a guess at their posterior, and importance weights put that right. Those weights come in bit by bit
as the trials go by: taken at the start they would undo the guess, and at the end the data would count twice
in every resampling.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import ndtr

from fitkit.analyses.population.particles.proposal import Peaks, Prior
from fitkit.arrays import Array
from fitkit.contract.learners import Learners
from fitkit.likelihood.filtering import SLICE, Followers, Particles, learners_of, offspring
from fitkit.likelihood.problem import PersonProblem

SLICE_CELLS = 2**17  # trials × particles in one call of a model that is never resampled


class Sample(NamedTuple):
    """Weighted draws from a person's posterior."""

    loglik: float  # an estimate whose exponential is unbiased
    u: Array  # (draws, free parameters)
    weights: Array  # which sum to 1
    difficulty: Array  # for each stage: its part in the variance of `loglik`, times its particles

    @property
    def ess(self) -> float:
        """The effective number of draws."""
        return float(1 / np.square(self.weights).sum())


def stage_lengths(problem: PersonProblem) -> Array:
    """The trials in each stage. Particles are resampled between stages, so without randomness there is
    one."""
    lengths = np.concatenate([np.diff(ends, prepend=0) for ends in problem.ends[True]])
    return lengths if problem.random else lengths.sum(keepdims=True)


@np.errstate(all="ignore")
def integrate(
    problem: PersonProblem,
    prior: Prior,
    peaks: Peaks,
    sizes: Sequence[int],
    rng: np.random.Generator,
    power: float = 1,
    viewing: bool = True,
    dtype: DTypeLike = np.float64,
) -> Sample:
    """Run one filter, with so many particles in each stage, on the likelihood raised to `power`."""
    (_, design, tasks, _), space, random = problem.person, problem.space, problem.random
    u, owed = peaks.drawn(sizes[0], rng)
    values = space.at_each(ndtr(prior.mean + prior.sd * u))
    owed /= sum(len(task.block) for task in tasks)  # on each trial
    cloud, origin, parents, loglik = Particles(1, len(u)), np.arange(len(u)), list[Array](), 0.0

    def learners(c: int) -> Learners:
        params = {name: value[origin] for name, value in values.items()}
        return learners_of(space, design, c, tasks[c], params, rng.random(len(origin)), dtype)

    for c, task in enumerate(tasks):
        followers, trials = Followers(space, learners(c), task, viewing and problem.viewing), len(task.block)
        in_cache = [*range(0, trials, max(SLICE_CELLS // len(u), SLICE)), trials]
        for first, end in pairwise([0, *problem.ends[True][c].tolist()] if random else in_cache):
            _, _, choices, looks = followers.advance(first, end)
            loglik += cloud.weigh(power * (choices + looks) + (end - first) * owed[origin])[0]
            if len(parents) + 1 < len(sizes):
                copies = offspring(cloud.weights[0], size := sizes[len(parents) + 1], rng.random())
                parents.append(np.repeat(np.arange(len(origin)), copies))
                cloud, origin = Particles(1, size), origin[parents[-1]]
                followers.become(parents[-1], learners(c))
    return _traced(loglik, u, cloud.weights[0], parents, sizes)


def _traced(loglik: float, u: Array, weights: Array, parents: list[Array], sizes: Sequence[int]) -> Sample:
    """Pass the last weights back to the first particles. Wherever they gather on few, the stage was hard.

    The sum of their squares estimates the variance from that stage on (Lee & Whiteley, 2018).
    """
    squares = [0.0, float(weights @ weights)]
    for parent, size in zip(reversed(parents), reversed(sizes[:-1]), strict=True):
        weights = np.bincount(parent, weights, size)
        squares.append(float(weights @ weights))
    kept = weights > 1e-5 / len(weights)
    return Sample(loglik, u[kept], weights[kept] / weights[kept].sum(), np.diff(squares)[::-1] * sizes)
