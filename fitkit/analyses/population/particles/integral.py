"""One person's marginal likelihood: one particle filter integrates out parameters and hidden randomness.

A parameter's place in its range is Φ(z), and the population gives each z a normal distribution. A particle is
a learner with its own z. Few particles from the population would land where this person's data point, so most
come from a proposal near their posterior, and importance weights put that right. Those weights come in bit by
bit as the trials go by: taken at the start they would undo the proposal, and at the end the data would count
twice in every resampling.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import ndtr

from fitkit.analyses.population.particles.proposal import Prior, Proposal
from fitkit.arrays import Array
from fitkit.contract.learners import Learners
from fitkit.likelihood.filtering import SLICE, Filter
from fitkit.likelihood.particles import Particles, Slice, learners_of
from fitkit.likelihood.problem import PersonProblem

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
    tasks, (u, log_importance_weight) = problem.person.tasks, proposal.draw(sizes[0], rng)
    values = [problem.space.at_each(places) for places in ndtr(prior.z(u))]

    def learners_in(condition: int, ancestor: Array) -> Learners:
        params = {name: value[ancestor] for name, value in values[condition % len(values)].items()}
        design, stream = problem.person.design, rng.random(len(ancestor))
        return learners_of(problem.space, design, condition, tasks[condition], params, stream, dtype)

    per_trial = log_importance_weight / sum(len(task.block) for task in tasks)
    drawn, loglik = _OfDraws(per_trial, power, sizes, rng, learners_in), 0.0
    luck = (row[drawn.ancestor] for row in ndtr(u.T[-prior.luck :])) if prior.luck else None
    for condition, task in enumerate(tasks):
        learners = replace(learners_in(condition, drawn.ancestor), luck=luck)
        particles = Particles(problem.space, learners, task, viewing and problem.viewing, problem.viewing)
        loglik = sum(drawn.run(particles, _slice_ends(problem, condition, sizes)).loglik.flat, loglik)
    return _posterior(loglik, u, drawn.weights.values[0], drawn.parents, sizes)


class _OfDraws(Filter):
    """A filter whose particles each descend from one draw of the parameters."""

    def __init__(
        self,
        log_weight_per_trial: Array,
        power: float,
        sizes: Sequence[int],
        rng: np.random.Generator,
        learners_in: Callable[[int, Array], Learners],
    ) -> None:
        super().__init__(1, sizes[0])
        self.log_weight_per_trial, self.power = log_weight_per_trial, power
        self.later_sizes, self.rng, self.learners_in = iter(sizes[1:]), rng, learners_in
        self.ancestor = np.arange(sizes[0])  # the draw from which each particle descends
        self.parents: list[Array] = []  # for each resampling, each new particle's parent

    def weigh(self, seen: Slice, viewing: bool) -> list[Array]:
        importance = len(seen.p) * self.log_weight_per_trial[self.ancestor]
        return [self.weights.update(self.power * (seen.choices + seen.viewing) + importance)]

    def resample(self, particles: Particles, end: int) -> None:
        if size := next(self.later_sizes, None):
            parent = self.weights.resample(self.rng.random(), size)
            assert parent is not None
            self.parents.append(parent)
            self.ancestor = self.ancestor[parent]
            particles.resample(parent, self.learners_in(particles.learners.condition[0], self.ancestor))


def _slice_ends(problem: PersonProblem, condition: int, sizes: Sequence[int]) -> Array:
    """With resampling each slice is a stage. Without it, slices only keep the work in the cache."""
    if len(sizes) > 1:
        return problem.slice_ends(resampling=True)[condition]
    trials, step = len(problem.person.tasks[condition].block), max(SLICE_CELLS // sizes[0], SLICE)
    return np.append(np.arange(step, trials, step), trials)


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
