"""Runs everyone's particle filters once, under one population. That is a round.

Each round uses the last to adapt each person's proposal, and to put particles where they lower the Monte
Carlo error the most.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fitkit.analyses.population.particles.integral import PosteriorSample, integrate
from fitkit.analyses.population.particles.proposal import LikelihoodApproximation, Prior
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array
from fitkit.errors import FATAL, FitError
from fitkit.runs.record import Packed, Record
from fitkit.runs.workers import Dispatcher
from fitkit.simd.lanes import SINGLE_WIDTH
from fitkit.simulation.failures import describe

# A round of size 1 aims at this many effective particles for each person, but runs at most MOST_ON_AVERAGE.
EFFECTIVE, MOST_ON_AVERAGE = 200, 500
FEWEST, MOST = 200, 2**16 - SINGLE_WIDTH  # particles in one stage; a proposal has no more Sobol points
UNITS = 8  # of work in a round

# Where the filters run: on a job's workers, or here, as within a unit of work.
Runner = Dispatcher[PopulationProblem] | PopulationProblem


class Plan(NamedTuple):
    name: str  # which keys the round's random numbers
    size: float = 1  # the factor on its particles
    power: float = 1  # of the likelihood
    filters: int = 1  # independent ones for each person. Several give a likelihood to report, and no draws
    viewing: bool = True


class Adaptation(Record):
    """What the rounds so far have learned about where one person needs particles."""

    likelihood: LikelihoodApproximation  # to the whole of it, whatever the round's power
    unit_variance: Packed  # for each stage, as in `PosteriorSample`, averaged over the recent rounds


class Draws(Record):
    """One person's part of a round: weighted draws from their posterior."""

    adaptation: Adaptation
    logliks: Packed  # one from each filter
    z: Packed  # (coordinates, draws), with rows of zeros as in `Layout`
    weights: Packed  # which sum to 1, on average
    in_first_half: Packed


class SomeDraws(Record):
    each: list[Draws]


class Round(Record):
    size: float
    vector: Packed
    people: list[Draws]

    @cached_property
    def variance(self) -> float:
        """That of the log likelihood, as `Reweighted` reckons it."""
        return sum(float(x.weights @ x.weights) for x in self.people)

    @property
    def adaptations(self) -> list[Adaptation]:
        return [x.adaptation for x in self.people]


class Request(NamedTuple):
    """All that a worker needs to filter one person."""

    person: int
    prior: Prior
    previous: Adaptation | None
    particles: Array  # for each stage


def problem_of(runner: Runner) -> PopulationProblem:
    return runner.job.problem if isinstance(runner, Dispatcher) else runner


def run_round(
    runner: Runner, plan: Plan, vector: Array, previous: Sequence[Adaptation] = (), only: Array | None = None
) -> Round:
    """Filter everyone, or `only` some people, under the population that `vector` describes."""
    problem = problem_of(runner)
    priors, particles = problem.distribution.priors(vector), _allocated(problem, plan, previous)
    people = range(len(priors)) if only is None else only.tolist()
    requests = [Request(i, priors[i], previous[i] if previous else None, particles[i]) for i in people]
    if not isinstance(runner, Dispatcher):
        return Round(size=plan.size, vector=vector, people=_filter_each(plan, requests, problem).each)

    # Costly people are spread over the units, so that workers finish together. No result depends on it.
    requests.sort(key=lambda x: -x.particles @ problem.stage_lengths[x.person])
    units = [requests[i::UNITS] for i in range(min(UNITS, len(requests)))]
    results = runner.all([partial(_filter_each, plan, unit) for unit in units], SomeDraws, saving_after=1)
    found = {
        request.person: draws
        for unit, result in zip(units, results, strict=True)
        for request, draws in zip(unit, result.each, strict=True)
    }
    return Round(size=plan.size, vector=vector, people=[found[i] for i in people])


def _allocated(problem: PopulationProblem, plan: Plan, previous: Sequence[Adaptation]) -> list[Array]:
    """Each person's particles in each stage, by Neyman's allocation.

    The variance is Σ unit_variance / particles, and the cost is Σ trials × particles. For a given cost, the
    variance is least when particles are proportional to √(unit_variance / trials).
    """
    lengths = problem.stage_lengths
    if not previous:
        return [np.full(len(x), FEWEST * problem.effort) for x in lengths]
    proportions = [np.sqrt(x.unit_variance / own) for x, own in zip(previous, lengths, strict=True)]
    # Scaling these proportions by s gives a cost of s × total, and a variance of total / s.
    total = math.fsum(map(np.dot, proportions, lengths))
    needed, affordable = EFFECTIVE * total / len(lengths), MOST_ON_AVERAGE * sum(map(sum, lengths)) / total
    return [problem.effort * plan.size * min(needed, affordable) * own for own in proportions]


def _filter_each(plan: Plan, requests: list[Request], problem: PopulationProblem) -> SomeDraws:
    try:
        return SomeDraws(each=[_filter(plan, request, problem) for request in requests])
    except (*FATAL, FitError):
        raise
    except Exception as error:
        raise FitError(describe(error)) from None


def _filter(plan: Plan, request: Request, problem: PopulationProblem) -> Draws:
    person, own, previous = problem.people[request.person], request.prior, request.previous
    prior = own.with_luck(problem.luck * len(person.person.tasks))
    likelihood = previous.likelihood if previous else LikelihoodApproximation.flat(len(prior.sd))
    proposal, rng = likelihood.proposal(prior, plan.power), person.rng(plan.name)
    sizes = in_vectors(request.particles.clip(FEWEST * min(problem.effort, 1), min(MOST, person.room)))
    is_reported = plan.filters > 1
    dtype = np.float64 if is_reported else person.quick_type
    samples = [
        integrate(person, prior, proposal, sizes, rng, plan.power, plan.viewing, dtype)
        for _ in range(plan.filters)
    ]

    pooled = _pooled(samples)
    adaptation = Adaptation(
        likelihood=LikelihoodApproximation.of(proposal.adapted(pooled.u, pooled.weights), prior, plan.power),
        unit_variance=_smoothed(pooled.unit_variance, previous),
    )
    logliks, weights = np.array([x.loglik for x in samples]), _thinned(pooled.weights, rng).astype(np.float32)
    if np.isfinite(logliks).sum() < min(plan.filters, 2) and plan.power == 1:
        raise FitError(f"the model found the data of subject {person.person.name} impossible")
    kept = np.flatnonzero(weights * (not is_reported))
    z = np.zeros((problem.distribution.layout.to_means.shape[1], len(kept)), np.float32)
    z[: len(own.sd)] = own.mean[:, None] + own.sd[:, None] * pooled.u.T[: len(own.sd)].take(kept, axis=1)
    return Draws(
        adaptation=adaptation,
        logliks=logliks,
        z=z,
        weights=weights[kept],
        in_first_half=pooled.in_first_half[kept],
    )


def in_vectors(particles: Array) -> list[int]:
    """Rounded to odd multiples of the vector width, so that rows do not compete for cache lines."""
    vectors = particles.astype(int) // SINGLE_WIDTH
    return [SINGLE_WIDTH * (count | 1) for count in vectors.tolist()]


def _pooled(samples: list[PosteriorSample]) -> PosteriorSample:
    """Each filter's draws count by its likelihood, as if all were one filter's."""
    if len(samples) == 1:
        return samples[0]
    shares = softmax(np.fmax([x.loglik for x in samples], -1e300))
    weights = np.concatenate([share * x.weights for share, x in zip(shares, samples, strict=True)])
    unit_variance = np.mean([x.unit_variance for x in samples], axis=0)
    u, halves = np.concatenate([x.u for x in samples]), np.concatenate([x.in_first_half for x in samples])
    return PosteriorSample(np.nan, u, weights, halves, unit_variance)


def _thinned(weights: Array, rng: np.random.Generator) -> Array:
    """Where few draws are effective, most of the light ones get no weight, so that they need not be stored.

    Each is kept in proportion to its weight, and then stands for the others (Fearnhead & Clifford, 2003).
    """
    light = weights @ weights / 5 - 0.5 / len(weights)
    return np.where(weights > light * rng.random(len(weights)), np.maximum(weights, light), 0)


def _smoothed(unit_variance: Array, previous: Adaptation | None) -> Array:
    """A filter can be lucky, so earlier rounds count as two more filters.

    Every stage also gets a tenth of the mean, and at least what equal weights would give.
    """
    cautious: Array = unit_variance.clip(0) + 0.1 * unit_variance.mean() + 1
    return (cautious + 2 * previous.unit_variance) / 3 if previous else cautious
