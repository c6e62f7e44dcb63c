"""Prediction of people, or of conditions, that a fit has not seen."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fitkit.analyses.group.fit import refit
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.problem import Problem, problems_on
from fitkit.analyses.group.record import PEOPLE
from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.subsets import strata, subject_codes, subset
from fitkit.errors import FitError, InputError, listed, unknown
from fitkit.gaze.habits import SALIENCE
from fitkit.options import Options
from fitkit.runs.workers import Workers

Split = tuple[Array, Array]  # the learners to fit, and those to predict


def splits_of(data: Dataset, options: Options) -> dict[tuple[str, int], Split]:
    """The splits that the options ask for, by what is held out and the number of the fold."""
    splits = {(f"condition {name}", 1): without_condition(data, name) for name in options.holdout}
    if options.cv is None:
        return splits
    return {(PEOPLE, i): split for i, split in enumerate(folds(data, options.cv, options.seed), 1)} | splits


def folds(data: Dataset, k: int, seed: int) -> list[Split]:
    """Deal out whole subjects within each set of conditions, without regard to anyone's behaviour."""
    if not data.behaviour:
        raise InputError(
            f"--cv needs single people's data, and {data.name} has group-level figures. Use its trials, or "
            "--holdout CONDITION."
        )
    sizes = np.bincount(data.condition)
    if not 2 <= k <= sizes.min():
        raise InputError(
            f"--cv must be at least 2, and at most the people in the smallest condition: "
            f"{data.conditions[sizes.argmin()]} has {sizes.min()}, and --cv is {k}."
        )
    rng, fold = np.random.default_rng([seed, 3]), np.empty(len(data.condition), int)
    for place, learners in enumerate(x for group in strata(data) for x in rng.permutation(group)):
        fold[learners] = place % k
    return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(k)]


def without_condition(data: Dataset, name: str) -> Split:
    """Its subjects' other conditions are left out too, unless that would leave nobody."""
    if name not in data.conditions:
        raise InputError(f"--holdout: {unknown('condition', name, data.conditions)}")
    if len(data.conditions) == 1:
        raise InputError(f"--holdout needs another condition to fit, and {data.name} has only one. Use --cv.")
    held = data.condition == data.conditions.index(name)
    related = np.isin(subject_codes(data), subject_codes(data)[held]) if data.subjects else held
    if related.all():
        logging.getLogger("fitkit").warning(f"Everyone did {name}, so it is predicted from the same people.")
    return np.flatnonzero(~held if related.all() else ~related), np.flatnonzero(held)


def held_out(
    problems: Sequence[Problem], splits: dict[tuple[str, int], Split], workers: Workers
) -> pd.DataFrame:
    """A row for each split and model that could be fitted and scored."""
    data, training, testing = problems[0].observed.experiment.dataset, [], []
    for name, split in splits.items():
        for train, test in zip(*(problems_on(problems, subset(data, x)) for x in split), strict=True):
            if unseen := _own_parameters(test, train):
                why = f"has parameters of its own for it: {listed(unseen, 3)}"
                logging.getLogger("fitkit").warning(f"{test.space.label} cannot predict {name[0]}. It {why}.")
            else:
                training.append(train)
                testing.append((name, test))
    trained = refit(training, workers, "Refitting without the held-out data")
    # Even the viewing noise is the one estimated from the people who were fitted.
    predictions = [
        (name, fit, replace(test, space=test.space.pinned(fit.params, train.precision)))
        for train, fit, (name, test) in zip(training, trained, testing, strict=True)
        if isinstance(fit, FitRecord)
    ]
    scores = refit([test for *_, test in predictions], workers, "Predicting the held-out data")
    rows = [
        {
            "held_out": name[0],
            "fold": name[1],
            "model": fit.model,
            "fitted_sse": fit.sse,
            **_held_out_sse(score, test.observed),
            **fit.params,
        }
        for (name, fit, test), score in zip(predictions, scores, strict=True)
        if isinstance(score, FitRecord)
    ]
    if not rows:
        raise FitError("No model could be fitted without the held-out data.")
    return pd.DataFrame(rows)


def _own_parameters(test: Problem, train: Problem) -> list[str]:
    """The free parameters that only the held-out data could decide."""
    space = test.space
    needed, known = (
        {p.name for p in space.model.parameters(x.observed.experiment.design, space.settings)}
        for x in (test, train)
    )
    own = [p.name for p in space.free if p.name in needed - known]
    if any(p.name.startswith(SALIENCE.name) for p in space.free):
        own += [f"{SALIENCE.name}.{name}" for name in sorted(_dimensions(test) - _dimensions(train))]
    return own


def _dimensions(problem: Problem) -> set[str]:
    data = problem.observed.experiment.dataset
    return {data.dimension_names[d] for c in range(len(data.conditions)) for d in data.dimensions_of(c)}


def _held_out_sse(score: FitRecord, observed: Observations) -> dict[str, float]:
    """A few people's deciles lie too close together, so the model's are those expected of as few."""
    parts = dict(score.parts)
    if (expected := score.learners.expected) is not None:
        parts["individuals"] = float(
            np.nansum((expected[..., 2:] - observed.people.parts["individuals"]) ** 2)
        )
    total = sum(weight * parts[part] for part, weight in observed.weights.items())
    return {"sse": total} | {f"{part}_sse": sse for part, sse in parts.items()}


def summarised(table: pd.DataFrame) -> pd.DataFrame:
    """Means over folds, best first. A model that failed in any fold is left out."""
    rows = []
    for name, group in table.groupby("held_out", sort=False):
        sse = group.pivot(index="fold", columns="model", values="sse").dropna(axis=1)
        order = sse.mean().sort_values().index
        for rank, model in enumerate(order, 1):
            behind = sse[model] - sse[order[0]]
            rows.append((name, rank, model, sse[model].mean(), behind.mean(), (behind > 0).sum(), len(sse)))
    columns = ["held_out", "rank", "model", "sse", "difference", "folds_behind", "folds"]
    return pd.DataFrame(rows, columns=columns)
