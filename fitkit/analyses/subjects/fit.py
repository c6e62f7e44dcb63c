"""One person's most likely parameters, and their score on random numbers that the search never saw."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import scipy
from numpy.typing import DTypeLike
from scipy.special import chdtri, logsumexp

from fitkit.arrays import Array, jackknife_error
from fitkit.errors import FATAL, FitError, counted
from fitkit.likelihood.filtering import Filtered, slices_of
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.regressors import expected_of
from fitkit.likelihood.storing import Storing
from fitkit.optimize.evolution import GENERATION, Evolution, Stage
from fitkit.optimize.named import optimizer_named
from fitkit.runs.record import Numbers, Record
from fitkit.runs.timing import Work, announce_work
from fitkit.runs.workers import Job, Workers
from fitkit.simd.streams import uniform
from fitkit.simulation.failures import describe

SCREENED, STEP = 512, 0.15  # the points that are tried first, and the first step from the best of them
FINALISTS = 8  # the latest candidates of a race, which are compared once more with many particles
FILTERS, MORE_PARTICLES = 10, 10  # independent filters in a score, and their size as a multiple of --learners
FEWEST_EFFECTIVE, LARGEST_ERROR = 10, 0.5  # particles, and in a log likelihood; else a filter is degenerate
ENLARGED = 1, 4, 16  # the factors on a score's particles, tried in turn while its filters are degenerate
EVALUATIONS = 200  # for each parameter, with the optimizers that take one point at a time


# The races of CMA-ES, without hidden randomness and with it. An effort is a multiple of --learners.
EXACT = Stage(32, 20), Stage(8, 30), Stage(2, 70)
NOISY = Stage(14, 14, 0.2), Stage(4, 24, 0.6), Stage(1, 28, 2)


class PersonFit(Record):
    params: dict[str, float]
    loglik: tuple[float, float]  # of the choices and of the viewing
    redundant: int = 0  # of its free parameters, where that is known
    se: float = 0.0  # from Monte Carlo error
    doubt: float = 0.0  # how much higher the log likelihood could be, if the filters are degenerate
    ess: float | None = None  # the fewest effective particles, if the model has hidden randomness
    p: list[Numbers]  # for each task: (trials, categories)
    attention: list[Numbers]  # and (trials, dimensions)
    gaze: list[Numbers] | None = None  # likewise: the shares of viewing to expect, if that was fitted
    held_out: tuple[float, float] | None = None  # the log likelihoods of the last blocks


def fit_person(problem: PersonProblem) -> PersonFit:
    try:
        values = problem.space.at(_search(problem))
        held_out = _held_out(problem, blocks) if (blocks := problem.options.holdout_blocks) else None
        scored = score(problem, values)
        if Storing.suits(problem):
            scored["redundant"] = Storing(problem).redundant
        if problem.viewing:
            scored["gaze"] = _gaze(problem, values)
    except FATAL:
        raise
    except Exception as error:
        raise FitError(describe(error)) from None
    if not np.isfinite(scored["loglik"]).all():
        raise FitError("the data were impossible at every try")
    return PersonFit(params=values, held_out=held_out, **scored)


def _gaze(problem: PersonProblem, values: Mapping[str, float]) -> list[Array]:
    particles, tasks = MORE_PARTICLES * problem.options.learners, enumerate(problem.person.tasks)
    each = (
        expected_of(problem.space, problem.learners_at(values, c, particles), x, True, True) for c, x in tasks
    )
    return [np.round(np.asarray(x.gaze), 6) for x in each]


def _cost(stages: Sequence[Stage]) -> int:
    return GENERATION * sum(stage.runs * stage.generations for stage in stages)


def stages_of(problem: PersonProblem) -> list[Stage]:
    stages, budget = NOISY if problem.random else EXACT, problem.options.budget
    scale = budget / (SCREENED + _cost(stages)) if budget else 1
    return [stage._replace(generations=int(stage.generations * scale)) for stage in stages]


def _search(problem: PersonProblem) -> Array:
    """The likeliest point. Free shares never do worse than equal ones."""
    space, options = problem.space, problem.options
    if not space.free:
        return np.empty(0)
    if Storing.suits(problem):
        storing = Storing(problem)
        return np.asarray(storing.likeliest(storing.answers[None])[0][0])
    position = _by_evolution(problem) if options.optimizer == "auto" else _by_optimizer(problem)
    if not space.shares:
        return position
    equal, is_share = np.full(len(position), 0.5), np.array([bool(p.share_of) for p in space.free])
    equal[~is_share] = _search(replace(problem, space=space.with_equal_shares()))
    both = np.array([position, equal])
    return np.asarray(both[problem.loglik(both, MORE_PARTICLES * options.learners, "equal").argmax()])


def _by_optimizer(problem: PersonProblem) -> Array:
    size, options = len(problem.space.free), problem.options
    budget, seed = options.budget or EVALUATIONS * size, int(problem.random_key("search") * 2**31)
    optimizer = optimizer_named(options.optimizer)
    position, _ = optimizer(
        lambda x: -problem.loglik(x[None], options.learners, "search")[0], size, budget, seed
    )
    return position


def _by_evolution(problem: PersonProblem) -> Array:
    size, options, calls = len(problem.space.free), problem.options, count()
    stages, rng = stages_of(problem), problem.rng("search")
    screened = options.budget - _cost(stages) if options.budget else SCREENED

    def costs(points: Array, particles: float, dtype: DTypeLike = problem.quick_type) -> Array:
        return -problem.loglik(points, particles * options.learners, "search", next(calls), dtype=dtype)

    points = scipy.stats.qmc.Sobol(size, seed=rng).random_base2((screened - 1).bit_length())[:screened]
    if not options.blind:
        points[0] = [p.position(p.default) for p in problem.space.free]
    points = points[np.argsort(costs(points, stages[0].effort), kind="stable")]
    finalists = Evolution(points[: stages[0].runs], STEP, rng).race(stages, costs)
    points = np.concatenate([points[:1], *finalists])[-FINALISTS:]
    return np.asarray(points[costs(points, MORE_PARTICLES, np.float64).argmin()])


def _filters(
    problem: PersonProblem, values: Mapping[str, float], held: int = 0, factor: int = 1
) -> list[Filtered]:
    """Independent filters on each task. They take the place of candidates along the last axis."""
    filters, particles = (
        (FILTERS, factor * MORE_PARTICLES * problem.options.learners) if problem.random else (1, 1)
    )
    ends = [slices_of(task, particles, task.before_last(held)) for task in problem.person.tasks]
    params = {name: np.array([value]) for name, value in values.items()}
    each = [
        problem.filtered(
            params, uniform(problem.random_key("score", i), np.arange(particles))[None], ends, trace=True
        )
        for i in range(filters)
    ]
    return [
        Filtered(own, *(np.concatenate(x, axis=-1) for x in list(zip(*runs, strict=True))[1:]))
        for own, runs in zip(ends, zip(*each, strict=True), strict=True)
    ]


@np.errstate(invalid="ignore")
def _pooled(loglik: Array) -> Array:
    """(slices, 2): as from one filter with the particles of all. Likelihoods are averaged, not their logs."""
    so_far = logsumexp(loglik.reshape(-1, loglik.shape[-1]).cumsum(axis=0), axis=1, b=1 / loglik.shape[-1])
    return np.diff(so_far, prepend=0).reshape(-1, 2)


def is_degenerate(ess: float | None, se: float) -> bool:
    return ess is not None and (ess < FEWEST_EFFECTIVE or se > LARGEST_ERROR)


def score(problem: PersonProblem, values: Mapping[str, float]) -> dict[str, Any]:
    """The fields of a `PersonFit` that come from fresh filters, enlarged while they are degenerate."""
    facts = _score(problem, values, ENLARGED[0])
    for factor in ENLARGED[1:]:
        fits_in_memory = factor * MORE_PARTICLES * problem.options.learners <= problem.room
        if is_degenerate(facts["ess"], facts["se"]) and fits_in_memory:
            facts = _score(problem, values, factor)
    return facts


def _shortfall(logliks: Array) -> float:
    """How far the pooled estimate of some independent filters could lie below the truth.

    A filter's log likelihood is nearly normal, with a mean that is too low by half its variance (Bérard,
    Del Moral & Doucet, 2014). This takes that variance at its upper 95% limit.
    """
    if not np.isfinite(logliks).all():
        return np.inf
    freedom = len(logliks) - 1
    variance = freedom * logliks.var(ddof=1) / chdtri(freedom, 0.95)
    highest = logliks.mean() + variance / 2 + 2 * np.sqrt(variance / len(logliks))
    return float(max(highest - logsumexp(logliks, b=1 / len(logliks)), 0))


def _score(problem: PersonProblem, values: Mapping[str, float], factor: int) -> dict[str, Any]:
    tasks = _filters(problem, values, factor=factor)
    loglik = np.sum([_pooled(task.loglik).sum(axis=0) for task in tasks], axis=0)
    facts: dict[str, Any] = {"loglik": loglik.tolist(), "se": 0.0, "ess": None}
    if problem.random and np.isfinite(loglik).all():
        totals = [task.loglik.sum(axis=(0, 1)) for task in tasks]
        errors = [jackknife_error([logsumexp(np.delete(x, i)) for i in range(FILTERS)]) for x in totals]
        facts |= {
            "se": float(np.linalg.norm(errors)),
            "ess": float(min(x.ess.min(axis=0).mean() for x in tasks)),
        }
        if is_degenerate(facts["ess"], facts["se"]):
            facts["doubt"] = sum(map(_shortfall, totals))
    return facts | {
        name: [getattr(x, name).mean(axis=-1).round(6) for x in tasks] for name in ("p", "attention")
    }


def _held_out(problem: PersonProblem, blocks: int) -> tuple[float, float] | None:
    """The log likelihood of the last blocks given the earlier ones, at a fit to those earlier ones."""
    earlier = problem.without_last(blocks)
    if not 0 < earlier.person.answers < problem.person.answers:
        return None
    tasks = zip(
        _filters(problem, problem.space.at(_search(earlier)), blocks), earlier.person.tasks, strict=True
    )
    later = [_pooled(task.loglik)[task.ends > len(fitted.block)] for task, fitted in tasks]
    choices, viewing = np.fmax(np.concatenate(later).sum(axis=0), -np.inf)
    return choices, viewing


def work_for(problem: PersonProblem, people: int) -> Work:
    """That of fitting this many people, each like the one in this problem."""
    points = problem.rng("cost").random((4 * GENERATION, len(problem.space.free)))
    generations = sum(stage.runs * stage.generations * stage.effort for stage in stages_of(problem))
    generations = 6 * len(problem.space.free) if Storing.suits(problem) else generations
    return Work(
        partial(problem.loglik, points, problem.options.learners, dtype=problem.quick_type),
        people * generations / 4,
    )


def fit_people(
    problems: Sequence[PersonProblem], workers: Workers
) -> dict[PersonProblem, PersonFit | FitError]:
    """The fits of those who gave any answers."""

    def announce(due: list[Job[PersonProblem]], saved: list[PersonFit]) -> None:
        if due:
            each = Counter(job.label for job in due)
            middling = ([job.problem for job in due if job.label == x][each[x] // 2] for x in each)
            work = [work_for(x, each[x.space.label]) for x in middling]
            announce_work(
                f"Making {counted(len(due), 'fit')} to single people", work, min(workers.jobs, len(due))
            )

    jobs = [Job(x, x.space.model, x.space.label, x.key, 1, "subjects") for x in problems if x.person.answers]
    fits = workers.complete(jobs, lambda job, run: run.last(fit_person), PersonFit, announce)
    return {job.problem: fit for job, fit in zip(jobs, fits, strict=True)}
