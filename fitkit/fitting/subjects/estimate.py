"""One person's most likely parameters, and their score on random numbers that the search never saw."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp
from scipy.stats import qmc

from fitkit.arrays import Array
from fitkit.errors import FATAL
from fitkit.fitting.problem import describe
from fitkit.fitting.scoring import standard_error
from fitkit.fitting.search.evolution import BROOD, Evolution
from fitkit.fitting.starts import optimizer_named
from fitkit.fitting.subjects.case import Case
from fitkit.fitting.subjects.likelihood import Filtered, slices_of
from fitkit.simd.streams import uniform

SCREENED, STEP = 512, 0.15
FILTERS, MORE_PARTICLES = 10, 10  # independent filters in a score, and their size as a multiple of --learners
EVALUATIONS = 200  # for each parameter, with the optimizers that take one point at a time


class Heat(NamedTuple):
    runs: int
    generations: int
    particles: float = 1  # as a multiple of --learners


EXACT = Heat(32, 20), Heat(8, 30), Heat(2, 70)
NOISY = Heat(14, 14, 0.2), Heat(4, 24, 0.6), Heat(1, 28, 2)


def estimate(case: Case) -> dict[str, Any]:
    """As plain values. A failure gives its reason under `failed`."""
    try:
        values, evaluations = _search(case)
        result = {"params": values, "evaluations": evaluations, **score(case, values)}
        if blocks := case.options.holdout_blocks:
            result["held_out"] = _held_out(case, blocks)
    except FATAL:
        raise
    except Exception as error:
        return {"failed": describe(error)}
    return (
        result if np.isfinite(result["loglik"]).all() else {"failed": "the data were impossible at every try"}
    )


def _cost(heats: Sequence[Heat]) -> int:
    return BROOD * sum(heat.runs * heat.generations for heat in heats)


def heats_of(case: Case) -> list[Heat]:
    heats, budget = NOISY if case.random else EXACT, case.options.budget
    scale = budget / (SCREENED + _cost(heats)) if budget else 1
    return [heat._replace(generations=int(heat.generations * scale)) for heat in heats]


def _search(case: Case) -> tuple[dict[str, float], int]:
    size, options, calls = len(case.space.free), case.options, count()
    if not size:
        return case.space.values({}), 0
    if options.optimizer != "auto":
        budget, seed = options.budget or EVALUATIONS * size, int(case.key("search") * 2**31)
        optimizer = optimizer_named(options.optimizer)
        position, _ = optimizer(
            lambda x: -case.loglik(x[None], options.learners, "search")[0], size, budget, seed
        )
        return case.space.at(position), budget

    heats, rng = heats_of(case), case.rng("search")
    screened = options.budget - _cost(heats) if options.budget else SCREENED

    def costs(points: Array, particles: float) -> Array:
        return -case.loglik(points, particles * options.learners, "search", next(calls))

    points = qmc.Sobol(size, rng=rng).random_base2((screened - 1).bit_length())[:screened]
    points[0] = [p.position(p.default) for p in case.space.free]
    points = points[np.argsort(costs(points, heats[0].particles), kind="stable")]
    evolution, finalists = Evolution(points[: heats[0].runs], STEP, rng), [points[:1]]
    for heat in heats:
        evolution.keep(heat.runs)
        for _ in range(heat.generations):
            brood = evolution.ask()
            evolution.tell(found := costs(brood.reshape(-1, size), heat.particles).reshape(-1, BROOD))
        if heat.generations:
            finalists += [evolution.centre.clip(0, 1), brood.reshape(-1, size)[None, found.argmin()]]
    points = np.concatenate(finalists)[-8:]
    return case.space.at(points[costs(points, MORE_PARTICLES).argmin()]), screened + _cost(heats)


def _filters(case: Case, values: Mapping[str, float], held: int = 0) -> list[Filtered]:
    """For each task, with independent filters in place of candidates."""
    filters, particles = (FILTERS, MORE_PARTICLES * case.options.learners) if case.random else (1, 1)
    ends = [slices_of(task, particles, task.before_last(held)) for task in case.person.tasks]
    params = {name: np.array([value]) for name, value in values.items()}
    each = [
        case.filtered(params, uniform(case.key("score", i), np.arange(particles))[None], ends, trace=True)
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


def score(case: Case, values: Mapping[str, float]) -> dict[str, Any]:
    tasks = _filters(case, values)
    loglik = np.sum([_pooled(task.loglik).sum(axis=0) for task in tasks], axis=0)
    facts = {"loglik": loglik.tolist(), "se": 0.0, "ess": None}
    if case.random and np.isfinite(loglik).all():
        totals = [task.loglik.sum(axis=(0, 1)) for task in tasks]
        errors = [standard_error([logsumexp(np.delete(x, i)) for i in range(FILTERS)]) for x in totals]
        facts |= {
            "se": float(np.linalg.norm(errors)),
            "ess": float(min(x.ess.min(axis=0).mean() for x in tasks)),
        }
    return facts | {
        name: [getattr(x, name).mean(axis=-1).round(6).tolist() for x in tasks] for name in ("p", "attention")
    }


def _held_out(case: Case, blocks: int) -> list[float] | None:
    """The log likelihood of the last blocks given the earlier ones, at a fit to those earlier ones."""
    earlier = case.without_last(blocks)
    if not 0 < earlier.person.answers < case.person.answers:
        return None
    tasks = zip(_filters(case, _search(earlier)[0], blocks), earlier.person.tasks, strict=True)
    later = [_pooled(task.loglik)[task.ends > len(fitted.block)] for task, fitted in tasks]
    return list(np.fmax(np.concatenate(later).sum(axis=0), -np.inf))
