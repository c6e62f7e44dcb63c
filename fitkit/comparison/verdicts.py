"""Whether one model is really better than another."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from fitkit.arrays import Array, jackknife_error
from fitkit.comparison.adequacy import is_adequate
from fitkit.comparison.linear import LinearRefits
from fitkit.comparison.sampling import ENDS, Sampling
from fitkit.records.fit import FitRecord
from fitkit.records.results import Gap, Standing, Verdict

TIE = 3  # Monte Carlo errors of the difference


def gap(best: FitRecord, other: FitRecord, sampling: Sampling | str = "") -> Gap:
    """The difference in plain SSE, with both models' parameters held fixed."""
    difference, se, margin = other.sse - best.sse, _monte_carlo(best, other), np.nan
    if isinstance(sampling, Sampling) and other is not best:
        margin = sampling.margin(_predicted(other, sampling) - _predicted(best, sampling), se)
    return Gap(
        difference=difference,
        difference_se=se,
        difference_low=difference - margin,
        difference_high=difference + margin,
        verdict=_verdict(best, other, difference, margin),
    )


def standings(refits: Sequence[LinearRefits]) -> list[Standing]:
    """The models in order of the SSE expected on a replication, each set against the first."""
    refits, rows = sorted(refits, key=lambda x: x.priced.expected_sse), []
    sampling, best = refits[0].sampling, refits[0].priced
    predicted = np.array([_predicted(x.fit, sampling) for x in refits])
    # (samples, models): how each one's expected SSE would vary, leaving out what is the same for all. Its fit
    # takes up half of the optimism.
    luck = 2 * sampling.noise @ predicted.T + np.transpose([x.optimism.sum(axis=1) / 2 for x in refits])
    for i, refit in enumerate(refits):
        fit, margin = refit.priced, np.nan
        if i:
            se = np.hypot((luck[:, i] - luck[:, 0]).std(), _monte_carlo(best, fit))
            margin = sampling.critical(predicted[i] - predicted[0]) * for_choosing(luck, i) * se
        difference = fit.expected_sse - best.expected_sse
        low, high = difference - margin - fit.search_doubt, difference + margin + best.search_doubt
        verdict = _verdict(best, fit, difference, margin)
        rows.append(Standing.of(fit, low, high, verdict, is_adequate(refit)))
    return rows


def for_choosing(luck: Array, model: int) -> float:
    """The factor that widens an interval because the winner is the luckiest of this model's rivals.

    As in Hsu's multiple comparisons with the best, it comes from the largest of their standardised leads.
    """
    leads = np.delete(luck, model, axis=1) - luck[:, [model]]
    leads = leads[:, leads.std(axis=0) > 1e-12]
    if leads.shape[1] < 2:
        return 1
    correlations = np.corrcoef(leads.T)
    draws = np.random.default_rng(0).multivariate_normal(np.zeros(len(correlations)), correlations, 20_000)
    return max(float(np.quantile(draws.max(axis=1), ENDS[1]) / ndtri(ENDS[1])), 1)


def _verdict(best: FitRecord, other: FitRecord, difference: float, margin: float) -> Verdict:
    """Without an interval, which makes `margin` NaN, no model is called worse."""
    if other is best:
        return "best"
    if difference <= max(TIE * _monte_carlo(best, other), 1e-9 * best.sse):
        return "tie"
    if not difference > margin:
        return "uncertain"
    return "worse" if difference > margin + other.search_doubt else "unresolved"


def _monte_carlo(one: FitRecord, other: FitRecord) -> float:
    """Two fits are scored on the same cohorts, so the error of their difference is paired."""
    return jackknife_error(other.jackknife - one.jackknife)


def _predicted(fit: FitRecord, sampling: Sampling) -> Array:
    return sampling.observed.weighted(fit.learners.parts)
