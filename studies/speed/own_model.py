"""ALCOVE as a user would write it with `fitkit.kernels`, against the built-in one, on one core."""

from functools import partial
from typing import Any

import numpy as np

import fitkit
from fitkit import kernels
from fitkit.kernels import exp, maximum, minimum, where
from studies.speed.common import LEARNERS, race

PARAMS = {"c": 5.8219, "phi": 1.9539, "lambda_a": 0.9856, "lambda_w": 0.0754}


def start(learners: Any) -> dict[str, Any]:
    (j, d, n), k = learners.exemplars.shape, len(learners.design.categories)
    return {
        "exemplars": learners.exemplars,
        "w": np.zeros((j, k, n)),
        "a": np.full((d, n), 1 / d),
        "h": np.zeros((j, n)),
        "o": np.zeros((k, n)),
    }


def respond(params: Any, state: Any, trial: Any, p: Any, attention: Any) -> None:
    for j in range(len(state.h)):
        distance = 0.0
        for i in range(len(state.a)):
            distance += state.a[i] * abs(state.exemplars[j, i] - trial.stimulus[i])
        state.h[j] = exp(-params.c * distance)
    total = 0.0
    for k in range(len(p)):
        state.o[k] = 0.0
        for j in range(len(state.h)):
            state.o[k] += state.w[j, k] * state.h[j]
        p[k] = exp(params.phi * state.o[k])
        total += p[k]
    for k in range(len(p)):
        p[k] /= total
    for i in range(len(attention)):
        attention[i] = state.a[i]


def learn(params: Any, state: Any, trial: Any, label: Any) -> None:
    e = state.o  # the outputs give way to their errors
    for k in range(len(e)):
        e[k] = where(label == k, maximum(e[k], 1.0), minimum(e[k], -1.0)) - e[k]
    for j in range(len(state.h)):
        blame = 0.0
        for k in range(len(e)):
            blame += e[k] * state.w[j, k]
            state.w[j, k] += params.lambda_w * e[k] * state.h[j]
        blame *= params.lambda_a * params.c * state.h[j]
        for i in range(len(state.a)):
            state.a[i] -= blame * abs(state.exemplars[j, i] - trial.stimulus[i])
    for i in range(len(state.a)):
        state.a[i] = maximum(state.a[i], 0.0)


own = kernels.model("own", [fitkit.Parameter(name, 0, 20) for name in PARAMS], start, respond, learn)
for precision in ("single", "double"):
    objective = partial(fitkit.Objective, source="nosofsky1994", learners=LEARNERS, precision=precision)
    race(
        {
            f"own, {precision}": partial(objective(own), PARAMS),
            f"built in, {precision}": partial(objective("alcove"), PARAMS),
        }
    )
