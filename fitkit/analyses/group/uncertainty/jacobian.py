"""How a model's measures move with its free parameters, at its fit."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

import numpy as np

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Misfit, Problem
from fitkit.analyses.group.searching.scoring import cohort_size
from fitkit.arrays import Array
from fitkit.errors import successes
from fitkit.runs.cache import digest
from fitkit.runs.record import Numbers, Record
from fitkit.runs.workers import Job, Workers

# Half-steps, as parts of the range. Much below the first, a stochastic model's differences are mostly noise.
# The others serve a parameter that does next to nothing nearby, but could do something further off.
STEPS = 0.05, 0.15, 0.4, 1
VISIBLE = 0.01  # of the SSE: a change in the measures whose square is as large as this needs no longer step


class Jacobian(Record):
    twice: Numbers  # (2, weighted measures, free parameters), from two cohorts, for a whole range's change


def jacobians_of(problems: Sequence[Problem], fits: Sequence[FitRecord], workers: Workers) -> list[Jacobian]:
    found = dict(zip(problems, fits, strict=True))
    jobs = [Job.of(x, digest(fit.hash, fit.params), 2, "slopes") for x, fit in found.items()]
    return successes(
        workers.complete(
            jobs,
            lambda job, run: run.last(partial(slopes_at, found[job.problem].params, found[job.problem].sse)),
            Jacobian,
        )
    )


def slopes_at(params: Mapping[str, float], sse: float, problem: Problem, learners: int = 0) -> Jacobian:
    """By central differences on common random numbers. Where the model fails on one side, from the other."""
    free, observed, learners = problem.space.free, problem.observed, learners or cohort_size(problem)
    misfits = [Misfit(problem, learners, "slopes", i, single=True) for i in range(2 * bool(free))]
    slopes = np.zeros((2, sum(observed.known[part].sum() for part in observed.weights), len(free)))

    @cache  # since longer steps may end at the same bound
    def measured(name: str, value: float) -> tuple[float, Array] | None:
        both = [x for misfit in misfits if (x := misfit({**params, name: value})) is not None]
        return (value, np.array(both)) if len(both) == 2 else None

    for i, p in enumerate(free):
        for step in STEPS:
            ends = (p.at(p.position(params[p.name]) + side * step) for side in (-1, 1))
            low, high = (measured(p.name, x) or measured(p.name, params[p.name]) for x in ends)
            if low and high and (width := p.position(high[0]) - p.position(low[0])):
                slopes[..., i] = (change := high[1] - low[1]) / width
                if change[0] @ change[1] >= VISIBLE * sse:  # noise cancels in this product
                    break
    return Jacobian(twice=slopes)
