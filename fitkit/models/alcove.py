"""ALCOVE: the network of `network.py`, taught by gradient descent.

    t_k  = max(1, o_k) for the true category, else min(−1, o_k)        the humble teacher
    Δa_i = −lambda_a c Σ_j (Σ_k e_k w_kj) h_j d_ji                (6)   then clipped at 0

Both (5) and (6) use the values from before the update. With another distance or similarity, the `exact`
gradient has (q/r) u_j^(q/r − 1) d_ji^r in place of d_ji, and the rule of `catlearn` keeps (6) as it stands.
"""

from typing import Any

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.kernels import model
from fitkit.models.network import (
    METRICS,
    activate,
    associate,
    attend,
    blank_state,
    choose,
    copy,
    distance,
    network,
    output,
    summed_similarity,
)
from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, maximum, minimum, sqrt, where

KRUSCHKE_1992 = (
    "Kruschke, J. K. (1992). ALCOVE: An exemplar-based connectionist model of category learning. "
    "Psychological Review, 99(1), 22-44."
)
MATSUKA_AND_CORTER = (
    "Matsuka, T., & Corter, J. E. (n.d.). Stochastic learning algorithms for modeling human category "
    "learning. https://doi.org/10.5281/zenodo.1329843"
)
SETTINGS = METRICS | {"attention_rule": ("exact", "catlearn")}
TOUCHING = 1e-12  # nearer than this, a Euclidean distance has no slope, and the exemplar is passed over
C = Parameter(
    "c", 0.1, 20, default=4, log=True, meaning="specificity: how fast similarity falls with distance"
)
PHI = Parameter("phi", 0.1, 30, default=2, log=True, meaning="decisiveness of choices")
LAMBDA_A = Parameter("lambda_a", 1e-4, 0.99, default=0.1, log=True, meaning="learning rate of attention")
LAMBDA_W = Parameter("lambda_w", 1e-4, 0.99, default=0.15, log=True, meaning="learning rate of associations")


@inline
def humble_errors(o: Lanes, label: Lanes, absent: float, e: Lanes) -> None:
    """e = t − o, where `absent` is the target for a wrong category; 0 without feedback."""
    for k in range(len(o)):
        target = where(label == k, maximum(o[k], 1.0), minimum(o[k], absent))
        e[k] = where(label >= 0, target - o[k], 0.0)


@inline
def attention_step(state: Any, x: Lanes, e: Lanes, lambda_a: Lanes, step: Lanes) -> None:
    """Equation (6)."""
    (r, q, exact), blame = state.metric, state.per_exemplar
    for j in range(len(blame)):
        total = 0.0
        for k in range(len(e)):
            total += e[k] * state.w[j, k]
        if exact and q != r:
            u = state.per_exemplar[j]
            total *= 2.0 * u if q > r else where(u < TOUCHING, 0.0, 0.5 / sqrt(u))
        blame[j] = total * state.h[j]
    for i in range(len(step)):
        total = 0.0
        for j in range(len(blame)):
            d = distance(state, j, i, x)
            total += blame[j] * (d * d if exact and r == 2 else d)
        step[i] = -lambda_a * state.c * total


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    attend(state, state.a)
    activate(state, state.a, trial.stimulus)
    output(state.w, state.h, state.o)
    choose(state.o, params.phi, p)
    copy(state.a, attention)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    e, step = state.o, state.per_dimension  # both are free once the choice is made
    humble_errors(state.o, label, -1.0, e)
    attention_step(state, trial.stimulus, e, params.lambda_a, step)
    associate(state.w, state.h, e, params.lambda_w)
    for i in range(len(step)):
        state.a[i] = maximum(state.a[i] + step[i], 0.0)


MODEL = model(
    "alcove",
    [C, PHI, LAMBDA_A, LAMBDA_W],
    blank_state,
    respond,
    learn,
    workspace=network,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "standard ALCOVE",
        "ALCOVE",
        KRUSCHKE_1992,
    ),
    summary="Exemplars, with attention and associations learned by gradient descent",
    citation="Kruschke (1992), Psychological Review 99, 22-44",
    settings=SETTINGS,
    pace="lambda_w",
)
