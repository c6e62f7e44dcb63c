"""The verbs `fit` and `compare`: fit models to a group's measures, and rank them."""

import logging
from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
import pandas as pd

from fitkit.analyses.at_hand import AtHand
from fitkit.analyses.group.causes import causes_of
from fitkit.analyses.group.fit import fit_each
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_result import Fit
from fitkit.analyses.group.problem import Problem, build_problems, sum_of_squares
from fitkit.analyses.group.ranking import ranked
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.result import Comparison
from fitkit.analyses.group.uncertainty import heldout
from fitkit.analyses.group.uncertainty.bootstrap import check_refits, parameter_intervals
from fitkit.analyses.group.uncertainty.profile import profile_each
from fitkit.analyses.group.uncertainty.sampling import Sampling
from fitkit.analyses.group.warning_kinds import worth_printing
from fitkit.analyses.history import save_run
from fitkit.analyses.result import run_folder
from fitkit.analyses.running import Running, opened
from fitkit.arguments import ForCompare, ForFit
from fitkit.contract.model import Model
from fitkit.data.load import Source
from fitkit.errors import FitError, successes
from fitkit.fitting.model_list import Named, chosen_models
from fitkit.public import public
from fitkit.runs.cache import file_name
from fitkit.runs.command import command_for
from fitkit.runs.progress import one_display
from fitkit.runs.workers import Workers


@public
def fit(model: str | Model, source: Source, **given: Unpack[ForFit]) -> Fit:
    """Fit one model to the group's measures. With every parameter `set`, this just scores it.

    Parameters
    ----------
    {model}
    {source}
    {options}

    Returns
    -------
    Fit
        Its best `params`, its `sse`, and tables that set it beside the people.

    Examples
    --------
    >>> fit = fitkit.fit("alcove", "nosofsky1994", set={"c": 6}, budget=30, learners=10)
    >>> fit.params["c"], fit.sse < 1
    (6.0, True)
    """
    dataset, options = opened(source, given)
    problems, workers = build_problems([model], dataset, options), Workers(options)
    at_hand = AtHand.of(dataset, [model])
    fitted = dict(zip(problems, successes(fit_each(problems, workers)), strict=True))
    (record,) = _ranked(fitted, workers)[0].fits
    if options.out:
        with run_folder(options.out).locked():
            save_run(
                options.out, "fit", None, {file_name(record.model, record.hash): record}, workers.cache.used
            )
    return Fit(record, at_hand)


@public
def compare(source: Source, models: Named = None, **given: Unpack[ForCompare]) -> Comparison:
    """Fit several models to the group's measures, and rank them. With `out`, write the report there too.

    Each of `set`, `bounds` and `vary` applies to every model that has the name. To single one out, name a
    variant.

    Parameters
    ----------
    {source}
    {models}
    {options}

    Returns
    -------
    Comparison
        The `finding` in words, the ranking as a `table`, and each model's `Fit` by its name.

    Examples
    --------
    >>> result = fitkit.compare("nosofsky1994", ["alcove", "alcove[lambda_w=0.001]"], budget=30, learners=10)
    >>> result.table["model"][0]
    'alcove'
    """
    dataset, options = opened(source, given)
    chosen, left_out = chosen_models(models, dataset, options)
    problems = build_problems(chosen, dataset, options)
    run, at_hand = Running(Comparison, options, dataset.files), AtHand.of(dataset, chosen)
    with one_display():
        record = compared(problems, run.workers)
    command = command_for("compare", dataset.origin, chosen, options)
    return run.finish(record, at_hand, left_out=left_out, command=command)


def compared(problems: Sequence[Problem], workers: Workers) -> ComparisonRecord:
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

    comparison, sampling = _ranked(fitted, workers)
    problems = sorted(fitted, key=lambda problem: fitted[problem].sse)
    fits, refits = comparison.fits, dict(comparison.refits)
    if "individuals" in fits[0].weights and not options.alike:
        refits["causes"] = causes_of(problems, comparison, workers)
    if splits:
        each = heldout.held_out(problems, splits, workers)
        refits |= {"held_out": heldout.summarised(each), "held_out_fits": each}
    if options.bootstrap:
        refits["parameter_intervals"] = parameter_intervals(problems, fits, sampling, workers)
    if options.profile:
        refits["profiles"] = _profiles(problems, fits, sampling, workers)
    return comparison.model_copy(update={"failed": failed, "refits": refits})


def _ranked(fitted: Mapping[Problem, FitRecord], workers: Workers) -> tuple[ComparisonRecord, Sampling | str]:
    comparison, sampling = ranked(fitted, workers)
    for warning in worth_printing(comparison):
        logging.getLogger("fitkit").warning(warning)
    return comparison, sampling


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
