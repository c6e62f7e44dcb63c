"""RASHNL: the network of `network.py`, with attention that shifts rapidly after feedback.

    a_i = exp(g_i) / (Σ_m exp(P g_m))^(1/P)          attention, from gains g; distances are scaled by s_i
    G_i = c Σ_j (Σ_k e_k w_kj) h_j d_ji              for e = t − o, with targets 1 and 0
    g_i ← g_i − r ls (a_i G_i − a_i^P Σ_m a_m G_m)   ten times, from the stored gains b
    Δw_kj = r lw e_k h_j,  Δb_i = r lg (g_i − b_i)   after the tenth shift
    r = 1 / (1 + rho n)                              after n trials with feedback

The choice and the reported attention come before the shifts.
"""

from typing import Any

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Design, Learners, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.kernels import model
from fitkit.models.alcove import attention_step
from fitkit.models.network import (
    activate,
    associate,
    attend,
    blank_state,
    choose,
    copy,
    network,
    output,
    plain_errors,
    summed_similarity,
)
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import exp, log
from fitkit.simd.lanes import Lanes, maximum, where

SHIFTS = 10
SALIENCE = Parameter("s", 0.1, 10, default=1, log=True, fixed=True, meaning="salience of a dimension")


def parameters(design: Design) -> list[Parameter]:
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


def start(learners: Learners) -> State:
    state = blank_state(learners)
    return {"w": state["w"], "b": learners.full((len(state["a"]),), 0), "taught": learners.full((1,), 0)}


def workspace(learners: Learners) -> dict[str, Any]:
    """`powered` is a^P, and `salient` is a × s."""
    names, dimensions = ("g", "a", "powered", "salient", "descent"), len(learners.design.dimensions)
    return (
        network(learners)
        | {"s": learners.by_dimension("s")}
        | {x: learners.scratch(dimensions) for x in names}
    )


@inline
def forward(state: Any, power: Lanes, x: Lanes) -> None:
    g, top, total = state.g, state.g[0], 0.0
    for i in range(len(g)):
        top = maximum(top, g[i])
    for i in range(len(g)):
        state.powered[i] = exp(power * (g[i] - top))
        total += state.powered[i]
    norm = top + log(total) / power
    for i in range(len(g)):
        state.powered[i] /= total
        state.a[i] = exp(g[i] - norm)
        state.salient[i] = state.a[i] * state.s[i]
    attend(state, state.salient)
    activate(state, state.salient, x)
    output(state.w, state.h, state.o)


@inline
def shift(state: Any, rate: Lanes, x: Lanes, e: Lanes) -> None:
    attention_step(state, x, e, rate, state.descent)
    total = 0.0
    for i in range(len(state.g)):
        total += state.salient[i] * state.descent[i]
    for i in range(len(state.g)):
        state.g[i] += state.salient[i] * state.descent[i] - state.powered[i] * total


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    copy(state.b, state.g)
    forward(state, params.P, trial.stimulus)
    choose(state.o, params.phi, p)
    copy(state.a, attention)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    e, r = state.o, 1.0 / (1.0 + params.rho * state.taught[0])
    plain_errors(state.o, label, e)
    for _ in range(SHIFTS):
        shift(state, r * params.ls, trial.stimulus, e)
        forward(state, params.P, trial.stimulus)
        plain_errors(state.o, label, e)
    associate(state.w, state.h, e, r * params.lw)
    for i in range(len(state.g)):
        state.b[i] += r * params.lg * (state.g[i] - state.b[i])
    state.taught[0] += where(label >= 0, 1.0, 0.0)


MODEL = model(
    "rashnl",
    parameters,
    start,
    respond,
    learn,
    workspace=workspace,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "RASHNL",
        "RASHNL",
        "Kruschke, J. K., & Johansen, M. K. (1999). A model of probabilistic category learning. Journal "
        "of Experimental Psychology: Learning, Memory, and Cognition, 25(5), 1083-1119.",
    ),
    summary="Exemplars, with rapid shifts of attention and learning that slows",
    citation="Kruschke & Johansen (1999), JEP: Learning, Memory, and Cognition 25, 1083-1119",
    pace="lw",
    costly=True,
)
