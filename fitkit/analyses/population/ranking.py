"""Models in order of their marginal likelihood, less the price of the population's own parameters."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitkit.analyses.population.evidence import has_settled
from fitkit.analyses.population.fit import PopulationFit
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.fitting.selection import select
from fitkit.fitting.verdict import ENDS, for_choosing, verdict_on

Row = dict[str, Any]


def ranked(fits: Mapping[PopulationProblem, PopulationFit]) -> pd.DataFrame:
    """A row for each model, best first. `low` and `high` bound how far it is behind the best.

    A person's own parameters are integrated out, and so are paid for. Each of the population's costs 1, as in
    AIC.
    """
    problems = sorted(fits, key=lambda x: len(x.distribution.estimated) - fits[x].loglik[0].sum())
    scores = np.transpose(
        [fits[x].loglik[0] - len(x.distribution.estimated) / len(x.people) for x in problems]
    )
    chosen = select(scores)
    rows = zip(problems, _standings([fits[x] for x in problems], scores), strict=True)
    table = pd.DataFrame([_likelihoods(x, fits[x]) | standing for x, standing in rows])
    return table.assign(frequency=chosen.frequency, protected_exceedance=chosen.protected)


def _likelihoods(problem: PopulationProblem, fit: PopulationFit) -> Row:
    (total, error), (choices, choices_error) = (
        (x[0].sum(), np.linalg.norm(x[1]))
        for x in (fit.loglik, fit.loglik if fit.choices is None else fit.choices)
    )
    viewing = np.nan if fit.choices is None else 1
    return {
        "model": problem.space.label,
        "log_likelihood": total,
        "log_likelihood_se": error,
        "choices": choices,
        "choices_se": choices_error,
        "viewing": viewing * (total - choices),  # given the choices
        "viewing_se": viewing * np.hypot(error, choices_error),
        "penalty": len(problem.distribution.estimated),
        "score": total - len(problem.distribution.estimated),
    }


def _standings(fits: list[PopulationFit], scores: np.ndarray) -> Iterator[Row]:
    people, best = len(scores), fits[0]
    for i, fit in enumerate(fits):
        behind = scores[:, 0] - scores[:, i]
        settled = has_settled(fit.loglik[1]) and fit.peak.arrived
        margin = stdtrit(people - 1, ENDS[1]) * for_choosing(scores, i) * np.sqrt(people * behind.var(ddof=1))
        # An estimate can be too low for lack of particles or of rounds, but hardly too high.
        own, leaders = (x.peak.gain + np.square(x.loglik[1]).sum() / 2 for x in (fit, best))
        verdict = verdict_on(
            behind.sum(), margin, float(np.linalg.norm([fit.loglik[1], best.loglik[1]])), own
        )
        low, high = (behind.sum() - margin - own, behind.sum() + margin + leaders) if i else (np.nan, np.nan)
        yield {
            "behind": behind.sum(),
            "low": low,
            "high": high,
            "verdict": "best" if not i else verdict if settled else "unresolved",
            "settled": settled,
            "search_doubt": fit.peak.gain,
            "starts_apart": -fit.rival.height,
        }
