"""Maximises the marginal likelihood of a population, from two starts.

The first rounds see the likelihood raised to a small power, so that each person's proposal can find their
posterior. Each search then draws a round and goes uphill on its latest rounds, in turn. The better of the two
is finished on one large round, which the profiles then share.
"""

import math
from functools import partial

import numpy as np
from scipy.special import ndtri

from fitkit.analyses.population.ascent import ascend
from fitkit.analyses.population.distribution import Distribution
from fitkit.analyses.population.filters import Adaptation, Plan, Round, Runner, run_round
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.store import Point, Reweighted, Store
from fitkit.arrays import Array
from fitkit.gaze.protocol import PREFIX
from fitkit.runs.record import Numbers, Record
from fitkit.runs.workers import Dispatcher

POWERS = 0.05, 0.12, 0.25, 0.5, 0.7  # of the likelihood, in the rounds before the first step
# What each start adds to the z of the model's own parameters, and its SDs. A wide population finds the people
# who are unlike the rest, but it drifts to wherever a ridge is broadest, and a narrow one does not.
STARTS = (0.7, 1), (0, 0.3)
MOST_SEARCHED = 300  # the sum of the sizes of one search's rounds
WINDOW = 4  # the rounds in each of the two stretches that it compares
PRECISE, LARGEST = 0.6, 8  # rounds grow until their variance is below the first, or their size is the second
NARROWING = 0.8  # the least factor on an SD in each round, since the means of a narrow population hardly move
SHARED_SD = 0.05  # a shared parameter is the limit of a small SD. Scoring takes it to 0


class Peak(Record):
    """Where a search ended, and what it takes to draw its last round again."""

    vector: Numbers
    gain: float  # in its last round
    arrived: bool
    size: int  # of its last rounds
    variance: float  # of the log likelihood, in such a round
    centre: Numbers  # the vector under which that round was drawn
    adaptations: list[Adaptation]

    def large_round(self, run: Runner) -> Round:
        return run_round(run, Plan("large", max(LARGEST, 2 * self.size)), self.centre, self.adaptations)


def maximise(run: Dispatcher[PopulationProblem]) -> tuple[Peak, Reweighted, Point]:
    """The higher peak, its large round under that population, and where the other search ended."""
    problem, adaptations = run.job.problem, list[Adaptation]()
    for power in POWERS:
        plan = Plan(f"power {power}", size=0.5, power=power)
        adaptations = run_round(run, plan, start_of(problem), adaptations).adaptations
    ends = run.side_by_side([partial(_search, i, adaptations) for i in range(len(STARTS))])
    (_, rival), (peak, best) = sorted(ends, key=lambda x: x[1].loglik)

    store = Store(problem.distribution, [peak.large_round(run)])
    last = ascend(store, peak.centre, problem.distribution.estimated, peak.variance)
    top = last.end if last.is_trusted else Reweighted(store, peak.centre)  # or it chased a few lucky draws
    return peak.model_copy(update={"vector": top.vector, "gain": last.gain}), top, rival.against(best)


def start_of(problem: PopulationProblem, shift: float = 0, sd: float = 1) -> Array:
    """A population drawn a little towards the model's defaults."""
    distribution, count = problem.distribution, len(problem.free)
    vector = np.zeros(distribution.size)
    vector[distribution.log_sds] = np.log(sd)
    vector[distribution.log_sds][count:] = np.log(0.3)  # people differ less between their own tasks
    if not problem.options.blind:
        vector[:count] = ndtri([0.1 + 0.8 * p.position(p.default) for p in problem.free])
    vector[:count] += [0 if p.name.startswith(PREFIX) else shift for p in problem.free]
    vector[:count][distribution.is_unit] = 0
    return vector


def _search(
    number: int, adaptations: list[Adaptation], run: Dispatcher[PopulationProblem]
) -> tuple[Peak, Reweighted]:
    """It draws a round, and goes uphill on the last two, in turn, until a step gains next to nothing.

    Where rounds are too rough for that, it goes by their own likelihoods, which earlier steps do not flatter.
    When those stop rising, only noise is being fitted, and the rounds double in size. It then ends at the
    mean of its last steps, which evens out that noise (Polyak & Juditsky, 1992).
    """
    problem, distribution = run.job.problem, run.job.problem.distribution
    vector = start = start_of(problem, *STARTS[number])
    rounds, path, logliks, size, arrived = list[Round](), list[Array](), list[float](), 1, False
    allowance = math.inf if problem.options.budget else MOST_SEARCHED
    for done in range(problem.options.budget or MOST_SEARCHED):
        if (allowance := allowance - size) < 0:
            break
        latest = run_round(run, Plan(f"start {number}, round {done}", size), vector, adaptations)
        rounds, adaptations = [*rounds[-1:], latest], latest.adaptations
        store = Store(distribution, rounds)
        end, is_trusted, gain, _ = ascend(store, vector, distribution.estimated, latest.variance, boldness=2)
        path.append(vector := _narrowed(distribution, end.vector, start + (done + 1) * np.log(NARROWING)))
        logliks.append(sum(x.logliks[0] for x in latest.people))
        if (vector != end.vector).any():
            continue
        is_precise = latest.variance * min(problem.effort, 1) < PRECISE
        if arrived := is_precise and size == 1 and is_trusted and gain < latest.variance:
            break
        rise = (
            np.mean(logliks[-WINDOW:]) - np.mean(logliks[:-WINDOW][-WINDOW:])
            if logliks[2 * WINDOW - 1 :]
            else np.inf
        )
        if rise < 0.5:
            if arrived := is_precise or size == LARGEST:
                vector = np.mean(path[-WINDOW:], axis=0)
                break
            size, logliks = 2 * size, []
    return Peak(
        vector=vector, gain=gain, arrived=bool(arrived), size=int(latest.size), variance=latest.variance,
        centre=vector, adaptations=adaptations,
    ), end  # fmt: skip


def _narrowed(distribution: Distribution, vector: Array, least: Array) -> Array:
    """No log SD is below the `least`, and those of shared parameters follow it down to SHARED_SD."""
    narrowed, sds, shared = vector.copy(), distribution.log_sds, distribution.shared_sds
    narrowed[sds] = np.maximum(vector[sds], least[sds])
    narrowed[shared] = np.maximum(least[shared], np.log(SHARED_SD))
    return narrowed
