"""A round runs everyone's filters once. It puts the particles where they lower Monte Carlo error the most."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, softmax

from fitkit.analyses.population.distribution import Moments
from fitkit.analyses.population.particles.integral import Sample, integrate, stage_lengths
from fitkit.analyses.population.particles.proposal import Guess, Prior
from fitkit.analyses.population.particles.scouting import needs_scouting, scouted
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array
from fitkit.errors import FATAL, FitError
from fitkit.runs.record import Packed, Record
from fitkit.runs.workers import Dispatcher
from fitkit.simd.lanes import SINGLE_WIDTH
from fitkit.simulation.failures import describe

FEWEST, MOST = 200, 50_000  # particles in one stage
TOGETHER = 9  # people in a unit of work
ENDS = 0.025, 0.975


class Round(NamedTuple):
    name: str  # which keys its random numbers
    effective: float  # the particles aimed at, for each person and filter
    most: float  # the particles allowed for that, on average
    power: float = 1  # of the likelihood
    filters: int = 1  # a likelihood that is to be reported has several, in double precision
    viewing: bool = True
    scouts: bool = False  # whether it first looks for new peaks


class Visit(Record):
    """What one round found of one person."""

    guess: Guess  # for the whole likelihood, whatever the round's power
    difficulty: Packed  # averaged over the recent rounds
    lengths: Packed  # of the stages
    logliks: Packed  # one from each filter
    moments: Moments
    places: Packed  # (3, free parameters): the posterior mean and 95% interval of each place in its range


class Visits(Record):
    each: list[Visit]


class Call(NamedTuple):
    person: int
    prior: Prior
    last: Visit | None
    sizes: Array | None


def units_in_round(problem: PopulationProblem) -> int:
    return -(-len(problem.people) // TOGETHER)


def hold(
    plan: Round,
    run: Dispatcher[PopulationProblem],
    vector: Array,
    last: Sequence[Visit] = (),
    only: Array | None = None,
) -> list[Visit]:
    """Visit everyone, or `only` some, under the population at `vector`. `last` is the round before."""
    problem = run.job.problem
    priors, sizes = problem.distribution.priors(vector), _allotted(plan, last, problem.effort)
    people = range(len(priors)) if only is None else only.tolist()
    calls = [
        Call(i, priors[i], last[i], sizes[i]) if last else Call(i, priors[i], None, None) for i in people
    ]
    # People are dealt out from the costliest down, so that workers finish together. No result depends on it.
    dealt = sorted(calls, key=lambda x: -(x.sizes @ x.last.lengths) if x.last else 0)
    count = len(calls) if only is not None else -(-len(calls) // (TOGETHER if plan.filters == 1 else 3))
    hands = [dealt[i::count] for i in range(count)]
    results = run.all([partial(_visit_each, plan, hand) for hand in hands], Visits)
    visits = {
        call.person: visit
        for hand, result in zip(hands, results, strict=True)
        for call, visit in zip(hand, result.each, strict=True)
    }
    return [visits[i] for i in people]


def _allotted(plan: Round, last: Sequence[Visit], effort: float) -> list[Array]:
    """The variance is Σ difficulty / particles, and the cost Σ trials × particles, whence the square root."""
    if not last:
        return []
    shares = [np.sqrt(x.difficulty / x.lengths) for x in last]
    cost = sum(share @ x.lengths for share, x in zip(shares, last, strict=True))
    scale = effort * min(
        plan.effective * cost / len(last), plan.most * sum(x.lengths.sum() for x in last) / cost
    )
    return [scale * share for share in shares]


def _visit_each(plan: Round, calls: list[Call], problem: PopulationProblem) -> Visits:
    try:
        return Visits(each=[_visit(plan, call, problem) for call in calls])
    except FATAL:
        raise
    except Exception as error:
        raise FitError(describe(error)) from None


def _visit(plan: Round, call: Call, problem: PopulationProblem) -> Visit:
    person, prior, last = problem.people[call.person], call.prior, call.last
    guess, rng = last.guess if last else Guess.flat(len(prior.sd)), person.rng(plan.name)
    peaks = guess.times(plan.power).peaks(prior)
    if plan.scouts and needs_scouting(person):
        peaks = scouted(peaks, person, prior, problem.effort, rng)
    lengths, room = stage_lengths(person), min(MOST, person.room)
    fewest = FEWEST * min(problem.effort, 1) * len(peaks.share)
    wanted = np.full(len(lengths), FEWEST * problem.effort) if call.sizes is None else call.sizes
    # Odd multiples of the vector width, so that successive rows do not compete for cache lines.
    sizes = (SINGLE_WIDTH * (wanted.clip(fewest, room).astype(int) // SINGLE_WIDTH | 1)).tolist()
    dtype = person.quick_type if plan.filters == 1 else np.float64
    samples = [
        integrate(person, prior, peaks, sizes, rng, plan.power, plan.viewing, dtype)
        for _ in range(plan.filters)
    ]
    pooled = _pooled(samples)
    places = ndtr(prior.mean + prior.sd * pooled.u)
    ends = (
        np.quantile(places, ENDS, axis=0, weights=pooled.weights, method="inverted_cdf")
        if plan.filters > 1 and places.size
        else places[[0, 0]]
    )
    # Every stage is taken to be a little hard, since a filter can be lucky.
    difficulty, trust = (
        pooled.difficulty.clip(0) + 0.1 * pooled.difficulty.mean() + 1,
        plan.filters / (plan.filters + 2),
    )
    return Visit(
        guess=Guess.of(peaks.improved(pooled.u, pooled.weights), prior).times(1 / plan.power),
        difficulty=trust * difficulty + (1 - trust) * last.difficulty if last else difficulty,
        lengths=lengths,
        logliks=np.array([x.loglik for x in samples]),
        moments=Moments.of(pooled),
        places=np.vstack([pooled.weights @ places, ends]),
    )


def _pooled(samples: list[Sample]) -> Sample:
    """Each filter's draws count by its likelihood, as if they were one filter's."""
    shares = softmax(np.fmax([x.loglik for x in samples], -1e300))
    weights = np.concatenate([share * x.weights for share, x in zip(shares, samples, strict=True)])
    difficulty = np.mean([x.difficulty for x in samples], axis=0)
    return Sample(np.nan, np.concatenate([x.u for x in samples]), weights, difficulty)
