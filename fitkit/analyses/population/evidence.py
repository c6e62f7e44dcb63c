"""Each person's marginal likelihood at the fitted population, from particles that the search never saw."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.rounds import Round, Visit, hold
from fitkit.arrays import Array, jackknife_error
from fitkit.errors import FitError
from fitkit.runs.workers import Dispatcher

FILTERS = 6
SCORING = Round("score", 60, 3500, filters=FILTERS)
SETTLED = 4 / 72  # the Monte Carlo variance allowed for each person: an error of 2 in the sum for 72 people
DOUBLINGS = 5


class Evidence(NamedTuple):
    loglik: Array  # for each person
    error: Array  # its Monte Carlo error
    visits: list[Visit]  # the last to each person


def has_settled(error: Array) -> bool:
    """A log likelihood is also too low, by about half its variance, so this bounds the bias too."""
    return bool(np.square(error).mean() <= SETTLED)


def weigh_evidence(run: Dispatcher[PopulationProblem], vector: Array, last: list[Visit]) -> Evidence:
    """A few people make most of the error. Until it has settled, ever fewer get ever larger filters."""
    visits = hold(SCORING, run, vector, last)
    logliks = [x.logliks for x in visits]
    for doubling in range(1, DOUBLINGS + 1):
        if has_settled(error := _pooled(run, logliks)[1]):
            break
        size, rough = 2**doubling, np.argsort(-error, kind="stable")
        rough = rough[: 1 + min(len(rough) // (2 * size), (error**2 > 2 * SETTLED).sum())]
        plan = Round(f"score {doubling}", SCORING.effective * size, SCORING.most * size, filters=FILTERS)
        for i, visit in zip(rough, hold(plan, run, vector, visits, rough), strict=True):
            visits[i], logliks[i] = visit, np.append(logliks[i], visit.logliks)
    return Evidence(*_pooled(run, logliks), visits)


def weigh_choices(run: Dispatcher[PopulationProblem], vector: Array) -> Evidence:
    """The same for the choices alone, under the same population."""
    visits: list[Visit] = []
    for power in (0.25, 0.5, 1):
        visits = hold(Round(f"choices {power}", 30, 500, power, viewing=False), run, vector, visits)
    visits = hold(Round("choices", 20, 800, filters=FILTERS, viewing=False), run, vector, visits)
    return Evidence(*_pooled(run, [x.logliks for x in visits]), visits)


def _pooled(run: Dispatcher[PopulationProblem], people: list[Array]) -> tuple[Array, Array]:
    """Likelihoods are averaged, not their logs. Each later set of filters counts double."""
    rows = []
    for person, logliks in zip(run.job.problem.people, people, strict=True):
        if np.isfinite(logliks).sum() < 2:
            raise FitError(f"it found the data of subject {person.person.name} impossible")
        weights = 2.0 ** (np.arange(len(logliks)) // FILTERS)
        without = weights * (1 - np.eye(len(weights)))
        left_out = logsumexp(logliks, axis=1, b=without / without.sum(axis=1, keepdims=True))
        rows.append((logsumexp(logliks, b=weights / weights.sum()), jackknife_error(left_out)))
    loglik, error = np.transpose(rows)
    return loglik, error
