"""Maximises the marginal likelihood of a population, from two starts.

The first rounds see the likelihood raised to a small power, so that each person's proposal can find their
posterior. Each search then draws a round and goes uphill on it, in turn. The better of the two
is finished on one large round.
"""

from functools import partial

import numpy as np
from scipy.special import ndtri

from fitkit.analyses.population.ascent import Quadratic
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
MOST_SEARCHED = 400  # the sum of the sizes of one search's rounds
WINDOW = 4, 10  # the rounds in each of the two stretches that it compares: more, the rougher they are
TRUSTED = 2.5  # times the variance of a fresh round, up to which a store serves
MOMENTUM = 0.8  # the share of a step that the next one repeats, where rounds are roughest
SMOOTH, LARGEST = 0.6, 4  # rounds grow until their variance is below the first, or their size is the second
NARROWING = 0.8  # the least factor on an SD in a smooth round: the means of a narrow population hardly move
SHARED_SD = 0.05  # a shared parameter is the limit of a small SD. Scoring takes it to 0


class Peak(Record):
    """Where a search ended, and what it takes to draw more rounds there."""

    vector: Numbers
    loglik: float  # as far as the search could tell
    gain: float  # in its last round
    arrived: bool
    size: int  # of its last rounds
    variance: float  # of the log likelihood, in such a round
    adaptations: list[Adaptation]

    def large_round(self, run: Runner, name: str = "top") -> Round:
        """Draws flatter a peak that was fitted to them, so heights are measured on others."""
        return run_round(run, Plan(name, 4 * max(2, self.size)), self.vector, self.adaptations)


def maximise(run: Dispatcher[PopulationProblem]) -> tuple[Peak, Reweighted, Point]:
    """The higher peak, its last round under that population, and where the other search ended."""
    problem, adaptations = run.job.problem, list[Adaptation]()
    for power in POWERS:
        plan = Plan(f"power {power}", size=0.5, power=power)
        adaptations = run_round(run, plan, start_of(problem), adaptations).adaptations
    ends = run.side_by_side([partial(_search, i, adaptations) for i in range(len(STARTS))])
    (other, there), (peak, _) = sorted(ends, key=lambda x: x[0].loglik)
    top, gain = _ascend(Store(problem.distribution, [peak.large_round(run, "last")]), TRUSTED / 2)
    rival = there.against(top).model_copy(update={"height": other.loglik - peak.loglik})
    return peak.model_copy(update={"vector": top.vector, "gain": gain}), top, rival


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
    """It draws a round, and goes uphill on it, in turn, until a step gains next to nothing.

    Where rounds are too rough for that, steps are short, and momentum adds up what they have in common. The
    search then goes by the rounds' own likelihoods, which earlier steps do not flatter. When those stop
    rising, the rounds double in size. It ends at the mean of its last steps (Polyak & Juditsky, 1992).
    """
    problem, distribution = run.job.problem, run.job.problem.distribution
    least = start_of(problem, *STARTS[number])
    path, logliks, size, allowance = [least, least], list[float](), 1, problem.options.budget or MOST_SEARCHED
    while True:
        latest = run_round(run, Plan(f"start {number}, round {len(path)}", size), path[-1], adaptations)
        (end, gain), variance = _ascend(Store(distribution, [latest])), latest.variance
        least = least + np.log(NARROWING) * min(1, 2 * size / variance)
        ahead = end.vector + MOMENTUM * variance / (1 + variance) * (path[-1] - path[-2])
        vector, is_held = _narrowed(distribution, ahead, least)
        path, adaptations = [*path, vector], latest.adaptations
        logliks.append(sum(x.logliks[0] for x in latest.people))

        window, is_smooth = int(np.clip(variance, *WINDOW)), variance * min(problem.effort, 1) < SMOOTH
        level = float(np.mean(logliks[-window:]))
        is_level = len(logliks) >= 2 * window and level < np.mean(logliks[-2 * window : -window]) + 0.5
        is_at_top = is_smooth and size == 1 and gain < variance
        may_grow = not is_smooth and size < LARGEST
        arrived = not is_held and (is_at_top or (is_level and not may_grow))
        allowance -= 1 if problem.options.budget else size
        if arrived or allowance <= 0:
            break
        if is_level and may_grow:
            size, logliks = 2 * size, []
    vector, level = (end.vector, end.loglik) if is_at_top else (np.mean(path[-window:], axis=0), level)
    return Peak(
        vector=vector, loglik=level, gain=gain, arrived=bool(arrived), size=size, variance=variance,
        adaptations=adaptations,
    ), end  # fmt: skip


def _ascend(store: Store, trusted: float = TRUSTED) -> tuple[Reweighted, float]:
    """From where its one round was drawn, until its variance has grown `trusted` times, with the gain."""
    here, gain = Reweighted(store, store.rounds[0].vector), 0.0
    while store.distribution.size and here.variance < trusted * store.rounds[0].variance:
        near = Quadratic(here, store.distribution.estimated)
        step = near.step(near.gradient)
        here, gain = Reweighted(store, here.vector + step.within(1).change), gain + step.gain
        if step.gain < 2 * near.negligible or here.variance > 1:
            break
    return here, gain


def _narrowed(distribution: Distribution, vector: Array, least: Array) -> tuple[Array, bool]:
    """No log SD is below the `least`, and those of shared parameters follow it down to SHARED_SD.

    It also says whether any is still held up by that.
    """
    narrowed, sds, shared = vector.copy(), distribution.log_sds, distribution.shared_sds
    narrowed[sds] = np.maximum(vector[sds], least[sds])
    narrowed[shared] = np.maximum(least[shared], np.log(SHARED_SD))
    return narrowed, bool((narrowed[sds] == least[sds]).any())
