"""Whether one fit is really lower than another."""

import numpy as np

from fitkit.arrays import jackknife_error
from fitkit.comparison.sampling import Sampling
from fitkit.records.fit import FitRecord
from fitkit.records.results import Gap, Verdict

TIE = 3  # standard errors of the difference


def gap(best: FitRecord, other: FitRecord, sampling: Sampling | str = "") -> Gap:
    """Two fits are scored on the same cohorts, so the Monte Carlo error of their difference is paired."""
    difference, se = other.sse - best.sse, jackknife_error(other.jackknife - best.jackknife)
    margin = np.nan if isinstance(sampling, str) or other is best else sampling.between(best, other, se)
    verdict: Verdict = "unresolved" if difference < max(_spread(best), _spread(other)) else "worse"
    if difference <= max(TIE * se, 1e-9 * best.sse):
        verdict = "best" if other is best else "tie"
    elif difference <= margin:
        verdict = "uncertain"
    low, high = difference - margin, difference + margin
    return Gap(
        difference=difference, difference_se=se, difference_low=low, difference_high=high, verdict=verdict
    )


def _spread(fit: FitRecord) -> float:
    """The gap between the search's two best starts."""
    return fit.starts[1] - fit.starts[0] if len(fit.starts) > 1 else 0
