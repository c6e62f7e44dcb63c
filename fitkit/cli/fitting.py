"""The commands that fit models. Their flags are named like the library's arguments, and passed on by name."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import fitkit
from fitkit.cli import flags, printing
from fitkit.errors import InputError

SHARED = ("optimizer", "budget", "learners", "seed", "jobs", "scheduler")
GROUP_ONLY = ("vary", "cv", "holdout", "bootstrap", "profile")
SUBJECT_ONLY = ("hierarchical", "holdout_blocks")


def _read(given: dict[str, Any]) -> tuple["fitkit.Dataset", bool, dict[str, Any]]:
    """The data, whether each person is to be fitted, and the arguments for that kind of fit."""
    dataset = fitkit.load(given["source"])
    single = dataset.study.fit.per_subject if given["per_subject"] is None else given["per_subject"]
    given = {name: None if x is False else x for name, x in given.items()} | {
        "vary": flags.names(given["vary"])
    }
    own, foreign = (SUBJECT_ONLY, GROUP_ONLY) if single else (GROUP_ONLY, SUBJECT_ONLY)
    for name in foreign:
        if given.get(name) is not None:
            raise InputError(
                f"--{name.replace('_', '-')} {'does not go with' if single else 'needs'} --per-subject."
            )
    if not single:  # whatever the study file says
        options = dataset.study.fit.model_copy(update={"per_subject": False})
        dataset = replace(dataset, study=dataset.study.model_copy(update={"fit": options}))
    return (
        dataset,
        single,
        {name: given[name] for name in (*SHARED, *own) if name in given}
        | {
            "set": flags.settings(given["set_"]),
            "bounds": flags.ranges(given["bounds"]),
            "targets": flags.names(given["targets"]),
            "out": given["out"] or dataset.study.fit.out or Path("runs", dataset.name),
        },
    )


def _show(result: Any, folder: Path, page: str | None, as_json: bool, as_text: Any) -> None:
    if as_json:
        printing.as_json(result.to_dict() | ({"report": str(folder / page)} if page else {}))
    else:
        as_text(result, folder)


def compare(
    source: flags.Source,
    models: flags.Models = None,
    out: flags.Folder = None,
    set_: flags.Set = None,
    bounds: flags.Bounds = None,
    vary: flags.Vary = None,
    targets: flags.Targets = None,
    optimizer: flags.Optimizer = None,
    budget: flags.Budget = None,
    learners: flags.Learners = None,
    cv: flags.Folds = None,
    holdout: flags.Holdout = None,
    bootstrap: flags.Bootstrap = None,
    profile: flags.Profile = False,
    per_subject: flags.PerSubject = None,
    hierarchical: flags.Hierarchical = False,
    holdout_blocks: flags.HeldBlocks = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Fit several models, rank them, and write a report."""
    dataset, single, arguments = _read(locals())
    if single:
        fits = fitkit.per_subject(dataset, models, **arguments)
        return _show(fits, arguments["out"], "subjects.html", as_json, printing.subjects)
    comparison = fitkit.compare(dataset, models, **arguments)
    _show(comparison, arguments["out"], "report.html", as_json, printing.comparison)
    raise typer.Exit(1 if comparison.failed else 0)


def fit(
    source: flags.Source,
    model: flags.Model,
    out: flags.Folder = None,
    set_: flags.Set = None,
    bounds: flags.Bounds = None,
    vary: flags.Vary = None,
    targets: flags.Targets = None,
    optimizer: flags.Optimizer = None,
    budget: flags.Budget = None,
    learners: flags.Learners = None,
    per_subject: flags.PerSubject = None,
    hierarchical: flags.Hierarchical = False,
    holdout_blocks: flags.HeldBlocks = None,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Fit one model, or score it if every parameter is set."""
    dataset, single, arguments = _read(locals())
    if single:
        fits = fitkit.per_subject(dataset, [model], guessing=False, **arguments)
        _show(fits, arguments["out"], "subjects.html", as_json, printing.subjects)
    else:
        _show(fitkit.fit(model, dataset, **arguments), arguments["out"], None, as_json, printing.fit)


def recover(
    source: flags.Source,
    models: flags.Models = None,
    n: Annotated[
        str | None, Option("-n", metavar="N,N", help="People a condition. Default: as in the data, or 20.")
    ] = None,
    cohorts: Annotated[
        int | None, Option(metavar="N", help="To simulate from each model at each size. Default: 10.")
    ] = None,
    at: Annotated[
        str | None, Option(metavar="HOW", help="fitted or sampled parameters. Default: fitted, given data.")
    ] = None,
    truth: Annotated[
        list[str] | None,
        Option(metavar="[MODEL:]NAME=VALUE", help="Simulate with this value, but fit it. Repeatable."),
    ] = None,
    out: flags.Folder = None,
    set_: flags.Set = None,
    bounds: flags.Bounds = None,
    vary: flags.Vary = None,
    targets: flags.Targets = None,
    optimizer: flags.Optimizer = None,
    budget: flags.Budget = None,
    learners: flags.Learners = None,
    per_subject: flags.PerSubject = None,
    hierarchical: flags.Hierarchical = False,
    seed: flags.Seed = None,
    jobs: flags.Jobs = None,
    scheduler: flags.Scheduler = None,
    as_json: flags.Json = False,
) -> None:
    """Find out whether a design can tell models and parameters apart."""
    dataset, single, arguments = _read(locals())
    arguments |= {"n": flags.counts(n), "cohorts": cohorts, "at": at, "truth": flags.truths(truth)}
    result = fitkit.recover(dataset, models, per_subject=single, **arguments)
    _show(result, arguments["out"], "recovery.html", as_json, printing.recovery)
