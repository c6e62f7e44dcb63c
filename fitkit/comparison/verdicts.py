"""Whether one fit is really lower than another."""

from typing import Literal, NamedTuple

import numpy as np

from fitkit.comparison.sampling import Sampling
from fitkit.fitting.result import Fit
from fitkit.fitting.scoring import standard_error

TIE = 3  # standard errors of the difference


class Gap(NamedTuple):
    """A fit's SSE less the best one's, with its Monte Carlo error and its interval over samples of people."""

    difference: float
    difference_se: float
    difference_low: float
    difference_high: float
    verdict: Literal["best", "tie", "uncertain", "unresolved", "worse"]


def gap(best: Fit, other: Fit, sampling: Sampling | str = "") -> Gap:
    """Two fits are scored on the same cohorts, so the Monte Carlo error of their difference is paired."""
    if other is best:
        return Gap(0, 0, np.nan, np.nan, "best")
    difference = other.sse - best.sse
    se = standard_error(np.subtract(other._record["jackknife"], best._record["jackknife"]))
    margin = np.nan if isinstance(sampling, str) else sampling.between(best, other, se)
    size = difference, se, difference - margin, difference + margin
    if difference <= max(TIE * se, 1e-9 * best.sse):
        return Gap(*size, "tie")
    if difference <= margin:
        return Gap(*size, "uncertain")
    return Gap(*size, "unresolved" if difference < max(spread(best), spread(other)) else "worse")


def spread(fit: Fit) -> float:
    """Between the two best starts."""
    starts: list[float] = fit._record["starts"]
    return starts[1] - starts[0] if len(starts) > 1 else 0
