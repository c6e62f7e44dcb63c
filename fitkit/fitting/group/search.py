"""The search for one model's parameters, as units of work that can run anywhere and in any order.

`auto` is a race. It screens Sobol points with few learners, descends from the best ten, and gives ever
more learners to ever fewer of them. The other optimizers make a few independent starts. Starts are always
judged on a cohort that they share, and that none of them has searched on.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import qmc

from fitkit.arrays import Array
from fitkit.fitting.group.problem import Misfit, Problem, sum_of_squares
from fitkit.fitting.group.scoring import cohort_size
from fitkit.optimize.descent import descend
from fitkit.optimize.named import optimizer_named
from fitkit.records.record import Numbers, Record
from fitkit.runs.workers import Dispatcher
from fitkit.simd.streams import random_key

SCREENED, SCREENING_UNITS, SCREENING_LEARNERS = 32, 4, 0.25  # points for each parameter; units; of --learners
STARTS, EVALUATIONS = 4, 150  # for the other optimizers: starts, and evaluations in each for each parameter


class Stage(NamedTuple):
    """One stage of the race, in which some starts each descend for some rounds."""

    starts: int
    rounds: int
    learners: float  # as a multiple of --learners
    radii: tuple[float, float]

    def cost(self, size: int) -> int:
        return self.starts * (self.rounds * (size + 1) + 1)


RACE = (Stage(10, 12, 0.25, (0.65, 0.4)), Stage(4, 18, 0.64, (0.4, 0.16)), Stage(3, 10, 1.5, (0.16, 0.025)))


class Point(NamedTuple):
    sse: float
    position: Numbers


class Outcome(Record):
    """What a unit hands back."""

    points: list[Point]
    history: list[list[float]]  # for each evaluation: the SSE, the learners a condition, and the position
    failures: dict[str, int]


@dataclass(frozen=True)
class SearchPlan:
    optimizer: str
    budget: int
    usual_budget: int
    screened: int = 0
    stages: tuple[Stage, ...] = ()
    starts: int = 0

    @classmethod
    def of(cls, problem: Problem) -> "SearchPlan":
        size, options = len(problem.space.free), problem.options
        if not size:
            return cls(options.optimizer, 0, 0)
        if options.optimizer != "auto":
            budget = options.budget or STARTS * EVALUATIONS * size
            starts = min(max(budget // (EVALUATIONS * size // 2), 1), STARTS)
            return cls(options.optimizer, budget, STARTS * EVALUATIONS * size, starts=starts)
        usual = SCREENED * size + sum(stage.cost(size) for stage in RACE)
        budget = options.budget or usual
        stages = []
        for stage in RACE:  # another budget changes both how many starts there are and how far each goes
            starts = max(round(stage.starts * math.sqrt(budget / usual)), 1)
            rounds = (stage.cost(size) * budget // (usual * starts) - 1) // (size + 1)
            stages += [stage._replace(starts=starts, rounds=rounds)] if rounds > 1 else []
        return cls("auto", budget, usual, budget - sum(stage.cost(size) for stage in stages), tuple(stages))

    @property
    def cut_short(self) -> bool:
        return self.budget < self.usual_budget

    @property
    def units(self) -> int:
        return self.starts + min(self.screened, SCREENING_UNITS) + sum(stage.starts for stage in self.stages)


class Search(NamedTuple):
    plan: SearchPlan
    starts: list[Point]  # the last ones standing, best first
    others: list[Point]  # to fall back on
    history: list[list[float]]
    failures: Counter[str]

    @property
    def evaluations(self) -> int:
        return len(self.history)


def search(problem: Problem, run: Dispatcher[Problem]) -> Search:
    plan, outcomes, others = SearchPlan.of(problem), list[Outcome](), list[Point]()

    def best_of(units: Sequence[Callable[[Problem], Outcome]]) -> list[Point]:
        outcomes.extend(results := run.all(units, Outcome))
        points = [point for result in results for point in result.points if point.sse < math.inf]
        return sorted(points, key=lambda point: point.sse)

    if not plan.budget:
        points = [Point(math.nan, np.empty(0))]
    elif plan.starts:
        shares = np.array_split(np.arange(plan.budget), plan.starts)
        points = best_of([partial(_start, i, len(share), plan.starts > 1) for i, share in enumerate(shares)])
    else:
        shares = np.array_split(_spread(problem, plan.screened), min(plan.screened, SCREENING_UNITS))
        points = best_of([partial(_screen, share) for share in shares])
    for number, stage in enumerate(plan.stages):
        entrants = points[: stage.starts]
        others = entrants + others
        points = best_of([partial(_descend, stage, x.position, (number, i)) for i, x in enumerate(entrants)])
    if plan.screened and not plan.stages:
        points, others = points[:1], points[1:4]
    failures = sum((Counter(outcome.failures) for outcome in outcomes), Counter[str]())
    return Search(plan, points, others, [row for outcome in outcomes for row in outcome.history], failures)


def judging_learners(problem: Problem) -> int:
    return 4 * cohort_size(problem)


class _Evaluations:
    """Misfits on the unit cube, which keep one account of their evaluations and failures."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.history, self.failures = problem, list[list[float]](), Counter[str]()

    def residuals(self, learners: float, *purpose: object) -> Callable[[Array], Array | None]:
        misfit = Misfit(self.problem, math.ceil(learners), *purpose, single=True)

        def evaluate(position: Array) -> Array | None:
            result = misfit(self.problem.space.at(position))
            self.history.append([sum_of_squares(result), math.ceil(learners), *position.round(6).tolist()])
            if result is None:
                self.failures[misfit.failures.pop()] += 1
            return result

        return evaluate

    def judged(self, position: Array, learners: float) -> Outcome:
        sse = sum_of_squares(self.residuals(learners, "judge")(position))
        return self.outcome([Point(sse, position)])

    def outcome(self, points: list[Point]) -> Outcome:
        return Outcome(points=points, history=self.history, failures=self.failures)


def _seed(problem: Problem, *purpose: object) -> int:
    return int(random_key(problem.options.seed, *purpose) * 2**31)


def _spread(problem: Problem, count: int) -> Array:
    """The model's defaults, then Sobol points."""
    free = problem.space.free
    sobol = qmc.Sobol(len(free), rng=_seed(problem, "screen")).random_base2(count.bit_length())
    return np.vstack([[parameter.position(parameter.default) for parameter in free], sobol])[:count]


def _screen(positions: Array, problem: Problem) -> Outcome:
    evaluations = _Evaluations(problem)
    residuals = evaluations.residuals(SCREENING_LEARNERS * problem.options.learners, "search")
    return evaluations.outcome([Point(sum_of_squares(residuals(x)), x) for x in positions])


def _descend(stage: Stage, position: Array, name: tuple[int, int], problem: Problem) -> Outcome:
    evaluations, learners = _Evaluations(problem), stage.learners * problem.options.learners
    residuals, rng = (
        evaluations.residuals(learners, "search", *name),
        np.random.default_rng(_seed(problem, *name)),
    )
    position = descend(residuals, position, stage.radii, stage.rounds, rng)
    return evaluations.judged(position, min(8 * learners, judging_learners(problem)))


def _start(number: int, budget: int, rivals: bool, problem: Problem) -> Outcome:
    optimizer = optimizer_named(problem.options.optimizer)
    evaluations = _Evaluations(problem)
    residuals = evaluations.residuals(problem.options.learners, "search", number)
    size, seed = len(problem.space.free), _seed(problem, number)
    position, sse = optimizer(lambda x: sum_of_squares(residuals(x)), size, budget - rivals, seed)
    return (
        evaluations.judged(position, judging_learners(problem))
        if rivals
        else evaluations.outcome([Point(sse, position)])
    )
