"""What the generalized context model and the multiplicative prototype model share: all but what they store.

    p_k ∝ bias_k (b + evidence_k)^gamma

Attention does not learn. Its weights sum to 1. The categories share out the bias in turn, each taking its
part of what the earlier ones leave. It is even unless it is set or given bounds.
"""

from dataclasses import replace

import numpy as np
from natsort import natsorted

from fitkit.arrays import Array
from fitkit.contract.learners import ATTENTION, EQUAL, Design, Learners, Settings
from fitkit.contract.parameter import Parameter
from fitkit.embedding import MANY_DIMENSIONS
from fitkit.models import network
from fitkit.simd.compiling import kernel
from fitkit.simd.elementary import log
from fitkit.simd.lanes import Lanes, maximum

SETTINGS = {ATTENTION: ("by-condition", "shared", EQUAL), **network.SETTINGS}
C = Parameter(
    "c", 0.1, 30, default=6, log=True, meaning="specificity: how fast similarity falls with distance"
)
B = Parameter("b", 0.001, 10, default=0.5, log=True, meaning="background evidence for every category")
GAMMA = Parameter("gamma", 0.3, 10, default=1, log=True, meaning="decisiveness of choices")
WEIGHT = Parameter(ATTENTION, 0, 1, domain=(0, 1), meaning="this dimension's share of attention")
BIAS = Parameter(
    "bias",
    0,
    1,
    fixed=True,
    domain=(0, 1),
    meaning="its part of the response bias that earlier categories leave",
)
CROWDED = 10  # in a space of many dimensions all stimuli are about as far apart, so c may be this much higher


def _wholes(design: Design, settings: Settings) -> list[str]:
    """For each condition, how the names of its attention weights begin."""
    each = {"by-condition": [f"{ATTENTION}.{x}" for x in design.conditions], EQUAL: []}
    return each.get(settings[ATTENTION], [ATTENTION] * len(design.conditions))


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    weights = [
        replace(WEIGHT, name=f"{whole}.{x}", default=1 / len(design.dimensions), share_of=whole)
        for whole in dict.fromkeys(_wholes(design, settings))
        for x in natsorted(design.dimensions)  # so that a search meets them in one order
    ]
    biases = [
        replace(BIAS, name=f"bias.{name}", default=1 / (len(design.categories) - k))
        for k, name in enumerate(design.categories[:-1])
    ]
    c = C
    if design.size > MANY_DIMENSIONS:
        unit = design.span ** -network.metric_of(settings).q
        c = replace(C, low=C.low * unit, high=CROWDED * C.high * unit, default=C.default * unit)
    return [c, B, GAMMA, *weights, *biases]


def attention(learners: Learners) -> Array:
    """(D, n)"""
    design = learners.design
    weights = np.ones((len(design.dimensions), learners.n))
    for c, whole in enumerate(_wholes(design, learners.settings)):
        own = [learners.params[f"{whole}.{x}"] for x in design.dimensions]
        np.copyto(weights, own, where=learners.condition == c)
    weights += 1e-30  # for a condition that lacks every dimension that has any weight
    return learners.full((len(weights),), weights / weights.sum(axis=0))


@kernel
def _choose(evidence: Lanes, b: Lanes, gamma: Lanes, least: float) -> None:
    for t in range(len(evidence)):
        own = evidence[t]
        for k in range(len(own)):
            own[k] = log(maximum(b + own[k], least))
        network.choose(own, gamma, own)


def outputs(learners: Learners, evidence: Array, weights: Array) -> tuple[Array, Array]:
    """Choice probabilities, in place of the evidence (T, K, n), and the attention on each trial."""
    params, p = learners.params, evidence
    _choose(p, params["b"], params["gamma"], float(np.finfo(p.dtype).tiny) * 100)
    parts = np.array([*(params[f"bias.{x}"] for x in learners.design.categories[:-1]), np.ones(learners.n)])
    bias = parts * np.cumprod([np.ones(learners.n), *(1 - parts[:-1])], axis=0)
    if np.ptp(bias) > 1e-12:
        p *= bias
        p /= p.sum(axis=1, keepdims=True)
    return p, learners.full((len(p), len(weights)), weights)
