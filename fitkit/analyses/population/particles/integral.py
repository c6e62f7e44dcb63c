"""One person's marginal likelihood: one particle filter integrates out parameters and hidden randomness.

A parameter's place in its range is Φ(z), and the population gives each z a normal distribution. A particle is
a learner with its own z. Few particles from the population would land where this person's data point, so most
come from a proposal near their posterior, and importance weights put that right. Those weights come in bit by
bit as the trials go by: taken at the start they would undo the proposal, and at the end the data would count
twice in every resampling.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import ndtr

from fitkit.analyses.population.particles.proposal import Prior, Proposal
from fitkit.arrays import Array
from fitkit.contract.learners import Learners
from fitkit.likelihood.filtering import SLICE
from fitkit.likelihood.particles import Particles, learners_of
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.weights import Weights

SLICE_CELLS = 2**18  # trials × particles in one call of a model that is never resampled


class PosteriorSample(NamedTuple):
    """Weighted draws from a person's posterior."""

    loglik: float  # an estimate whose exponential is unbiased
    u: Array  # (draws, coordinates), each as (z − mean) / sd
    weights: Array  # which sum to 1
    in_first_half: Array  # of the draws, which is independent of the second
    unit_variance: Array  # for each stage: what it adds to the variance of `loglik`, times its particles


@np.errstate(all="ignore")
def integrate(
    problem: PersonProblem,
    prior: Prior,
    proposal: Proposal,
    sizes: Sequence[int],
    rng: np.random.Generator,
    power: float = 1,
    viewing: bool = True,
    dtype: DTypeLike = np.float64,
) -> PosteriorSample:
    """Run one filter, with `sizes` particles in its stages, on the likelihood raised to `power`.

    It resamples after every stage, because their sizes differ. If every particle finds the data impossible,
    `loglik` is −∞ and the weights mean nothing.
    """
    space, design, tasks = problem.space, problem.person.design, problem.person.tasks
    u, log_importance_weight = proposal.draw(sizes[0], rng)
    values = [space.at_each(places) for places in ndtr(prior.z(u))]
    log_weight_per_trial = log_importance_weight / sum(len(task.block) for task in tasks)

    weights, loglik = Weights(1, len(u)), 0.0
    ancestor = np.arange(len(u))  # the draw of u from which each particle descends
    parents: list[Array] = []  # for each resampling, each new particle's parent

    luck = (row[ancestor] for row in ndtr(u.T[-prior.luck :])) if prior.luck else None

    def learners_in(condition: int) -> Learners:
        params = {name: value[ancestor] for name, value in values[condition % len(values)].items()}
        return learners_of(
            space, design, condition, tasks[condition], params, rng.random(len(ancestor)), dtype
        )

    for condition, task in enumerate(tasks):
        learners = replace(learners_in(condition), luck=luck)
        particles = Particles(space, learners, task, viewing and problem.viewing, problem.viewing)
        for first, end in pairwise(_slice_bounds(problem, condition, sizes)):
            seen = particles.advance(first, end)
            log_weight = (
                power * (seen.choices + seen.viewing) + (end - first) * log_weight_per_trial[ancestor]
            )
            loglik += weights.update(log_weight)[0]
            next_stage = len(parents) + 1
            if next_stage < len(sizes):
                parent = weights.resample(rng.random(), sizes[next_stage])
                assert parent is not None
                parents.append(parent)
                ancestor = ancestor[parent]
                particles.resample(parent, learners_in(condition))
    return _posterior(loglik, u, weights.values[0], parents, sizes)


def _slice_bounds(problem: PersonProblem, condition: int, sizes: Sequence[int]) -> list[int]:
    """With resampling each slice is a stage. Without it, slices only keep the work in the cache."""
    if len(sizes) > 1:
        return [0, *problem.slice_ends(resampling=True)[condition].tolist()]
    trials = len(problem.person.tasks[condition].block)
    return [*range(0, trials, max(SLICE_CELLS // sizes[0], SLICE)), trials]


def _posterior(
    loglik: float, u: Array, weights: Array, parents: list[Array], sizes: Sequence[int]
) -> PosteriorSample:
    """Pass the last particles' weights back, stage by stage, to the draws from which they descend.

    At each stage, the sum of their squares estimates the variance of `loglik` that arises from that stage
    on (Lee & Whiteley, 2018), with about 1 / particles added.
    """
    variance_from_end = [0.0, float(weights @ weights)]
    for parent, size in zip(reversed(parents), reversed(sizes[:-1]), strict=True):
        weights = np.bincount(parent, weights, size)
        variance_from_end.append(float(weights @ weights))
    variance_by_stage = np.diff(variance_from_end)[::-1]
    in_first_half = np.arange(len(u)) < len(u) // 2
    if parents:  # most draws then have no descendants
        u, weights, in_first_half = (x[weights > 0] for x in (u, weights, in_first_half))
    return PosteriorSample(loglik, u, weights, in_first_half, variance_by_stage * sizes)
