"""The generalized context model as a learner: each taught trial leaves a trace. `context.py` has the choice.

    evidence_k = Σ similarity to the traces of k        with the similarity of `network.py`

Traces of one stimulus are alike, so the network's weights simply count them.
"""

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials
from fitkit.contract.model import Model, Title
from fitkit.models import context, in_embedding
from fitkit.models.network import Network, activate, attend, blank_state, network
from fitkit.simd.compiling import kernel
from fitkit.simd.lanes import Lanes, any_of, maximum, where


def start(learners: Learners) -> State:
    return {"w": blank_state(learners)["w"]}


@kernel
def _learn(net: Network, x: Lanes, label: Lanes, evidence: Lanes) -> None:
    attend(net)
    for t in range(len(label)):
        activate(net, x[t])
        for k in range(len(net.o)):
            evidence[t, k] = net.o[k]

        for j in range(len(net.h) if any_of(label[t] >= 0) else 0):
            apart = 1.0 - net.present[j]
            for i in range(len(net.a)):
                apart = maximum(apart, abs(net.exemplars[j, i] - x[t, i]))
            for k in range(len(net.o)):
                net.w[j, k] += where((apart == 0) & (label[t] == k), 1.0, 0.0)


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    attention = context.attention(learners)
    if learners.design.embedding:
        evidence = in_embedding.sums(learners, state, trials, in_embedding.distances(learners), similar=True)
    else:
        evidence = learners.blank(len(trials.label), len(learners.design.categories))
        _learn(network(learners, state | {"a": attention}), trials.stimulus, trials.label, evidence)
    return context.outputs(learners, evidence, attention)


MODEL = Model(
    "gcm",
    title=Title(
        "the generalized context model",
        "GCM",
        "Nosofsky, R. M. (1986). Attention, similarity, and the identification-categorization "
        "relationship. Journal of Experimental Psychology: General, 115(1), 39-57.",
    ),
    summary="Exemplar similarity with one trace a trial, and attention that is fitted but does not learn",
    citation="Nosofsky (1986), Journal of Experimental Psychology: General 115, 39-57",
    settings=context.SETTINGS,
    parameters=context.parameters,
    pace="b",
    start=start,
    advance=advance,
    single=True,
    stores=True,
)
