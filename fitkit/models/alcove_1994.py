"""ALCOVE as Nosofsky et al. (1994) fitted it. It differs from `alcove.py` in three ways:

p_k ∝ max(o_k, 0) + b                  a ratio rule, with background noise b
t_k = min(0, o_k)                      for a wrong category
a ← max(a + Δa − mean Δa, 0)           then rescaled to sum 1
"""

from typing import Any

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.kernels import model
from fitkit.models.alcove import LAMBDA_A, LAMBDA_W, SETTINGS, C, attention_step, humble_errors
from fitkit.models.network import (
    activate,
    associate,
    attend,
    blank_state,
    copy,
    network,
    output,
    summed_similarity,
    unless_diverged,
)
from fitkit.simd.elementary import normalise
from fitkit.simd.lanes import Lanes, maximum, where

B = Parameter("b", 1e-4, 1, default=0.011, log=True, meaning="background noise in choices")


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    attend(state, state.a)
    activate(state, state.a, trial.stimulus)
    output(state.w, state.h, state.o)
    for k in range(len(state.o)):
        p[k] = unless_diverged(state.o[k], maximum(state.o[k], 0.0) + params.b)
    normalise(p, p)
    copy(state.a, attention)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    a, e, step = state.a, state.o, state.per_dimension
    humble_errors(state.o, label, 0.0, e)
    attention_step(state, trial.stimulus, e, params.lambda_a, step)
    associate(state.w, state.h, e, params.lambda_w)
    mean = 0.0
    for i in range(len(a)):
        mean += step[i] / len(a)
    for i in range(len(a)):
        step[i] = maximum(a[i] + step[i] - mean, 0.0)
    normalise(step, step)
    for i in range(len(a)):
        a[i] = where(label >= 0, step[i], a[i])


MODEL = model(
    "alcove-1994",
    [C, B, LAMBDA_A, LAMBDA_W],
    blank_state,
    respond,
    learn,
    workspace=network,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "ALCOVE with a ratio choice rule",
        "ALCOVE-1994",
        "Nosofsky, R. M., Gluck, M. A., Palmeri, T. J., McKinley, S. C., & Glauthier, P. (1994). "
        "Comparing models of rule-based classification learning: A replication and extension of Shepard, "
        "Hovland, and Jenkins (1961). Memory & Cognition, 22, 352-369.",
    ),
    summary="ALCOVE with a ratio choice rule, and attention that sums to 1",
    citation="Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994), Memory & Cognition 22, 352-369",
    settings=SETTINGS,
    pace="lambda_w",
)
