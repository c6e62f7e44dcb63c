"""Fit models to each person by maximum likelihood, and compare them across people."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from fitkit.comparison.subject_fits import SubjectFits
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source, load
from fitkit.errors import FitError, InputError, listed
from fitkit.fitting.choice import chosen_models
from fitkit.fitting.command import command_for
from fitkit.fitting.doubts import at_bound
from fitkit.fitting.subjects.case import Case
from fitkit.fitting.subjects.driver import GUESSING, cases_of, fit_cases, shrink_each
from fitkit.fitting.subjects.person import FEW_TRIALS
from fitkit.fitting.subjects.population import FEWEST_PEOPLE, Group
from fitkit.models.contract import Model
from fitkit.options import Options

FEWEST_EFFECTIVE, LARGEST_ERROR = 10, 0.5  # particles, and in a log likelihood
EXPLAINED = {
    "no responses": "They are not fitted.",
    "few trials": f"With fewer than {FEW_TRIALS} answers, they are left out of the comparison.",
    "no errors": "Their estimates say little.",
    "failed": "They are left out of the comparison.",
    "degenerate filter": "Their likelihoods are rough, and too low on average. Raise --learners.",
}
Results = dict[Case, dict[str, Any]]


def per_subject(
    source: Source,
    models: str | Sequence[str | Model] | None = None,
    *,
    guessing: bool = True,
    hierarchical: bool | None = None,
    holdout_blocks: int | None = None,
    set: Mapping[str, float | str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    targets: Sequence[str] | None = None,
    optimizer: str | None = None,
    budget: int | None = None,
    learners: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> SubjectFits:
    """Fit the models to each person's own trials. With `out`, write the table and the report there too.

    guessing: whether to add a baseline that chooses and looks evenly.
    hierarchical: shrink the estimates towards a fitted distribution over people.
    holdout_blocks: also score so many of each person's last blocks, from a fit to the earlier ones.
    targets: ["error"] for the choices alone.
    learners: particles in the search, for a model with hidden randomness; 100.
    budget: evaluations for each person.

    The other arguments are those of `compare`.
    """
    dataset = load(source)
    options = dataset.study.fit.overridden(
        per_subject=True, hierarchical=hierarchical, holdout_blocks=holdout_blocks, set=set, bounds=bounds,
        targets=targets, optimizer=optimizer, budget=budget, learners=learners, seed=seed, jobs=jobs,
        scheduler=scheduler, out=out,
    )  # fmt: skip
    result = fit_subjects(chosen_models(models, dataset, options).models, dataset, options, guessing)
    for warning in result.warnings:
        logging.getLogger("fitkit").warning(warning)
    if options.out:
        result.save(options.out)
    return result


def fit_subjects(
    models: Sequence[str | Model], data: Dataset, options: Options, guessing: bool
) -> SubjectFits:
    cases = cases_of(models, data, options, guessing)
    _check(next(iter(cases.values())), options)
    every = [case for own in cases.values() for case in own]
    results = dict(zip(every, fit_cases(every), strict=True))
    if not any("loglik" in results[x] for x in every if x.space.model is not GUESSING):
        cause = next(result["failed"] for result in results.values() if "failed" in result)
        raise FitError(f"Nobody could be fitted: {cause}. Check the model, its bounds and any fixed values.")
    shrunk, population = _hierarchy(cases, results) if options.hierarchical else ({}, [])
    rows = [_row(x, results[x], shrunk.get(x)) for own in zip(*cases.values(), strict=True) for x in own]
    table = pd.DataFrame(rows)
    table = table[sorted(table, key=lambda name: name in ("at_bound", "flags"))]
    facts = {
        "data": data,
        "options": options,
        "results": results,
        "population": pd.DataFrame(population),
        "warnings": list(_warnings(table, results, data, options)),
        "command": command_for("compare", data.origin, models, options),
    }
    return SubjectFits(table, facts)


def _check(cases: list[Case], options: Options) -> None:
    if not (usable := sum(case.person.answers >= FEW_TRIALS for case in cases)):
        raise InputError(f"--per-subject needs someone with {FEW_TRIALS} answers or more.")
    if options.hierarchical and usable < FEWEST_PEOPLE:
        raise InputError(
            f"--hierarchical needs at least {FEWEST_PEOPLE} people to fit, and there are {usable}."
        )
    if (blocks := options.holdout_blocks) and all(
        case.without_last(blocks).person.answers == case.person.answers for case in cases
    ):
        raise InputError(f"--holdout-blocks {blocks} would leave nobody any blocks to fit. Lower it.")


def _hierarchy(
    cases: dict[str, list[Case]], results: Results
) -> tuple[dict[Case, dict[str, float]], list[dict[str, Any]]]:
    """The shrunken estimates, and a row for each parameter's distribution."""
    fitted = [[x for x in own if "loglik" in results[x] and x.space.free] for own in cases.values()]
    groups = [Group(own, [results[x]["params"] for x in own]) for own in fitted if len(own) >= FEWEST_PEOPLE]
    shrunk, rows = dict[Case, dict[str, float]](), []
    for group, found in zip(groups, shrink_each(groups), strict=True):
        shrunk |= dict(zip(group.cases, found["params"], strict=True))
        parameters = {p.name: p for case in group.cases for p in case.space.free}
        for name, z in found["population"].items():
            places = ndtr(z["mean"] + z["sd"] * ndtri([0.5, 0.1, 0.9]))
            ends = dict(zip(("median", "p10", "p90"), parameters[name].at_each(places), strict=True))
            rows.append(
                {"model": group.space.label, "parameter": name, **ends, "z_mean": z["mean"], "z_sd": z["sd"]}
            )
    return shrunk, rows


def parameter_column(name: str) -> str:
    """A parameter that is named like another column must not take its place."""
    taken = ("subject", "condition", "model", "answers", "loglik", "ess", "aic", "bic", "flags")
    return f"{name}_parameter" if name in taken else name


def _row(case: Case, result: dict[str, Any], shrunk: dict[str, float] | None) -> dict[str, Any]:
    person, free = case.person, case.space.free
    row: dict[str, Any] = {
        "subject": person.name,
        "condition": " + ".join(person.design.conditions),
        "model": case.space.label,
        "answers": person.answers,
        "viewed_blocks": person.viewed_blocks * case.viewing,
        "free_parameters": len(free),
    }
    if "loglik" not in result:
        return row | {"flags": "; ".join(person.flags + ["failed"] * ("failed" in result))}
    (choices, viewing), se, ess, params = (result[x] for x in ("loglik", "se", "ess", "params"))
    row |= {
        "loglik": choices + viewing,
        "loglik_choices": choices,
        "loglik_viewing": viewing if case.viewing else np.nan,
        "loglik_se": se,
        "ess": ess or np.nan,
        "aic": 2 * len(free) - 2 * (choices + viewing),
        "bic": len(free) * np.log(row["answers"] + row["viewed_blocks"]) - 2 * (choices + viewing),
    }
    if case.options.holdout_blocks:
        choices, viewing = result["held_out"] or (np.nan, np.nan)
        row |= {"held_out_loglik": choices + viewing, "held_out_choices": choices}
        row |= {"held_out_viewing": viewing if case.viewing else np.nan}
    shown = [p.name for p in free] if case.space.model is GUESSING else params
    row |= {parameter_column(name): (shrunk or params)[name] for name in shown}
    row |= {f"{p.name}_ml": params[p.name] for p in free if shrunk}
    rough = ess is not None and (ess < FEWEST_EFFECTIVE or se > LARGEST_ERROR)
    ends = "; ".join(p.name for p in free if at_bound(p, params[p.name]))
    return row | {"at_bound": ends, "flags": "; ".join(person.flags + ["degenerate filter"] * rough)}


def _warnings(table: pd.DataFrame, results: Results, data: Dataset, options: Options) -> Iterator[str]:
    for flag, advice in EXPLAINED.items():
        rows = table[table["flags"].str.contains(flag)]
        if flag in ("failed", "degenerate filter"):
            for model, own in rows.groupby("model", sort=False):
                yield f"{model!s}: {flag} for {listed(own['subject'])}. {advice}"
        elif len(rows):
            yield f"{flag.capitalize()}: {listed(rows['subject'].unique())}. {advice}"
    if causes := dict.fromkeys(result["failed"] for result in results.values() if "failed" in result):
        yield f"Fits failed because of: {listed(causes, 3)}."
    if options.budget:
        yield f"The budget was set to {options.budget:,}. A small one leaves likelihoods too low."
    if options.holdout_blocks and data.study.criterion:
        yield "A criterion makes the last blocks nearly errorless, which favours confident models on them."
