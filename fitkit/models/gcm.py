"""The generalized context model as a learner: each taught trial leaves a trace, and attention is fixed.

    p_k ∝ bias_k (b + Σ similarity to the traces of k)^gamma        with the similarity of `network.py`

Traces of one stimulus are alike, so the network's weights simply count them. Attention sums to 1, and so has
D − 1 parameters: each dimension in turn takes its `split` of what the earlier ones leave. The categories
share out the bias in the same way. It is even unless it is set or given bounds.
"""

from dataclasses import replace

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.models.network import SETTINGS, Network, activate, attend, blank_state, choose, network
from fitkit.simd.compiling import kernel
from fitkit.simd.elementary import log, normalise
from fitkit.simd.lanes import Lanes, maximum, where

BIAS = Parameter(
    "bias",
    0,
    1,
    fixed=True,
    domain=(0, 1),
    meaning="its part of the response bias that earlier categories leave",
)


def _split_names(design: Design, settings: Settings) -> list[list[str]]:
    """By condition and dimension."""
    own = [f"split.{x}" if settings["attention"] == "by-condition" else "split" for x in design.conditions]
    return [[f"{prefix}.{x}" for x in design.dimensions[:-1]] for prefix in own]


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    meaning, size = "its part of the attention that earlier dimensions leave", len(design.dimensions)
    even = {name: 1 / (size - i) for names in _split_names(design, settings) for i, name in enumerate(names)}
    biases = [
        replace(BIAS, name=f"bias.{name}", default=1 / (len(design.categories) - k))
        for k, name in enumerate(design.categories[:-1])
    ]
    return [
        Parameter(
            "c", 0.1, 30, default=6, log=True, meaning="specificity: how fast similarity falls with distance"
        ),
        Parameter(
            "b",
            0.001,
            10,
            default=0.5,
            log=True,
            domain=POSITIVE,
            meaning="background evidence for every category",
        ),
        Parameter("gamma", 0.3, 10, default=1, log=True, meaning="decisiveness of choices"),
        *(Parameter(name, 0, 1, default=x, domain=(0, 1), meaning=meaning) for name, x in even.items()),
        *biases,
    ]


def _shared_out(split: Array) -> Array:
    """Shares (m, n) that sum to 1, from the part that each takes of what is left. The last part is 1."""
    return np.asarray(split * np.cumprod([np.ones(split.shape[1]), *(1 - split[:-1])], axis=0))


def start(learners: Learners) -> State:
    split = np.ones((len(learners.design.dimensions), learners.n))
    for c, names in enumerate(_split_names(learners.design, learners.settings)):
        for i, name in enumerate(names):
            np.copyto(split[i], learners.params[name], where=learners.condition == c)
    return blank_state(learners) | {"a": learners.full((len(split),), _shared_out(split))}


@kernel
def _learn(net: Network, b: Lanes, gamma: Lanes, x: Lanes, label: Lanes, p: Lanes, share: Lanes) -> None:
    attend(net)
    for t in range(len(label)):
        activate(net, x[t])
        for k in range(len(net.o)):
            net.o[k] = log(b + net.o[k])
        choose(net.o, gamma, p[t])
        normalise(net.a, share[t])

        for j in range(len(net.h)):
            apart = 1.0 - net.present[j]
            for i in range(len(net.a)):
                apart = maximum(apart, abs(net.exemplars[j, i] - x[t, i]))
            for k in range(len(net.o)):
                net.w[j, k] += where((apart == 0) & (label[t] == k), 1.0, 0.0)


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    params, (p, share) = learners.params, blank_outputs(learners, trials)
    _learn(network(learners, state), params["b"], params["gamma"], trials.stimulus, trials.label, p, share)
    split = [params[f"bias.{name}"] for name in learners.design.categories[:-1]]
    bias = _shared_out(np.array([*split, np.ones(learners.n)]))
    if np.ptp(bias) > 1e-12:
        p *= bias
        p /= p.sum(axis=1, keepdims=True)
    return p, share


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
    settings={"attention": ("by-condition", "shared"), **SETTINGS},
    parameters=parameters,
    pace="b",
    start=start,
    advance=advance,
    single=True,
)
