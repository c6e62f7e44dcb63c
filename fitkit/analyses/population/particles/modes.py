"""A search for narrow modes of one person's posterior, on which particles would hardly ever land.

A model that learns fast and without noise can follow one person's viewing closely at a few exact values, and
badly all around them. One such mode can add 20 to that person's log likelihood.
"""

import numpy as np
from scipy.special import ndtr

from fitkit.analyses.population.particles.proposal import Prior, Proposal
from fitkit.arrays import Array
from fitkit.likelihood.problem import PersonProblem
from fitkit.optimize.evolution import Evolution, Stage

SCREENED = 4096  # random points, from the best of which runs of CMA-ES start
RACE = Stage(runs=48, generations=10), Stage(runs=12, generations=18)
# In the population's SDs: the spread of those points, a run's first step, and the width that is searched.
SPREAD, STEP, WIDTH = 1.3, 0.4, 12
MOST_BEHIND = 10  # the most by which a new mode may be lower than the highest, in log density


def may_have_narrow_modes(problem: PersonProblem) -> bool:
    """Choices alone make a smooth likelihood, and hidden randomness blurs a narrow mode."""
    return bool(problem.viewing and problem.space.free and not problem.random)


def with_new_modes(
    proposal: Proposal, problem: PersonProblem, prior: Prior, effort: float, rng: np.random.Generator
) -> Proposal:
    """The proposal, with a component for each high mode that is found away from its own."""

    def negative_log_posterior(u: Array) -> Array:
        loglik = problem.loglik(ndtr(prior.mean + prior.sd * u), particles=1, dtype=problem.quick_type)
        return np.asarray(np.square(u).sum(axis=-1) / 2 - loglik)

    def from_cube(points: Array) -> Array:
        """CMA-ES works in the unit cube."""
        return WIDTH * (points - 0.5)

    stages = [stage._replace(runs=int(stage.runs * effort) + 1) for stage in RACE]
    screened = SPREAD * rng.standard_normal((int(SCREENED * effort), len(prior.sd)))
    starts = screened[np.argsort(negative_log_posterior(screened), kind="stable")[: stages[0].runs]]
    runs = Evolution(starts / WIDTH + 0.5, STEP / WIDTH, rng)
    runs.race(stages, lambda points, _: negative_log_posterior(from_cube(points)))

    # A run's `level` is its recent cost, and its `shape` times its step squared is its covariance.
    best_cost = min(runs.level.min(), negative_log_posterior(proposal.centre).min())
    for i in np.argsort(runs.level, kind="stable"):
        if runs.level[i] < best_cost + MOST_BEHIND:
            covariance = np.square(WIDTH * runs.step[i]) * runs.shape[i]
            proposal = proposal.with_component(from_cube(runs.centre[i]), covariance)
    return proposal
