"""Each person's own parameters, from their draws under the fitted population."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.profile import SIDES, Interval
from fitkit.analyses.population.quantities import Combination
from fitkit.analyses.population.store import Reweighted
from fitkit.arrays import Array


def _places(top: Reweighted, person: int, z: Array) -> Array:
    """(tasks, parameters, draws) in the ranges, from (coordinates, draws)."""
    distribution, layout = top.store.distribution, top.store.distribution.layout
    to_tasks = layout.to_tasks[person]
    by_set = z[: layout.coordinates[person]].reshape(len(to_tasks), -1)
    by_task = (to_tasks @ by_set).reshape(len(to_tasks), -1, z.shape[1])
    return distribution.places(by_task.mT, distribution.has[person]).mT


def _draws(top: Reweighted) -> Iterator[tuple[Array, Array]]:
    """Each person's places, and their weights. A shared parameter is at the population's value."""
    distribution = top.store.distribution
    for i, (total, means) in enumerate(
        zip(top.totals, distribution.means_and_log_sds(top.vector)[0], strict=True)
    ):
        own, shared = slice(*top.store.bounds[i : i + 2]), distribution.shared[distribution.has[i]]
        z = np.where(np.resize(shared, len(means))[:, None], means[:, None], top.store.z[:, own])
        yield _places(top, i, z), top.weights[own] / total


def mean_places(top: Reweighted) -> list[Array]:
    return [places @ weights for places, weights in _draws(top)]


def posteriors(
    problem: PopulationProblem, top: Reweighted, medians: Mapping[Combination, Interval]
) -> Iterator[dict[str, Any]]:
    """Where the population's median lacks an end, so does everyone's interval. What all share is left out.

    An interval is the posterior's, widened in quadrature by how far the posterior mean moves when the
    population's median is at that end of its own interval.
    """
    at_top = top.against(top)
    for i, (places, weights) in enumerate(_draws(top)):
        person, rows = problem.people[i].person, []
        for combination, median in medians.items():
            which = list(combination.parameters)
            if not problem.has[i, which].all() or problem.distribution.shared[which].all():
                continue
            own = problem.has[i].cumsum()[which] - 1
            constant, slopes = combination.on_scale(problem.free)
            values = slopes @ places[:, own]  # (tasks, draws)
            mean = values @ weights
            margins = (
                np.quantile(values, [0.025, 0.975], axis=1, weights=weights, method="inverted_cdf") - mean
            )
            centres = np.transpose([x.mean_z[i] for x in (at_top, *(end.point for end in median.ends))])
            centre, *at_ends = (slopes @ _places(top, i, centres)[:, own]).T
            ends = mean + np.hypot(margins, at_ends - centre) * np.c_[list(SIDES)]
            found = np.vstack([mean, ends.clip(slopes.clip(max=0).sum(), slopes.clip(0).sum())]) + constant
            found[np.isnan(median.values)] = np.nan
            rows.append((combination.name(problem.free), combination.in_own_units(problem.free, found)))
        conditions = person.design.conditions
        for task, condition in enumerate(
            conditions if problem.distribution.within else [" + ".join(conditions)]
        ):
            for name, found in rows:
                who = {"subject": person.name, "condition": condition, "parameter": name}
                yield who | dict(zip(("mean", "low", "high"), found[:, task], strict=True))
