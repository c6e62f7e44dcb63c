"""Supervised SUSTAIN: clusters are recruited on error, and each dimension's tuning L_i is learned.

    m_ij = ½ Σ_v |x_iv − pos_jiv|                     a nominal dimension is one-hot
    H_j  = Σ_i L_i^r exp(−L_i m_ij) / Σ_i L_i^r       the winner J has the largest
    O    = H_J H_J^beta / Σ_j H_j^beta,   C_k = w_Jk O,   p = softmax(d C)

If the largest C_k is wrong or tied, a cluster at the stimulus wins instead: one that is already there for
this label, or else a new one with zero weights. Then, with t_k = max(C_k, 1) for the label and min(C_k, 0)
otherwise,

    Δpos_J = eta (x − pos_J),   ΔL_i = eta exp(−L_i m_iJ) (1 − L_i m_iJ),   Δw_Jk = eta (t_k − C_k) O

Recognition strength is the sum of all clusters' outputs, Σ_j H_j H_j^beta / Σ_j H_j^beta.

Our choices: attention is L_i^r / Σ L^r; a numeric value s, scaled by its range, is coded (s, 1 − s); the
oldest of equal clusters wins; and recruiting stops at `capacity`.
"""

from typing import Any

import numpy as np

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.kernels import model
from fitkit.models.alcove import humble_errors
from fitkit.models.network import choose
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import exp, log, normalise
from fitkit.simd.lanes import Lanes, any_of, maximum, where

EQUAL = 1e-12  # single precision cannot tell ties from near ties, so this model runs only in double
PARAMETERS = (
    Parameter("r", 0.1, 20, default=9.01245, log=True, meaning="focus of attention on the sharpest tunings"),
    Parameter("beta", 0.1, 10, default=1.252233, log=True, meaning="competition between clusters"),
    Parameter("d", 0.5, 40, default=16.924073, log=True, meaning="decisiveness of choices"),
    Parameter("eta", 0.005, 1, default=0.092327, log=True, domain=(0, 1), meaning="learning rate"),
)


def start(learners: Learners) -> State:
    design = learners.design
    d, capacity = len(design.dimensions), 2 * design.items + 32
    return {
        "position": learners.full((capacity, d, max(*design.levels, 2)), 0),
        "w": learners.full((capacity, len(design.categories)), 0),
        "label": learners.full((capacity,), -1),  # that each was recruited for; -1 while unused
        "tuning": learners.full((d,), 1),
    }


def workspace(learners: Learners) -> dict[str, Any]:
    design = learners.design
    capacity = 2 * design.items + 32
    return {
        "nominal": design.nominal,
        "low": tuple(float(low) for low, _ in design.ranges),
        "span": tuple(float(high - low or 1) for low, high in design.ranges),
        "x": learners.scratch(len(design.dimensions), max(*design.levels, 2)),  # the stimulus, as it is coded
        "h": learners.scratch(capacity),
        "gap": learners.scratch(capacity),  # the summed distance from the stimulus
        "c": learners.scratch(len(design.categories)),
        "winner": learners.scratch(1),
        "out": learners.scratch(1),
    }


@inline
def _code(state: Any, stimulus: Lanes) -> None:
    for i in range(len(state.x)):
        for v in range(state.x.shape[1]):
            state.x[i, v] = where(stimulus[i] == v, 1.0, 0.0) if state.nominal[i] else 0.0 * stimulus[i]
        if not state.nominal[i]:
            state.x[i, 0] = (stimulus[i] - state.low[i]) / state.span[i]
            state.x[i, 1] = 1.0 - state.x[i, 0]


@inline
def _most_clusters(state: Any) -> int:
    """The most that any of the learners who run together has."""
    count = 0
    while count < len(state.h) and any_of(state.label[count] >= 0):
        count += 1
    return count


@inline
def _distance(position: Lanes, x: Lanes) -> Lanes:
    total = 0.0
    for v in range(len(x)):
        total += abs(x[v] - position[v])
    return 0.5 * total


@inline
def _compete(state: Any, x: Lanes, share: Lanes, count: int) -> Lanes:
    """Set H, and return the winner."""
    winner, top = -1.0, 0.0
    for j in range(count):
        h, gap = 0.0, 0.0
        for i in range(len(x)):
            m = _distance(state.position[j, i], x[i])
            h, gap = h + share[i] * exp(-state.tuning[i] * m), gap + m
        state.h[j], state.gap[j] = where(state.label[j] >= 0, h, 0.0), gap
        better = state.h[j] > top * (1 + EQUAL)
        winner, top = where(better, j, winner), where(better, h, top)
    return winner


@inline
def _output(state: Any, beta: Lanes, winner: Lanes, count: int) -> Lanes:
    """Set C, and return O."""
    top, total = 0.0, 0.0
    for j in range(count):
        top = where(winner == j, state.h[j], top)
    for j in range(count):
        total += where(state.h[j] > 0, exp(beta * log(state.h[j] / top)), 0.0)
    out = where(winner >= 0, top / total, 0.0)
    for k in range(len(state.c)):
        state.c[k] = 0.0
        for j in range(count):
            state.c[k] = where(winner == j, state.w[j, k] * out, state.c[k])
    return out


@inline
def _mistaken(c: Lanes, label: Lanes) -> Lanes:
    own, rival = 0.0, -np.inf
    for k in range(len(c)):
        own, rival = where(label == k, c[k], own), where(label == k, rival, maximum(rival, c[k]))
    return (label >= 0) & (own <= rival)


@inline
def _recruit(state: Any, x: Lanes, label: Lanes, due: Lanes, winner: Lanes, count: int) -> Lanes:
    """Return the new winner. Unused clusters come last, so one that is already there is met first."""
    for j in range(min(count + 1, len(state.h))):
        new = due & (state.label[j] < 0)
        found = new | (due & (state.label[j] == label) & (state.gap[j] < EQUAL))
        winner, due = where(found, j, winner), due & ~found
        state.h[j] = where(found, 1.0, where(state.label[j] < 0, 0.0, state.h[j]))
        state.label[j] = where(new, label, state.label[j])
        for i in range(len(x)):
            for v in range(x.shape[1]):
                state.position[j, i, v] = where(new, x[i, v], state.position[j, i, v])
    return winner


@inline
def _adapt(state: Any, eta: Lanes, x: Lanes, winner: Lanes, out: Lanes, count: int) -> None:
    """`state.c` holds the errors."""
    for i in range(len(x)):
        m = 0.0
        for j in range(count):
            m = where(winner == j, _distance(state.position[j, i], x[i]), m)
            for v in range(x.shape[1]):
                state.position[j, i, v] += where(winner == j, eta * (x[i, v] - state.position[j, i, v]), 0.0)
        state.tuning[i] += where(
            winner >= 0, eta * exp(-state.tuning[i] * m) * (1.0 - state.tuning[i] * m), 0.0
        )
    for j in range(count):
        for k in range(len(state.c)):
            state.w[j, k] += where(winner == j, eta * state.c[k] * out, 0.0)


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    tuning, count, top = state.tuning, _most_clusters(state), state.tuning[0]
    for i in range(len(tuning)):
        top = maximum(top, tuning[i])
    for i in range(len(tuning)):
        attention[i] = exp(params.r * log(tuning[i] / top))
    normalise(attention, attention)
    _code(state, trial.stimulus)
    state.winner[0] = _compete(state, state.x, attention, count)
    state.out[0] = _output(state, params.beta, state.winner[0], count)
    choose(state.c, params.d, p)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    winner, out, count = state.winner[0], state.out[0], _most_clusters(state)
    due = _mistaken(state.c, label)
    if any_of(due):
        winner, count = _recruit(state, state.x, label, due, winner, count), min(count + 1, len(state.h))
        out = _output(state, params.beta, winner, count)
    humble_errors(state.c, label, 0.0, state.c)
    _adapt(state, params.eta, state.x, where(label >= 0, winner, -1.0), out, count)


def recognition_strength(params: Any, state: Any, trial: Trial) -> Lanes:
    weighted, total = 0.0, 0.0
    for j in range(_most_clusters(state)):
        weight = where(state.h[j] > 0, exp(params.beta * log(state.h[j])), 0.0)
        weighted, total = weighted + weight * state.h[j], total + weight
    return where(total > 0, weighted / total, 0.0)


def clusters(params: Any, state: Any, trial: Trial) -> Lanes:
    total = 0.0
    for j in range(len(state.label)):
        total += where(state.label[j] >= 0, 1.0, 0.0)
    return total


MODEL = model(
    "sustain",
    PARAMETERS,
    start,
    respond,
    learn,
    workspace=workspace,
    single=False,
    quantities={"recognition_strength": recognition_strength, "clusters": clusters},
    title=Title(
        "SUSTAIN",
        "SUSTAIN",
        "Love, B. C., Medin, D. L., & Gureckis, T. M. (2004). SUSTAIN: A network model of category "
        "learning. Psychological Review, 111(2), 309-332.",
    ),
    summary="Clusters that are recruited on error, with learned tunings",
    citation="Love, Medin & Gureckis (2004), Psychological Review 111, 309-332",
    pace="eta",
    costly=True,
)
