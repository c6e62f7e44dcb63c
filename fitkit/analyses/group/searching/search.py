"""The search for one model's parameters, by the plan of `plan.py`.

A race has converged when two starts that began apart agree on the SSE. Until then, further races bring in
new starts, for as long as those do better. A --budget makes them go on until it is spent.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fitkit.analyses.group.problem import Searchable
from fitkit.analyses.group.searching.plan import (
    SCREENING_JOBS,
    SearchPlan,
    Stage,
    evaluations_in,
)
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
from fitkit.optimize.descent import Descent
from fitkit.optimize.racing import latin_hypercube, race
from fitkit.runs.workers import Dispatcher

# Near a minimum the SSE rises with the square of the distance, so a descent can locate it only to within the
# root of the relative noise. Its last radius is this multiple of that root, but no less than the floor.
RADIUS_PER_ROOT_NOISE, SMALLEST_RADIUS = 0.3, 0.015
# A descent estimates its slopes from its recent rounds: the noisier, the more, up to a fifth of all.
ROUNDS_AVERAGED_PER_NOISE, FEWEST_ROUNDS_AVERAGED = 20, 3
# Pace and habit start at their defaults. A recovery study is `blind` to those, which may be the truth,
# so it scatters them over this share of their range.
SCATTER_AROUND_DEFAULT = 0.3
JUDGING_COHORTS = 4  # for independent starts
FALLBACKS = 3  # screened points to keep, in case the best one fails when it is scored


@dataclass
class Search:
    problem: Searchable
    run: Dispatcher[Any]
    plan: SearchPlan
    starts: list[Point] = field(default_factory=list)  # those that reached the last stage, best first
    others: list[Point] = field(
        default_factory=list
    )  # to fall back on: the latest ends, then screened points
    history: list[list[float]] = field(default_factory=list)  # as in `Outcome`
    failures: Counter[str] = field(default_factory=Counter)  # evaluations that failed, by their cause

    @property
    def evaluations(self) -> int:
        return len(self.history)

    @property
    def agreeing(self) -> list[Point]:
        """The best start, and those that agree with it. There are none if nothing was searched for."""
        if not self.plan.budget:
            return []
        return [x for x in self.starts if x.agrees_with(self.starts[0], self.plan.race.agreement)]

    @property
    def convergence_gap(self) -> float:
        """How much lower the SSE might be: as much as the best start's lead, if no other agrees with it."""
        if len(self.starts) < 2 or len(self.agreeing) != 1:
            return 0
        return self.starts[1].sse - self.starts[0].sse

    @property
    def ends(self) -> list[tuple[Point, float]]:
        """Where each descent ended, and its excess SSE plus two standard errors; that is 0 if it agrees."""
        ends = [(point, 0.0) for point in self.agreeing]
        for point in self.others:
            was_judged = len(point.jackknife) > 1
            if was_judged and self.starts:
                ends.append((point, point.sse + 2 * jackknife_error(point.jackknife) - self.starts[0].sse))
        return ends

    def independent_starts(self) -> None:
        """The budget is shared out evenly. A single start needs no judging."""
        count = self.plan.starts
        judges = Judges(JUDGING_COHORTS, cohort_size(self.problem)) if count > 1 else None
        budgets = [len(range(i, self.plan.budget, count)) for i in range(count)]
        self.starts = self._carry_out([partial(optimize, i, x, judges) for i, x in enumerate(budgets)])

    def races(self, hints: Sequence[Array]) -> None:
        plan, waiting = self.plan, self._screened(hints)
        self.others = _best_first(waiting)[: 1 + FALLBACKS]
        if not plan.stages:  # the budget allows only for screening
            self.starts = self.others[:1]
            return
        finalists = self._finalists(waiting, plan.stages)
        final_effort = self._effort(plan.stages[-1], finalists)  # for all races, so that all are judged alike
        self.starts = self._descend(finalists, final_effort)
        if not plan.cut_short:
            self._race_until_agreement(waiting[plan.stages[0].starts :], final_effort)

    def _can_afford(self, stages: Sequence[Stage]) -> bool:
        return self.evaluations + evaluations_in(stages, len(self.problem.space.free)) <= self.plan.budget

    def _race_until_agreement(self, waiting: list[Point], final_effort: Effort) -> None:
        """First the runner-up goes on, as it may only be slow. Then come new starts."""
        stages = self.plan.race.further
        if len(self.agreeing) < 2 and self._can_afford(stages[-1:]):
            self._carry_on(self.starts[1:2], final_effort)
        while len(self.agreeing) < 2 and waiting and self._can_afford(stages):
            leader = self.starts[:1]
            self._carry_on(self._finalists(waiting, stages), final_effort)
            waiting = waiting[stages[0].starts :]
            if leader and leader[0] is self.starts[0] and not self.problem.options.budget:
                break

    def _carry_on(self, finalists: list[Point], effort: Effort) -> None:
        """Each origin keeps only its best end, or a start would agree with its own continuation."""
        ends = _best_first([*self.starts, *self._descend(finalists, effort)])
        self.starts = _best_first({point.origin: point for point in reversed(ends)}.values())

    def _screened(self, hints: Sequence[Array]) -> list[Point]:
        """The points to start from, in their order of entry: the hints, and then the rest by their SSE."""
        batches = np.array_split(self._candidates(hints), min(self.plan.screened, SCREENING_JOBS))
        points = self._carry_out([partial(screen, x, self._learners(self.plan.race.fewest)) for x in batches])
        points.sort(key=lambda point: not any((point.position == hint).all() for hint in hints))
        return [point.model_copy(update={"origin": i}) for i, point in enumerate(points)]

    def _candidates(self, hints: Sequence[Array]) -> Array:
        """The hints, the model's defaults, and then points that are spread evenly over the ranges."""
        space, is_blind = self.problem.space, self.problem.options.blind
        defaults = np.array([p.position(p.default) for p in space.free])
        rng = np.random.default_rng(seed_for(self.problem, "screen"))
        points = latin_hypercube(len(space.free), self.plan.screened, rng)
        of_pace_and_habit = np.array([p.name in space.ordinary for p in space.free])
        if not of_pace_and_habit.all():
            scatter = SCATTER_AROUND_DEFAULT * (points - 0.5) if is_blind else 0
            points = np.where(of_pace_and_habit, defaults + scatter, points)
        known = hints if is_blind else [*hints, defaults]
        return np.vstack([*known, points])[: self.plan.screened]

    def _finalists(self, points: list[Point], stages: Sequence[Stage]) -> list[Point]:
        """Those that come through all but the last stage."""
        return race(points, stages[:-1], self._unless_close)[: stages[-1].starts]

    def _unless_close(self, entrants: list[Point], stage: Stage) -> list[Point]:
        are_close = len(entrants) > 2 and entrants[-1].sse < (1 + stage.close) * entrants[0].sse
        if are_close and not self.plan.cut_short:
            return entrants
        return self._descend(entrants, self._effort(stage, entrants))

    def _effort(self, stage: Stage, entrants: Sequence[Point]) -> Effort:
        """The least that the leading start's noise allows. Noise falls as 1 / learners."""
        noise_of_one = (
            entrants[0].noise / (entrants[0].sse + 1e-12) if entrants else 0
        )  # as a share of the SSE
        needed = math.ceil(min(noise_of_one / stage.noise, 1e9))  # unjudged points' noise is infinite
        fewest = self._learners(max(stage.fewest, self.plan.race.fewest))
        learners = min(max(needed, fewest), self._learners(stage.learners))
        noise = noise_of_one / learners

        first_radius, largest_last_radius = stage.radii
        last_radius = min(max(RADIUS_PER_ROOT_NOISE * math.sqrt(noise), SMALLEST_RADIUS), largest_last_radius)
        averaged = max(min(ROUNDS_AVERAGED_PER_NOISE * noise, stage.rounds / 5), FEWEST_ROUNDS_AVERAGED)
        cohorts, size = stage.judges
        radii, damping = (first_radius, last_radius), min(noise, stage.damping)
        descent = Descent(radii, stage.rounds, round(averaged), stage.rise, damping)
        return Effort(descent, learners, Judges(cohorts, size * learners))

    def _descend(self, entrants: list[Point], effort: Effort) -> list[Point]:
        ends = self._carry_out([partial(descend_from, point, effort, self.evaluations) for point in entrants])
        self.others = ends + self.others
        return ends

    def _carry_out(self, units: Sequence[Callable[[Searchable], Outcome]]) -> list[Point]:
        """Run some units of work side by side, keep account of them, and return their points."""
        outcomes = self.run.all(units, Outcome)
        for outcome in outcomes:
            self.history += outcome.history
            self.failures.update(outcome.failures)
        return _best_first(point for outcome in outcomes for point in outcome.points)

    def _learners(self, multiple: float) -> int:
        return math.ceil(multiple * self.problem.options.learners)


def _best_first(points: Iterable[Point]) -> list[Point]:
    """Those that failed are left out."""
    return sorted((point for point in points if point.sse < math.inf), key=lambda point: point.sse)


def search(problem: Searchable, run: Dispatcher[Any], hints: Sequence[Array] = ()) -> Search:
    """`hints` are points that are worth starting from, whatever the screening makes of them."""
    found = Search(problem, run, SearchPlan.of(problem))
    if not found.plan.budget:
        found.starts = [Point(position=np.empty(0), sse=math.nan)]
    elif found.plan.starts:
        found.independent_starts()
    else:
        found.races(hints)
    return found
