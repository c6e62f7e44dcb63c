"""One person's likelihood at given parameters, on random numbers that the search never saw.

A model with hidden randomness is scored by several independent particle filters, whose scatter gives the
Monte Carlo error. Any other model needs one filter of one particle, which is exact.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import chdtri, logsumexp

from fitkit.arrays import Array
from fitkit.likelihood.filtering import Filtered, slices_of
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.weights import pooled
from fitkit.runs.record import Numbers, Record
from fitkit.simd.streams import uniform

FILTERS = 10
EFFORTS = 10, 40, 160  # their particles as multiples of --learners, tried in turn while they are degenerate
# Filters are degenerate if so few particles carry the weight, or their error is so large, that the estimate
# can no longer be taken as normal and unbiased.
FEWEST_EFFECTIVE_PARTICLES, LARGEST_ERROR = 10, 0.5


class Score(Record):
    loglik: tuple[float, float]  # of the choices and of the viewing
    se: float = 0.0  # the Monte Carlo error of their sum
    ess: float | None = None  # the fewest effective particles, if the model has hidden randomness
    bias_limit: float = 0.0  # how much higher the log likelihood could be, if the filters are degenerate
    p: list[Numbers]  # for each task: (trials, categories)
    attention: list[Numbers]  # and (trials, dimensions)


def is_degenerate(ess: float | None, se: float) -> bool:
    return ess is not None and (ess < FEWEST_EFFECTIVE_PARTICLES or se > LARGEST_ERROR)


def score(problem: PersonProblem, values: Mapping[str, float]) -> Score:
    scored = _score_with(problem, values, EFFORTS[0])
    for effort in EFFORTS[1:]:
        fits_in_memory = effort * problem.options.learners <= problem.room
        if is_degenerate(scored.ess, scored.se) and fits_in_memory:
            scored = _score_with(problem, values, effort)
    return scored


def loglik_of_last(problem: PersonProblem, values: Mapping[str, float], blocks: int) -> tuple[float, float]:
    """Of the choices and of the viewing in the last blocks, given the earlier ones."""
    total = np.zeros(2)
    for task, run in zip(problem.person.tasks, _filters(problem, values, EFFORTS[0], blocks), strict=True):
        is_last = run.ends > task.before_last(blocks)
        total += _by_slice(run)[is_last].sum(axis=0)
    choices, viewing = np.fmax(total, -np.inf)  # NaN follows data that were impossible
    return choices, viewing


def _score_with(problem: PersonProblem, values: Mapping[str, float], effort: int) -> Score:
    runs = _filters(problem, values, effort)
    loglik = np.sum([_by_slice(run).sum(axis=0) for run in runs], axis=0)
    se, ess, bias_limit = 0.0, None, 0.0
    if problem.random and np.isfinite(loglik).all():
        by_filter = [run.loglik.sum(axis=(0, 1)) for run in runs]
        se = float(np.linalg.norm([pooled(x)[1] for x in by_filter]))  # the tasks' errors are independent
        ess = float(min(run.ess.min(axis=0).mean() for run in runs))
        if is_degenerate(ess, se):
            bias_limit = sum(map(_bias_limit, by_filter))
    p = [run.p.mean(axis=-1).round(6) for run in runs]
    attention = [run.attention.mean(axis=-1).round(6) for run in runs]
    return Score(loglik=loglik.tolist(), se=se, ess=ess, bias_limit=bias_limit, p=p, attention=attention)


def _filters(
    problem: PersonProblem, values: Mapping[str, float], effort: int, last_blocks: int = 0
) -> list[Filtered]:
    """For each task, the independent filters along the last axis. Slices break where `last_blocks` begin."""
    count, particles = (FILTERS, effort * problem.options.learners) if problem.random else (1, 1)
    ends = [slices_of(task, particles, task.before_last(last_blocks)) for task in problem.person.tasks]
    params = {name: np.array([value]) for name, value in values.items()}
    by_filter = []
    for i in range(count):  # one at a time, to spare memory
        streams = uniform(problem.random_key("score", i), np.arange(particles))
        by_filter.append(problem.filtered(params, streams[None], ends, trace=True))
    return [Filtered.side_by_side(of_task) for of_task in zip(*by_filter, strict=True)]


@np.errstate(invalid="ignore")
def _by_slice(run: Filtered) -> Array:
    """(slices, 2): the log likelihoods of choices and viewing, as from one filter with all the particles."""
    filters = run.loglik.shape[-1]
    so_far = run.loglik.reshape(-1, filters).cumsum(axis=0)
    mean_so_far = logsumexp(so_far, axis=1, b=1 / filters)
    return np.diff(mean_so_far, prepend=0).reshape(-1, 2)


def _bias_limit(logliks: Array) -> float:
    """How far the pooled estimate of some independent filters could lie below the truth.

    A filter's log likelihood is nearly normal, with a mean that is too low by half its variance (Bérard,
    Del Moral & Doucet, 2014). This takes that variance at its upper 95% limit, and adds two standard errors.
    """
    if not np.isfinite(logliks).all():
        return np.inf
    degrees_of_freedom = len(logliks) - 1
    variance = degrees_of_freedom * logliks.var(ddof=1) / chdtri(degrees_of_freedom, 0.95)
    standard_error = np.sqrt(variance / len(logliks))
    highest = logliks.mean() + variance / 2 + 2 * standard_error
    return float(max(highest - pooled(logliks)[0], 0))
