"""Maximises the marginal likelihood of a population, by damped Newton steps on Monte Carlo derivatives.

EM could use the same particles, but it crawls along the ridges where parameters trade. The first rounds see
the likelihood raised to a small power and take no step, so that each person's proposal can find their
posterior. The result is the mean of the last steps' ends, which evens out their Monte Carlo error.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fitkit.analyses.population.distribution import Derivatives
from fitkit.analyses.population.filters import FilterSettings, PersonEstimate, run_filters
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array
from fitkit.errors import FATAL, FitError
from fitkit.runs.workers import Dispatcher
from fitkit.simulation.failures import describe

POWERS = 0.05, 0.12, 0.25, 0.5, 0.7  # of the likelihood, in the rounds before the first step
FINDING_MODES = 0, 3, 6  # the later rounds that first look for narrow modes
FIRST_SD = 1.7  # of each z; a population that starts narrow never finds the people who are unlike the rest
WINDOW, WINDOWS = 6, 5  # the rounds whose ends are averaged, and the usual limit on such windows
# Particles for each person: the effective number aimed at, the most allowed, and their rise in each window.
EFFECTIVE, ALLOWED, GROWTH = 30, 1000, 1.35
CONVERGED = 1.0  # the search ends when its `doubt` is below this
# If the doubt exceeds this much a person, and the least that could matter, the search gets one more window.
MOVING, LEAST_MOVING = 0.1, 2
LONGEST_STEP = 0.8  # in the population's SDs, over all its parameters and before momentum
MOMENTUM = 0.5  # the share of the recent steps that is repeated, since noise holds back steps along a ridge
NEW_INFORMATION, NEW_VELOCITY = 0.4, 0.2  # the latest round's weight in these running means
LEAST_CURVATURE = 0.02  # assumed along a ridge, so that moving far along one does not pass for rest


class Optimum(NamedTuple):
    vector: Array  # of the distribution's parameters
    people: list[PersonEstimate]  # from the last round
    doubt: float  # how far its last two windows lie apart, in log likelihood by the quadratic approximation
    gradient_variance: float  # as in `Derivatives`, for the mean of that window


def is_at_rest(doubt: float, people: int) -> bool:
    return doubt <= max(MOVING * people, LEAST_MOVING)


def most_steps(problem: PopulationProblem) -> int:
    return problem.options.budget or WINDOW * (WINDOWS + 1)


def maximise(run: Dispatcher[PopulationProblem]) -> Optimum:
    problem = run.job.problem
    allowed = ALLOWED if _is_random(problem) else 2 * ALLOWED  # without resampling, particles are cheaper
    vector, people = _start(problem), list[PersonEstimate]()
    for power in POWERS:
        people = run_filters(FilterSettings(f"power {power}", EFFECTIVE, allowed, power), run, vector, people)

    newton = _Newton(vector, LONGEST_STEP * np.sqrt(len(problem.people)))
    for step in range(most_steps(problem)):
        growth = GROWTH ** min(step // WINDOW, WINDOWS - 1)
        settings = FilterSettings(
            f"round {step}", EFFECTIVE * growth, allowed * growth, finds_modes=step in FINDING_MODES
        )
        people = run_filters(settings, run, newton.vector, people)
        newton.step(problem.distribution.derivatives(newton.vector, [x.moments for x in people]))
        if _may_stop(problem, step + 1, newton.doubt):
            break
    return Optimum(newton.estimate, people, newton.doubt, newton.gradient_variance)


def _is_random(problem: PopulationProblem) -> bool:
    """It is the model's property, so one person will show it. This is its first run, and may fail."""
    try:
        return problem.people[0].random
    except FATAL:
        raise
    except Exception as error:
        raise FitError(describe(error)) from None


def _may_stop(problem: PopulationProblem, steps: int, doubt: float) -> bool:
    if steps >= 2 * WINDOW and steps % (WINDOW // 2) == 0 and doubt < CONVERGED:
        return True
    at_usual_limit = steps == WINDOW * WINDOWS and not problem.options.budget
    return at_usual_limit and is_at_rest(doubt, len(problem.people))


def _start(problem: PopulationProblem) -> Array:
    """A population as wide as the ranges, drawn a little towards the model's defaults."""
    vector, count = np.zeros(problem.distribution.size), len(problem.free)
    vector[count : 2 * count] = np.log(FIRST_SD)
    if not problem.options.blind:
        vector[:count] = ndtri([0.1 + 0.8 * p.position(p.default) for p in problem.free])
    return vector


class _Newton:
    """Newton's method, with damping and momentum, for derivatives that have Monte Carlo error.

    It works on whitened axes, where the complete information is the identity. There the observed information
    changes little from round to round, so it can be averaged over them.
    """

    def __init__(self, start: Array, longest_step: float) -> None:
        self.vector, self.longest_step = start, longest_step
        self.velocity = np.zeros_like(start)  # a running mean of the steps
        self.information: Array | None = None  # a running mean too, on the whitened axes
        self.path: list[Array] = []
        self.gradient_variances: list[float] = []
        self.doubt = np.inf

    def step(self, derivatives: Derivatives) -> None:
        root = np.linalg.cholesky(derivatives.complete)
        whiten = np.linalg.inv(root)
        latest = whiten @ derivatives.information @ whiten.T
        self.information = (
            latest
            if self.information is None
            else (1 - NEW_INFORMATION) * self.information + NEW_INFORMATION * latest
        )
        curvature, axes = np.linalg.eigh(self.information)

        gradient = axes.T @ whiten @ derivatives.gradient
        # A curvature that is within its own Monte Carlo error of 0 must not be divided by.
        along_axes = self._damped(gradient, curvature, damping=derivatives.information_error / 2)
        step = whiten.T @ axes @ along_axes + MOMENTUM * self.velocity
        self.velocity = (1 - NEW_VELOCITY) * self.velocity + NEW_VELOCITY * step
        self.vector = self.vector + step
        self.path.append(self.vector)
        self.gradient_variances.append(derivatives.gradient_variance)

        moved = step
        if len(self.path) > 1:
            moved = self.estimate - np.mean(self.path[-2 * self._window : -self._window], axis=0)
        self.doubt = curvature.clip(LEAST_CURVATURE) @ (axes.T @ root.T @ moved) ** 2 / 2

    def _damped(self, gradient: Array, curvature: Array, damping: float) -> Array:
        """Levenberg's step on uncorrelated axes, damped further until it is short enough."""
        while True:
            step: Array = gradient / (curvature.clip(0) + damping)
            if not np.linalg.norm(step) > self.longest_step:
                return step
            damping *= 1.3

    @property
    def _window(self) -> int:
        return max(min(WINDOW, len(self.path) // 2), 1)

    @property
    def estimate(self) -> Array:
        return np.asarray(np.mean(self.path[-self._window :], axis=0))

    @property
    def gradient_variance(self) -> float:
        return float(np.mean(self.gradient_variances[-self._window :]) / self._window)
