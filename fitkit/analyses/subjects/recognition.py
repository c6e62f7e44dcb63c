"""How often each model would be recognised on these people's own stimuli. The design is ours.

A simulated person meets the trials of a real one, with the parameters of someone whom that model fits best.
Only models that `store` are quick enough to be fitted so often. For others, `fitkit recover` does the same.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.analyses.subjects.fit import PersonFit
from fitkit.analyses.subjects.ranking import sureness
from fitkit.analyses.subjects.record import SIMULATED
from fitkit.arrays import Array
from fitkit.errors import successes
from fitkit.fitting.shares import count_of
from fitkit.fitting.verdict import SURE
from fitkit.likelihood.participant import FEW_TRIALS
from fitkit.likelihood.predictions import Predictions
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.storing import Storing
from fitkit.runs.cache import digest
from fitkit.runs.record import Numbers, Record
from fitkit.runs.workers import Job, Workers

MOST_COMPARISONS = 10_000  # of someone's answers times their taught stimuli, beyond which this takes minutes
Rivals = tuple[PersonProblem, ...]  # every model, for one person


class Truth(NamedTuple):
    """One model as the source of simulated people."""

    rivals: Rivals
    true: int
    positions: Array  # (people, its free parameters)


class Weights(Record):
    first: Numbers  # for each simulated person: their best model, and its weight
    weight: Numbers


def recognition(
    people: Sequence[Rivals],
    fits: Mapping[PersonProblem, PersonFit],
    best: Mapping[str, str],
    workers: Workers,
) -> pd.DataFrame | None:
    """For each true model in each condition: the share that is called each, and that is `undecided`.

    `wrong` is the share that is surely called another. The last model is guessing, and `best` has each real
    person's.
    """
    labels, conditions = [x.space.label for x in people[0]], dict[str, list[Rivals]]()
    if len(labels) < 3 or not all(Storing.suits(x) for own in people for x in own[:-1]):
        return None
    if max(x[0].person.answers * x[0].person.design.items for x in people) > MOST_COMPARISONS:
        return None
    for own in (x for x in people if x[0].person.answers >= FEW_TRIALS and all(y in fits for y in x)):
        conditions.setdefault(" + ".join(own[0].person.design.conditions), []).append(own)
    jobs, rows = [], list[dict[str, object]]()
    for (condition, group), (i, label) in product(conditions.items(), enumerate(labels[:-1])):
        host = sorted(group, key=lambda x: x[0].person.answers)[len(group) // 2]
        users = [x[i] for x in group if best[x[i].person.name] == label]
        users = users or [x[i] for x in group if best[x[i].person.name] != labels[-1]] or [host[i]]
        positions = [[p.position(fits[x].params[p.name]) for p in host[i].space.free] for x in users]
        truth, key = Truth(host, i, np.array(positions)), digest([x.key for x in host], positions)
        jobs.append(Job(truth, host[i].space.model, label, key, 2, "recognition"))
        rows.append({"condition": condition, "true": label})
    found = successes(workers.complete(jobs, lambda job, run: run.last(_weights), Weights))
    for row, called in zip(rows, found, strict=True):
        first, is_sure = np.array(labels)[called.first.astype(int)], called.weight >= SURE
        row |= {label: np.mean(first == label) for label in labels}
        row |= {"undecided": np.mean(~is_sure), "wrong": np.mean(is_sure & (first != row["true"]))}
    return pd.DataFrame(rows) if rows else None


def _weights(truth: Truth) -> Weights:
    source, positions = truth.rivals[truth.true], truth.positions[np.arange(SIMULATED) % len(truth.positions)]
    p = Predictions(source)(positions).transpose(2, 0, 1)
    answers = source.rng("recognition", truth.true).multinomial(1, p / p.sum(axis=2, keepdims=True)) * 1.0
    _, trials, categories = p.shape
    each, of_guessing = (
        list(map(Storing, truth.rivals[:-1])),
        np.full(SIMULATED, -trials * np.log(categories)),
    )
    deviances = -2 * np.transpose([*(x.likeliest(answers, starts=2)[1] for x in each), of_guessing])
    counts, redundant = np.transpose([*((count_of(x.problem.space.free), x.redundant) for x in each), (0, 0)])
    bic, aic = deviances + counts * np.log(trials), deviances + 2 * (counts - redundant)
    return Weights(first=bic.argmin(axis=1), weight=sureness(bic, aic))
