"""The verb `recover`: whether a design can tell models and parameters apart."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from fitkit.analyses.recovery.fit import recover_by
from fitkit.analyses.recovery.groups import Groups
from fitkit.analyses.recovery.populations import WholePopulations
from fitkit.analyses.recovery.problem import RecoveryRoute
from fitkit.analyses.recovery.result import Recovery
from fitkit.analyses.recovery.single_people import SinglePeople
from fitkit.analyses.recovery.true_values import Truth
from fitkit.analyses.running import Running, opened
from fitkit.arguments import ForRecover
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source
from fitkit.errors import InputError, unknown
from fitkit.fitting.model_list import Named, chosen_models
from fitkit.options import Options, Route
from fitkit.public import public
from fitkit.runs.command import command_for

NO_REFITS = {"cv": None, "holdout": (), "bootstrap": None, "profile": False, "holdout_blocks": None}


USUAL_COHORTS, MOST_COHORTS = 10, 10_000


LARGEST_EFFECT = 10


@public
def recover(
    source: Source,
    models: Named = None,
    *,
    n: int | Sequence[int] | None = None,
    cohorts: int | None = None,
    at: str | None = None,
    truth: Truth | None = None,
    effect_size: float | None = None,
    **given: Unpack[ForRecover],
) -> Recovery:
    """Simulate cohorts from each model, and fit every model to each. With `out`, write a report there too.

    Parameters
    ----------
    {source}
    {models}
    n : int or list of int, optional
        People in each condition, or several such sizes. The default is the data's own, or 20 for a design.
    cohorts : int, default 10
        How many to simulate from each model at each size.
    at : "fitted" or "sampled", optional
        Where the true parameters come from. They are fitted if there are data.
    truth : dict, optional
        Values to simulate with, which the fits must find: {"c": 3}, or {"alcove": {"c": 3}}.
    effect_size : float, default 1
        For a population, the size of each `effect` to simulate, in SDs between people.
    {options}

    Returns
    -------
    Recovery
        How often each true model came first, and how well its parameters came back.

    Examples
    --------
    >>> result = fitkit.recover("shepard", ["alcove"], n=5, cohorts=2, truth={"c": 3}, budget=30, learners=10)
    >>> result.parameters.query("parameter == 'c'")["true"].item()
    3.0
    """
    if given.get("population") and given.get("per_subject"):
        raise InputError("Choose one of per_subject and population.")
    asked: Route | None = "per_subject" if given.get("per_subject") else None
    dataset, options = opened(source, given, asked)
    if dataset.behaviour:  # simulated tables have no areas of the screen, so no liking for one could be found
        dataset = replace(dataset, behaviour=dataset.behaviour._replace(area=None))
    options = options.on(options.route).replace(**NO_REFITS)
    chosen, at = chosen_models(models, dataset, options).models, _checked(dataset, options, at, cohorts)
    size = _effect_size(effect_size, bool(given.get("effect")), options)
    sizes = [] if n is None else list(dict.fromkeys(np.atleast_1d(n).tolist()))
    run = Running(Recovery, options, dataset.files)
    setting = chosen, dataset, options, run.workers, sizes, at == "fitted"
    routes: dict[Route, Callable[[], RecoveryRoute]] = {
        "group": lambda: Groups(*setting, cohorts or USUAL_COHORTS),
        "per_subject": lambda: SinglePeople(*setting),
        "population": lambda: WholePopulations(*setting, cohorts or USUAL_COHORTS, size),
    }
    record = recover_by(routes[options.route](), dataset.name, at, truth or {})
    flags = [("n", ",".join(map(str, sizes))), ("cohorts", cohorts), ("at", at), ("effect-size", effect_size)]
    flags += [
        ("truth", f"{label}:{name}={x}") for label, own in record.stated.items() for name, x in own.items()
    ]
    command = command_for("recover", dataset.origin, chosen, options, flags)
    return run.finish(record, command=command, effect_size=size if options.effect else None)


def _effect_size(size: float | None, has_formula: bool, options: Options) -> float:
    if (has_formula or size is not None) and not options.effect:
        raise InputError("--effect needs --population, and --effect-size needs both.")
    if size is not None and not abs(size) <= LARGEST_EFFECT:
        raise InputError(f"--effect-size is in SDs between people, and must be within ±{LARGEST_EFFECT}.")
    return 1.0 if size is None else size


def _checked(dataset: Dataset, options: Options, at: str | None, cohorts: int | None) -> str:
    """Where a recovery's true values come from, once its arguments are known to be sound."""
    if cohorts is not None and not (isinstance(cohorts, int) and 1 <= cohorts <= MOST_COHORTS):
        raise InputError(f"--cohorts must be a whole number from 1 to {MOST_COHORTS:,}, not {cohorts}.")
    if cohorts and options.per_subject:
        raise InputError(
            "--cohorts does not go with --per-subject, which fits each person. Raise -n instead."
        )
    if at not in (None, "fitted", "sampled"):
        raise InputError(f"--at: {unknown('choice', str(at), ['fitted', 'sampled'])}")
    if at == "fitted" and not dataset.has_people:
        raise InputError(f"{dataset.name} has no data to fit. Use --at sampled, with --truth for any values.")
    return at or ("fitted" if dataset.has_people else "sampled")
