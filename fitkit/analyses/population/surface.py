"""The likelihood of any population, as a height against the fitted one's. It draws wherever it needs to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from fitkit.analyses.population.ascent import Quadratic, Step
from fitkit.analyses.population.filters import Plan, Round, run_round
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.search import TRUSTED, Peak
from fitkit.analyses.population.store import Point, Reweighted, Store
from fitkit.arrays import Array

MOST_DRAWN = 30  # the sum of the sizes of the rounds that one climb may take
ROUGHEST = 2  # a Monte Carlo error in log likelihood, beyond which a height says nothing
LONGEST = 2.5  # of a step, in the population's SDs
PRECISE = 0.25  # a climb that would end with a larger error first draws a large round there

# From the surface nearby, the point, and how long a step may be, to the next step, if one is needed.
Guide = Callable[[Quadratic, Point, float], Step | None]


def uphill(near: Quadratic, point: Point, reach: float) -> Step | None:
    step = near.step(near.gradient).within(min(reach, 1))
    return step if step.gain > near.negligible else None


@dataclass(eq=False)
class Surface:
    problem: PopulationProblem
    name: str  # which keys its random numbers
    peak: Peak
    rounds: list[Round]  # copies of a surface share this list
    top: Array  # the vector against which heights are measured
    places: Array  # those of the vector that may change

    @classmethod
    def of(cls, problem: PopulationProblem, name: str, peak: Peak, rounds: Sequence[Round]) -> "Surface":
        return cls(problem, name, peak, list(rounds), peak.vector, problem.distribution.estimated)

    def climb(self, vector: Array, guide: Guide = uphill) -> Point | None:
        """Step as the guide says. It gives None if the draws run out first, or if the search found no top.

        A step that turns back halves the reach of the next, which ends any swinging to and fro. A first round
        at a new place may be rough only because its proposals have yet to adapt, so it may get a second.
        """
        allowance, drawn_here, has_looked_closely = MOST_DRAWN, 0, False
        store, reach, last = self._store_at(vector), LONGEST, np.zeros(len(vector))
        for _ in range(3 * MOST_DRAWN if self.peak.arrived else 0):
            here = Reweighted(store, vector)
            is_trusted = drawn_here > 1 or self._has_enough_draws(here)
            if is_trusted:
                point = here.against(self._top)
                step = guide(Quadratic(here, self.places), point, reach) if reach > 0.01 else None
                if step:
                    reach = step.length / 2 if step.change @ last < 0 else min(1.2 * reach, LONGEST)
                    vector, last, drawn_here = vector + step.change, step.change, 0
                    store = self._store_at(vector) if step.length > 0.3 else store
                    continue
                if has_looked_closely or point.error < PRECISE:
                    return point
            if store is self._store_at(vector):  # so that no other rounds would serve better
                size = self.peak.size * (4 if is_trusted or drawn_here else 1)
                allowance -= size
                if allowance < 0 or self.peak.variance > ROUGHEST**2:
                    break
                self._draw(vector, size)
                reach, last = max(reach, 1), 0 * last
                drawn_here, has_looked_closely = drawn_here + 1, has_looked_closely or is_trusted
            store = self._store_at(vector)
        return None

    def _has_enough_draws(self, here: Reweighted) -> bool:
        """Whether its variance is not far above what a fresh round there would have."""
        usual, nearest = self.peak.variance, self.rounds[self._nearest(here.vector)[0]]
        return bool(here.variance < TRUSTED * np.clip(nearest.variance, usual, 2 * usual))

    def _draw(self, vector: Array, size: int) -> None:
        plan, nearest = Plan(f"{self.name}, round {len(self.rounds)}", size), self._nearest(vector)[0]
        self.rounds.append(run_round(self.problem, plan, vector, self.rounds[nearest].adaptations))

    def at(self, vector: Array) -> Reweighted:
        return Reweighted(self._store_at(vector), vector)

    @cached_property
    def _top(self) -> Reweighted:
        return self.at(self.top)

    @cached_property
    def summit(self) -> Point:
        return self._top.against(self._top)

    def _nearest(self, vector: Array) -> list[int]:
        """All the rounds, by how many effective draws they should have under this vector."""
        layout, theirs = self.problem.distribution.layout, np.transpose([x.vector for x in self.rounds])
        change = vector[:, None] - theirs
        in_sds = layout.to_means @ change / np.exp(layout.to_log_sds @ theirs)
        distances = (in_sds**2 + 2 * (layout.to_log_sds @ change) ** 2).sum(axis=1).mean(axis=0)
        return list((distances - np.log([x.size for x in self.rounds])).argsort(kind="stable"))

    def _store_at(self, vector: Array) -> Store:
        """Far rounds would add only time."""
        return self._store(*sorted(self._nearest(vector)[:3]))

    @cached_property
    def _store(self) -> Callable[..., Store]:
        distribution, rounds = self.problem.distribution, self.rounds
        return lru_cache(maxsize=4)(lambda *which: Store(distribution, [rounds[i] for i in which]))
