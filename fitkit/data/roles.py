"""Which dimensions are relevant, and data by role where people had one structure on different dimensions."""

from collections import Counter
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset, Dimension, Roles
from fitkit.data.failed_checks import Notes

MOST_STIMULI = 256  # for one learner
SLIPS = 0.02  # the share of lessons that may go against their stimulus's usual category, as typing slips
MOST = 0.8  # of the learners must have their condition's structure; the rest may have left early


class Role(NamedTuple):
    """What a dimension does in a category structure, whatever its values and the categories are called."""

    irrelevant: bool  # it says nothing of the category, alone or with the others
    invalidity: float  # lower, the better it predicts the category alone
    pairs: bytes  # counts of the pairs of stimuli that differ on it, by distance and by likeness of category


def _has_roles(data: Dataset) -> bool:
    return all(x.levels for x in data.dimensions) and data.lacking is None


def _usual_lessons(data: Dataset) -> tuple[Array, float]:
    """Rows of learner, stimulus and its commonest category, and the share of lessons that had another."""
    learner, stimulus, counts = data.sequences.taught(len(data.stimuli), len(data.categories))
    usual = len(data.categories) - 1 - counts[:, ::-1].argmax(axis=1)  # the last of any that tie
    others = 1 - counts.max(axis=1).sum() / counts.sum()
    return np.column_stack([learner, stimulus, usual]), float(others)


def _roles_of(data: Dataset, taught: Array) -> list[tuple[Role, ...]] | None:
    """For each learner. It is None if there are too many stimuli."""
    each = np.split(taught[:, 1:], np.flatnonzero(np.diff(taught[:, 0])) + 1)
    if any(len(x) > MOST_STIMULI for x in each):
        return None

    @cache
    def of(structure: bytes) -> tuple[Role, ...]:
        stimulus, category = np.frombuffer(structure, taught.dtype).reshape(-1, 2).T
        return _roles(data.stimuli[stimulus].astype(int), category)

    return [of(x.tobytes()) for x in each]


def _roles(stimuli: Array, category: Array) -> tuple[Role, ...]:
    differs, apart = stimuli[:, None] != stimuli, category[:, None] != category
    distance, roles = differs.sum(axis=-1), []
    for i, values in enumerate(stimuli.T):
        joint = np.zeros((values.max() + 1, category.max() + 1))
        np.add.at(joint, (values, category), 1 / len(values))
        association = round(float(np.abs(joint - np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum()), 9)
        needed = (differs[..., i] & apart & (distance == 1)).any()
        pairs = np.bincount((2 * distance + apart)[differs[..., i]])
        roles.append(Role(not (needed or association), -association, pairs.tobytes()))
    return tuple(roles)


def irrelevant_dimensions(data: Dataset) -> dict[str, list[str]]:
    """For each condition in which everyone agrees about them."""
    if not _has_roles(data):
        return {}
    taught, others = _usual_lessons(data)
    roles, found = _roles_of(data, taught), dict[str, list[str]]()
    if not roles or others > SLIPS:
        return found
    for c, condition in enumerate(data.conditions):
        own = {tuple(x.irrelevant for x in roles[i]) for i in np.flatnonzero(data.condition == c)}
        if len(own) == 1:
            found[condition] = [name for name, x in zip(data.dimension_names, own.pop(), strict=True) if x]
    return found


def by_role(data: Dataset, notes: Notes) -> Dataset:
    """With each learner's dimensions in order of role, if that makes a condition's people agree."""
    alike = len({len(x.levels) for x in data.dimensions}) == 1 and not data.cues
    if not (alike and data.study.stimuli.roles and _has_roles(data)):
        return data
    taught, others = _usual_lessons(data)
    roles = _roles_of(data, taught)
    if not roles:
        return data
    usual = {
        c: Counter(tuple(sorted(roles[i])) for i in np.flatnonzero(data.condition == c))
        for c in set(data.condition.tolist())
    }
    structure = {c: counts.most_common(1)[0][0] for c, counts in usual.items()}
    whole = [i for i, c in enumerate(data.condition) if tuple(sorted(roles[i])) == structure[c]]
    counterbalanced = len({(data.condition[i], roles[i]) for i in whole}) > len(structure)
    if not counterbalanced or len(whole) < MOST * len(roles):
        return data
    if others > SLIPS:
        if data.has_viewing:
            notes.append(
                f"People seem to have had one structure on different dimensions, but {others:.0%} of lessons "
                "go against their stimulus's usual category. So the dimensions are not put in order of role, "
                "and mean viewing may mix relevant looks with irrelevant ones. Make the counterbalancing "
                "part of [columns] condition to keep them apart."
            )
        return data

    order = np.array([sorted(range(len(own)), key=own.__getitem__) for own in roles])
    rows, behaviour = data.sequences, data.behaviour

    def reordered(values: Array | None) -> Array | None:
        return None if values is None else np.take_along_axis(values, order[rows.learner], axis=1)

    stimuli, stimulus = np.unique(
        np.asarray(reordered(data.stimuli[rows.stimulus])), axis=0, return_inverse=True
    )
    levels = tuple(map(str, range(len(data.dimensions[0].levels))))
    return replace(
        data,
        dimensions=tuple(Dimension(name, levels) for name in _names(list(structure.values()))),
        stimuli=stimuli,
        sequences=replace(rows, stimulus=stimulus.ravel()),
        behaviour=behaviour
        and behaviour._replace(viewing=reordered(behaviour.viewing), area=reordered(behaviour.area)),
        roles=Roles(data.dimensions, order),
    )


def _names(structures: list[tuple[Role, ...]]) -> list[str]:
    """A place that is relevant in some conditions and not in others has only its number."""
    kinds = [
        "role" if len({x.irrelevant for x in own}) > 1 else "irrelevant" if own[0].irrelevant else "relevant"
        for own in zip(*structures, strict=True)
    ]
    numbers = [i + 1 if x == "role" else kinds[: i + 1].count(x) for i, x in enumerate(kinds)]
    return [
        x if kinds.count(x) == 1 and x != "role" else f"{x}{n}" for x, n in zip(kinds, numbers, strict=True)
    ]
