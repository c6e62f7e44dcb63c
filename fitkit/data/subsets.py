"""Some of a Dataset's learners as a Dataset of their own, for holding out and resampling."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.dataset import Aggregates, Behaviour, Dataset, ItemFigures, Terms


def subject_codes(data: Dataset) -> Array:
    """For each learner."""
    return pd.factorize(np.array(data.subjects, object))[0]


def strata(data: Dataset) -> list[Array]:
    """For each set of conditions, the learners (subjects, conditions) of the subjects who did just those."""
    own: dict[int, list[int]] = {}
    for learner, subject in enumerate(subject_codes(data).tolist()):
        own.setdefault(subject, []).append(learner)
    groups: dict[bytes, list[list[int]]] = {}
    for learners in own.values():
        groups.setdefault(data.condition[learners].tobytes(), []).append(learners)
    return [np.array(group) for group in groups.values()]


def stand_ins(data: Dataset, usable: Array, size: int | None) -> tuple[Array, Array]:
    """New people, `size` in a condition or one for each real one: whom each learner replays, and who it is.

    A person does all the conditions of a real one. They span the `usable` learners evenly, in the order
    given. The new learners stand in order of condition.
    """
    in_condition, people = np.bincount(data.condition[usable]), []
    # A design has no people, and so each of its learners is a group.
    for group in strata(data) if data.subjects else np.arange(len(data.condition))[:, None, None]:
        place = pd.Index(usable).get_indexer(pd.Index(group[:, 0]))
        own = group[place.argsort()[(place < 0).sum() :]]
        if len(own):
            count = (
                max(round(size * len(own) / in_condition[data.condition[own[0]]].mean()), 1)
                if size
                else len(own)
            )
            people += list(own[((np.arange(count) + 0.5) * len(own) / count).astype(int)])
    replayed, person = np.concatenate(people), np.repeat(np.arange(len(people)), [len(x) for x in people])
    by_condition = np.argsort(data.condition[replayed], kind="stable")
    return replayed[by_condition], person[by_condition]


def resampled(data: Dataset, count: int, rng: np.random.Generator) -> Array:
    """(count, learners): bootstrap samples of whole subjects, which keep the size of every condition."""
    draws = [
        group[rng.integers(len(group), size=(count, len(group)))].reshape(count, -1) for group in strata(data)
    ]
    return np.sort(np.hstack(draws))


def _of_conditions(figures: ItemFigures, conditions: tuple[str, ...], kept: Array) -> ItemFigures:
    own = figures.labels["condition"].isin(conditions).to_numpy()
    terms = Terms._make(x[own[figures.terms.figure]] for x in figures.terms)
    return ItemFigures(
        figures.labels[own].reset_index(drop=True),
        figures.numbers[own].reset_index(drop=True),
        terms._replace(
            figure=own.cumsum()[terms.figure] - 1, condition=np.searchsorted(kept, terms.condition)
        ),
    )


def subset(data: Dataset, learners: Array) -> Dataset:
    """`learners` must be in rising order, and may repeat."""
    bounds = data.sequences.bounds
    kept, condition = np.unique(data.condition[learners], return_inverse=True)
    rows = np.concatenate([np.arange(bounds[i], bounds[i + 1]) for i in learners])
    sequences = data.sequences.take(rows)
    learner = np.repeat(np.arange(len(learners)), np.diff(bounds)[learners])
    conditions = tuple(data.conditions[c] for c in kept)
    part = replace(
        data,
        conditions=conditions,
        sequences=replace(sequences, learner=learner, run=np.append(0, np.diff(sequences.run) != 0).cumsum()),
        condition=condition,
        subjects=tuple(data.subjects[i] for i in learners) if data.subjects else (),
        origin=None,
        notes=(),  # which may name those left out
        traits=None,
        labels=None,
        study=data.study.model_copy(update={"effect": None}),  # which may be about those left out
        by_item={
            name: _of_conditions(figures, conditions, kept)
            for name, figures in data.by_item.items()
            if figures.labels["condition"].isin(conditions).any()
        },
        lacking=None if data.lacking is None else data.lacking[kept],
        roles=data.roles and data.roles._replace(order=data.roles.order[learners]),
    )
    if data.behaviour:
        return replace(part, behaviour=Behaviour._make(x if x is None else x[rows] for x in data.behaviour))
    if not data.figures:
        return part

    def of_kept(values: Any) -> Any:
        if isinstance(values, pd.DataFrame):
            return values[values.index.get_level_values(0).isin(conditions)]
        return values if values is None else values[kept]

    return replace(part, figures=Aggregates._make(map(of_kept, data.figures)))
