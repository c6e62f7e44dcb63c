"""Fit several models to the same data, and rank them."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fitkit.comparison import heldout
from fitkit.comparison.adequacy import misfit_table
from fitkit.comparison.bootstrap import check_refits, parameter_intervals
from fitkit.comparison.linear import linear_refits
from fitkit.comparison.sampling import Sampling, sampling_of
from fitkit.comparison.tables import stacked
from fitkit.comparison.verdicts import gap, standings
from fitkit.errors import FitError
from fitkit.fitting.group.fit import fit_each
from fitkit.fitting.group.problem import Problem, sum_of_squares
from fitkit.fitting.group.profile import profile_each
from fitkit.records.fit import FitRecord
from fitkit.records.results import ComparisonRecord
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


def ranked(fitted: Mapping[Problem, FitRecord], workers: Workers) -> tuple[ComparisonRecord, Sampling | str]:
    """The fits, priced and ranked; and the sampling error, or the reason that it is unknown."""
    problems = sorted(fitted, key=lambda problem: fitted[problem].sse)
    fits, sampling = [fitted[problem] for problem in problems], sampling_of(problems[0].observed)
    if isinstance(sampling, str):
        # A saved fit may have intervals from when the figures had standard errors.
        return ranked_by_sse(
            [x.model_copy(update={"intervals": {}, "trades": {}}) for x in fits], sampling
        ), sampling
    refits = linear_refits(problems, fits, sampling, workers)
    record = ComparisonRecord(
        fits=[x.priced for x in refits],
        gaps=[gap(fits[0], fit, sampling) for fit in fits],
        standings=standings(refits),
        sampling=sampling.record,
        refits={"misfit": stacked({x.fit.model: misfit_table(x) for x in refits})},
    )
    return record, sampling


def ranked_by_sse(fits: Sequence[FitRecord], why: str) -> ComparisonRecord:
    """For fits whose sampling error is unknown, and for the reason given."""
    fits = sorted((fit.model_copy(update={"penalty": None}) for fit in fits), key=lambda fit: fit.sse)
    return ComparisonRecord(fits=fits, gaps=[gap(fits[0], fit) for fit in fits], sampling=why)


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
