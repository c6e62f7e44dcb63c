"""The network that the whole ALCOVE family shares. Equation numbers are Matsuka and Corter's.

h_j = exp(−c Σ_i a_i d_ji)     (1)   exemplar j's similarity to the stimulus
o_k = Σ_j w_kj h_j             (2)   category k's output
p   = softmax(phi o)           (3)   the choice probabilities
Δw_kj = lambda_w e_k h_j       (5)   for the error e = t − o

That is city-block distance with exponential similarity. The settings make (1) more general:

h_j = exp(−c u_j^(q/r))   for u_j = Σ_i a_i d_ji^r      r is 2 if Euclidean, and q is 2 if Gaussian
"""

from typing import Any, NamedTuple

import numpy as np

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Learners, Settings, State
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import exp, normalise
from fitkit.simd.lanes import Lanes, maximum, minimum, sqrt, where

DIVERGED = 1e6
METRICS = {"distance": ("city-block", "euclidean"), "similarity": ("exponential", "gaussian")}


class Metric(NamedTuple):
    r: int
    q: int
    exact: bool  # whether attention follows the true gradient, or else that for r = q = 1


def blank_state(learners: Learners) -> State:
    """No associations, and attention 1/D on each dimension."""
    exemplars, dimensions, _ = learners.exemplars.shape
    return {
        "w": learners.full((exemplars, len(learners.design.categories)), 0),
        "a": learners.full((dimensions,), 1 / dimensions),
    }


def metric_of(settings: Settings) -> Metric:
    """A model that lacks these settings has their defaults."""
    r = 2 if settings.get("distance") == "euclidean" else 1
    q = 2 if settings.get("similarity") == "gaussian" else 1
    return Metric(r, q, settings.get("attention_rule") != "catlearn")


def network(learners: Learners) -> dict[str, Any]:
    """What the network needs but does not learn."""
    (exemplars, dimensions, _), nominal = learners.exemplars.shape, learners.design.nominal
    metric = metric_of(learners.settings)
    return {
        "c": learners.params["c"],
        "exemplars": learners.exemplars,  # (J, D)
        "present": learners.present,  # (J,)
        "metric": metric,
        # Where all dimensions are nominal and q = r, the powers do nothing, and values need only be matched.
        "matching": metric.q == metric.r and all(nominal),
        "farthest": learners.constant([1 if x else np.inf for x in nominal]),  # the cap on each distance
        "h": learners.scratch(exemplars),
        "o": learners.scratch(len(learners.design.categories)),
        "per_exemplar": learners.scratch(exemplars),
        "per_dimension": learners.scratch(dimensions),
    }


@inline
def distance(state: Any, j: int, i: int, x: Lanes) -> Lanes:
    if state.matching:
        return where(state.exemplars[j, i] == x[i], 0.0, 1.0)
    return minimum(abs(state.exemplars[j, i] - x[i]), state.farthest[i])


@inline
def attend(state: Any, a: Lanes) -> None:
    """Prepare for `similarity` under the attention a.

    Where values are only matched, (1) is a product of one factor for each dimension that differs, which takes
    an `exp` per dimension in place of one per exemplar.
    """
    if state.matching:
        for i in range(len(a)):
            state.per_dimension[i] = exp(-state.c * a[i])


@inline
def similarity(state: Any, a: Lanes, j: int, x: Lanes) -> Lanes:
    """Equation (1). The first branch is a short cut, so to change it, also set "matching" to False above."""
    h, (r, q, _) = state.present[j], state.metric
    if state.matching:
        for i in range(len(a)):
            h = where(state.exemplars[j, i] != x[i], h * state.per_dimension[i], h)
        return h
    u = 0.0
    for i in range(len(a)):
        d = distance(state, j, i, x)
        u += a[i] * (d * d if r == 2 else d)
    if q != r:
        state.per_exemplar[j] = u  # which the gradient needs
        u = u * u if q > r else sqrt(u)
    return h * exp(-state.c * u)


@inline
def activate(state: Any, a: Lanes, x: Lanes) -> None:
    for j in range(len(state.h)):
        state.h[j] = similarity(state, a, j, x)


def summed_similarity(params: Any, state: Any, trial: Trial) -> Lanes:
    total = 0.0
    for j in range(len(state.h)):
        total += state.h[j]
    return total


@inline
def output(w: Lanes, h: Lanes, o: Lanes) -> None:
    """Equation (2)."""
    for k in range(len(o)):
        total = 0.0
        for j in range(len(h)):
            total += w[j, k] * h[j]
        o[k] = total


@inline
def plain_errors(o: Lanes, label: Lanes, e: Lanes) -> None:
    """e = t − o, for a target of 1 on the true category and 0 on the others; 0 without feedback."""
    for k in range(len(o)):
        e[k] = where(label >= 0, where(label == k, 1.0, 0.0) - o[k], 0.0)


@inline
def unless_diverged(output: Lanes, value: Lanes) -> Lanes:
    return where(abs(output) <= DIVERGED, value, np.nan)


@inline
def choose(o: Lanes, phi: Lanes, p: Lanes) -> None:
    """Equation (3), measured from the largest output so that it cannot overflow."""
    if len(o) == 2:  # a short cut with one `exp`, which saturates; to change the equation, delete this branch
        odds = unless_diverged(abs(o[0]) + abs(o[1]), exp(phi * (o[1] - o[0])))
        p[0] = 1.0 / (1.0 + odds)
        p[1] = odds * p[0]
        return
    top = o[0]
    for k in range(1, len(o)):
        top = maximum(top, o[k])
    for k in range(len(o)):
        p[k] = unless_diverged(o[k], exp(phi * (o[k] - top)))
    normalise(p, p)


@inline
def associate(w: Lanes, h: Lanes, e: Lanes, lambda_w: Lanes) -> None:
    """Equation (5)."""
    for k in range(len(e)):
        step = lambda_w * e[k]
        for j in range(len(h)):
            w[j, k] += step * h[j]


@inline
def copy(source: Lanes, target: Lanes) -> None:
    for i in range(len(source)):
        target[i] = source[i]
