"""ALCOVE with one unit for each category in place of the exemplars. The rest is as in `alcove.py`.

A prototype z is not learned. It is the mean of its category's training stimuli, each counted as often as it
is taught, and it is in place before the first trial.

    d_ji = |z_ji − x_i|                                       on a numeric dimension
    d_ji = 1 − the share of category j that has x's value     on a nominal one

With two values those are the same; the form for more is ours. With `average=mode` the commonest value has
the whole share, and values that tie divide it, which is ours too.
"""

from typing import Any

import numpy as np

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Design, Learners, Settings, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.kernels import model
from fitkit.models.alcove import LAMBDA_A, LAMBDA_W, PHI, SETTINGS, C, attention_step, humble_errors
from fitkit.models.cues import refuse_numbers
from fitkit.models.network import (
    activate,
    associate,
    choose,
    copy,
    metric_of,
    output,
    summed_similarity,
)
from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes, maximum, where


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    if design.relabelled:
        raise InputError(
            "prototype needs categories that stay the same. Here they change during training, so its fixed "
            "prototypes would average over the change."
        )
    if settings["average"] == "mode":
        refuse_numbers("prototype[average=mode]", design)
    return [C, PHI, LAMBDA_A, LAMBDA_W]


def start(learners: Learners) -> State:
    design, lessons = learners.design, learners.lessons
    assert lessons is not None
    k, d, taught = len(design.categories), len(design.dimensions), lessons.sum(axis=0)
    z = learners.full((k, d, max(*design.levels, 1)), 0)
    for i, levels in enumerate(design.levels):
        values = learners.exemplars[:, i, None]
        if not levels:
            z[:, i, 0] = (lessons * values).sum(axis=0) / np.maximum(taught, 1)
            continue
        counts = np.stack([(lessons * (values == v)).sum(axis=0) for v in range(levels)], axis=1)
        if learners.settings["average"] == "mode":
            counts = counts == counts.max(axis=1, keepdims=True)
        z[:, i, :levels] = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return {
        "z": z,  # (K, D, V): each value's share, or on a numeric dimension the mean, in the first place
        "present": learners.full((k,), taught > 0),  # a category that is never taught has no prototype
        "w": learners.full((k, k), 0),
        "a": learners.full((d,), 1 / d),
    }


def workspace(learners: Learners) -> dict[str, Any]:
    """The units stand in for the exemplars of `network.py`."""
    k, d = len(learners.design.categories), len(learners.design.dimensions)
    return {
        "c": learners.params["c"],
        "exemplars": learners.scratch(k, d),
        "metric": metric_of(learners.settings),
        "matching": False,
        "farthest": learners.full((d,), np.inf),
        "nominal": learners.design.nominal,
        "origin": learners.full((d,), 0),
        **{name: learners.scratch(k) for name in ("h", "o", "per_exemplar")},
        "per_dimension": learners.scratch(d),
    }


@inline
def place(state: Any, x: Lanes) -> None:
    """Put each unit at its distances from the stimulus, which can then be shown to the network as 0."""
    z = state.z
    for j in range(len(z)):
        for i in range(len(state.a)):
            if state.nominal[i]:
                share = z[j, i, 0]
                for v in range(1, z.shape[2]):
                    share = where(x[i] == v, z[j, i, v], share)
                state.exemplars[j, i] = 1.0 - share
            else:
                state.exemplars[j, i] = z[j, i, 0] - x[i]


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    place(state, trial.stimulus)
    activate(state, state.a, state.origin)
    output(state.w, state.h, state.o)
    choose(state.o, params.phi, p)
    copy(state.a, attention)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    e, step = state.o, state.per_dimension
    humble_errors(state.o, label, -1.0, e)
    attention_step(state, state.origin, e, params.lambda_a, step)
    associate(state.w, state.h, e, params.lambda_w)
    for i in range(len(step)):
        state.a[i] = maximum(state.a[i] + step[i], 0.0)


MODEL = model(
    "prototype",
    parameters,
    start,
    respond,
    learn,
    workspace=workspace,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "the prototype model",
        "the prototype model",
        "Johansen, M. K., & Palmeri, T. J. (2002). Are there representational shifts during category "
        "learning? Cognitive Psychology, 45(4), 482-553.",
        basis="after",
    ),
    summary="One prototype for each category, with attention and associations learned as in ALCOVE",
    citation="After Johansen & Palmeri (2002), as in the R package catlearn 1.1",
    settings={"average": ("mean", "mode"), **SETTINGS},
    pace="lambda_w",
)
