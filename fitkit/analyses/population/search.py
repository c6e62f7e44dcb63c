"""Climbing the marginal likelihood by damped Newton steps on the particles' scores.

EM would take the same scores, but it crawls along the ridges where parameters trade. Before the first step,
some rounds see the likelihood raised to a small power, so that each person's particles can find their
posterior.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.rounds import Round, Visit, hold
from fitkit.arrays import Array
from fitkit.runs.workers import Dispatcher

POWERS = 0.05, 0.12, 0.25, 0.5, 0.7
SCOUTING = 0, 3, 6  # the rounds that first look for narrow peaks
FIRST_SD = 1.7  # of each z; a population that starts narrow never finds the people who are unlike the rest
WINDOW, WINDOWS = 6, 5  # rounds whose ends are averaged, and the usual limit on such windows
RESTLESS = (
    0.1  # a search that still moves by more than this a person has not settled, and gets one more window
)
EFFECTIVE, ALLOWED, GROWTH = 30, 1000, 1.35  # particles for each person, and their rise from window to window
STILL = 1.0  # the search ends when two windows' averages differ by less than this in log likelihood
LONGEST_STEP = 0.8  # in the population's SDs
MOMENTUM = 0.5  # the share of the recent steps that is repeated, since noise holds back steps along a ridge


class Summit(NamedTuple):
    vector: Array
    visits: list[Visit]  # those of the last round
    doubt: float  # how far it moved in its last window, in log likelihood
    scatter: float  # the Monte Carlo variance of its gradient, as a share of the complete information


def is_at_rest(doubt: float, people: int) -> bool:
    return doubt <= max(RESTLESS * people, 2)


def count_rounds(problem: PopulationProblem) -> int:
    """Those of a search that does not end early."""
    return len(POWERS) + (problem.options.budget or WINDOW * (WINDOWS + 1))


def plan_of(problem: PopulationProblem) -> list[Round]:
    """The rounds of a search that does not end early. Without hidden randomness, particles are cheaper."""
    allowed = ALLOWED if problem.people[0].random else 2 * ALLOWED
    rise = GROWTH ** (np.arange(count_rounds(problem) - len(POWERS)) // WINDOW).clip(max=WINDOWS - 1)
    warming = [Round(f"power {x}", EFFECTIVE, allowed, x) for x in POWERS]
    return warming + [
        Round(f"round {i}", EFFECTIVE * x, allowed * x, scouts=i in SCOUTING)
        for i, x in enumerate(rise.tolist())
    ]


def climb(run: Dispatcher[PopulationProblem]) -> Summit:
    problem, visits, path, scatter = run.job.problem, list[Visit](), list[Array](), list[float]()
    distribution, vector, people = problem.distribution, _start(problem), len(problem.people)
    drift, information = np.zeros_like(vector), np.empty(0)
    for plan in plan_of(problem):
        visits = hold(plan, run, vector, visits)
        if plan.power < 1:
            continue
        slopes = distribution.slopes(vector, [x.moments for x in visits])
        # On axes where the complete information is 1, the information changes little from round to round.
        inverse = np.linalg.inv(root := np.linalg.cholesky(slopes.complete))
        latest = inverse @ slopes.information @ inverse.T
        shares, axes = np.linalg.eigh(information := 0.6 * information + 0.4 * latest if path else latest)
        scatter.append(slopes.scatter)
        step = _damped(
            axes.T @ inverse @ slopes.gradient, shares, slopes.noise / 2, LONGEST_STEP * np.sqrt(people)
        )
        step = inverse.T @ axes @ step + MOMENTUM * drift
        drift, vector = 0.8 * drift + 0.2 * step, vector + step
        path.append(vector)

        kept = max(min(WINDOW, len(path) // 2), 1)
        end = np.mean(path[-kept:], axis=0)
        moved = end - np.mean(path[-2 * kept : -kept], axis=0) if path[1:] else step
        doubt = shares.clip(0.02) @ (axes.T @ root.T @ moved) ** 2 / 2
        if len(path) >= 2 * WINDOW and len(path) % (WINDOW // 2) == 0 and doubt < STILL:
            break
        if len(path) == WINDOW * WINDOWS and not problem.options.budget and is_at_rest(doubt, people):
            break
    return Summit(end, visits, doubt, np.mean(scatter[-kept:]) / kept)


def _start(problem: PopulationProblem) -> Array:
    """A population as wide as the ranges, drawn a little towards the model's defaults."""
    vector, count = np.zeros(problem.distribution.size), len(problem.free)
    vector[count : 2 * count] = np.log(FIRST_SD)
    if not problem.options.is_blind:
        vector[:count] = ndtri([0.1 + 0.8 * p.position(p.default) for p in problem.free])
    return vector


def _damped(gradient: Array, curvature: Array, damping: float, longest: float) -> Array:
    """Newton's step on axes that are uncorrelated, damped further if it would be too long."""
    while np.linalg.norm(step := gradient / (curvature.clip(0) + damping)) > longest:
        damping *= 1.3
    return np.asarray(step)
