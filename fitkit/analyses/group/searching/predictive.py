"""Whether a model's learners differ from one another as people do, judged on cohorts of the real size."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fitkit.analyses.group.fit_record import MeasuredLearners
from fitkit.analyses.group.problem import Problem
from fitkit.arrays import Array
from fitkit.measures.groups import by_condition, moments
from fitkit.measures.individuals import Individuals
from fitkit.measures.narrowing import narrowing_of
from fitkit.measures.parts.part import Measures
from fitkit.measures.statistics import kind_of
from fitkit.measures.sudden import sudden_learning

COHORTS, FOR_EACH_TEST = 4000, 40
# Limits on SDs hold all but this share of cohorts, and are then stretched on a log scale, because the
# parameters are only estimates. Without that, one true model in eight would miss people's spread in looking.
BEYOND, STRETCH = 0.01, 1.2
BAND = 0.05, 0.95
SHOWN = 150  # simulated learners kept from each condition, for scatter plots


def describe_learners(problem: Problem, pool: Individuals, parts: Measures) -> MeasuredLearners:
    groups, roster = by_condition(pool.statistics, pool.condition), problem.observed.people.roster
    shown = (np.linspace(0, x.shape[1] - 1, min(SHOWN, x.shape[1])).astype(int) for x in groups)
    against_people: dict[str, Any] = {}
    if (deciles := parts.get("individuals")) is not None:
        against_people = {} if roster is None else _predictive(problem, pool, roster, deciles)
        against_people["wasserstein"] = _distances(problem, deciles, groups)
    return MeasuredLearners(
        parts=parts,
        moments=moments(pool.statistics, pool.condition),
        sample=[x[:, some].round(4) for x, some in zip(groups, shown, strict=True)],
        **sudden_learning(pool)._asdict(),
        **narrowing_of(pool, problem.observed.sizes)._asdict(),
        **against_people,
    )


def _gap(one: Array, other: Array) -> Array:
    return np.abs(one - other).mean(axis=-1, dtype=float)  # type: ignore[no-any-return]


def _predictive(problem: Problem, pool: Individuals, roster: Array, deciles: Array) -> dict[str, Any]:
    """Bands and expectations of the mean, the SD and the deciles; p-values for the gap between deciles."""
    people, rng = problem.observed.people, np.random.default_rng([problem.options.seed, 1])
    missing = np.isnan(people.individuals.statistics) if people.individuals else None
    # Enough that a p-value can fall well below .05 after correction for all of the tests.
    count = max(COHORTS, FOR_EACH_TEST * int(np.isfinite(people.parts["individuals"][..., 4]).sum()))
    cohorts = pool.distributions(pool.replaying(roster, count, rng), missing)
    observed, chance = _gap(people.parts["individuals"], deciles), _gap(cohorts[..., 2:], deciles)
    p = (1 + (chance >= observed - 1e-12).sum(axis=0)) / (1 + count)
    return {
        "cohorts": count,
        "band": np.moveaxis(np.quantile(cohorts, BAND, axis=0), 0, -1),
        "expected": cohorts.mean(axis=0),
        "sd_limits": sd_limits(
            cohorts[..., 1], people.moments[..., 2], problem.observed.experiment.statistics
        ),
        "p": np.where(np.isnan(observed), np.nan, p),
    }


def sd_limits(sds: Array, people: Array, statistics: Iterable[str]) -> Array:
    """(conditions, statistics, 2): the limits within which a true model keeps all its SDs of one kind.

    `sds` has each cohort's. Every SD is cut at the same rank, as in Westfall and Young's min-p test.
    """
    kinds, limits = np.array([kind_of(x) for x in statistics]), np.full((*people.shape, 2), np.nan)
    for kind in np.unique(kinds):
        own = (kinds == kind) & np.isfinite(people) & np.isfinite(sds).all(axis=0)
        if own.any():
            ranks = sds[:, own].argsort(axis=0).argsort(axis=0)
            cut = int(np.quantile(np.minimum(ranks, len(sds) - 1 - ranks).min(axis=1), BEYOND))
            low, middle, high = np.sort(sds[:, own], axis=0)[[cut, len(sds) // 2, -1 - cut]]
            ends = np.array([low, high])
            ratios = np.divide(ends, middle, out=np.ones_like(ends), where=middle > 1e-6)
            limits[own] = (ends * ratios ** (STRETCH - 1)).T
    return limits


def _distances(problem: Problem, deciles: Array, groups: list[Array]) -> Array:
    """Wasserstein distances (conditions, statistics). Where only deciles are known, their mean gap."""
    people = problem.observed.people
    if people.individuals is None:
        return _gap(deciles, people.parts["individuals"])

    def distance(*samples: Array) -> float:
        """The area between their distribution functions. scipy.stats has it, but is slow to import."""
        real, simulated = (np.sort(x[np.isfinite(x)]) for x in samples)
        if not (len(real) and len(simulated)):
            return np.nan
        values = np.sort(np.concatenate([real, simulated]))
        below = [np.searchsorted(x, values[:-1], side="right") / len(x) for x in (real, simulated)]
        return float(np.abs(below[0] - below[1]) @ np.diff(values))

    pairs = zip(
        by_condition(people.individuals.statistics, people.individuals.condition), groups, strict=True
    )
    return np.array([list(map(distance, real, simulated)) for real, simulated in pairs])
