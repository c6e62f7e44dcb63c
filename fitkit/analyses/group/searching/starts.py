"""The units of a search. Each screens some points or follows one start, and can run anywhere."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitkit.analyses.group.problem import Residuals, Searchable, sum_of_squares
from fitkit.arrays import Array, jackknife_error
from fitkit.optimize.descent import Descent, descend
from fitkit.optimize.named import optimizer_named
from fitkit.runs.record import Numbers, Packed, Record
from fitkit.simd.streams import random_key

RINGS_KEPT = 3  # for a start's next descent, whose first steps would otherwise rest on a single ring


class Point(Record):
    """Where a start has got to."""

    position: Numbers
    sse: float
    origin: int = 0  # tells starts that began apart from those that only carry one another on
    jackknife: Numbers = np.zeros(1)  # the SSE with each judging cohort left out in turn
    noise: float = math.inf  # what chance adds to the SSE of a cohort, times its learners a condition
    residuals: Packed = np.zeros(0)  # their mean over the judging cohorts
    rings: Sequence[Packed] = ()  # the last of the descent that led here

    def agrees_with(self, best: "Point", share: float) -> bool:
        """Whether it is as low as the best, within this share or 1.5 Monte Carlo errors."""
        error = jackknife_error(self.jackknife - best.jackknife)
        return self.sse <= best.sse + max(share * best.sse, 1.5 * error, 1e-6)


class Outcome(Record):
    points: list[Point]
    history: list[list[float]]  # for each evaluation: the SSE, the learners a condition, and the position
    failures: dict[str, int]


class Judges(NamedTuple):
    """The cohorts on which starts are compared. All meet the same ones, and none has searched on them."""

    cohorts: int
    learners: int


class Effort(NamedTuple):
    """What one descent is given."""

    descent: Descent
    learners: int
    judges: Judges


class _Evaluations:
    """Misfits on the unit cube, with one account of their evaluations and failures."""

    def __init__(self, problem: Searchable, learners: int, *purpose: object) -> None:
        self.problem, self.learners, self.purpose, self.cohorts = problem, learners, purpose, 0
        self.history, self.failures = list[list[float]](), Counter[str]()

    def renew(self) -> None:
        """Take a fresh cohort, so that no descent can fit the luck of one."""
        more, self.cohorts = (self.cohorts,) * bool(self.cohorts), self.cohorts + 1
        self.misfit = self.problem.misfit(self.learners, "search", *self.purpose, *more)

    def residuals(self, position: Array) -> Array | None:
        result = self.misfit(self.problem.space.at(position))
        self._count(position, sum_of_squares(result), self.learners, self.misfit)
        return result

    def _count(self, position: Array, sse: float, learners: int, misfit: Residuals) -> None:
        self.history.append([sse, learners, *position.round(6).tolist()])
        if misfit.failures:
            self.failures[misfit.failures.pop()] += 1

    def judged(self, position: Array, origin: int, judges: Judges, rings: Sequence[Array] = ()) -> Outcome:
        each, point = [], Point(position=position, sse=math.inf)
        for i in range(judges.cohorts):
            misfit = self.problem.misfit(judges.learners, "judge", i)
            if (residuals := misfit(self.problem.space.at(position))) is None:
                break
            each.append(residuals)
        else:
            total, noise = np.sum(each, axis=0), np.var(each, axis=0, ddof=1).sum() * judges.learners
            jackknife = np.square((total - np.array(each)) / (len(each) - 1)).sum(axis=1)
            point = Point(
                position=position,
                sse=sum_of_squares(total / len(each)),
                origin=origin,
                jackknife=jackknife,
                noise=noise,
                residuals=total / len(each),
                rings=[ring.astype(np.float32) for ring in rings[-RINGS_KEPT:]],
            )
        self._count(position, point.sse, judges.cohorts * judges.learners, misfit)
        return self.outcome([point])

    def outcome(self, points: list[Point]) -> Outcome:
        return Outcome(points=points, history=self.history, failures=self.failures)


def seed_for(problem: Searchable, *purpose: object) -> int:
    return int(random_key(problem.options.seed, *purpose) * 2**31)


def screen(positions: Array, learners: int, problem: Searchable) -> Outcome:
    evaluations = _Evaluations(problem, learners)
    evaluations.renew()
    return evaluations.outcome(
        [Point(position=x, sse=sum_of_squares(evaluations.residuals(x))) for x in positions]
    )


def descend_from(start: Point, effort: Effort, step: int, problem: Searchable) -> Outcome:
    evaluations = _Evaluations(problem, effort.learners, step, start.origin)
    rng = np.random.default_rng(seed_for(problem, step, start.origin))
    of_gaze = np.array([p.name in problem.space.of_gaze for p in problem.space.free])
    centre = problem.space.with_room(start.position)
    rings = start.rings if np.array_equal(centre, start.position) else ()
    end, rings = descend(
        evaluations.residuals, centre, effort.descent, rng, evaluations.renew, of_gaze, rings
    )
    return evaluations.judged(end, start.origin, effort.judges, rings)


def optimize(number: int, budget: int, judges: Judges | None, problem: Searchable) -> Outcome:
    """One start of the optimizer that the options name. Without judges, it is the only one."""
    evaluations, size = _Evaluations(problem, problem.options.learners, number), len(problem.space.free)
    evaluations.renew()
    position, sse = optimizer_named(problem.options.optimizer)(
        lambda x: sum_of_squares(evaluations.residuals(x)),
        size,
        budget - bool(judges),
        seed_for(problem, number),
    )
    return (
        evaluations.judged(position, number, judges)
        if judges
        else evaluations.outcome([Point(position=position, sse=sse)])
    )
