"""The network that the whole ALCOVE family shares. Equation numbers are Matsuka and Corter's.

h_j = exp(−c Σ_i a_i d_ji)     (1)   exemplar j's similarity to the stimulus
o_k = Σ_j w_kj h_j             (2)   category k's output
p   = softmax(phi o)           (3)   the choice probabilities
Δw_kj = lambda_w e_k h_j       (5)   for the error e = t − o

That is city-block distance with exponential similarity. The settings make (1) more general:

h_j = exp(−c u_j^(q/r))   for u_j = Σ_i a_i d_ji^r      r is 2 if Euclidean, and q is 2 if Gaussian
"""

from typing import NamedTuple

import numpy as np

from fitkit.contract.learners import Learners, Settings, State
from fitkit.simd.compiling import either, inline
from fitkit.simd.elementary import exp, normalise
from fitkit.simd.lanes import Lanes, maximum, minimum, sqrt, where

DIVERGED = 1e6
SETTINGS = {"distance": ("city-block", "euclidean"), "similarity": ("exponential", "gaussian")}


class Metric(NamedTuple):
    r: int
    q: int
    exact: bool  # whether attention follows the true gradient, or else that for r = q = 1


class Network(NamedTuple):
    w: Lanes  # (J, K) association weights
    a: Lanes  # (D,) attention strengths
    c: Lanes
    exemplars: Lanes  # (J, D)
    present: Lanes  # (J,)
    # (D,) the cap on a distance, which is 1 on a nominal dimension. None where all dimensions are nominal
    # and q = r: the powers then do nothing, and values need only be matched.
    farthest: Lanes
    metric: Metric
    # Working space
    h: Lanes  # (J,)
    per_exemplar: Lanes  # (J,)
    o: Lanes  # (K,)
    per_dimension: Lanes  # (D,)
    form: int = 0  # a choice within a model's own `activate`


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


def network(learners: Learners, state: State) -> Network:
    w, a, nominal = state["w"], state["a"], learners.design.nominal
    metric, farthest = metric_of(learners.settings), None
    if metric.q != metric.r or not all(nominal):
        farthest = learners.full((len(a),), np.array([[1 if x else np.inf] for x in nominal]))
    h, per_exemplar, o, per_dimension = map(learners.scratch, (len(w), len(w), w.shape[1], len(a)))
    fixed = learners.params["c"], learners.exemplars, learners.present, farthest, metric
    return Network(w, a, *fixed, h, per_exemplar, o, per_dimension)


def _mismatch(net: Network, j: int, i: int, x: Lanes) -> Lanes:
    return where(net.exemplars[j, i] == x[i], 0.0, 1.0)


def _difference(net: Network, j: int, i: int, x: Lanes) -> Lanes:
    return minimum(abs(net.exemplars[j, i] - x[i]), net.farthest[i])


distance = either("farthest", _mismatch, _difference)


@inline
def attend(net: Network) -> None:
    """Prepare for `activate` under the present attention.

    Where values are only matched, (1) is a product of one factor for each dimension that differs, which takes
    an `exp` per dimension in place of one per exemplar.
    """
    if net.farthest is None:
        for i in range(len(net.a)):
            net.per_dimension[i] = exp(-net.c * net.a[i])


def _activate_by_matching(net: Network, x: Lanes) -> None:
    so_far = net.present
    for i in range(len(x)):
        value, factor = x[i], net.per_dimension[i]
        for j in range(len(net.h)):
            net.h[j] = where(net.exemplars[j, i] != value, so_far[j] * factor, so_far[j])
        so_far = net.h
    output(net.w, net.h, net.o)


def _activate_by_metric(net: Network, x: Lanes) -> None:
    r, q, _ = net.metric
    for j in range(len(net.h)):
        u = 0.0
        for i in range(len(x)):
            d = distance(net, j, i, x)
            u += net.a[i] * (d * d if r == 2 else d)
        if q != r:
            net.per_exemplar[j] = u  # which the gradient needs
            u = u * u if q > r else sqrt(u)
        net.h[j] = net.present[j] * exp(-net.c * u)
    output(net.w, net.h, net.o)


activate = either("farthest", _activate_by_matching, _activate_by_metric)  # equations (1) and (2)


@inline
def output(w: Lanes, h: Lanes, o: Lanes) -> None:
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
    if len(o) == 2:  # the usual case takes one `exp`, which saturates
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
def associate(net: Network, e: Lanes, lambda_w: Lanes) -> None:
    """Equation (5)."""
    for k in range(len(e)):
        step = lambda_w * e[k]
        for j in range(len(net.h)):
            net.w[j, k] += step * net.h[j]
