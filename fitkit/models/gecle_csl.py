"""The GECLE-style network under completely stochastic learning, from Matsuka and Corter's section VI.A.

Exemplars share one diagonal field, with an entry in [0, 1] for each dimension: h_j = F(Σ_i a_i d_ji²). The
entries and the weights move as in `alcove-csl`. No gradient is needed, so F may be a step.
"""

from dataclasses import replace
from typing import Any

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Learners
from fitkit.contract.model import Title
from fitkit.kernels import model
from fitkit.models.alcove import MATSUKA_AND_CORTER
from fitkit.models.alcove_csl import PARAMETERS, start
from fitkit.models.annealing import STEP_SETTINGS
from fitkit.models.gecle import GAUSSIAN, TRANSFERS, transfer
from fitkit.models.network import (
    attend,
    choose,
    copy,
    distance,
    output,
    similarity,
    summed_similarity,
)
from fitkit.models.stochastic import MATSUKA_CORTER, anneal, workspace
from fitkit.simd.compiling import inline
from fitkit.simd.lanes import Lanes


def radial_workspace(learners: Learners) -> dict[str, Any]:
    settings = {**learners.settings, "distance": "euclidean", "similarity": "gaussian"}
    return workspace(replace(learners, settings=settings)) | {"form": TRANSFERS.index(settings["transfer"])}


@inline
def radial_similarity(state: Any, a: Lanes, j: int, x: Lanes) -> Lanes:
    if state.form == GAUSSIAN:  # ALCOVE's network can do this one, and is quicker
        return similarity(state, a, j, x)
    q = 0.0
    for i in range(len(a)):
        d = distance(state, j, i, x)
        q += a[i] * d * d
    return state.present[j] * transfer(state.form, state.c, q)[0]


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    attend(state, state.a)
    for j in range(len(state.h)):
        state.h[j] = radial_similarity(state, state.a, j, trial.stimulus)
    output(state.w, state.h, state.o)
    choose(state.o, params.phi, p)
    copy(state.a, attention)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    anneal(radial_similarity, params, state, trial, label)


MODEL = model(
    "gecle-csl",
    PARAMETERS,
    start,
    respond,
    learn,
    workspace=radial_workspace,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "GECLE with completely stochastic learning",
        "GECLE-CSL",
        MATSUKA_AND_CORTER,
        basis="fitkit’s reconstruction from",
        mechanism="random moves of fields and associations",
    ),
    summary="GECLE-style radial units, with fields and associations learned by random moves",
    citation=f"fitkit's reading of section VI.A of {MATSUKA_CORTER}",
    settings={"transfer": TRANSFERS, **STEP_SETTINGS},
    pace="moves",
    costly=True,
)
