"""Empirical Bayes: a distribution of parameters over people, and each person's estimates under it.

A parameter's place along its range, from 0 to 1, is Φ(z), and the z are independent normals over people.
Their means and SDs are fitted by Monte Carlo EM. The E step runs chains for each person that move by
differential evolution (ter Braak, 2006), so it needs no smooth or bell-shaped likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fitkit.arrays import Array
from fitkit.fitting.space import Space
from fitkit.fitting.subjects.case import Case
from fitkit.fitting.workers import Run
from fitkit.options import Options

ROUNDS, KEPT = 30, 10  # of EM, and the last of them, which are averaged
CHAINS, SWEEPS = {False: 64, True: 16}, {False: 10, True: 8}  # by whether the likelihood is noisy
TOGETHER = 6  # people in a unit of work
FEWEST_PEOPLE = 5


@dataclass(frozen=True, eq=False)
class Group:
    """One model's cases, with their most likely parameters."""

    cases: Sequence[Case]
    estimates: Sequence[dict[str, float]]

    @property
    def space(self) -> Space:
        return self.cases[0].space

    @property
    def options(self) -> Options:
        return self.cases[0].options

    @property
    def units(self) -> int:
        return ROUNDS * -(-len(self.cases) // TOGETHER)


def shrink(group: Group, run: Run[Group]) -> dict[str, Any]:
    """The population's `mean` and `sd` of z by parameter, and each person's posterior means as `params`."""
    names = [[p.name for p in case.space.free] for case in group.cases]
    prior = pd.DataFrame({"mean": 0.0, "sd": 1.0}, index=list(dict.fromkeys(chain(*names))))  # which is flat
    chains, history = list(map(_around, group.cases, group.estimates)), []
    for number in range(ROUNDS):
        work = [(i, z, prior.loc[names[i]].to_numpy().T) for i, z in enumerate(chains)]
        units = [partial(_sweep_each, number, work[i : i + TOGETHER]) for i in range(0, len(work), TOGETHER)]
        chains = [np.array(z) for z in chain(*run(units))]
        moments = [pd.DataFrame(map(partial(_moment, k), names, chains)).mean() for k in (1, 2)]
        prior = pd.DataFrame(
            {"mean": moments[0], "sd": (moments[1] - moments[0] ** 2).pow(0.5).clip(lower=0.02)}
        )
        history.append((prior, [ndtr(z).mean(axis=0) for z in chains]))
    priors, places = zip(*history[-KEPT:], strict=True)
    params = [case.space.at(np.mean(own, axis=0)) for case, *own in zip(group.cases, *places, strict=True)]
    return {
        "population": pd.concat(priors).groupby(level=0, sort=False).mean().to_dict("index"),
        "params": params,
    }


def _moment(power: int, names: list[str], z: Array) -> dict[str, float]:
    return dict(zip(names, (z**power).mean(axis=0), strict=True))


def _around(case: Case, params: dict[str, float]) -> Array:
    centre = ndtri(np.clip([p.position(params[p.name]) for p in case.space.free], 0.05, 0.95))
    return np.asarray(case.rng("chains").normal(centre, 0.2, (CHAINS[case.random], len(centre))))


def _sweep_each(number: int, work: list[tuple[int, Array, Array]], group: Group) -> list[Any]:
    return [_sweep(group.cases[i], z.copy(), prior, number).tolist() for i, z, prior in work]


@np.errstate(invalid="ignore")
def _sweep(case: Case, z: Array, prior: Array, number: int) -> Array:
    """Metropolis steps, on one set of particles. Half of the chains move by differences among the rest."""
    (mean, sd), rng, half = prior, case.rng("chains", number), len(z) // 2

    def density(z: Array) -> Array:
        loglik = case.loglik(ndtr(z), case.options.learners, "chains", number)
        return np.asarray(loglik - np.square((z - mean) / sd).sum(axis=1) / 2)

    level = density(z)
    for own, others in [(slice(half), slice(half, None)), (slice(half, None), slice(half))] * SWEEPS[
        case.random
    ]:
        moving = rng.random(z[own].shape) < rng.uniform(0.1, 1, (half, 1))
        size = rng.choice([0.2, 0.6, 1.4], (half, 1)) / np.sqrt(moving.sum(axis=1, keepdims=True).clip(1))
        jump = (
            rng.permutation(z[others]) - rng.permutation(z[others]) + rng.normal(0, 0.05, moving.shape) * sd
        )
        proposed = density(moved := z[own] + moving * size * jump)
        taken = proposed - level[own] > -rng.exponential(size=half)
        z[own][taken], level[own][taken] = moved[taken], proposed[taken]
    return z
