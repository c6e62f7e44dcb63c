"""Intervals on the parameters, from fits to other samples."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.analyses.group.fit import refit
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Problem, problems_on
from fitkit.analyses.group.uncertainty.sampling import Sampling, sampling_of
from fitkit.data.subsets import resampled, subset
from fitkit.errors import InputError
from fitkit.fitting.space import at_bound
from fitkit.fitting.verdict import ENDS
from fitkit.runs.workers import Workers

FEWEST_REFITS, ENOUGH_REFITS, MOST_REFITS = 2, 20, 10_000


def check_refits(problem: Problem, count: int) -> None:
    if not FEWEST_REFITS <= count <= MOST_REFITS:
        raise InputError(f"--bootstrap must be from {FEWEST_REFITS} to {MOST_REFITS:,}, not {count}.")
    if count < ENOUGH_REFITS:
        logging.getLogger("fitkit").warning(
            f"Intervals from {count} refits are rough, and too narrow. Use 100 or more for a paper."
        )
    sampling = sampling_of(problem.observed)
    if why := sampling if isinstance(sampling, str) else sampling.deviations.too_few:
        raise InputError(f"--bootstrap cannot draw other samples, because {why}.")


def parameter_intervals(
    problems: Sequence[Problem], fits: Sequence[FitRecord], sampling: Sampling | str, workers: Workers
) -> pd.DataFrame:
    """Refit to resampled subjects, or to group-level figures with their sampling error added."""
    observed, options, resamples = problems[0].observed, problems[0].options, []
    assert isinstance(sampling, Sampling) and options.bootstrap
    data, deviations = observed.experiment.dataset, sampling.deviations.values
    for i in range(options.bootstrap):
        if data.behaviour:
            sample = resampled(data, 1, np.random.default_rng([options.seed, 4, i]))[0]
            resamples += problems_on(problems, subset(data, sample))
        else:
            shifted = observed.shifted(deviations[i % len(deviations)])
            resamples += [replace(problem, observed=shifted) for problem in problems]
    refits = [x for x in refit(resamples, workers, "Refitting to resampled data") if isinstance(x, FitRecord)]
    rows = []
    for problem, fit in zip(problems, fits, strict=True):
        values = pd.DataFrame([x.params for x in refits if x.model == fit.model])
        for name in fit.free if len(values) else ():
            ends = np.quantile(values[name], ENDS, method="median_unbiased")
            if ends[0] == ends[1] and not at_bound(problem.space.parameters[name], ends[0]):
                ends[:] = np.nan  # a search that is cut short can stop at one point, whatever the data
            rows.append((fit.model, name, fit.params[name], *ends, len(values)))
    return pd.DataFrame(rows, columns=["model", "parameter", "value", "low", "high", "refits"])
