"""The search for one model's parameters.

`auto` is a race. It screens Sobol points with few learners, descends from the best, and gives more learners
to ever fewer of them. If the last two do not agree, it holds further races, which add new starts and carry on
from the best so far, until two that began apart do agree. The other optimizers make a few independent starts.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy

from fitkit.analyses.group.problem import Searchable
from fitkit.analyses.group.searching.scoring import cohort_size
from fitkit.analyses.group.searching.starts import (
    Effort,
    Judges,
    Outcome,
    Point,
    descend_from,
    optimize,
    screen,
    seed_for,
)
from fitkit.arrays import Array, jackknife_error
from fitkit.runs.workers import Dispatcher

SCREENED, SCREENING_UNITS = 32, 4  # points for each parameter, and the units that share them
FEWEST_LEARNERS = 0.25  # as a multiple of --learners
STARTS, EVALUATIONS = 4, 150  # for the other optimizers: starts, and evaluations in each for each parameter
RING, NARROWEST_RING = (
    0.3,
    0.015,
)  # a last radius: times the root of the noise's share of the SSE, and at least
MEMORY = 20  # rounds, times that share
FURTHER_RACES = 3  # at most, unless --budget allows more


class Stage(NamedTuple):
    """One stage of a race, in which some starts each descend for some rounds."""

    starts: int
    rounds: int
    radii: tuple[float, float]  # of the first ring and, at most, of the last
    learners: float  # at most, as a multiple of --learners
    noise: float  # fewer learners will do if their noise is within this share of the SSE
    judges: tuple[int, int]  # the cohorts that judge its results, and their size as a multiple of its own

    def cost(self, size: int) -> int:
        return self.starts * (self.rounds * (size + 1) + 1)


RACE = (
    Stage(8, 10, (0.65, 0.4), FEWEST_LEARNERS, 1, (2, 4)),
    Stage(4, 28, (0.4, 0.18), 0.5, 0.03, (4, 6)),
    Stage(2, 24, (0.28, 0.09), 1.44, 0.01, (8, 3)),
)
# The race where people differ in pace and habit. Those parameters have one optimum, and their learners are
# stratified, so it takes fewer rounds and learners. Its SSE is mostly sampling error, so starts that end
# within a few percent of each other are equally good, and the verdict allows for all of them.
RACE_WITH_DIFFERENCES = (
    Stage(8, 7, (0.6, 0.35), 0.16, 1, (2, 4)),
    Stage(3, 20, (0.35, 0.18), 0.32, 0.03, (4, 4)),
    Stage(2, 14, (0.22, 0.1), 0.96, 0.01, (8, 2)),
)
AGREEMENT, AGREEMENT_WITH_DIFFERENCES = 0.01, 0.04  # of the best SSE
NEAR_DEFAULT = 0.3  # of the range: where those parameters start, if the default itself may be the truth
FURTHER_STARTS = 6, 2, 3  # in the stages of each further race


@dataclass(frozen=True)
class SearchPlan:
    budget: int  # the most evaluations
    usual_budget: int  # those that a search needs before it can be trusted
    screened: int = 0
    stages: tuple[Stage, ...] = ()
    starts: int = 0  # of another optimizer than `auto`
    agreement: float = AGREEMENT

    @classmethod
    def of(cls, problem: Searchable) -> "SearchPlan":
        size, options = len(problem.space.free), problem.options
        if not size:
            return cls(0, 0)
        if options.optimizer != "auto":
            budget = options.budget or STARTS * EVALUATIONS * size
            starts = min(max(budget // (EVALUATIONS * size // 2), 1), STARTS)
            return cls(budget, STARTS * EVALUATIONS * size, starts=starts)
        ordinary = sum(p.name in problem.space.ordinary for p in problem.space.free)
        race, agreement = (
            (RACE_WITH_DIFFERENCES, AGREEMENT_WITH_DIFFERENCES) if ordinary else (RACE, AGREEMENT)
        )
        screened = SCREENED * max(size - ordinary, 1)
        usual = screened + _cost(race, size)
        budget, stages = options.budget or usual + FURTHER_RACES * _cost(_further(race), size), []
        if budget >= usual:
            return cls(budget, usual, screened, race, agreement=agreement)
        for stage in race:  # a small budget cuts both how many starts there are and how far each goes
            starts = max(round(stage.starts * math.sqrt(budget / usual)), 1)
            rounds = (stage.cost(size) * budget // (usual * starts) - 1) // (size + 1)
            stages += [stage._replace(starts=starts, rounds=rounds)] if rounds > 1 else []
        return cls(budget, usual, budget - _cost(stages, size), tuple(stages), agreement=agreement)

    @property
    def cut_short(self) -> bool:
        return self.budget < self.usual_budget

    @property
    def units(self) -> int:
        return self.starts + min(self.screened, SCREENING_UNITS) + sum(stage.starts for stage in self.stages)


def _further(race: Sequence[Stage]) -> list[Stage]:
    return [stage._replace(starts=starts) for stage, starts in zip(race, FURTHER_STARTS, strict=True)]


def _cost(stages: Sequence[Stage], size: int) -> int:
    return sum(stage.cost(size) for stage in stages)


@dataclass
class Search:
    problem: Searchable
    run: Dispatcher[Any]
    plan: SearchPlan
    starts: list[Point] = field(default_factory=list)  # those that reached the end, best first
    others: list[Point] = field(
        default_factory=list
    )  # every descent's end, the latest first, to fall back on
    history: list[list[float]] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)

    @property
    def evaluations(self) -> int:
        return len(self.history)

    @property
    def agreeing(self) -> list[Point]:
        return [
            point
            for point in self.starts
            if self.plan.budget and point.agrees_with(self.starts[0], self.plan.agreement)
        ]

    @property
    def doubt(self) -> float:
        """How much lower the SSE might be: as much as the best start's lead, if no other agrees with it."""
        return self.starts[1].sse - self.starts[0].sse if len(self.starts) > 1 == len(self.agreeing) else 0

    @property
    def ends(self) -> list[tuple[Point, float]]:
        """Where each descent ended, and the most by which it may be worse than the best."""
        judged = [x for x in self.others if len(x.jackknife) > 1 and self.starts]
        excess = [x.sse + 2 * jackknife_error(x.jackknife) - self.starts[0].sse for x in judged]
        return [*((x, 0.0) for x in self.agreeing), *zip(judged, excess, strict=True)]

    def _best_of(self, units: Sequence[Callable[[Searchable], Outcome]]) -> list[Point]:
        outcomes = self.run.all(units, Outcome)
        for outcome in outcomes:
            self.history += outcome.history
            self.failures.update(outcome.failures)
        return _in_order([point for outcome in outcomes for point in outcome.points])

    def _learners(self, multiple: float) -> int:
        return math.ceil(multiple * self.problem.options.learners)

    def independent_starts(self) -> None:
        judges = Judges(4, cohort_size(self.problem)) if self.plan.starts > 1 else None
        shares = [len(range(i, self.plan.budget, self.plan.starts)) for i in range(self.plan.starts)]
        self.starts = self._best_of([partial(optimize, i, x, judges) for i, x in enumerate(shares)])

    def race(self, hints: Sequence[Array]) -> None:
        plan, size = self.plan, len(self.problem.space.free)
        shares = np.array_split(self._scattered(hints), min(plan.screened, SCREENING_UNITS))
        screened = self._best_of([partial(screen, x, self._learners(FEWEST_LEARNERS)) for x in shares])
        screened.sort(key=lambda point: not any((point.position == x).all() for x in hints))
        waiting = [point.model_copy(update={"origin": i}) for i, point in enumerate(screened)]
        if not plan.stages:
            self.starts, self.others = _in_order(waiting)[:1], _in_order(waiting)[1:4]
            return
        last = self._qualified(waiting, plan.stages)
        final = self._effort(plan.stages[-1], last)  # kept, so that all finalists meet the same judges
        self.starts = self._descents(last, final)
        del waiting[: plan.stages[0].starts]
        if plan.cut_short:
            return
        further = _further(plan.stages)
        while len(self.agreeing) < 2 and waiting and self.evaluations + _cost(further, size) <= plan.budget:
            entrants = [*self.starts[:2], *self._qualified(waiting, further)[:1]]
            ends = _in_order([*self.starts, *self._descents(entrants, final)])
            # Each origin keeps only its best end, or a start would agree with its own restart.
            self.starts = _in_order(list({point.origin: point for point in reversed(ends)}.values()))
            del waiting[: further[0].starts]

    def _scattered(self, hints: Sequence[Array]) -> Array:
        """The hints and the model's defaults, then Sobol points with the usual differences between people."""
        free, count = self.problem.space.free, self.plan.screened
        defaults = [] if self.problem.options.blind else [[p.position(p.default) for p in free]]
        sobol = scipy.stats.qmc.Sobol(len(free), seed=seed_for(self.problem, "screen"))
        points = sobol.random_base2(count.bit_length())
        if not all(p.name in self.problem.space.ordinary for p in free):
            for i, p in enumerate(free):
                if p.name in self.problem.space.ordinary:
                    near = NEAR_DEFAULT * (points[:, i] - 0.5) if self.problem.options.blind else 0
                    points[:, i] = p.position(p.default) + near
        return np.vstack([*hints, *defaults, points])[:count]

    def _qualified(self, points: list[Point], stages: Sequence[Stage]) -> list[Point]:
        """What comes through all but the last stage. On an easy surface, the first settles it."""
        for number, stage in enumerate(stages[:-1]):
            entrants = points[: stage.starts]
            easy = len(entrants) > 3 and entrants[-1].sse <= (1 + self.plan.agreement) * entrants[0].sse
            if number and easy and not self.plan.cut_short:
                break
            points = self._descents(entrants, self._effort(stage, entrants))
        return points[: stages[-1].starts]

    def _effort(self, stage: Stage, entrants: Sequence[Point]) -> Effort:
        """As few learners, as narrow a last ring and as short a memory as the best start's noise allows."""
        noise = entrants[0].noise / (entrants[0].sse + 1e-12) if entrants else 0
        learners = min(
            max(math.ceil(min(noise / stage.noise, 1e9)), self._learners(FEWEST_LEARNERS)),
            self._learners(stage.learners),
        )
        radii = stage.radii[0], min(max(RING * math.sqrt(noise / learners), NARROWEST_RING), stage.radii[1])
        memory = round(min(max(MEMORY * noise / learners, 3), max(stage.rounds / 5, 3)))
        return Effort(
            radii, stage.rounds, memory, learners, Judges(stage.judges[0], stage.judges[1] * learners)
        )

    def _descents(self, entrants: list[Point], effort: Effort) -> list[Point]:
        ends = self._best_of([partial(descend_from, point, effort, self.evaluations) for point in entrants])
        self.others = ends + (self.others or _in_order(entrants))
        return ends


def _in_order(points: Sequence[Point]) -> list[Point]:
    return sorted((point for point in points if point.sse < math.inf), key=lambda point: point.sse)


def search(problem: Searchable, run: Dispatcher[Any], hints: Sequence[Array] = ()) -> Search:
    """`hints` are points that are worth starting from, whatever the screening makes of them."""
    found = Search(problem, run, SearchPlan.of(problem))
    if not found.plan.budget:
        found.starts = [Point(position=np.empty(0), sse=math.nan)]
    elif found.plan.starts:
        found.independent_starts()
    else:
        found.race(hints)
    return found
