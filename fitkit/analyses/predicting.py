"""Each person's fitted model on their own trials, as columns for a regression."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import entr

from fitkit.analyses.at_hand import AtHand
from fitkit.analyses.group.fit_result import Fit
from fitkit.analyses.history import Entry
from fitkit.analyses.migration.split_attention import as_stored
from fitkit.analyses.opening import every_run
from fitkit.analyses.result import Result
from fitkit.arrays import Array
from fitkit.contract.learners import Design
from fitkit.contract.model import Model
from fitkit.data.dataset import Dataset
from fitkit.data.study_file import names_a_file
from fitkit.errors import InputError, counted, listed, unknown
from fitkit.fitting.fitted import FittedModel
from fitkit.fitting.space import Space
from fitkit.fitting.variants import Variant, find_variant
from fitkit.likelihood.participant import Participant, participants_of
from fitkit.likelihood.particles import learners_of
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.regressors import Expected, expected_of
from fitkit.measures.experiment import Experiment
from fitkit.options import Options
from fitkit.simd.streams import random_key, uniform

Finished = str | os.PathLike[str] | Result[Any] | Fit
FITS = {"group": "to the group", "per_subject": "to each person", "population": "to the population"}

log = logging.getLogger("fitkit")


def regressors(run: Finished, model: str | Model | None, data: Dataset, options: Options) -> dict[str, Array]:
    """Columns with a value for each row of the sequences. They are NaN for anyone who was not fitted."""
    variant, fitted, which = chosen_fit(run, model)
    check_same_people(fitted, data)
    log.info(f"Using {which}.")
    options = Options(set=dict(fitted.chosen or {}), seed=options.seed, learners=options.learners).on(
        fitted.route
    )
    columns: dict[str, Array] = {}
    people, lacking = participants_of(Experiment.of(data, Options()), "--from"), []
    for person in people:
        for c, (condition, rows) in enumerate(zip(person.design.conditions, person.rows, strict=True)):
            values = fitted.values(person.name, condition)
            if values is None:
                lacking.append(person.name)
                continue
            expected = _expected(variant, person, c, values, options, fitted.viewing)
            for name, own in _columns(expected, person, c).items():
                columns.setdefault(name, np.full(len(data.sequences.block), np.nan))[rows] = own
    if not columns:
        raise InputError(f"The run has no fit of {variant.label} to any of these people: {listed(lacking)}.")
    if lacking:
        who = counted(len(set(lacking)), "person", "people")
        log.warning(
            f"The run has no fit for {who}, whose new columns are blank: {listed(dict.fromkeys(lacking))}."
        )
    return columns


def chosen_fit(run: Finished, model: str | Model | None) -> tuple[Variant, FittedModel, str]:
    """The latest run's best model, or the latest fit of `model`, and the words that say which it is."""
    runs: Iterable[tuple[Entry | None, Result[Any] | Fit]]
    runs = [(None, run)] if isinstance(run, Result | Fit) else every_run(Path(run))
    at_hand, labels = _at_hand(run), list[str]()
    known = at_hand.models if at_hand else {}
    variant = None if model is None else known.get(str(model)) or find_variant(model)
    for entry, result in runs:
        each = result._fitted()
        labels += each
        label = variant.label if variant else next(iter(each), None)
        if label not in each:
            continue
        fitted, variant = each[label], variant or known.get(label)
        if not variant and (names_a_file(label) or not fitted.about.built_in):
            raise InputError(f"The best model, {label}, is one of your own. Name its file with --model.")
        if fitted.chosen is None:
            raise InputError(
                "This run did not record its models' settings. Run it again, and then use --from."
            )
        where = f", from run {entry.number} in {run}" if entry else ""
        which = f"the fit of {label} {FITS[fitted.route]}, on {fitted.data.name}{where}"
        return variant or find_variant(label), fitted, which
    if variant and labels:
        raise InputError(f"The run: {unknown('fit of', variant.label, dict.fromkeys(labels))}")
    raise InputError("--from needs a run of fit or compare: to the group, the population or each person.")


def data_of(run: Finished) -> Dataset | None:
    """What a result was fitted to, if that was in this process."""
    at_hand = _at_hand(run)
    return at_hand.data if at_hand else None


def _at_hand(run: Finished) -> AtHand | None:
    return run._at_hand if isinstance(run, Result | Fit) else None


def check_same_people(fitted: FittedModel, data: Dataset) -> None:
    """An id proves nothing, since every experiment has a subject 1. A person is known by their trials."""
    if fitted.data.scale != data.scale_note:
        raise InputError(
            f"The run was fitted to {fitted.data.name}, whose stimuli have another scale or other roles "
            "than these. Use the source that was fitted."
        )
    if fitted.route == "group":
        if fitted.data.digest != data.digest:
            log.warning(f"These are not the very trials of {fitted.data.name} that the run was fitted to.")
        return
    known = fitted.data.people
    others = [x for x, digest in data.digests_by_subject.items() if known.get(x, digest) != digest]
    if not known:  # an earlier release recorded only the data as a whole
        own = zip(data.subjects, data.condition, strict=True)
        all_fitted = all(fitted.values(x, data.conditions[c]) for x, c in own)
        others = [] if all_fitted and fitted.data.digest == data.digest else list(data.digests_by_subject)
    if others:
        raise InputError(
            f"The run was fitted to other trials under the same ids ({listed(others)}), so those may be "
            f"other people. Use the source that was fitted, {fitted.data.name}, or fit these trials "
            "first."
        )


def space_at(
    variant: Variant, design: Design, values: Mapping[str, float], options: Options, viewing: bool
) -> Space:
    """The model as it was fitted, in which those parameters vary that have a spread among the values."""
    varied = [name.removesuffix("_spread") for name in values if name.endswith("_spread")]
    space = Space.of(
        as_stored(variant, values), design, options.replace(vary=tuple(varied)), viewing, strict=False
    )
    own = (p.name for p in space.model.parameters(design, space.settings))
    if missing := [name for name in own if name not in values]:
        raise InputError(f"The run has no value of {listed(missing)}. Use the source that was fitted.")
    return replace(space, varied=tuple(p for p in space.varied if p.name in varied))


def _expected(
    variant: Variant,
    person: Participant,
    task: int,
    values: Mapping[str, float],
    options: Options,
    fitted_viewing: bool,
) -> Expected:
    viewing = fitted_viewing and bool(person.viewed_blocks)
    space = space_at(variant, person.design, values, options, viewing)
    problem = PersonProblem(person, replace(space, free=(), fixed=dict(values), shares=()), options, viewing)
    if options.route != "group":
        learners = problem.learners_at(values, task, options.learners)
        return expected_of(space, learners, person.tasks[task], viewing, weighed=True, with_quantities=True)

    # A group's fit has no values for this person, so it gives the mean over learners who differ as it says.
    stream = uniform(problem.random_key("trace", task), np.arange(options.learners))
    learners = learners_of(space, person.design, task, person.tasks[task], {}, stream)
    params = space.agent(values).params(learners, lambda name: uniform(stream, int(random_key(name) * 2**53)))
    learners = replace(learners, params=params)
    return expected_of(space, learners, person.tasks[task], viewing, weighed=False, with_quantities=True)


def _columns(expected: Expected, person: Participant, c: int) -> dict[str, Array]:
    """Values for dimensions go by the physical ones, like the user's own columns."""
    design, task, p = person.design, person.tasks[c], expected.p
    columns = {f"p_{name}": p[:, design.categories.index(name)] for name in sorted(design.categories)}
    by_dimension = {"attention": expected.attention, "gaze": expected.gaze, "p_look": expected.look}
    for kind, values in by_dimension.items():
        if values is not None:
            physical = values[:, task.physical.argsort()].T
            columns |= {
                f"{kind}_{x}": y for x, y in zip(design.physical or design.dimensions, physical, strict=True)
            }
    return columns | {
        "prediction_error": np.where(task.block < 0, np.nan, 1 - p[np.arange(len(p)), task.category]),
        "entropy": entr(p).sum(axis=1) / np.log(2),
        **expected.quantities,
    }
