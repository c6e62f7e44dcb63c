"""Intervals on the parameters, from fits to other samples."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.comparison.sampling import LEVEL
from fitkit.data.subsets import resampled, strata, subset
from fitkit.errors import InputError
from fitkit.fitting.group.fit import refit
from fitkit.fitting.group.problem import Problem, posed_on
from fitkit.records.fit import FitRecord
from fitkit.runs.workers import Workers

FEWEST_REFITS, ENOUGH_REFITS, MOST_REFITS = 2, 20, 10_000


def check_refits(problem: Problem, count: int) -> None:
    if not FEWEST_REFITS <= count <= MOST_REFITS:
        raise InputError(f"--bootstrap must be from {FEWEST_REFITS} to {MOST_REFITS:,}, not {count}.")
    if count < ENOUGH_REFITS:
        logging.getLogger("fitkit").warning(
            f"Intervals from {count} refits are rough, and too narrow. Use 100 or more for a paper."
        )
    data, people = problem.observed.experiment.dataset, problem.observed.people
    if people.roster is None:
        raise InputError("--bootstrap needs to know how many people the curves average. Add a column n.")
    if people.individuals and max(map(len, strata(data))) < 2:
        raise InputError("--bootstrap needs at least two people who did the same conditions.")


def parameter_intervals(
    problems: Sequence[Problem], fits: Sequence[FitRecord], count: int, workers: Workers
) -> pd.DataFrame:
    """Refit to resampled subjects, or with group-level figures to cohorts of each model's learners."""
    first, seed = problems[0], problems[0].options.seed
    data, sizes, resamples = first.observed.experiment.dataset, first.observed.sizes, []
    assert sizes is not None
    for i in range(count):
        if data.behaviour:
            resamples += posed_on(
                problems, subset(data, resampled(data, 1, np.random.default_rng([seed, 4, i]))[0])
            )
            continue
        for problem, fit in zip(problems, fits, strict=True):
            cohort = problem.lab.run(problem.space.agent(fit.params), sizes, "bootstrap", i)
            resamples += posed_on([problem], cohort)
    refits = [x for x in refit(resamples, workers, "Refitting to resampled data") if isinstance(x, FitRecord)]
    rows = []
    for fit in fits:
        values = pd.DataFrame([x.params for x in refits if x.model == fit.model])
        for name in fit.free if len(values) else ():
            ends = np.quantile(values[name], [0.5 - LEVEL / 2, 0.5 + LEVEL / 2], method="median_unbiased")
            rows.append((fit.model, name, fit.params[name], *ends, len(values)))
    return pd.DataFrame(rows, columns=["model", "parameter", "value", "low", "high", "refits"])
