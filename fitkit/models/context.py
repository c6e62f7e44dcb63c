"""What the generalized context model and the multiplicative prototype model share: all but what they store.

    p_k ∝ bias_k (b + evidence_k)^gamma

Attention does not learn. Its weights sum to 1. The categories share out the bias in turn, each taking its
part of what the earlier ones leave. It is even unless it is set or given bounds.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from natsort import natsorted

from fitkit.contract.learners import ATTENTION, EQUAL, Design, Learners, Settings
from fitkit.contract.parameter import Parameter
from fitkit.embedding import MANY_DIMENSIONS
from fitkit.models.network import (
    METRICS,
    choose,
    metric_of,
)
from fitkit.simd.compiling import inline
from fitkit.simd.elementary import log, normalise
from fitkit.simd.lanes import Lanes, maximum

SETTINGS = {ATTENTION: ("by-condition", "shared", EQUAL), **METRICS}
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


def context_parameters(design: Design, settings: Settings) -> list[Parameter]:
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
        unit = design.span ** -metric_of(settings).q
        c = replace(C, low=C.low * unit, high=CROWDED * C.high * unit, default=C.default * unit)
    return [c, B, GAMMA, *weights, *biases]


def context(learners: Learners) -> dict[str, Any]:
    """The attention a (D,), and the bias (K,) for each category."""
    design, params = learners.design, learners.params
    weights = np.ones((len(design.dimensions), learners.n))
    for c, whole in enumerate(_wholes(design, learners.settings)):
        own = [params[f"{whole}.{x}"] for x in design.dimensions]
        np.copyto(weights, own, where=learners.condition == c)
    weights += 1e-30  # for a condition that lacks every dimension that has any weight
    bias = np.ones((len(design.categories), learners.n))
    for k, name in enumerate(design.categories[:-1]):
        bias[k + 1] = bias[k] * (1 - params[f"bias.{name}"])
        bias[k] *= params[f"bias.{name}"]
    return {
        "a": learners.full((len(weights),), weights / weights.sum(axis=0)),
        "bias": learners.full((len(bias),), bias),
        "biased": bool(bias.max() - bias.min() > 1e-12),
        "least": 1e-36
        if learners.exemplars.itemsize == 4
        else 1e-306,  # evidence, so that its logarithm is finite
    }


@inline
def weigh(params: Any, state: Any, evidence: Lanes, p: Lanes) -> None:
    """Choose by the evidence, which gives way to its logarithm."""
    for k in range(len(evidence)):
        evidence[k] = log(maximum(params.b + evidence[k], state.least))
    choose(evidence, params.gamma, p)
    if state.biased:
        for k in range(len(evidence)):
            p[k] *= state.bias[k]
        normalise(p, p)
