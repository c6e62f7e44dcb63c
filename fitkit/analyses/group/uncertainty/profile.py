"""Profiles: the lowest SSE with one parameter held at each of several values, and the others refitted."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Misfit, Problem, sum_of_squares
from fitkit.analyses.group.searching.scoring import cohort_size
from fitkit.arrays import Array
from fitkit.errors import successes
from fitkit.fitting.shares import Shares, shared_out
from fitkit.optimize.descent import Descent, descend
from fitkit.runs.cache import digest
from fitkit.runs.record import Numbers, Record
from fitkit.runs.workers import Dispatcher, Job, Workers

STEPS = np.array([0.04, 0.1, 0.2, 0.35, 0.6, 1])  # from the estimate, as parts of the range
DESCENT, LEARNERS = Descent(radii=(0.25, 0.05), rounds=8), 0.5


class Profile(Record):
    """Each value of one parameter, with the weighted residuals of the best fit that has it."""

    points: list[tuple[float, Numbers]]


class Profiles(Record):
    each: list[Profile]  # for the free parameters in turn


def profile_each(problems: Sequence[Problem], fits: Sequence[FitRecord], workers: Workers) -> list[Profiles]:
    params = {problem: fit.params for problem, fit in zip(problems, fits, strict=True)}

    def solve(job: Job[Problem], run: Dispatcher[Problem]) -> Profiles:
        units = [partial(_profile, params[job.problem], axis) for axis in range(job.units)]
        return Profiles(each=run.all(units, Profile))

    jobs = [Job.of(x, digest(x.key, params[x]), len(x.space.free), "profiles") for x in problems]
    return successes(workers.complete(jobs, solve, Profiles))


def _profile(params: dict[str, float], axis: int, problem: Problem) -> Profile:
    """Walk out from the estimate on each side, starting each descent where the last one ended."""
    space, rng = problem.space, np.random.default_rng([problem.options.seed, 5, axis])
    searching = Misfit(problem, max(int(LEARNERS * problem.options.learners), 1), "profile", single=True)
    judging = Misfit(problem, 4 * cohort_size(problem), "judge")
    estimate, points = np.array([p.position(params[p.name]) for p in space.free]), {}

    def residuals(misfit: Misfit, held: float, others: Array) -> Array | None:
        values, name = space.at(np.insert(others, axis, held)), space.free[axis].name
        for names, room in (x for x in space.shares if name in x.names):  # the rest share what it leaves
            rest = Shares([x for x in names if x != name], max(room - held, 0))
            values = shared_out(values | {name: held}, [rest])
        return misfit(values)

    for side in (-1, 1):
        others = np.delete(estimate, axis)
        for held in dict.fromkeys(np.clip(estimate[axis] + side * np.append(0, STEPS), 0, 1).tolist()):
            if (value := space.free[axis].at(held)) in points:
                continue
            tried = [others]
            if len(others):
                tried.append(descend(partial(residuals, searching, held), others, DESCENT, rng)[0])
            others, points[value] = min(
                ((x, residuals(judging, held, x)) for x in tried), key=lambda pair: sum_of_squares(pair[1])
            )
    return Profile(points=[(value, vector) for value, vector in points.items() if vector is not None])
