"""Fit several models to the same data, and rank them."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.analyses.group.fit import fit_each
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Problem, sum_of_squares
from fitkit.analyses.group.ranking import ranked
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.uncertainty import heldout
from fitkit.analyses.group.uncertainty.bootstrap import check_refits, parameter_intervals
from fitkit.analyses.group.uncertainty.profile import profile_each
from fitkit.analyses.group.uncertainty.sampling import Sampling
from fitkit.errors import FitError
from fitkit.runs.workers import Workers


def compare_models(problems: Sequence[Problem], workers: Workers) -> ComparisonRecord:
    options = problems[0].options
    splits = heldout.splits_of(problems[0].observed.experiment.dataset, options)
    if options.bootstrap is not None:
        check_refits(problems[0], options.bootstrap)

    results = dict(zip(problems, fit_each(problems, workers), strict=True))
    failed = {x.space.label: str(error) for x, error in results.items() if isinstance(error, FitError)}
    fitted = {x: fit for x, fit in results.items() if isinstance(fit, FitRecord)}
    if not fitted:
        raise FitError(" ".join(failed.values()))
    for failure in failed.values():
        logging.getLogger("fitkit").warning(failure)

    comparison, sampling = ranked(fitted, workers)
    problems = sorted(fitted, key=lambda problem: fitted[problem].sse)
    fits, refits = [fitted[problem] for problem in problems], dict(comparison.refits)
    if splits:
        each = heldout.held_out(problems, splits, workers)
        refits |= {"held_out": heldout.summarised(each), "held_out_fits": each}
    if options.bootstrap:
        refits["parameter_intervals"] = parameter_intervals(problems, fits, sampling, workers)
    if options.profile:
        refits["profiles"] = _profiles(problems, fits, sampling, workers)
    return comparison.model_copy(update={"failed": failed, "refits": refits})


def _profiles(
    problems: Sequence[Problem], fits: Sequence[FitRecord], sampling: Sampling | str, workers: Workers
) -> pd.DataFrame:
    """A value is ruled out if its rise above the profile's lowest point is beyond sampling error."""
    rows = []
    for problem, profiles in zip(problems, profile_each(problems, fits, workers), strict=True):
        for parameter, profile in zip(problem.space.free, profiles.each, strict=True):
            lowest = min(
                (residuals for _, residuals in profile.points), key=sum_of_squares, default=np.empty(0)
            )
            for value, residuals in sorted(profile.points):
                rise = (sse := sum_of_squares(residuals)) - sum_of_squares(lowest)
                margin = np.nan if isinstance(sampling, str) else sampling.margin(residuals - lowest)
                rows.append((problem.space.label, parameter.name, value, sse, rise, margin, rise > margin))
    return pd.DataFrame(rows, columns=["model", "parameter", "value", "sse", "rise", "margin", "ruled_out"])
