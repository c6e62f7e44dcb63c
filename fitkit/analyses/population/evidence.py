"""Each person's marginal likelihood at the fitted population, from particles that the search never saw."""

import numpy as np

from fitkit.analyses.population.filters import Adaptation, Plan, run_round
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.arrays import Array
from fitkit.likelihood.weights import pooled
from fitkit.runs.workers import Dispatcher

FILTERS = 6  # independent ones, whose scatter gives the Monte Carlo error
SETTLED = 4 / 72  # the Monte Carlo variance allowed for each person: an error of 2 in a typical study of 72


def has_settled(error: Array) -> bool:
    """A log likelihood is also too low, by about half its variance, so this bounds the bias too."""
    return bool(np.square(error).mean() <= SETTLED)


def evidence_of_all_data(
    run: Dispatcher[PopulationProblem], vector: Array, adaptations: list[Adaptation], size: float
) -> Array:
    """(2, people): each one's log likelihood, and its Monte Carlo error.

    A few people make most of the error. Until it has settled, ever fewer get ever larger filters.
    """
    first = run_round(run, Plan("score", size, filters=FILTERS), vector, adaptations)
    logliks, adaptations = [x.logliks for x in first.people], first.adaptations
    for factor in (2, 4, 8, 16, 32):
        _, error = _pooled(logliks)
        if has_settled(error):
            break
        affordable = len(logliks) // (2 * factor)  # at half the first round's cost, were they average people
        unsettled = (error**2 > 2 * SETTLED).sum()  # those well above their allowance
        roughest = np.argsort(-error, kind="stable")[: 1 + min(affordable, unsettled)]
        plan = Plan(f"score {factor}", size * factor, filters=FILTERS)
        for i, draws in zip(
            roughest, run_round(run, plan, vector, adaptations, roughest).people, strict=True
        ):
            logliks[i], adaptations[i] = np.append(logliks[i], draws.logliks), draws.adaptation
    return _pooled(logliks)


def evidence_of_choices(run: Dispatcher[PopulationProblem], vector: Array) -> Array:
    """The same for the choices alone. Their posteriors are wider, so the proposals are found afresh.

    They are also smoother, so fewer particles will do.
    """
    adaptations: list[Adaptation] = []
    for power in (0.25, 0.5, 1):
        plan = Plan(f"choices {power}", size=0.3, power=power, viewing=False)
        adaptations = run_round(run, plan, vector, adaptations).adaptations
    scored = run_round(run, Plan("choices", size=0.3, filters=FILTERS, viewing=False), vector, adaptations)
    return _pooled([x.logliks for x in scored.people])


def _pooled(by_person: list[Array]) -> Array:
    """Each later set of a person's filters is at least twice as large, and counts double."""
    return np.transpose([pooled(x, 2.0 ** (np.arange(len(x)) // FILTERS)) for x in by_person])
