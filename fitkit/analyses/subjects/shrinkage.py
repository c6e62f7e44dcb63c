"""Empirical Bayes: a distribution of parameters over people, and each person's estimates under it.

A parameter's place along its range, from 0 to 1, is Φ(z), and the z are independent normals over people.
Their means and SDs are fitted by Monte Carlo EM. The E step runs chains for each person that move by
differential evolution (ter Braak, 2006), so it needs no smooth or bell-shaped likelihood.
"""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fitkit.arrays import Array
from fitkit.errors import successes
from fitkit.likelihood.problem import PersonProblem
from fitkit.runs.cache import digest
from fitkit.runs.record import Numbers, Record
from fitkit.runs.workers import Dispatcher, Job, Workers

ROUNDS, KEPT = 30, 10  # of EM, and the last of them, which are averaged
CHAINS, SWEEPS = {False: 64, True: 16}, {False: 10, True: 8}  # by whether the likelihood is noisy
TOGETHER = 6  # people in a unit of work


class Chains(Record):
    each: list[Numbers]  # for each person: (chains, free parameters), as z


class Shrunk(Record):
    population: dict[str, tuple[float, float]]  # each parameter's mean and SD of z
    params: list[dict[str, float]]  # each person's posterior means


Estimates = list[
    tuple[PersonProblem, dict[str, float]]
]  # one model's problems, each with its most likely parameters


def shrink_each(models: Sequence[Estimates], workers: Workers) -> list[Shrunk]:
    def job(people: Estimates) -> Job[Estimates]:
        space, key = people[0][0].space, digest([problem.key for problem, _ in people])
        return Job(people, space.model, space.label, key, ROUNDS * -(-len(people) // TOGETHER), "populations")

    return successes(workers.complete(list(map(job, models)), _shrink, Shrunk))


def _shrink(job: Job[Estimates], run: Dispatcher[Estimates]) -> Shrunk:
    problems, estimates = zip(*job.problem, strict=True)
    names = [[p.name for p in problem.space.free] for problem in problems]
    prior = pd.DataFrame({"mean": 0.0, "sd": 1.0}, index=list(dict.fromkeys(chain(*names))))  # flat in Φ(z)
    chains, history = list(map(_around, problems, estimates)), []
    for number in range(ROUNDS):
        work = [(i, z, prior.loc[names[i]].to_numpy().T) for i, z in enumerate(chains)]
        units = [partial(_sweep_each, number, work[i : i + TOGETHER]) for i in range(0, len(work), TOGETHER)]
        chains = [z for some in run.all(units, Chains) for z in some.each]
        moments = [pd.DataFrame(map(partial(_moment, k), names, chains)).mean() for k in (1, 2)]
        prior = pd.DataFrame(
            {"mean": moments[0], "sd": (moments[1] - moments[0] ** 2).pow(0.5).clip(lower=0.02)}
        )
        history.append((prior, [ndtr(z).mean(axis=0) for z in chains]))
    priors, places = zip(*history[-KEPT:], strict=True)
    params = [problem.space.at(np.mean(own, axis=0)) for problem, *own in zip(problems, *places, strict=True)]
    means: pd.DataFrame = pd.concat(priors).groupby(level=0, sort=False).mean()
    return Shrunk(population={name: (mean, sd) for name, mean, sd in means.itertuples()}, params=params)


def _moment(power: int, names: list[str], z: Array) -> dict[str, float]:
    return dict(zip(names, (z**power).mean(axis=0), strict=True))


def _around(problem: PersonProblem, params: dict[str, float]) -> Array:
    centre = ndtri(np.clip([p.position(params[p.name]) for p in problem.space.free], 0.05, 0.95))
    return np.asarray(problem.rng("chains").normal(centre, 0.2, (CHAINS[problem.random], len(centre))))


def _sweep_each(number: int, work: list[tuple[int, Array, Array]], people: Estimates) -> Chains:
    return Chains(each=[_sweep(people[i][0], z.copy(), prior, number) for i, z, prior in work])


@np.errstate(invalid="ignore")
def _sweep(problem: PersonProblem, z: Array, prior: Array, number: int) -> Array:
    """Metropolis steps, on one set of particles. Half of the chains move by differences among the rest."""
    (mean, sd), rng, half = prior, problem.rng("chains", number), len(z) // 2

    def density(z: Array) -> Array:
        loglik = problem.loglik(ndtr(z), problem.options.learners, "chains", number)
        return np.asarray(loglik - np.square((z - mean) / sd).sum(axis=1) / 2)

    level = density(z)
    halves = slice(half), slice(half, None)
    for own, others in [halves, halves[::-1]] * SWEEPS[problem.random]:
        moving = rng.random(z[own].shape) < rng.uniform(0.1, 1, (half, 1))
        size = rng.choice([0.2, 0.6, 1.4], (half, 1)) / np.sqrt(moving.sum(axis=1, keepdims=True).clip(1))
        jump = (
            rng.permutation(z[others]) - rng.permutation(z[others]) + rng.normal(0, 0.05, moving.shape) * sd
        )
        proposed = density(moved := z[own] + moving * size * jump)
        taken = proposed - level[own] > -rng.exponential(size=half)
        z[own][taken], level[own][taken] = moved[taken], proposed[taken]
    return z
