"""Whether a model's learners differ from one another as people do, judged on cohorts of the real size."""

from typing import Any

import numpy as np
from scipy.stats import wasserstein_distance

from fitkit.arrays import Array
from fitkit.fitting.problem import Problem
from fitkit.measures import records
from fitkit.measures.samples import Individuals
from fitkit.measures.sudden import sudden_learning

COHORTS, FOR_EACH_TEST = 2000, 40
BAND = 0.05, 0.95
SHOWN = 150  # simulated learners kept from each condition, for scatter plots


def describe_learners(problem: Problem, pool: Individuals, deciles: Array | None) -> dict[str, Any]:
    groups, people = records.by_condition(pool.statistics, pool.condition), problem.target.people
    facts = {
        "moments": records.moments(pool.statistics, pool.condition),
        "sample": [
            x[:, np.linspace(0, x.shape[1] - 1, min(SHOWN, x.shape[1])).astype(int)].round(4) for x in groups
        ],
        **sudden_learning(pool)._asdict(),
    }
    if deciles is None:
        return facts
    facts["wasserstein"] = _distances(problem, deciles, groups)
    if people.roster is not None:
        facts |= _predictive(problem, pool, people.roster, deciles)
    return facts


def _gap(one: Array, other: Array) -> Array:
    return np.abs(one - other).mean(axis=-1, dtype=float)  # type: ignore[no-any-return]


def _predictive(problem: Problem, pool: Individuals, roster: Array, deciles: Array) -> dict[str, Array]:
    """Bands and expectations of the mean, the SD and the deciles; p-values for the gap between deciles."""
    people, rng = problem.target.people, np.random.default_rng([problem.options.seed, 1])
    missing = np.isnan(people.individuals.statistics) if people.individuals else None
    # Enough that a p-value can fall well below .05 after correction for all of the tests.
    count = max(COHORTS, FOR_EACH_TEST * int(np.isfinite(people.parts["individuals"][..., 4]).sum()))
    cohorts = pool.distributions(pool.replaying(roster, count, rng), missing)
    observed, chance = _gap(people.parts["individuals"], deciles), _gap(cohorts[..., 2:], deciles)
    p = (1 + (chance >= observed - 1e-12).sum(axis=0)) / (1 + count)
    return {
        "cohorts": np.array(count),
        "band": np.moveaxis(np.quantile(cohorts, BAND, axis=0), 0, -1),
        "expected": cohorts.mean(axis=0),
        "p": np.where(np.isnan(observed), np.nan, p),
    }


def _distances(problem: Problem, deciles: Array, groups: list[Array]) -> Array:
    """Wasserstein distances (conditions, statistics). Where only deciles are known, their mean gap."""
    people = problem.target.people
    if people.individuals is None:
        return _gap(deciles, people.parts["individuals"])

    def distance(*samples: Array) -> float:
        real, simulated = (x[np.isfinite(x)] for x in samples)
        return float(wasserstein_distance(real, simulated)) if len(real) and len(simulated) else np.nan

    pairs = zip(
        records.by_condition(people.individuals.statistics, people.individuals.condition), groups, strict=True
    )
    return np.array([list(map(distance, real, simulated)) for real, simulated in pairs])
