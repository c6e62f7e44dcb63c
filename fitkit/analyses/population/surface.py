"""The likelihood of any population, as a height against the fitted one's. It draws wherever it needs to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from fitkit.analyses.population.ascent import ROUGH, TRUSTED, Term, ascend
from fitkit.analyses.population.filters import Plan, Round, run_round
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.search import Peak
from fitkit.analyses.population.store import Point, Reweighted, Store
from fitkit.arrays import Array

MOST_DRAWN = 40  # the sum of the sizes of the rounds that the search for one end or one peak may take


@dataclass(eq=False)
class Surface:
    problem: PopulationProblem
    name: str  # which keys its random numbers
    peak: Peak
    rounds: list[Round]  # the large one first. Copies of a surface share this list
    top: Array  # the vector against which heights are measured
    places: Array  # those of the vector that may change
    at_top: frozenset[int] = frozenset([0])  # the rounds that every store has
    allowance: float = MOST_DRAWN  # what is left of that

    @classmethod
    def of(cls, problem: PopulationProblem, name: str, peak: Peak, rounds: Sequence[Round]) -> "Surface":
        return cls(problem, name, peak, list(rounds), peak.vector, problem.distribution.estimated)

    def nearest(self, vector: Array) -> list[int]:
        """All the rounds, by how far people's means and log SDs in them are from those under this vector."""
        layout, theirs = self.problem.distribution.layout, np.transpose([x.vector for x in self.rounds])
        change = vector[:, None] - theirs
        in_sds = layout.to_means @ change / np.exp(layout.to_log_sds @ theirs)
        distances = (in_sds**2 + 2 * (layout.to_log_sds @ change) ** 2).sum(axis=(0, 1))
        return list(distances.argsort(kind="stable"))

    def store_at(self, vector: Array) -> Store:
        """Far rounds would add only time."""
        return self._store(*sorted({*self.at_top, *self.nearest(vector)[:2]}))

    @cached_property
    def _store(self) -> Callable[..., Store]:
        distribution, rounds = self.problem.distribution, self.rounds
        return lru_cache(maxsize=4)(lambda *which: Store(distribution, [rounds[i] for i in which]))

    def climb(self, vector: Array, *terms: Term, enough: float = np.inf) -> Reweighted | None:
        """To the nearest peak, or until its height may be `enough`. None if the allowance runs out first."""
        store, size = self.store_at(vector), 2 if self.peak.size < 4 else 4
        usual_variance = self.peak.variance * self.peak.size / size
        for _ in range(2 * MOST_DRAWN if self.peak.arrived else 0):  # or there is no top to measure against
            nearest = self.rounds[self.nearest(vector)[0]]
            fresh_variance = float(np.clip(nearest.variance, usual_variance, 2 * usual_variance))
            end, is_trusted, gain, noise = ascend(store, vector, self.places, fresh_variance, *terms)
            vector = end.vector
            if is_trusted:
                if gain < noise / 2 or self.point(end).at_most > enough:
                    return end
                continue
            if self.at(vector).variance > TRUSTED * fresh_variance / 2:  # even on the rounds nearest to it
                if self.allowance < size or self.peak.variance > TRUSTED * ROUGH**2:  # too rough to mend
                    break
                self.allowance -= size
                plan = Plan(f"{self.name}, round {len(self.rounds)}", size)
                self.rounds.append(run_round(self.problem, plan, vector, nearest.adaptations))
            store = self.store_at(vector)
        return None

    def at(self, vector: Array) -> Reweighted:
        return Reweighted(self.store_at(vector), vector)

    def point(self, here: Reweighted) -> Point:
        """The top is measured on the same draws, so that near it their errors cancel."""
        return here.against(Reweighted(here.store, self.top))

    def around(self, top: Array) -> "Surface":
        """The same surface, with heights against another top."""
        return replace(self, top=top, at_top=self.at_top | {self.nearest(top)[0]})
