"""The evidence of `gcm.py` and `mpm.py` where stimuli are rows of an embedding, from their distances alone.

Both keep the counts w (J, K, n) of each taught stimulus's traces. A mean needs no coordinates, since for N
points with the mean m

    ‖x − m‖² = Σ_j ‖x − x_j‖² / N − Σ_(i<j) ‖x_i − x_j‖² / N²
"""

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials
from fitkit.models.network import metric_of
from fitkit.simd.compiling import compiled, helper
from fitkit.simd.elementary import exp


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
