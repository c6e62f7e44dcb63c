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
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.models.cues import as_cues, cue_values, refuse_numbers
from fitkit.models.network import choose, output, plain_errors
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import clip, exp, log, normalise
from fitkit.simd.lanes import Lanes, any_of, maximum, where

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


class Rates(NamedTuple):
    c: Lanes
    P: Lanes
    phi: Lanes
    lg: Lanes
    lw: Lanes
    lx: Lanes
    bias: Lanes


class Memory(NamedTuple):
    """The bias is the first cue of one more dimension."""

    w: Lanes  # (D + 1, V, K)
    v: Lanes  # (J, D + 1, V)
    z: Lanes  # (J, D, V)
    present: Lanes  # (J,)


class Active(NamedTuple):
    """Working space for the cues of one trial. A dimension has at most one, so the shifts need no more."""

    x: Lanes  # (D + 1, V)
    w: Lanes  # (D + 1, K)
    h: Lanes  # (J,)
    o: Lanes  # (K,)
    e: Lanes  # (K,)
    # Each of these is (D + 1,)
    on: Lanes  # 1 if the dimension has a cue present
    g0: Lanes
    shift: Lanes  # g − g0, kept apart because beside a large gain it would be lost to rounding
    proposed: Lanes
    a: Lanes
    powered: Lanes  # a^P


@inline
def _present(memory: Memory, now: Active, rates: Rates, x: Lanes) -> None:
    """Set h and g0, and fetch the weights of the cues that are present."""
    dimensions, values = x.shape
    for j in range(len(now.h)):
        apart = 0.0
        for i in range(dimensions):
            for v in range(values):
                apart += abs(memory.z[j, i, v] - x[i, v])
        now.h[j] = memory.present[j] * exp(-rates.c * apart)
    for i in range(dimensions + 1):
        on, learned = 0.0, 0.0
        for v in range(values):
            now.x[i, v] = x[i, v] if i < dimensions else (1.0 if v == 0 else 0.0)
            total = 0.0
            for j in range(len(now.h)):
                total += memory.v[j, i, v] * now.h[j]
            on, learned = on + now.x[i, v], learned + now.x[i, v] * total
        for k in range(len(now.o)):
            total = 0.0
            for v in range(values):
                total += now.x[i, v] * memory.w[i, v, k]
            now.w[i, k] = total
        now.on[i], now.shift[i], now.g0[i] = on, 0.0, on * exp(clip(learned, -30.0, 30.0))
    now.g0[dimensions] *= rates.bias


@inline
def _forward(now: Active, power: Lanes) -> Lanes:
    """Set a and o, and return 1 / N. Gains are measured from the largest, so that g^P cannot overflow."""
    g, top, total = now.a, 0.0, 0.0
    for i in range(len(g)):
        g[i] = now.g0[i] + now.shift[i]
        top = maximum(top, g[i])
    per_top = 1.0 / top
    for i in range(len(g)):
        now.powered[i] = where(g[i] > 0, exp(power * log(g[i] * per_top)), 0.0)
        total += now.powered[i]
    per_norm, per_total = where(top > 0, per_top * exp(-log(total) / power), 0.0), 1.0 / total
    for i in range(len(g)):
        now.a[i] = g[i] * per_norm
        now.powered[i] *= per_total
    output(now.w, now.a, now.o)
    return per_norm


@inline
def _shift(now: Active, power: Lanes, rate: Lanes) -> None:
    expected, top = 0.0, 0.0
    for k in range(len(now.e)):
        expected += now.e[k] * now.o[k]
    for i in range(len(now.a)):
        own = 0.0
        for k in range(len(now.e)):
            own += now.e[k] * now.w[i, k]
        cost = where(now.a[i] > 0, now.powered[i] / now.a[i], where(power == 1, 1.0, 0.0))  # a^(P − 1)
        now.proposed[i] = maximum(now.shift[i] + now.on[i] * rate * (own - cost * expected), -now.g0[i])
        top = maximum(top, now.g0[i] + now.proposed[i])
    for i in range(len(now.a)):
        now.shift[i] = where(top > 0, now.proposed[i], now.shift[i])


@inline
def _remember(memory: Memory, now: Active, rates: Rates) -> None:
    for i in range(len(now.a)):
        for v in range(now.x.shape[1]):
            attended, shifted = now.x[i, v] * now.a[i], now.x[i, v] * now.shift[i] * now.g0[i]
            for k in range(len(now.e)):
                memory.w[i, v, k] += rates.lw * attended * now.e[k]
            for j in range(len(now.h)):
                memory.v[j, i, v] += rates.lx * shifted * now.h[j]


@kernel
def _learn(memory: Memory, now: Active, rates: Rates, x: Lanes, label: Lanes, p: Lanes, share: Lanes) -> None:
    for t in range(len(label)):
        _present(memory, now, rates, x[t])
        for i in range(share.shape[1]):
            share[t, i] = now.g0[i]
        normalise(share[t], share[t])

        shifts = SHIFTS if any_of(label[t] >= 0) else 0
        for done in range(shifts + 1):
            per_norm = _forward(now, rates.P)
            if done == 0:
                choose(now.o, rates.phi, p[t])
            plain_errors(now.o, label[t], now.e)
            if done < shifts:
                _shift(now, rates.P, rates.lg * per_norm)
        _remember(memory, now, rates)


def parameters(design: Design, settings: Settings) -> tuple[Parameter, ...]:
    refuse_numbers("exit", design)
    return PARAMETERS


def start(learners: Learners) -> State:
    dimensions, values = cue_values(learners.design).shape
    return {
        "w": learners.full((dimensions + 1, values, len(learners.design.categories)), 0),
        "v": learners.full((len(learners.exemplars), dimensions + 1, values), 0),
    }


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    memory = Memory(state["w"], state["v"], as_cues(learners, learners.exemplars), learners.present)
    rows, values, k, _ = memory.w.shape
    shapes = (rows, values), (rows, k), (len(memory.v),), (k,), (k,), *[(rows,)] * 6
    now = Active._make(learners.blank(*shape) for shape in shapes)
    rates, outputs = Rates._make(learners.params[x] for x in Rates._fields), blank_outputs(learners, trials)
    _learn(memory, now, rates, as_cues(learners, trials.stimulus), trials.label, *outputs)
    return outputs


MODEL = Model(
    "exit",
    title=Title(
        "EXIT",
        "EXIT",
        "Kruschke, J. K. (2001). Toward a unified model of attention in associative learning. Journal of "
        "Mathematical Psychology, 45(6), 812-863.",
    ),
    summary="Cues, with rapid shifts of attention that exemplars learn to repeat",
    citation="Kruschke (2001), JEP: Learning, Memory, and Cognition 27, 1385-1400",
    parameters=parameters,
    pace="lw",
    start=start,
    advance=advance,
    single=True,
    costly=True,
)
