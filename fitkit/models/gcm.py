"""The generalized context model as a learner: each taught trial leaves a trace. `context.py` has the choice.

    evidence_k = Σ similarity to the traces of k        with the similarity of `network.py`

Traces of one stimulus are alike, so the network's weights simply count them.
"""

from typing import Any

from fitkit.contract.kernel_loop import Trial
from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Title
from fitkit.kernels import model
from fitkit.models.context import SETTINGS, context, context_parameters, weigh
from fitkit.models.network import activate, attend, copy, network, output
from fitkit.simd.lanes import Lanes, maximum, where


def start(learners: Learners) -> State:
    return {"w": learners.full((len(learners.exemplars), len(learners.design.categories)), 0)}


def workspace(learners: Learners) -> dict[str, Any]:
    return network(learners) | context(learners)


def respond(params: Any, state: Any, trial: Trial, p: Lanes, attention: Lanes) -> None:
    attend(state, state.a)
    activate(state, state.a, trial.stimulus)
    output(state.w, state.h, state.o)
    weigh(params, state, state.o, p)
    copy(state.a, attention)


def learn(params: Any, state: Any, trial: Trial, label: Lanes) -> None:
    for j in range(len(state.h)):
        apart = 1.0 - state.present[j]
        for i in range(len(state.a)):
            apart = maximum(apart, abs(state.exemplars[j, i] - trial.stimulus[i]))
        for k in range(len(state.o)):
            state.w[j, k] += where((apart == 0) & (label == k), 1.0, 0.0)


def similarity_to_traces(params: Any, state: Any, trial: Trial) -> Lanes:
    total = 0.0
    for j in range(len(state.h)):
        for k in range(len(state.o)):
            total += state.w[j, k] * state.h[j]
    return total


MODEL = model(
    "gcm",
    context_parameters,
    start,
    respond,
    learn,
    workspace=workspace,
    quantities={"summed_similarity": similarity_to_traces},
    title=Title(
        "the generalized context model",
        "GCM",
        "Nosofsky, R. M. (1986). Attention, similarity, and the identification-categorization "
        "relationship. Journal of Experimental Psychology: General, 115(1), 39-57.",
    ),
    summary="Exemplar similarity with one trace a trial, and attention that is fitted but does not learn",
    citation="Nosofsky (1986), Journal of Experimental Psychology: General 115, 39-57",
    settings=SETTINGS,
    pace="b",
    stores=True,
)
