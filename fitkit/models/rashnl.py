"""RASHNL: the network of `network.py`, with attention that shifts rapidly after feedback.

    a_i = exp(g_i) / (Σ_m exp(P g_m))^(1/P)          attention, from gains g; distances are scaled by s_i
    G_i = c Σ_j (Σ_k e_k w_kj) h_j d_ji              for e = t − o, with targets 1 and 0
    g_i ← g_i − r ls (a_i G_i − a_i^P Σ_m a_m G_m)   ten times, from the stored gains b
    Δw_kj = r lw e_k h_j,  Δb_i = r lg (g_i − b_i)   after the tenth shift
    r = 1 / (1 + rho n)                              after n trials with feedback

The choice and the reported attention come before the shifts.
"""

from typing import NamedTuple

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.models.alcove import attention_step
from fitkit.models.network import (
    Network,
    activate,
    associate,
    attend,
    blank_state,
    choose,
    network,
    plain_errors,
)
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import exp, log, normalise
from fitkit.simd.lanes import Lanes, maximum, where

SHIFTS = 10
SALIENCE = Parameter("s", 0.1, 10, default=1, log=True, fixed=True, meaning="salience of a dimension")


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    return [
        Parameter(
            "c", 0.5, 30, default=3, log=True, meaning="specificity: how fast similarity falls with distance"
        ),
        Parameter("phi", 0.5, 20, default=4, log=True, meaning="decisiveness of choices"),
        Parameter("P", 0.3, 20, default=1, log=True, domain=POSITIVE, meaning="capacity of attention"),
        Parameter("ls", 0.01, 50, default=0.3, log=True, meaning="rate of the shifts of attention"),
        Parameter("lw", 0.005, 1, default=0.15, log=True, meaning="learning rate of associations"),
        Parameter("lg", 0.001, 1, default=0.5, log=True, meaning="part of a shift that is retained"),
        Parameter("rho", 1e-5, 1, default=0.001, log=True, meaning="how fast all learning slows"),
        *SALIENCE.for_each(design.dimensions),
    ]


class Rates(NamedTuple):
    phi: Lanes
    P: Lanes
    ls: Lanes
    lw: Lanes
    lg: Lanes
    rho: Lanes


class Gains(NamedTuple):
    """Each is (D,), but for `taught`, which holds one count."""

    b: Lanes
    s: Lanes
    taught: Lanes
    # Working space
    g: Lanes
    a: Lanes
    powered: Lanes  # a^P
    descent: Lanes


@inline
def _forward(net: Network, gains: Gains, power: Lanes, x: Lanes) -> None:
    g, top, total = gains.g, gains.g[0], 0.0
    for i in range(len(g)):
        top = maximum(top, g[i])
    for i in range(len(g)):
        gains.powered[i] = exp(power * (g[i] - top))
        total += gains.powered[i]
    norm = top + log(total) / power
    for i in range(len(g)):
        gains.powered[i] /= total
        gains.a[i] = exp(g[i] - norm)
        net.a[i] = gains.a[i] * gains.s[i]
    attend(net)
    activate(net, x)


@inline
def _shift(net: Network, gains: Gains, rate: Lanes, x: Lanes, e: Lanes) -> None:
    attention_step(net, x, e, rate, gains.descent)
    total = 0.0
    for i in range(len(x)):
        total += net.a[i] * gains.descent[i]
    for i in range(len(x)):
        gains.g[i] += net.a[i] * gains.descent[i] - gains.powered[i] * total


@kernel
def _learn(net: Network, gains: Gains, rates: Rates, x: Lanes, label: Lanes, p: Lanes, share: Lanes) -> None:
    e, b, g = net.o, gains.b, gains.g
    for t in range(len(label)):
        r = 1.0 / (1.0 + rates.rho * gains.taught[0])
        for i in range(len(g)):
            g[i] = b[i]
        for shift in range(SHIFTS + 1):
            _forward(net, gains, rates.P, x[t])
            if shift == 0:
                choose(net.o, rates.phi, p[t])
                normalise(gains.a, share[t])
            plain_errors(net.o, label[t], e)
            if shift < SHIFTS:
                _shift(net, gains, r * rates.ls, x[t], e)

        associate(net, e, r * rates.lw)
        for i in range(len(g)):
            b[i] += r * rates.lg * (g[i] - b[i])
        gains.taught[0] += where(label[t] >= 0, 1.0, 0.0)


def start(learners: Learners) -> State:
    state = blank_state(learners)
    return {"w": state["w"], "b": learners.full((len(state["a"]),), 0), "taught": learners.full((1,), 0)}


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    a, *space = (learners.blank(len(state["b"])) for _ in range(5))
    gains = Gains(state["b"], learners.by_dimension("s"), state["taught"], *space)
    rates, outputs = Rates._make(learners.params[x] for x in Rates._fields), blank_outputs(learners, trials)
    _learn(network(learners, state | {"a": a}), gains, rates, trials.stimulus, trials.label, *outputs)
    return outputs


MODEL = Model(
    "rashnl",
    title=Title(
        "RASHNL",
        "RASHNL",
        "Kruschke, J. K., & Johansen, M. K. (1999). A model of probabilistic category learning. Journal "
        "of Experimental Psychology: Learning, Memory, and Cognition, 25(5), 1083-1119.",
    ),
    summary="Exemplars, with rapid shifts of attention and learning that slows",
    citation="Kruschke & Johansen (1999), JEP: Learning, Memory, and Cognition 25, 1083-1119",
    parameters=parameters,
    pace="lw",
    start=start,
    advance=advance,
    costly=True,
    single=True,
)
