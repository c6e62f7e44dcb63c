"""Supervised SUSTAIN: clusters are recruited on error, and each dimension's tuning L_i is learned.

    m_ij = ½ Σ_v |x_iv − pos_jiv|                     a nominal dimension is one-hot
    H_j  = Σ_i L_i^r exp(−L_i m_ij) / Σ_i L_i^r       the winner J has the largest
    O    = H_J H_J^beta / Σ_j H_j^beta,   C_k = w_Jk O,   p = softmax(d C)

If the largest C_k is wrong or tied, a cluster at the stimulus wins instead: one that is already there for
this label, or else a new one with zero weights. Then, with t_k = max(C_k, 1) for the label and min(C_k, 0)
otherwise,

    Δpos_J = eta (x − pos_J),   ΔL_i = eta exp(−L_i m_iJ) (1 − L_i m_iJ),   Δw_Jk = eta (t_k − C_k) O

Our choices: attention is L_i^r / Σ L^r; a numeric value s, scaled by its range, is coded (s, 1 − s); the
oldest of equal clusters wins; and recruiting stops at `capacity`.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.models.alcove import humble_errors
from fitkit.models.network import choose
from fitkit.simd.compiling import aligned, blank, inline, kernel
from fitkit.simd.elementary import exp, log, normalise
from fitkit.simd.lanes import Lanes, any_of, maximum, where

EQUAL = 1e-12  # single precision cannot tell ties from near ties, so this model runs only in double
PARAMETERS = (
    Parameter("r", 0.1, 20, default=9.01245, log=True, meaning="focus of attention on the sharpest tunings"),
    Parameter("beta", 0.1, 10, default=1.252233, log=True, meaning="competition between clusters"),
    Parameter("d", 0.5, 40, default=16.924073, log=True, meaning="decisiveness of choices"),
    Parameter("eta", 0.005, 1, default=0.092327, log=True, domain=(0, 1), meaning="learning rate"),
)


class Clusters(NamedTuple):
    position: Lanes  # (capacity, D, V)
    w: Lanes  # (capacity, K)
    label: Lanes  # (capacity,) that each was recruited for; -1 while unused
    tuning: Lanes  # (D,)
    r: Lanes
    beta: Lanes
    d: Lanes
    eta: Lanes
    # Working space
    h: Lanes  # (capacity,)
    gap: Lanes  # (capacity,) the summed distance from the stimulus
    c: Lanes  # (K,)


@inline
def _distance(position: Lanes, x: Lanes) -> Lanes:
    total = 0.0
    for v in range(len(x)):
        total += abs(x[v] - position[v])
    return 0.5 * total


@inline
def _compete(net: Clusters, x: Lanes, share: Lanes) -> tuple[Lanes, int]:
    """The winner, and the most clusters that any of these learners has."""
    winner, top, count = -1.0, 0.0, 0
    while count < len(net.h) and any_of(net.label[count] >= 0):
        h, gap = 0.0, 0.0
        for i in range(len(x)):
            m = _distance(net.position[count, i], x[i])
            h, gap = h + share[i] * exp(-net.tuning[i] * m), gap + m
        net.h[count], net.gap[count] = where(net.label[count] >= 0, h, 0.0), gap
        better = net.h[count] > top * (1 + EQUAL)
        winner, top, count = where(better, count, winner), where(better, h, top), count + 1
    return winner, count


@inline
def _respond(net: Clusters, winner: Lanes, count: int) -> Lanes:
    """Set C, and return O."""
    top, total = 0.0, 0.0
    for j in range(count):
        top = where(winner == j, net.h[j], top)
    for j in range(count):
        total += where(net.h[j] > 0, exp(net.beta * log(net.h[j] / top)), 0.0)
    out = where(winner >= 0, top / total, 0.0)
    for k in range(len(net.c)):
        net.c[k] = 0.0
        for j in range(count):
            net.c[k] = where(winner == j, net.w[j, k] * out, net.c[k])
    return out


@inline
def _mistaken(c: Lanes, label: Lanes) -> Lanes:
    own, rival = 0.0, -np.inf
    for k in range(len(c)):
        own, rival = where(label == k, c[k], own), where(label == k, rival, maximum(rival, c[k]))
    return (label >= 0) & (own <= rival)


@inline
def _recruit(net: Clusters, x: Lanes, label: Lanes, due: Lanes, winner: Lanes, count: int) -> Lanes:
    """Return the new winner. Unused clusters come last, so one that is already there is met first."""
    for j in range(min(count + 1, len(net.h))):
        new = due & (net.label[j] < 0)
        found = new | (due & (net.label[j] == label) & (net.gap[j] < EQUAL))
        winner, due = where(found, j, winner), due & ~found
        net.h[j] = where(found, 1.0, where(net.label[j] < 0, 0.0, net.h[j]))
        net.label[j] = where(new, label, net.label[j])
        for i in range(len(x)):
            for v in range(x.shape[1]):
                net.position[j, i, v] = where(new, x[i, v], net.position[j, i, v])
    return winner


@inline
def _adapt(net: Clusters, x: Lanes, winner: Lanes, out: Lanes, count: int) -> None:
    """`net.c` holds the errors."""
    for i in range(len(x)):
        m = 0.0
        for j in range(count):
            m = where(winner == j, _distance(net.position[j, i], x[i]), m)
            for v in range(x.shape[1]):
                net.position[j, i, v] += where(winner == j, net.eta * (x[i, v] - net.position[j, i, v]), 0.0)
        net.tuning[i] += where(
            winner >= 0, net.eta * exp(-net.tuning[i] * m) * (1.0 - net.tuning[i] * m), 0.0
        )
    for j in range(count):
        for k in range(len(net.c)):
            net.w[j, k] += where(winner == j, net.eta * net.c[k] * out, 0.0)


@kernel
def _learn(net: Clusters, x: Lanes, label: Lanes, p: Lanes, share: Lanes) -> None:
    for t in range(len(label)):
        top = net.tuning[0]
        for i in range(len(net.tuning)):
            top = maximum(top, net.tuning[i])
        for i in range(len(net.tuning)):
            share[t, i] = exp(net.r * log(net.tuning[i] / top))
        normalise(share[t], share[t])
        winner, count = _compete(net, x[t], share[t])
        out = _respond(net, winner, count)
        choose(net.c, net.d, p[t])

        due = _mistaken(net.c, label[t])
        if any_of(due):
            winner, count = _recruit(net, x[t], label[t], due, winner, count), min(count + 1, len(net.h))
            out = _respond(net, winner, count)
        humble_errors(net.c, label[t], 0.0, net.c)
        _adapt(net, x[t], where(label[t] >= 0, winner, -1.0), out, count)


def _coded(learners: Learners, stimulus: Array) -> Array:
    """(T, D, V, n)."""
    design, (t, d, n) = learners.design, stimulus.shape
    coded = blank(t, d, max(*design.levels, 2), n)
    np.equal(stimulus[:, :, None], np.arange(coded.shape[2])[:, None], out=coded)
    for i, (low, high) in enumerate(design.ranges):
        if not design.nominal[i]:
            coded[:, i], scaled = 0, (stimulus[:, i] - low) / (high - low or 1)
            coded[:, i, 0], coded[:, i, 1] = scaled, 1 - scaled
    return coded


def start(learners: Learners) -> State:
    design, n = learners.design, learners.n
    d, k = len(design.dimensions), len(design.categories)
    capacity = 2 * design.items + 32
    return {
        "position": aligned(np.zeros((capacity, d, max(*design.levels, 2), n))),
        "w": aligned(np.zeros((capacity, k, n))),
        "label": aligned(np.full((capacity, n), -1.0)),
        "tuning": aligned(np.ones((d, n))),
    }


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    space = (blank(*x.shape) for x in (state["label"], state["label"], state["w"][0]))
    known = {**learners.params, **state}
    net, outputs = (
        Clusters(*(known[x] for x in Clusters._fields[:-3]), *space),
        blank_outputs(learners, trials),
    )
    _learn(net, _coded(learners, trials.stimulus), trials.label, *outputs)
    return outputs


MODEL = Model(
    "sustain",
    title=Title(
        "SUSTAIN",
        "SUSTAIN",
        "Love, B. C., Medin, D. L., & Gureckis, T. M. (2004). SUSTAIN: A network model of category "
        "learning. Psychological Review, 111(2), 309-332.",
    ),
    summary="Clusters that are recruited on error, with learned tunings",
    citation="Love, Medin & Gureckis (2004), Psychological Review 111, 309-332",
    parameters=lambda design, settings: PARAMETERS,
    pace="eta",
    start=start,
    advance=advance,
    costly=True,
)
