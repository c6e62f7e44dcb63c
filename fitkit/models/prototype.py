"""ALCOVE with one unit for each category in place of the exemplars. The rest is as in `alcove.py`.

A prototype z is not learned. It is the mean of its category's training stimuli, each counted as often as it
is taught, and it is in place before the first trial.

    d_ji = |z_ji − x_i|                                       on a numeric dimension
    d_ji = 1 − the share of category j that has x's value     on a nominal one

With two values those are the same; the form for more is ours. With `average=mode` the commonest value has
the whole share, and values that tie divide it, which is ours too.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, Settings, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError
from fitkit.models import alcove
from fitkit.models.alcove import attention_step, humble_errors
from fitkit.models.cues import refuse_numbers
from fitkit.models.network import Network, activate, associate, choose, network
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import normalise
from fitkit.simd.lanes import Lanes, maximum, where


class Prototypes(NamedTuple):
    z: Lanes  # (K, D, V): each value's share, or on a numeric dimension the mean, in the first place
    nominal: tuple[bool, ...]
    origin: Lanes  # (D,) zeros


@inline
def _place(prototypes: Prototypes, x: Lanes, units: Lanes) -> None:
    """Put each unit at its distances from the stimulus, which can then be shown to the network as 0."""
    z = prototypes.z
    for j in range(len(z)):
        for i in range(len(x)):
            if prototypes.nominal[i]:
                share = z[j, i, 0]
                for v in range(1, z.shape[2]):
                    share = where(x[i] == v, z[j, i, v], share)
                units[j, i] = 1.0 - share
            else:
                units[j, i] = z[j, i, 0] - x[i]


class Rates(NamedTuple):
    phi: Lanes
    lambda_a: Lanes
    lambda_w: Lanes


@kernel
def _learn(
    net: Network, prototypes: Prototypes, rates: Rates, x: Lanes, label: Lanes, p: Lanes, share: Lanes
) -> None:
    e, step = net.o, net.per_dimension
    for t in range(len(label)):
        _place(prototypes, x[t], net.exemplars)
        activate(net, prototypes.origin)
        choose(net.o, rates.phi, p[t])
        normalise(net.a, share[t])

        humble_errors(net.o, label[t], -1.0, e)
        attention_step(net, prototypes.origin, e, rates.lambda_a, step)
        associate(net, e, rates.lambda_w)
        for i in range(len(step)):
            net.a[i] = maximum(net.a[i] + step[i], 0.0)


def parameters(design: Design, settings: Settings) -> list[Parameter]:
    if design.relabelled:
        raise InputError(
            "prototype needs categories that stay the same. Here they change during training, so its fixed "
            "prototypes would average over the change."
        )
    if settings["average"] == "mode":
        refuse_numbers("prototype[average=mode]", design)
    return list(alcove.MODEL.parameters(design, settings))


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
        "z": z,
        "present": learners.full((k,), taught > 0),  # a category that is never taught has no prototype
        "w": learners.full((k, k), 0),
        "a": learners.full((d,), 1 / d),
    }


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    k, d = state["z"].shape[:2]
    net = network(learners, state)._replace(
        exemplars=learners.blank(k, d),
        present=state["present"],
        farthest=learners.full((d,), np.inf),  # so that it measures distances, and does not just match values
    )
    prototypes = Prototypes(state["z"], learners.design.nominal, learners.full((d,), 0))
    rates, outputs = Rates._make(learners.params[x] for x in Rates._fields), blank_outputs(learners, trials)
    _learn(net, prototypes, rates, trials.stimulus, trials.label, *outputs)
    return outputs


MODEL = Model(
    "prototype",
    title=Title(
        "the prototype model",
        "the prototype model",
        "Johansen, M. K., & Palmeri, T. J. (2002). Are there representational shifts during category "
        "learning? Cognitive Psychology, 45(4), 482-553.",
        basis="after",
    ),
    summary="One prototype for each category, with attention and associations learned as in ALCOVE",
    citation="After Johansen & Palmeri (2002), as in the R package catlearn 1.1",
    settings={"average": ("mean", "mode"), **alcove.SETTINGS},
    parameters=parameters,
    pace="lambda_w",
    start=start,
    advance=advance,
    single=True,
)
