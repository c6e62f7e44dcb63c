"""The multiplicative prototype model as a learner. It is `gcm` but for what it stores: see `context.py`.

    evidence_k = N × similarity to the prototype of k        with the similarity of `network.py`

N is the number of taught trials so far over the number of categories. It lets evidence outgrow the background
as the GCM's does, and cancels where there is none. A prototype sums up its category's trials so far:

    d_ki = |their mean − x_i|                                on a numeric dimension
    d_ki = 1 − the share of them that have x's value         on a nominal one, with `prototypes=mean`

With `mode` the commonest value has the whole share, and values that tie divide it. N and those ties are ours.
"""

from typing import Any

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Title
from fitkit.kernels import model
from fitkit.models.context import SETTINGS, context, context_parameters, weigh
from fitkit.models.network import copy, metric_of, summed_similarity
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import exp
from fitkit.simd.lanes import Lanes, any_of, maximum, sqrt, where


def given_prototypes(learners: Learners) -> Array | None:
    """(K, D, n): the study's prototypes, if they are to be used."""
    design = learners.design
    if not design.prototypes or learners.settings["prototypes"] != "auto":
        return None
    by_condition = np.array([dict(design.prototypes)[x] for x in design.conditions])
    return by_condition.transpose(1, 2, 0)[..., learners.condition]


def start(learners: Learners) -> State:
    design, given = learners.design, given_prototypes(learners)
    shape = len(design.categories), len(design.dimensions), max(*design.levels, 1)
    z = learners.full(shape, 0)
    if given is not None:
        for i, levels in enumerate(design.levels):
            values = given[:, i, None]
            z[:, i, : levels or 1] = values == np.arange(levels)[:, None] if levels else values
    return {
        "lessons": learners.full(shape[:1], 0),
        "sums": learners.full(shape, 0),  # how often each value was taught, or a number's sum in place 0
        "z": z,  # the prototypes, as each value's share or as the mean
    }


def workspace(learners: Learners) -> dict[str, Any]:
    design, kind = learners.design, learners.settings["prototypes"]
    return context(learners) | {
        "metric": metric_of(learners.settings),
        "nominal": design.nominal,
        "modal": kind != "mean",
        "given": bool(design.prototypes) and kind == "auto",  # they then stay as they are
        "h": learners.scratch(len(design.categories)),  # the similarity to each prototype
        "evidence": learners.scratch(len(design.categories)),
    }


@inline
def apart(state: Any, k: int, i: int, x: Lanes) -> Lanes:
    if not state.nominal[i]:
        return abs(state.z[k, i, 0] - x[i])
    share = state.z[k, i, 0]
    for v in range(1, state.z.shape[2]):
        share = where(x[i] == v, state.z[k, i, v], share)
    return 1.0 - share


@inline
def store(state: Any, k: int, x: Lanes, taught: Lanes) -> None:
    """`taught` is 1 or 0."""
    per_lesson = 1.0 / maximum(state.lessons[k], 1.0)
    for i in range(len(state.a)):
        sums, z, most, total = state.sums[k, i], state.z[k, i], 0.0, 0.0
        if not state.nominal[i]:
            sums[0] += taught * x[i]
            z[0] = sums[0] * per_lesson
            continue
        for v in range(len(z)):
            sums[v] += where(x[i] == v, taught, 0.0)
            most = maximum(most, sums[v])
        for v in range(len(z)):
            z[v] = where(sums[v] == most, 1.0, 0.0) if state.modal else sums[v]
            total += z[v]
        scale = 1.0 / maximum(total, 1.0)
        for v in range(len(z)):
            z[v] *= scale


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    (r, q, _), lessons, strength = state.metric, state.lessons, 0.0
    for k in range(len(lessons)):
        strength += lessons[k] / len(lessons)
    for k in range(len(lessons)):
        u = 0.0
        for i in range(len(state.a)):
            d = apart(state, k, i, trial.stimulus)
            u += state.a[i] * (d * d if r == 2 else d)
        u = u if q == r else u * u if q > r else sqrt(u)
        state.h[k] = where(lessons[k] > 0, exp(-params.c * u), 0.0)
        state.evidence[k] = strength * state.h[k]
    weigh(params, state, state.evidence, p)
    copy(state.a, attention)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    for k in range(len(state.lessons)):
        if any_of(label == k):
            taught = where(label == k, 1.0, 0.0)
            state.lessons[k] += taught
            if not state.given:
                store(state, k, trial.stimulus, taught)


MODEL = model(
    "mpm",
    context_parameters,
    start,
    respond,
    learn,
    workspace=workspace,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "the multiplicative prototype model",
        "MPM",
        "Minda, J. P., & Smith, J. D. (2001). Prototypes in category learning: The effects of category size, "
        "category structure, and stimulus complexity. Journal of Experimental Psychology: Learning, Memory, "
        "and Cognition, 27(3), 775-799.",
        basis="after",
    ),
    summary="Similarity to one prototype for each category, and otherwise as gcm",
    citation="After Minda & Smith (2001), Journal of Experimental Psychology: LMC 27, 775-799",
    settings={**SETTINGS, "prototypes": ("auto", "mode", "mean")},
    pace="b",
    stores=True,
)
