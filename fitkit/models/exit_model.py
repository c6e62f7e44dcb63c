"""EXIT: cues predict outcomes, attention shifts rapidly to reduce error, and exemplars learn the shifts.

    h_j  = exp(−c Σ_i |z_ji − x_i|)                  exemplar j's similarity to the cues x, which are 1 or 0
    g0_i = x_i s_i exp(Σ_j v_ij h_j)                 the gains; s is 1, but `bias` for a cue that is always on
    a_i  = g_i / N,  for N = (Σ_i g_i^P)^(1/P)       attention
    o_k  = Σ_i w_ki a_i,   p = softmax(phi o)        the choice, from g = g0

After feedback, for e = t − o with targets 1 and 0, the gains of the present cues shift ten times:

    g_i ← max(0, g_i + lg Σ_k e_k (w_ki − a_i^(P−1) o_k) / N)
    Δw_ki = lw e_k a_i,   Δv_ij = lx (g_i − g0_i) g0_i h_j         after the tenth shift

Our choices: all exemplars are in place from the start; the exponent of g0 is clipped at ±30; a shift that
would make every gain 0 is skipped; and the attention reported is that before the shifts, without the bias.
catlearn also multiplies Δv_ij by z_ji, which the paper does not.
"""

from typing import Any

import numpy as np

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Design, Learners, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.kernels import model
from fitkit.models.cues import as_cues, cue_values, find_cues, refuse_numbers
from fitkit.models.network import choose, output, plain_errors
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import clip, exp, log
from fitkit.simd.lanes import Lanes, maximum, where

SHIFTS = 10
PARAMETERS = (
    Parameter(
        "c", 0.001, 20, default=2.87, log=True, meaning="specificity: how fast similarity falls with distance"
    ),
    Parameter("P", 1, 20, default=2.48, log=True, domain=(1, np.inf), meaning="capacity of attention"),
    Parameter("phi", 0.5, 20, default=4.42, log=True, meaning="decisiveness of choices"),
    Parameter("lg", 0.01, 10, default=0.5, log=True, meaning="rate of the shifts of attention"),
    Parameter("lw", 0.005, 1, default=0.212, log=True, meaning="learning rate of associations"),
    Parameter("lx", 0.001, 10, default=0.5, log=True, meaning="rate at which exemplars learn the shifts"),
    Parameter("bias", 0, 1, default=0.401, meaning="salience of the cue that is always present"),
)


def parameters(design: Design) -> tuple[Parameter, ...]:
    refuse_numbers("exit", design)
    return PARAMETERS


def start(learners: Learners) -> State:
    """The bias is the first cue of one more dimension."""
    dimensions, values = cue_values(learners.design).shape
    return {
        "w": learners.full((dimensions + 1, values, len(learners.design.categories)), 0),
        "v": learners.full((len(learners.exemplars), dimensions + 1, values), 0),
    }


def workspace(learners: Learners) -> dict[str, Any]:
    """A dimension has at most one cue present, so the shifts need only one row for each."""
    values, k = cue_values(learners.design), len(learners.design.categories)
    rows = len(values) + 1
    return {
        "values": learners.constant(values),
        "z": as_cues(learners, learners.exemplars),
        "present": learners.present,
        "x": learners.scratch(rows, values.shape[1]),
        "weights": learners.scratch(rows, k),  # of the cues that are present
        "h": learners.scratch(len(learners.exemplars)),
        "o": learners.scratch(k),
        "e": learners.scratch(k),
        "per_norm": learners.scratch(1),  # 1 / N
        "on": learners.scratch(rows),  # 1 if the dimension has a cue present
        "g0": learners.scratch(rows),
        "shift": learners.scratch(rows),  # g − g0, kept apart because beside a large gain it would be lost
        "proposed": learners.scratch(rows),
        "a": learners.scratch(rows),
        "powered": learners.scratch(rows),  # a^P
    }


@inline
def _present(params: Any, state: Any) -> None:
    """Set h and g0, and fetch the weights of the cues that are present."""
    dimensions, values = state.values.shape
    for j in range(len(state.h)):
        apart = 0.0
        for i in range(dimensions):
            for v in range(values):
                apart += abs(state.z[j, i, v] - state.x[i, v])
        state.h[j] = state.present[j] * exp(-params.c * apart)
    for i in range(dimensions + 1):
        on, learned = 0.0, 0.0
        for v in range(values):
            if i == dimensions:
                state.x[i, v] = 1.0 if v == 0 else 0.0
            total = 0.0
            for j in range(len(state.h)):
                total += state.v[j, i, v] * state.h[j]
            on, learned = on + state.x[i, v], learned + state.x[i, v] * total
        for k in range(len(state.o)):
            total = 0.0
            for v in range(values):
                total += state.x[i, v] * state.w[i, v, k]
            state.weights[i, k] = total
        state.on[i], state.shift[i], state.g0[i] = on, 0.0, on * exp(clip(learned, -30.0, 30.0))
    state.g0[dimensions] *= params.bias


@inline
def _forward(state: Any, power: Lanes) -> Lanes:
    """Set a and o, and return 1 / N. Gains are measured from the largest, so that g^P cannot overflow."""
    g, top, total = state.a, 0.0, 0.0
    for i in range(len(g)):
        g[i] = state.g0[i] + state.shift[i]
        top = maximum(top, g[i])
    per_top = 1.0 / top
    for i in range(len(g)):
        state.powered[i] = where(g[i] > 0, exp(power * log(g[i] * per_top)), 0.0)
        total += state.powered[i]
    per_norm, per_total = where(top > 0, per_top * exp(-log(total) / power), 0.0), 1.0 / total
    for i in range(len(g)):
        state.a[i] = g[i] * per_norm
        state.powered[i] *= per_total
    output(state.weights, state.a, state.o)
    return per_norm


@inline
def _shift(state: Any, power: Lanes, rate: Lanes) -> None:
    expected, top = 0.0, 0.0
    for k in range(len(state.e)):
        expected += state.e[k] * state.o[k]
    for i in range(len(state.a)):
        own = 0.0
        for k in range(len(state.e)):
            own += state.e[k] * state.weights[i, k]
        cost = where(state.a[i] > 0, state.powered[i] / state.a[i], where(power == 1, 1.0, 0.0))  # a^(P − 1)
        state.proposed[i] = maximum(
            state.shift[i] + state.on[i] * rate * (own - cost * expected), -state.g0[i]
        )
        top = maximum(top, state.g0[i] + state.proposed[i])
    for i in range(len(state.a)):
        state.shift[i] = where(top > 0, state.proposed[i], state.shift[i])


@inline
def _remember(params: Any, state: Any) -> None:
    for i in range(len(state.a)):
        for v in range(state.x.shape[1]):
            attended, shifted = state.x[i, v] * state.a[i], state.x[i, v] * state.shift[i] * state.g0[i]
            for k in range(len(state.e)):
                state.w[i, v, k] += params.lw * attended * state.e[k]
            for j in range(len(state.h)):
                state.v[j, i, v] += params.lx * shifted * state.h[j]


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    find_cues(trial.stimulus, state.values, state.x)
    _present(params, state)
    for i in range(len(state.values)):
        attention[i] = state.g0[i]
    state.per_norm[0] = _forward(state, params.P)
    choose(state.o, params.phi, p)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    per_norm = state.per_norm[0]
    plain_errors(state.o, label, state.e)
    for _ in range(SHIFTS):
        _shift(state, params.P, params.lg * per_norm)
        per_norm = _forward(state, params.P)
        plain_errors(state.o, label, state.e)
    _remember(params, state)


MODEL = model(
    "exit",
    parameters,
    start,
    respond,
    learn,
    workspace=workspace,
    title=Title(
        "EXIT",
        "EXIT",
        "Kruschke, J. K. (2001). Toward a unified model of attention in associative learning. Journal of "
        "Mathematical Psychology, 45(6), 812-863.",
    ),
    summary="Cues, with rapid shifts of attention that exemplars learn to repeat",
    citation="Kruschke (2001), JEP: Learning, Memory, and Cognition 27, 1385-1400",
    pace="lw",
    costly=True,
)
