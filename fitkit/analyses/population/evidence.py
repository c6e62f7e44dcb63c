"""Each person's marginal likelihood at the fitted population, from particles that the search never saw."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from fitkit.analyses.population.filters import FilterSettings, PersonEstimate, run_filters
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array, jackknife_error
from fitkit.errors import FitError
from fitkit.runs.workers import Dispatcher

FILTERS = 6  # independent ones, whose scatter gives the Monte Carlo error
EFFECTIVE, ALLOWED = 60, 3500  # particles in each, as in `FilterSettings`
SETTLED = 4 / 72  # the Monte Carlo variance allowed for each person: an error of 2 in a typical study of 72
DOUBLINGS = 5  # of the particles, at most


class Evidence(NamedTuple):
    loglik: Array  # for each person
    error: Array  # its Monte Carlo error
    people: list[PersonEstimate]  # the latest of each


def has_settled(error: Array) -> bool:
    """A log likelihood is also too low, by about half its variance, so this bounds the bias too."""
    return bool(np.square(error).mean() <= SETTLED)


def evidence_of_all_data(
    run: Dispatcher[PopulationProblem], vector: Array, previous: list[PersonEstimate]
) -> Evidence:
    """A few people make most of the error. Until it has settled, ever fewer get ever larger filters."""
    problem = run.job.problem
    people = run_filters(FilterSettings("score", EFFECTIVE, ALLOWED, filters=FILTERS), run, vector, previous)
    logliks = [x.logliks for x in people]
    for doubling in range(1, DOUBLINGS + 1):
        _, error = _pooled(problem, logliks)
        if has_settled(error):
            break
        factor = 2**doubling
        affordable = len(people) // (
            2 * factor
        )  # at half the first round's cost, if they were average people
        unsettled = (error**2 > 2 * SETTLED).sum()  # those well above their allowance
        roughest = np.argsort(-error, kind="stable")[: 1 + min(affordable, unsettled)]
        settings = FilterSettings(f"score {doubling}", EFFECTIVE * factor, ALLOWED * factor, filters=FILTERS)
        for i, estimate in zip(roughest, run_filters(settings, run, vector, people, roughest), strict=True):
            people[i] = estimate
            logliks[i] = np.append(logliks[i], estimate.logliks)
    return Evidence(*_pooled(problem, logliks), people)


def evidence_of_choices(run: Dispatcher[PopulationProblem], vector: Array) -> Evidence:
    """The same for the choices alone. Their posteriors are wider, so the proposals are found afresh.

    They are also smoother, so fewer particles will do.
    """
    people: list[PersonEstimate] = []
    for power in (0.25, 0.5, 1):
        settings = FilterSettings(f"choices {power}", effective=30, allowed=500, power=power, viewing=False)
        people = run_filters(settings, run, vector, people)
    settings = FilterSettings("choices", effective=20, allowed=800, filters=FILTERS, viewing=False)
    people = run_filters(settings, run, vector, people)
    return Evidence(*_pooled(run.job.problem, [x.logliks for x in people]), people)


def _pooled(problem: PopulationProblem, by_person: list[Array]) -> tuple[Array, Array]:
    """Each person's log likelihood and its error, from those of their filters.

    Likelihoods are averaged, not their logs. Each later set of a person's filters is at least twice as
    large, and counts double. Any fixed weights leave the mean unbiased.
    """
    rows = []
    for own, logliks in zip(problem.people, by_person, strict=True):
        if np.isfinite(logliks).sum() < 2:
            raise FitError(f"the model found the data of subject {own.person.name} impossible")
        weights = 2.0 ** (np.arange(len(logliks)) // FILTERS)
        without_each = weights * (1 - np.eye(len(weights)))
        jackknife = logsumexp(logliks, axis=1, b=without_each / without_each.sum(axis=1, keepdims=True))
        rows.append((logsumexp(logliks, b=weights / weights.sum()), jackknife_error(jackknife)))
    loglik, error = np.transpose(rows)
    return loglik, error
