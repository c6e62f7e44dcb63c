"""Whether an experiment can tell models apart: simulate cohorts from each, and fit them all."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fitkit.comparison.recovered import Recovery
from fitkit.comparison.sampling import sampling_of
from fitkit.comparison.verdicts import gap
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, load
from fitkit.data.study import Options
from fitkit.errors import FitError, InputError, counted, quietly, unknown
from fitkit.fitting.command import command_for
from fitkit.fitting.cost import estimate
from fitkit.fitting.driver import fit_each, fit_many
from fitkit.fitting.problem import Problem, chosen_models, failures_named, pose, posed_on, spaces_of
from fitkit.fitting.result import Fit
from fitkit.fitting.simulation import Lab, check_count, usual_precision
from fitkit.fitting.space import Space, check_names
from fitkit.measures.cohort import Cohort
from fitkit.measures.experiment import Experiment
from fitkit.measures.learners import Needs, measure_learners
from fitkit.models.contract import Model
from fitkit.models.streams import key_of, uniforms
from fitkit.saving import check_folder

Truth = Mapping[str, float | str | Mapping[str, float | str]]
REFITS = {"cv": None, "holdout": (), "bootstrap": None, "profile": False}  # which only `compare` makes
USUAL_N, MOST_COHORTS = 20, 10_000
DRAWS, LEARNED = 40, 0.6  # to find parameters that end below this part of a guesser's errors


def recover(
    source: Source,
    models: str | Sequence[str | Model] | None = None,
    *,
    n: int | Sequence[int] | None = None,
    cohorts: int = 10,
    at: str | None = None,
    truth: Truth | None = None,
    set: Mapping[str, float | str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    vary: Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
    optimizer: str | None = None,
    budget: int | None = None,
    learners: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Recovery:
    """Simulate cohorts from each model, and fit every model to each. With `out`, write a report there.

    n: people in each condition, or several such sizes; the data's own, or 20 for a design.
    cohorts: how many to simulate from each model at each size.
    at: "fitted" or "sampled" parameters; fitted where there are data.
    truth: values to simulate with, which the fits must find: {"c": 3}, or {"alcove": {"c": 3}}.

    The other arguments are those of `compare`, and apply to the simulations and the fits alike.
    """
    dataset = load(source)
    options = dataset.study.fit.model_copy(update=REFITS).overridden(
        set=set, bounds=bounds, vary=vary, targets=targets, optimizer=optimizer, budget=budget,
        learners=learners, seed=seed, jobs=jobs, out=out,
    )  # fmt: skip
    chosen, at = chosen_models(models, options), _checked(dataset, at, cohorts)
    lab, problems = _set_up(chosen, dataset, options)
    asked = [] if n is None else list(dict.fromkeys(np.atleast_1d(n).tolist()))
    for size in asked:
        check_count(lab.experiment, size)
    own = problems[0].target.sizes if dataset.has_people else None
    sizes = {size: size for size in asked} or (
        {USUAL_N: USUAL_N} if own is None else {round(own.mean()): own}
    )
    given = _given([problem.space for problem in problems], truth or {})
    if options.out:
        check_folder(options.out)

    work = problems * (len(sizes) * len(problems) * cohorts + (at == "fitted"))
    print(f"Recovery takes up to {counted(len(work), 'fit')}, in roughly {estimate(work)}", file=sys.stderr)
    rows, values = [], []
    for problem, fit in zip(problems, fit_each(problems) if at == "fitted" else problems, strict=True):
        if isinstance(fit, FitError):
            raise fit
        space, stated = problem.space, given[problem.space.label]
        truths = [
            space.values(fit.params | stated) if isinstance(fit, Fit) else _sampled(lab, space, stated, i)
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
    if not rows:
        raise FitError("No model could be fitted to the simulated cohorts.")

    flags = [("n", ",".join(map(str, asked))), ("cohorts", cohorts), ("at", at)]
    flags += [("truth", f"{label}:{name}={x}") for label, own in given.items() for name, x in own.items()]
    facts = {
        "source": dataset.name,
        "at": at,
        "stated": given,
        "parts": list(problems[0].target.weights),
        "view_precision": lab.precision,
        "spaces": [problem.space for problem in problems],
        "command": command_for("recover", dataset.origin, chosen, options, flags),
    }
    result = Recovery(pd.DataFrame(rows), pd.DataFrame(values), facts)
    if options.out:
        result.save(options.out)
    return result


def _checked(dataset: Dataset, at: str | None, cohorts: int) -> str:
    if not isinstance(cohorts, int) or not 1 <= cohorts <= MOST_COHORTS:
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


def _given(spaces: Sequence[Space], truth: Truth) -> dict[str, dict[str, float]]:
    """The stated true values, by model."""
    shared = {name: value for name, value in truth.items() if not isinstance(value, Mapping)}
    own = {label: dict(values) for label, values in truth.items() if isinstance(values, Mapping)}
    check_names(spaces, (), shared)
    for label in own.keys() - (labels := [space.label for space in spaces]):
        raise InputError(f"--truth: {unknown('model in this run named', label, labels)}")
    given = {}
    for space in spaces:
        stated = {name: x for name, x in shared.items() if name in space.parameters} | own.get(
            space.label, {}
        )
        given[space.label] = {name: x for name, x in space.values(stated).items() if name in stated}
    return given


def _sampled(lab: Lab, space: Space, stated: dict[str, float], number: int) -> dict[str, float]:
    """Uniform over the search's ranges, and drawn again if the model fails to learn with them."""
    name = lab.options.seed, "truth", space.label, number
    cohort, errors = Cohort.of(lab.experiment, 16, *name, exactly=True), []
    batches, guessing = list(cohort.batches()), 1 - 1 / len(lab.experiment.dataset.categories)
    for position in uniforms(np.array([key_of(*name)]), DRAWS, len(space.free))[..., 0]:
        agent = space.agent(values := space.at(position) | stated)
        with suppress(FitError), failures_named(agent):
            curves = measure_learners(cohort, batches, agent, Needs(["error"], False, np.inf))[0]["error"]
            errors.append((np.mean([x[np.isfinite(x)][-1] for x in curves]), values))
            if errors[-1][0] < LEARNED * guessing:
                break
    if not errors:
        raise FitError(
            f"{space.label} failed at each of {DRAWS} sampled sets of parameters. Narrow --bounds."
        )
    return min(errors, key=lambda pair: pair[0])[1]


def _ranked(fits: dict[Problem, Fit]) -> Iterator[dict[str, Any]]:
    """With the verdicts that `compare` would give."""
    if fits:
        problem, best = min(fits.items(), key=lambda pair: pair[1].sse)
        sampling = sampling_of(problem, best) if len(fits) > 1 else ""
        for fit in fits.values():
            yield {"model": fit.model, "sse": fit.sse, "verdict": gap(best, fit, sampling).verdict}


def _recovered(space: Space, truth: dict[str, float], fits: list[Fit]) -> list[dict[str, Any]]:
    return [
        {"parameter": p.name, "true": truth[p.name], "recovered": fit.params[p.name]}
        for fit in fits
        if fit.model == space.label
        for p in space.free
    ]
