"""Whether an experiment can tell models apart: simulate cohorts from each, and fit them all."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fitkit.comparison.recovered import Recovery
from fitkit.comparison.sampling import sampling_of
from fitkit.comparison.subject_recovery import Rows, recover_subjects
from fitkit.comparison.truths import Truth, sampled, stated_values
from fitkit.comparison.verdicts import gap
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, load
from fitkit.errors import FitError, InputError, counted, quietly, unknown
from fitkit.fitting.choice import chosen_models
from fitkit.fitting.command import command_for
from fitkit.fitting.cost import estimate
from fitkit.fitting.driver import fit_each, fit_many
from fitkit.fitting.problem import Problem, pose, posed_on, spaces_of
from fitkit.fitting.result import Fit
from fitkit.fitting.simulation import Lab, check_count, usual_precision
from fitkit.fitting.space import Space
from fitkit.measures.experiment import Experiment
from fitkit.models.contract import Model
from fitkit.options import Options
from fitkit.saving import check_folder

REFITS = {"cv": None, "holdout": (), "bootstrap": None, "profile": False, "holdout_blocks": None}
USUAL_N, USUAL_COHORTS, MOST_COHORTS = 20, 10, 10_000


def recover(
    source: Source,
    models: str | Sequence[str | Model] | None = None,
    *,
    n: int | Sequence[int] | None = None,
    cohorts: int | None = None,
    at: str | None = None,
    truth: Truth | None = None,
    set: Mapping[str, float | str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    vary: Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
    optimizer: str | None = None,
    budget: int | None = None,
    learners: int | None = None,
    per_subject: bool | None = None,
    hierarchical: bool | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Recovery:
    """Simulate cohorts from each model, and fit every model to each. With `out`, write a report there.

    n: people in each condition, or several such sizes; the data's own, or 20 for a design.
    cohorts: how many to simulate from each model at each size; 10.
    at: "fitted" or "sampled" parameters; fitted where there are data.
    truth: values to simulate with, which the fits must find: {"c": 3}, or {"alcove": {"c": 3}}.
    per_subject: give each of the n people parameters of their own, and fit each as `per_subject` does.

    The other arguments are those of `compare`, and apply to the simulations and the fits alike.
    """
    dataset = load(source)
    options = dataset.study.fit.model_copy(update=REFITS).overridden(
        set=set, bounds=bounds, vary=vary, targets=targets, optimizer=optimizer, budget=budget,
        learners=learners, per_subject=per_subject, hierarchical=hierarchical, seed=seed, jobs=jobs,
        scheduler=scheduler, out=out,
    )  # fmt: skip
    chosen, at = chosen_models(models, dataset, options).models, _checked(dataset, at, cohorts)
    asked = [] if n is None else list(dict.fromkeys(np.atleast_1d(n).tolist()))
    if options.out:
        check_folder(options.out)
    if not options.per_subject:
        rows, values, facts = _recover_groups(
            chosen, dataset, options, asked, at, truth or {}, cohorts or USUAL_COHORTS
        )
    elif cohorts:
        raise InputError(
            "--cohorts does not go with --per-subject, which fits each person. Raise -n instead."
        )
    else:
        usual = len(dataset.subjects) // len(dataset.conditions) or USUAL_N
        rows, values, facts = recover_subjects(chosen, dataset, options, asked or [usual], at, truth or {})
    if not rows:
        raise FitError("No model could be fitted to the simulated data.")

    flags = [("n", ",".join(map(str, asked))), ("cohorts", cohorts), ("at", at)]
    flags += [
        ("truth", f"{label}:{name}={x}") for label, own in facts["stated"].items() for name, x in own.items()
    ]
    facts |= {
        "source": dataset.name,
        "at": at,
        "command": command_for("recover", dataset.origin, chosen, options, flags),
    }
    result = Recovery(pd.DataFrame(rows), pd.DataFrame(values), facts)
    if options.out:
        result.save(options.out)
    return result


def _recover_groups(
    models: Sequence[str | Model],
    dataset: Dataset,
    options: Options,
    asked: list[int],
    at: str,
    truth: Truth,
    cohorts: int,
) -> tuple[Rows, Rows, dict[str, Any]]:
    lab, problems = _set_up(models, dataset, options)
    for size in asked:
        check_count(lab.experiment, size)
    own = problems[0].target.sizes if dataset.has_people else None
    sizes: dict[int, Any] = {size: size for size in asked} or (
        {USUAL_N: USUAL_N} if own is None else {round(own.mean()): own}
    )
    given = stated_values([problem.space for problem in problems], truth)

    work = problems * (len(sizes) * len(problems) * cohorts + (at == "fitted"))
    print(f"Recovery takes up to {counted(len(work), 'fit')}, in roughly {estimate(work)}", file=sys.stderr)
    rows, values = [], []
    for problem, fit in zip(problems, fit_each(problems) if at == "fitted" else problems, strict=True):
        if isinstance(fit, FitError):
            raise fit
        space, stated = problem.space, given[problem.space.label]
        truths = [
            space.values(fit.params | stated) if isinstance(fit, Fit) else sampled(lab, space, stated, i)
            for i in range(cohorts)
        ]
        for size, counts in sizes.items():
            data = [lab.run(space.agent(x), counts, "recover", space.label, i) for i, x in enumerate(truths)]
            with quietly():
                cases = [posed_on(problems, cohort) for cohort in data]
            results = iter(fit_many([x for case in cases for x in case], f"{space.label}, n = {size}"))
            for i, case in enumerate(cases):
                fits = {x: fit for x in case if isinstance(fit := next(results), Fit)}
                where = {"n": size, "true_model": space.label, "cohort": i + 1}
                rows += [where | row for row in _ranked(fits)]
                values += [where | row for row in _recovered(space, truths[i], list(fits.values()))]
    facts = {"stated": given, "parts": list(problems[0].target.weights), "view_precision": lab.precision}
    return rows, values, facts | {"spaces": [problem.space for problem in problems]}


def _checked(dataset: Dataset, at: str | None, cohorts: int | None) -> str:
    if cohorts is not None and not (isinstance(cohorts, int) and 1 <= cohorts <= MOST_COHORTS):
        raise InputError(f"--cohorts must be a whole number from 1 to {MOST_COHORTS:,}, not {cohorts}.")
    if at not in (None, "fitted", "sampled"):
        raise InputError(f"--at: {unknown('choice', str(at), ['fitted', 'sampled'])}")
    if at == "fitted" and not dataset.has_people:
        raise InputError(f"{dataset.name} has no data to fit. Use --at sampled, with --truth for any values.")
    return at or ("fitted" if dataset.has_people else "sampled")


def _set_up(models: Sequence[str | Model], dataset: Dataset, options: Options) -> tuple[Lab, list[Problem]]:
    """Where to simulate, and problems like those of every cohort. A bare design's come from a pilot."""
    if dataset.has_people:
        problems = pose(models, dataset, options)
        return Lab.like(problems[0]), problems
    experiment = Experiment.of(dataset, options)
    space, *_ = spaces_of(models, dataset, experiment.design, options, viewing=True)
    lab = Lab(experiment, options, space.precision or usual_precision(experiment))
    with quietly():
        return lab, pose(models, lab.run(space.agent(space.values({})), USUAL_N, "pilot"), options)


def _ranked(fits: dict[Problem, Fit]) -> Iterator[dict[str, Any]]:
    """With the verdicts that `compare` would give, but with no win taken as clear for want of an interval."""
    if fits:
        problem, best = min(fits.items(), key=lambda pair: pair[1].sse)
        sampling = sampling_of(problem, best) if len(fits) > 1 else ""
        for fit in fits.values():
            verdict = gap(best, fit, sampling).verdict
            untested = verdict == "worse" and isinstance(sampling, str)
            yield {"model": fit.model, "sse": fit.sse, "verdict": "uncertain" if untested else verdict}


def _recovered(space: Space, truth: dict[str, float], fits: list[Fit]) -> list[dict[str, Any]]:
    return [
        {"parameter": p.name, "true": truth[p.name], "recovered": fit.params[p.name]}
        for fit in fits
        if fit.model == space.label
        for p in space.free
    ]
