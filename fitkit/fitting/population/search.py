"""Climbing the marginal likelihood by damped Newton steps on the particles' scores.

EM would take the same scores, but it crawls along the ridges where parameters trade. The first rounds see the
likelihood raised to a small power, which lets each person's particles find their posterior gradually, and
smooths away minor peaks.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fitkit.arrays import Array
from fitkit.fitting.population.problem import PopulationProblem
from fitkit.fitting.population.rounds import Round, Visit, hold
from fitkit.runs.workers import Dispatcher

POWERS = 0.03, 0.06, 0.12, 0.25, 0.35, 0.5, 0.7
WINDOW, WINDOWS = 6, 5  # rounds whose ends are averaged, and the most such windows
EFFECTIVE, ALLOWED, GROWTH = 30, 900, 1.35  # particles for each person, and their rise from window to window
STILL = 1.0  # the search ends when two windows' averages differ by less than this in log likelihood
LONGEST_STEP = 0.8  # in the population's SDs
DEBUG = False


class Summit(NamedTuple):
    vector: Array
    visits: list[Visit]  # those of the last round
    rounds: int
    doubt: float  # how far it moved in its last window, in log likelihood
    scatter: float  # the Monte Carlo variance of its gradient, as a share of the complete information


def plan_of(problem: PopulationProblem) -> list[Round]:
    """The rounds of a search that does not end early. `--budget` is the most that there may be."""
    warming = [Round(f"power {x}", EFFECTIVE, ALLOWED, x) for x in POWERS]
    rise = GROWTH ** (np.arange(problem.options.budget or WINDOW * WINDOWS) // WINDOW).clip(max=WINDOWS - 1)
    return warming + [Round(f"round {i}", EFFECTIVE * x, ALLOWED * x) for i, x in enumerate(rise.tolist())]


def climb(run: Dispatcher[PopulationProblem], start=None) -> Summit:
    problem, visits, path, scatter = run.job.problem, list[Visit](), list[Array](), list[float]()
    distribution, vector, doubt = problem.distribution, _start(problem) if start is None else start, np.inf
    for number, plan in enumerate(plan_of(problem)):
        visits = hold(plan, run, vector, visits)
        slopes = distribution.slopes(vector, [x.moments for x in visits])
        # On axes where the complete information is 1, the information changes little from round to round.
        inverse = np.linalg.inv(root := np.linalg.cholesky(slopes.complete))
        latest = inverse @ slopes.information @ inverse.T
        information: Array = 0.6 * information + 0.4 * latest if number else latest  # noqa: F821
        shares, axes = np.linalg.eigh(information)
        scatter.append(float(np.mean([1 / x.ess for x in visits])))
        noise = np.sqrt(distribution.size * scatter[-1] / len(visits))  # in each of those shares
        step = _damped(axes.T @ inverse @ slopes.gradient, shares, 0.5 * noise, LONGEST_STEP * np.sqrt(len(visits)))
        path.append(vector := vector + inverse.T @ axes @ step)
        if DEBUG:
            print(number, f"{sum(x.logliks[0] for x in visits):.1f} harm {1/scatter[-1]:.1f}", vector.round(2)[:distribution.size//2], flush=True)
        if (done := number + 1 - len(POWERS)) % WINDOW == 0 and done > WINDOW:
            moved = np.mean(path[-WINDOW:], axis=0) - np.mean(path[-2 * WINDOW : -WINDOW], axis=0)
            doubt = shares.clip(0.02) @ (axes.T @ root.T @ moved) ** 2 / 2
            if DEBUG: print("doubt", doubt)
            if doubt < STILL:
                break
    kept = min(WINDOW, done)
    return Summit(np.mean(path[-kept:], axis=0), visits, len(path), doubt, np.mean(scatter[-kept:]) / kept)


def _start(problem: PopulationProblem) -> Array:
    """A population as wide as the ranges, drawn a little towards the model's defaults."""
    vector = np.zeros(problem.distribution.size)
    if not problem.options.is_blind:
        vector[: len(problem.free)] = ndtri([0.1 + 0.8 * p.position(p.default) for p in problem.free])
    return vector


def _damped(gradient: Array, curvature: Array, damping: float, longest: float) -> Array:
    """Newton's step on axes that are uncorrelated, damped further if it would be too long."""
    while np.linalg.norm(step := gradient / (curvature.clip(0) + damping)) > longest:
        damping *= 1.3
    return np.asarray(step)
