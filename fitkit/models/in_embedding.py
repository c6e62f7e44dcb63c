"""`gcm.py` and `mpm.py`, extended to stimuli that are rows of an embedding, from their distances alone.

Both keep the counts w (J, K, n) of each taught stimulus's traces. A mean needs no coordinates, since for N
points with the mean m

    ‖x − m‖² = Σ_j ‖x − x_j‖² / N − Σ_(i<j) ‖x_i − x_j‖² / N²
"""

from dataclasses import replace
from typing import Any

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.models import gcm, mpm
from fitkit.models.context import context, context_parameters, weigh
from fitkit.models.network import (
    metric_of,
)
from fitkit.simd.compiling import compiled, helper, kernel
from fitkit.simd.elementary import exp
from fitkit.simd.lanes import Lanes
from fitkit.simd.records import record


def _advance_gcm(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    if not learners.design.embedding:
        return gcm.MODEL.advance(learners, state, trials)
    evidence = sums(learners, state, trials, distances(learners), similar=True)
    if trials.quantities is not None:
        trials.note({"summed_similarity": evidence.sum(axis=1)})
    return _outputs(learners, evidence)


def _mpm_parameters(design: Design, settings: Settings) -> list[Parameter]:
    is_given = design.prototypes and settings["prototypes"] == "auto"
    if design.embedding and metric_of(settings).r == 1 and not is_given:
        raise InputError("In an embedding, mpm finds its prototypes only with distance=euclidean.")
    return context_parameters(design, settings)


def _start_mpm(learners: Learners) -> State:
    """`scatter` is the sum of the squared distances between a category's traces."""
    if not learners.design.embedding:
        return mpm.start(learners)
    return gcm.start(learners) | {"scatter": np.zeros((len(learners.design.categories), learners.n))}


def _advance_mpm(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    embedding = learners.design.embedding
    if not embedding:
        return mpm.MODEL.advance(learners, state, trials)
    taught = trials.label[:, None] == np.arange(len(learners.design.categories))[:, None]
    lessons = state["w"].sum(axis=0) + taught.cumsum(axis=0) - taught
    to_traces = sums(learners, state, trials, embedding.squared, similar=False)
    added = to_traces * taught
    scatter = state["scatter"] + added.cumsum(axis=0) - added
    state["scatter"] += added.sum(axis=0)
    given = mpm.given_prototypes(learners)
    if given is None:
        squared = ((to_traces - scatter / lessons.clip(1)) / lessons.clip(1)).clip(0)
        apart = squared ** (metric_of(learners.settings).q / 2)
    else:
        apart = distances(learners)[trials.stimulus.astype(int), given[:, 0].astype(int)]
    similarity = (lessons > 0) * np.exp(-learners.params["c"] * apart)
    if trials.quantities is not None:
        trials.note({"summed_similarity": similarity.sum(axis=1)})
    return _outputs(learners, np.ascontiguousarray(lessons.mean(axis=1, keepdims=True) * similarity, float))


GCM = replace(gcm.MODEL, advance=_advance_gcm, embeds=True)
MPM = replace(mpm.MODEL, parameters=_mpm_parameters, start=_start_mpm, advance=_advance_mpm, embeds=True)


@kernel
def _choose(params: Any, state: Any, evidence: Lanes) -> None:
    for t in range(len(evidence)):
        weigh(params, state, evidence[t], evidence[t])


def _outputs(learners: Learners, evidence: Array) -> tuple[Array, Array]:
    """Choice probabilities, in place of the evidence (T, K, n), and the attention on each trial."""
    known = context(learners)
    _choose(record({x: learners.params[x] for x in ("b", "gamma")}), record(known), evidence)
    return evidence, learners.full((len(evidence), len(known["a"])), known["a"])


def distances(learners: Learners) -> Array:
    """Between all the stimuli, raised to the power that the similarity takes."""
    embedding, (r, q, _) = learners.design.embedding, metric_of(learners.settings)
    assert embedding
    if r == 2:
        return embedding.squared if q == 2 else embedding.euclidean
    return embedding.city_block**2 if q == 2 else embedding.city_block


def sums(learners: Learners, state: State, trials: Trials, apart: Array, similar: bool) -> Array:
    """(T, K, n): over each category's traces before each trial, their similarities or else their `apart`."""
    exemplars = np.where(learners.present > 0, learners.exemplars[:, 0], -1).astype(np.int32)
    stimulus, label = trials.stimulus[:, 0].astype(np.int32), trials.label.astype(np.int32)
    result = np.zeros((len(label), *state["w"].shape[1:]))
    c = learners.params["c"]
    if similar and np.ptp(c) == 0 and apart.size < exemplars.size * len(label):  # then once serves for all
        apart, similar = np.exp(-c[0] * apart), False
    _sums(apart, exemplars, stimulus, label, c, similar, state["w"], result)
    return result


@compiled
def _sums(
    apart: Array,
    exemplars: Array,
    stimulus: Array,
    label: Array,
    c: Array,
    similar: bool,
    w: Array,
    result: Array,
) -> None:
    """Few stimuli are taught as several categories, so each learner's traces are listed first."""
    most, categories, n = w.shape
    listed, totals = np.empty((3, most * categories), np.int32), np.empty(categories)
    counts, values = np.empty(most * categories), np.empty(most * categories)
    for i in range(n):
        size = 0
        for j in range(most):
            for k in range(categories):
                if w[j, k, i]:
                    size = _add(listed, counts, size, j, exemplars[j, i], k, w[j, k, i])
        for t in range(len(label)):
            row, totals[:] = apart[stimulus[t, i]], 0
            for m in range(size):
                values[m] = row[listed[1, m]]
            for m in range(size if similar else 0):
                values[m] = exp(-c[i] * values[m])
            for m in range(size):
                totals[listed[2, m]] += counts[m] * values[m]
            result[t, :, i], k = totals, label[t, i]
            for j in range(most if k >= 0 else 0):
                if exemplars[j, i] == stimulus[t, i]:
                    w[j, k, i] += 1
                    size = _add(listed, counts, size, j, stimulus[t, i], k, 1.0)


@helper
def _add(listed: Array, counts: Array, size: int, j: int, stimulus: int, k: int, count: float) -> int:
    """It gives the list's new size."""
    for m in range(size):
        if listed[0, m] == j and listed[2, m] == k:
            counts[m] += count
            return size
    listed[0, size], listed[1, size], listed[2, size], counts[size] = j, stimulus, k, count
    return size + 1
