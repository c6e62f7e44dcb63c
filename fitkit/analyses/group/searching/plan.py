"""How a search will spend its evaluations.

`auto` is a race, whose later stages have more learners. After a change to any number here, run
`studies/speed/reliability.py`, which says how often a search finds the best fit.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fitkit.analyses.group.problem import Searchable

SCREENING_JOBS = 4  # screening is split into this many, which can run side by side
FURTHER_RACES = 3  # at most, unless --budget allows more

# The other optimizers make a few independent starts.
MOST_STARTS = 4
EVALUATIONS_PER_PARAMETER = 150  # in each start


class Stage(NamedTuple):
    """Some starts, which each descend for some rounds. A round tries points at one radius around a start."""

    starts: int
    rounds: int
    radii: tuple[float, float]  # in the first round and, at most, in the last; a parameter's range is 1
    learners: float  # at most, as a multiple of --learners
    noise: float  # fewer learners will do if their noise is within this share of the SSE
    judges: tuple[int, int]  # the fresh cohorts that compare its results, and their size over its own
    rise: float = 0.5  # as in `Descent`
    damping: float = 0  # the same, but it is never more than the noise
    fewest: float = 0  # learners, where that is more than the race's own
    close: float = 0  # it is skipped if its entrants' SSEs are all within this share of each other

    def evaluations(self, parameters: int) -> int:
        """A round takes one more than there are parameters, and judging counts as one."""
        return self.starts * (self.rounds * (parameters + 1) + 1)


class Race(NamedTuple):
    screened: int  # points for each parameter
    fewest: float  # learners, as a multiple of --learners. Screening has these
    stages: tuple[Stage, ...]
    further_starts: tuple[int, ...]  # by stage, in a further race
    agreement: float  # two starts agree if their SSEs are within this share of each other

    @property
    def further(self) -> list[Stage]:
        return [x._replace(starts=n) for x, n in zip(self.stages, self.further_starts, strict=True)]


PLAIN_RACE = Race(
    screened=32,
    fewest=0.25,
    stages=(
        Stage(8, rounds=10, radii=(0.65, 0.4), learners=0.25, noise=1, judges=(2, 4)),
        Stage(4, rounds=28, radii=(0.4, 0.18), learners=0.5, noise=0.03, judges=(4, 6), close=0.01),
        Stage(2, rounds=24, radii=(0.28, 0.09), learners=1.44, noise=0.01, judges=(8, 3)),
    ),
    further_starts=(6, 2, 1),
    agreement=0.01,
)
# By default, simulated people differ in their pace of learning and their habits of looking. The parameters
# for that, which a space calls `ordinary`, have one optimum, and learners are spread evenly over their range,
# so the race takes fewer rounds and learners, in wider rings. The SSE is then mostly sampling error, so
# starts that end within a few percent of each other are equally good, and the verdict allows for all of them.
# The last stage takes more learners where a model fits so well that their noise would hide what is left.
RACE_WITH_DIFFERENCES = Race(
    screened=24,
    fewest=0.16,
    stages=(
        Stage(10, rounds=5, radii=(0.6, 0.35), learners=0.16, noise=1, judges=(2, 4), rise=2),
        Stage(5, rounds=5, radii=(0.35, 0.28), learners=0.32, noise=0.03, judges=(4, 3), rise=2),
        Stage(
            3, rounds=8, radii=(0.28, 0.18), learners=0.32, noise=0.03, judges=(4, 3), rise=1.5, close=0.06
        ),
        Stage(
            2, 10, radii=(0.2, 0.1), learners=1.5, fewest=0.54, noise=0.4, judges=(8, 2), rise=1, damping=0.01
        ),
    ),
    further_starts=(4, 2, 1, 1),
    agreement=0.06,
)


@dataclass(frozen=True)
class SearchPlan:
    budget: int  # the most evaluations
    usual_budget: int  # those that a search needs before it can be trusted
    screened: int = 0
    stages: tuple[Stage, ...] = ()
    starts: int = 0  # of another optimizer than `auto`
    race: Race = PLAIN_RACE  # before any budget scaled it down

    @classmethod
    def of(cls, problem: Searchable) -> "SearchPlan":
        parameters, options = len(problem.space.free), problem.options
        if not parameters:
            return cls(0, 0)
        if options.optimizer != "auto":
            per_start = EVALUATIONS_PER_PARAMETER * parameters
            budget = options.budget or MOST_STARTS * per_start
            affordable = budget // (per_start // 2)  # no start gets less than half of its usual share
            return cls(budget, MOST_STARTS * per_start, starts=min(max(affordable, 1), MOST_STARTS))

        of_pace_and_habit = sum(p.name in problem.space.ordinary for p in problem.space.free)
        race = RACE_WITH_DIFFERENCES if of_pace_and_habit else PLAIN_RACE
        stages, screened = race.stages, race.screened * max(parameters - of_pace_and_habit, 1)
        usual = screened + evaluations_in(stages, parameters)
        budget = options.budget or usual + FURTHER_RACES * evaluations_in(race.further, parameters)
        if budget < usual:
            stages = _scaled_down(stages, parameters, budget, usual)
            screened = budget - evaluations_in(stages, parameters)
        return cls(budget, usual, screened, stages, race=race)

    @property
    def cut_short(self) -> bool:
        return self.budget < self.usual_budget

    @property
    def units(self) -> int:
        """The pieces of work in its first race, for the progress bar."""
        return self.starts + min(self.screened, SCREENING_JOBS) + sum(x.starts for x in self.stages)


def evaluations_in(stages: Sequence[Stage], parameters: int) -> int:
    return sum(stage.evaluations(parameters) for stage in stages)


def _scaled_down(stages: Sequence[Stage], parameters: int, budget: int, needed: int) -> tuple[Stage, ...]:
    """A small budget cuts the starts and their rounds alike.

    A stage with under two rounds is left out. Whatever a stage does not spend goes to the next.
    """
    smaller, unspent = [], 0
    for stage in stages:
        starts = max(round(stage.starts * math.sqrt(budget / needed)), 1)
        unspent += stage.evaluations(parameters) * budget // needed
        rounds = (unspent // starts - 1) // (parameters + 1)
        if rounds > 1:
            smaller.append(stage._replace(starts=starts, rounds=rounds))
            unspent -= smaller[-1].evaluations(parameters)
    return tuple(smaller)
