"""Looking for narrow peaks in one person's likelihood, on which particles would hardly ever land.

A model that learns fast and without noise can follow one person's viewing closely at a few exact values, and
badly all around them. One such peak can add 20 to that person's log likelihood.
"""

import numpy as np
from scipy.special import ndtr

from fitkit.analyses.population.particles.proposal import Peaks, Prior
from fitkit.arrays import Array
from fitkit.likelihood.problem import PersonProblem
from fitkit.optimize.evolution import Evolution

SCREENED, STARTS = 4096, 48  # points tried, and the best of them from which runs start
RACE = (10, 12), (18, 12)  # in each stage, the generations and then the runs that are kept
WIDER, STEP, REACH = 1.3, 0.4, 12  # in the population's SDs: the starts' spread, the first step, and the span
BEHIND = 10  # the most by which a new peak may be lower than the highest, in log density


def needs_scouting(problem: PersonProblem) -> bool:
    """Choices alone make a smooth likelihood, and hidden randomness blurs a narrow peak."""
    return bool(problem.viewing and problem.space.free and not problem.random)


def scouted(
    peaks: Peaks, problem: PersonProblem, prior: Prior, effort: float, rng: np.random.Generator
) -> Peaks:
    """With any high peaks that a race of evolution strategies finds away from the known ones."""

    def costs(u: Array) -> Array:
        places = ndtr(prior.mean + prior.sd * u).reshape(-1, u.shape[-1])
        loglik = problem.loglik(places, 1, dtype=problem.quick_type).reshape(u.shape[:-1])
        return np.asarray(np.square(u).sum(axis=-1) / 2 - loglik)

    u = WIDER * rng.standard_normal((int(SCREENED * effort), len(prior.sd)))
    starts = u[np.argsort(costs(u), kind="stable")[: int(STARTS * effort) + 1]]
    evolution = Evolution(starts / REACH + 0.5, STEP / REACH, rng)
    for generations, runs in RACE:
        for _ in range(generations):
            evolution.tell(costs(REACH * (evolution.ask() - 0.5)))
        evolution.keep(int(runs * effort) + 1)
    high = evolution.level < min(evolution.level.min(), costs(peaks.centre).min()) + BEHIND
    covariances = np.square(REACH * evolution.step)[:, None, None] * evolution.shape
    for centre, covariance in zip(REACH * (evolution.centre[high] - 0.5), covariances[high], strict=True):
        peaks = peaks.joined(centre, covariance)
    return peaks
