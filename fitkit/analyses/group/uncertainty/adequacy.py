"""Whether a model is within sampling error of the people, and where it is not."""

import numpy as np
import pandas as pd

from fitkit.analyses.group.uncertainty.linear import LinearRefits
from fitkit.arrays import Array

USUAL = 0.95  # the share of samples in which the true model's misfit stays within the limit
UNFITTED = 0.05  # of what a perfect search would take up, the share that a real one may leave
TINY = 1e-30  # stands for a limit of 0, where the people do not vary at all
LEEWAY = {False: 1.5, True: 2}  # how much too small approximate sampling error may be: with SDs, and without


def _left_by_truth(refits: LinearRefits) -> Array:
    """(samples, fitted values): the squared errors that this model would leave if it were true."""
    deviations, noise = refits.sampling.deviations, refits.sampling.noise
    left = np.square(noise - refits.followed) + UNFITTED * np.square(refits.followed)
    return np.asarray(left * (LEEWAY[deviations.assumed] if deviations.source == "approximation" else 1))


def relative_misfits(refits: LinearRefits) -> dict[str, float] | None:
    """Each fitted part's SSE over the most that sampling error would give, or None with too few people.

    Each is tested by itself, with Bonferroni's correction, so that a small part cannot hide in the total.
    """
    if refits.sampling.deviations.too_few:
        return None
    fit, left, ratios = refits.fit, _left_by_truth(refits), {}
    level = 1 - (1 - USUAL) / len(fit.weights)
    for part, weight in fit.weights.items():
        limit = np.quantile(left[:, refits.sampling.cells["part"] == part].sum(axis=1), level)
        ratios[part] = float(weight * (fit.parts[part] - 2 * fit.parts_se[part]) / max(limit, TINY))
    return ratios


def misfit_table(refits: LinearRefits) -> pd.DataFrame:
    """A row for each fitted part and condition: its SSE and price, and a true model's usual limit."""
    sampling, left = refits.sampling, _left_by_truth(refits)
    squares = np.square(sampling.observed.weighted(refits.fit.learners.parts))
    prices = refits.optimism.mean(axis=0)
    rows = [
        (part, condition, squares[own].sum(), prices[own].sum(), np.quantile(left[:, own].sum(axis=1), USUAL))
        for part in sampling.observed.weights
        for condition in sampling.deviations.freedom
        if (
            own := ((sampling.cells["part"] == part) & (sampling.cells["condition"] == condition)).to_numpy()
        ).any()
    ]
    table = pd.DataFrame(rows, columns=["part", "condition", "sse", "penalty", "limit"])
    table["limit"] = np.nan if sampling.deviations.too_few else table["limit"]
    return table.assign(beyond=table["sse"] > table["limit"])
