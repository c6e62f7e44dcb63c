"""Intervals on the parameters, from fits to other samples."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.comparison.sampling import LEVEL
from fitkit.data.subsets import resampled, strata, subset
from fitkit.errors import InputError
from fitkit.fitting.driver import fit_many
from fitkit.fitting.problem import Problem, posed_on
from fitkit.fitting.result import Fit
from fitkit.fitting.simulation import Lab

FEWEST_REFITS, ENOUGH_REFITS, MOST_REFITS = 2, 20, 10_000


def check_refits(problem: Problem, count: int) -> None:
    if not FEWEST_REFITS <= count <= MOST_REFITS:
        raise InputError(f"--bootstrap must be from {FEWEST_REFITS} to {MOST_REFITS:,}, not {count}.")
    if count < ENOUGH_REFITS:
        logging.getLogger("fitkit").warning(
            f"Intervals from {count} refits are rough, and too narrow. Use 100 or more for a paper."
        )
    data, people = problem.target.experiment.dataset, problem.target.people
    if people.roster is None:
        raise InputError("--bootstrap needs to know how many people the curves average. Add a column n.")
    if people.individuals and max(map(len, strata(data))) < 2:
        raise InputError("--bootstrap needs at least two people who did the same conditions.")


def parameter_intervals(problems: Sequence[Problem], fits: Sequence[Fit], count: int) -> pd.DataFrame:
    """From refits to resampled subjects, or with group-level figures to cohorts of each model's learners."""
    first, seed = problems[0], problems[0].options.seed
    data, sizes, cases = first.target.experiment.dataset, first.target.sizes, []
    assert sizes is not None
    for i in range(count):
        if data.behaviour:
            cases += posed_on(
                problems, subset(data, resampled(data, 1, np.random.default_rng([seed, 4, i]))[0])
            )
            continue
        for problem, fit in zip(problems, fits, strict=True):
            cohort = Lab.like(problem).run(problem.space.agent(fit.params), sizes, "bootstrap", i)
            cases += posed_on([problem], cohort)
    refits = [x for x in fit_many(cases, "Refitting to resampled data") if isinstance(x, Fit)]
    rows = []
    for fit in fits:
        values = pd.DataFrame([x.params for x in refits if x.model == fit.model])
        for name in fit.to_dict()["free"] if len(values) else ():
            ends = np.quantile(values[name], [0.5 - LEVEL / 2, 0.5 + LEVEL / 2], method="median_unbiased")
            rows.append((fit.model, name, fit.params[name], *ends, len(values)))
    return pd.DataFrame(rows, columns=["model", "parameter", "value", "low", "high", "refits"])
