"""The verb `per_subject`: fit models to each person by maximum likelihood, and gather the results."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fitkit.analyses.at_hand import AtHand
from fitkit.analyses.running import Running, opened
from fitkit.analyses.subjects.fit import PersonFit, fit_people
from fitkit.analyses.subjects.recognition import recognition
from fitkit.analyses.subjects.record import SubjectsRecord, parameter_column
from fitkit.analyses.subjects.result import SubjectFits
from fitkit.analyses.subjects.scoring import is_degenerate
from fitkit.arguments import ForPerSubject
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.load import Source
from fitkit.errors import FitError, InputError, listed
from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.fitting.model_list import Named, chosen_models
from fitkit.fitting.shares import count_of
from fitkit.fitting.space import at_bound
from fitkit.gaze.protocol import PREFIX
from fitkit.likelihood.building import build_person_problems
from fitkit.likelihood.guessing import GUESSING
from fitkit.likelihood.participant import FEW_TRIALS
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.regressors import beside_the_person
from fitkit.options import Options
from fitkit.public import public
from fitkit.runs.command import command_for
from fitkit.runs.workers import Workers
from fitkit.version import VERSION

log = logging.getLogger("fitkit")

EXPLAINED = {  # the gravest first
    "failed": "They are left out of the comparison. Check the model, its bounds and any fixed values.",
    "degenerate filter": "Their likelihoods are rough, and too low on average. Anyone whose best model that "
    "could change is left out of the comparison. Raise --learners.",
    "no responses": "They are not fitted. Check that their responses were read, with `fitkit summarize`.",
    "few trials": f"With fewer than {FEW_TRIALS} answers, they are left out of the comparison. Report that.",
    "no errors": "Their estimates say little, so do not interpret them.",
}


@public
def per_subject(
    source: Source, models: Named = None, *, guessing: bool = True, **given: Unpack[ForPerSubject]
) -> SubjectFits:
    """Fit the models to each person's own trials, by maximum likelihood. With `out`, write a report too.

    `targets="error"` fits the choices alone, and "transfer" only those at test. For a model with hidden
    randomness, `learners` is the number of particles in the search.

    Parameters
    ----------
    {source}
    {models}
    guessing : bool, default True
        Whether to add a baseline that chooses and looks evenly.
    {options}

    Returns
    -------
    SubjectFits
        A `table` with a row for each person and model, and the `selection` among models.

    Examples
    --------
    >>> trials = fitkit.simulate("alcove", fitkit.design("redundant", blocks=4), n=8)
    >>> len(fitkit.per_subject(trials, ["alcove"], guessing=False, targets="error").table)
    8
    """
    dataset, options = opened(source, given, "per_subject")
    chosen = chosen_models(models, dataset, options).models
    run, at_hand = Running(SubjectFits, options, dataset.files), AtHand.of(dataset, chosen)
    record = compare_subjects(chosen, dataset, options, run.workers, guessing)
    for warning in record.warnings:
        log.warning(warning)
    command = command_for("compare", dataset.origin, chosen, options)
    return run.finish(record, at_hand, command=command)


def compare_subjects(
    models: Sequence[str | Model], data: Dataset, options: Options, workers: Workers, guessing: bool
) -> SubjectsRecord:
    problems = build_person_problems(models, data, options, guessing)
    _check(next(iter(problems.values())), options)
    results = fit_people([problem for own in problems.values() for problem in own], workers)
    fits = {problem: fit for problem, fit in results.items() if isinstance(fit, PersonFit)}
    causes = list(dict.fromkeys(str(error) for error in results.values() if isinstance(error, FitError)))
    if not (fitted := [problem for problem in fits if problem.space.model is not GUESSING]):
        raise FitError(
            f"Nobody could be fitted: {causes[0]}. Check the model, its bounds and any fixed values."
        )
    table = pd.DataFrame([_row(x, fits.get(x)) for own in zip(*problems.values(), strict=True) for x in own])
    table = table[sorted(table, key=lambda name: name in ("at_bound", "flags"))]
    ranges: dict[str, dict[str, Range]] = {}
    trials: dict[str, list[pd.DataFrame]] = {}
    for problem in fitted:
        trials.setdefault(problem.space.label, []).extend(_trials(problem, fits[problem], data))
        ranges.setdefault(problem.space.label, {}).update({p.name: Range.of(p) for p in problem.space.free})
    best = dict(
        table.sort_values("bic", kind="stable").drop_duplicates("subject")[["subject", "model"]].to_numpy()
    )
    people = list(zip(*problems.values(), strict=True))
    return SubjectsRecord(
        recognition=recognition(people, fits, best, workers) if guessing else None,
        tests_only=options.tests_only,
        fixed={x.space.label: _fixed(x) for x in fitted},
        data=AboutData.with_people(data),
        table=table,
        trials=pd.concat([pd.concat(own).sort_index() for own in trials.values()], ignore_index=True),
        warnings=list(_warnings(table, causes, data, options)),
        baseline=GUESSING.name if guessing else None,
        ranges=ranges,
        chosen=fitted[0].options.set,
        seed=options.seed,
        holdout_blocks=options.holdout_blocks,
        version=VERSION,
        about={label: AboutModel.of(own[0].space.model) for label, own in problems.items()},
        categories=len(data.categories),
    )


def _fixed(problem: PersonProblem) -> dict[str, float]:
    """Those that are free by default, and are fixed for everyone."""
    space, asked = problem.space, problem.options.set
    each = (space.parameters[name] for name in space.fixed if problem.viewing or not name.startswith(PREFIX))
    return {p.name: space.fixed[p.name] for p in each if p.name in asked or not (p.fixed or p.share_of)}


def _check(problems: list[PersonProblem], options: Options) -> None:
    if all(problem.person.answers < FEW_TRIALS for problem in problems):
        raise InputError(f"--per-subject needs someone with {FEW_TRIALS} answers or more.")
    if options.holdout_blocks and options.tests_only:
        raise InputError(
            "--holdout-blocks predicts blocks of training, which --targets transfer does not score."
        )
    if (blocks := options.holdout_blocks) and all(
        problem.without_last(blocks).person.answers == problem.person.answers for problem in problems
    ):
        raise InputError(f"--holdout-blocks {blocks} would leave nobody any blocks to fit. Lower it.")


def _row(problem: PersonProblem, fit: PersonFit | None) -> dict[str, Any]:
    person, free = problem.person, problem.space.free
    row: dict[str, Any] = {
        "subject": person.name,
        "condition": " + ".join(person.design.conditions),
        "model": problem.space.label,
        "answers": person.answers,
        "viewed_blocks": person.viewed_blocks * problem.viewing,
        "free_parameters": count_of(free),
    }
    if not fit:
        return row | {"flags": "; ".join(person.flags + ["failed"] * bool(person.answers))}
    (choices, viewing), se, ess, params = fit.loglik, fit.se, fit.ess, fit.params
    row |= {
        "redundant_parameters": float(fit.redundant),
        "loglik": choices + viewing,
        "loglik_choices": choices,
        "loglik_viewing": viewing if problem.viewing else np.nan,
        "loglik_se": se,
        "loglik_doubt": fit.bias_limit,
        "ess": ess or np.nan,
        "aic": 2 * count_of(free) - 2 * (choices + viewing),
        "bic": count_of(free) * np.log(row["answers"] + row["viewed_blocks"]) - 2 * (choices + viewing),
    }
    if problem.options.holdout_blocks:
        choices, viewing = fit.held_out or (np.nan, np.nan)
        row |= {"held_out_loglik": choices + viewing, "held_out_choices": choices}
        row |= {"held_out_viewing": viewing if problem.viewing else np.nan}
    shown = [p.name for p in free] if problem.space.model is GUESSING else params
    row |= {parameter_column(name): params[name] for name in shown}
    ends = "; ".join(p.name for p in free if at_bound(p, params[p.name]) and not p.share_of)
    return row | {
        "at_bound": ends,
        "flags": "; ".join(person.flags + ["degenerate filter"] * is_degenerate(ess, se)),
    }


def _trials(problem: PersonProblem, fit: PersonFit, data: Dataset) -> Iterator[pd.DataFrame]:
    """Indexed by each trial's place in the user's table, whose own labels are kept so that the two merge."""
    name, design, tasks, spans = problem.person
    assert data.labels is not None
    for c, (condition, task, rows, p, attention) in enumerate(
        zip(design.conditions, tasks, spans, fit.p, fit.attention, strict=True)
    ):
        trial, tested, labels = np.arange(len(task.block)), task.block < 0, data.labels.iloc[rows]
        block = pd.arrays.IntegerArray(task.block.astype(np.int64) + 1, tested)
        columns: dict[Any, Any] = {"subject": name, "condition": condition, "model": problem.space.label}
        columns |= {"trial": trial + 1, "block": block} | {role: labels[role].to_numpy() for role in labels}
        columns |= {"trial_number": trial + 1, "block_number": block}
        columns |= beside_the_person(
            task, design, data.has_viewing, p, attention, fit.gaze[c] if fit.gaze else None
        )
        yield pd.DataFrame(columns, index=labels.index)


def _warnings(table: pd.DataFrame, causes: list[str], data: Dataset, options: Options) -> Iterator[str]:
    if causes:
        yield f"Fits failed because of: {listed(causes, 3)}. Narrower --bounds may avoid that."
    for flag, advice in EXPLAINED.items():
        rows = table[table["flags"].str.contains(flag)]
        if flag in ("failed", "degenerate filter"):
            for model, own in rows.groupby("model", sort=False):
                yield f"{model!s}: {flag} for {listed(own['subject'])}. {advice}"
        elif len(rows):
            where = " at test" if options.tests_only else ""
            yield f"{flag.capitalize()}{where}: {listed(rows['subject'].unique())}. {advice}"
    if options.budget:
        yield (
            f"The budget was set to {options.budget:,}. A small one leaves likelihoods too low, so run it "
            "again without --budget before you publish."
        )
    if options.holdout_blocks and data.study.criterion:
        yield (
            "A criterion makes the last blocks nearly errorless, which favours confident models on them. "
            "Rely on BIC rather than on the held-out blocks."
        )
