"""DIVA: each category has a channel that rebuilds the stimulus, and the best at it is chosen.

    h = sigmoid(U [1, x]),   o_k = sigmoid(V_k [1, h])     the channels share the hidden units
    f = softmax(beta × the mean of |o_k − o_m| over pairs of channels)      the focus on each input
    E_k = Σ_i f_i max((o_ki − t_i)², 1e-7),   p_k ∝ 1 / E_k

Only the true category's channel y learns. With delta = 2 (o_y − t), and V_y from before the update,

    ΔV_y = −rate delta [1, h]',   ΔU = −rate ((V_y' delta) h (1 − h)) [1, x]'

A dimension with two values is an input of ±1, with a target t of 1 or 0. A numeric one has a linear output,
and t = x. Weights start in U(−range, range). All that is as in catlearn 1.1.

Our choices: the rule 1 / E; numbers are scaled to ±1 by their range; a dimension with more than two values
has an input for each; and the attention reported is f.
"""

from typing import NamedTuple

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Design, Learners, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.models.network import unless_diverged
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import exp, normalise
from fitkit.simd.lanes import Lanes, any_of, maximum, where

PARAMETERS = (
    Parameter("hidden", 1, 20, default=2, log=True, integer=True, domain=(1, 1000), meaning="hidden units"),
    Parameter("rate", 0.01, 2, default=0.45, log=True, meaning="learning rate of all weights"),
    Parameter("range", 0.1, 5, default=1.5, log=True, meaning="largest initial weight"),
    Parameter("beta", 0, 100, default=5, meaning="focus on the inputs on which the channels differ"),
)


class Channels(NamedTuple):
    """What does not grow with the hidden units. C counts the inputs."""

    dimension: tuple[int, ...]  # that each input belongs to
    linear: tuple[bool, ...]  # whether it is numeric
    bias: Lanes  # (K, C)
    hidden: Lanes
    rate: Lanes
    beta: Lanes
    # Working space
    o: Lanes  # (K, C)
    target: Lanes  # (C,)
    f: Lanes  # (C,)


@inline
def _sigmoid(x: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(-x))


@inline
def _rebuild(net: Channels, u: Lanes, v: Lanes, h: Lanes, units: int, x: Lanes) -> None:
    """Set h, o and t. A learner with fewer units than its neighbours keeps the rest at 0."""
    categories, inputs = net.o.shape
    for j in range(units):
        total = u[j, inputs]
        for i in range(inputs):
            total += u[j, i] * x[i]
        h[j] = where(net.hidden > j, _sigmoid(total), 0.0)
    for k in range(categories):
        for i in range(inputs):
            net.o[k, i] = net.bias[k, i]
    for j in range(units):
        for k in range(categories):
            for i in range(inputs):
                net.o[k, i] += v[j, k, i] * h[j]
    for i in range(inputs):
        net.target[i] = x[i] if net.linear[i] else maximum(x[i], 0.0)
        if not net.linear[i]:
            for k in range(categories):
                net.o[k, i] = _sigmoid(net.o[k, i])


@inline
def _focus(net: Channels) -> None:
    (categories, inputs), top = net.o.shape, 0.0
    for i in range(inputs):
        total = 0.0
        for k in range(categories):
            for m in range(k):
                total += abs(net.o[k, i] - net.o[m, i])
        net.f[i] = total * (2 / (categories * (categories - 1)))
        top = maximum(top, net.f[i])
    for i in range(inputs):
        net.f[i] = exp(net.beta * (net.f[i] - top))
    normalise(net.f, net.f)


@inline
def _choose(net: Channels, p: Lanes) -> None:
    for k in range(len(p)):
        error, size = 0.0, 0.0
        for i in range(len(net.f)):
            miss = net.o[k, i] - net.target[i]
            error, size = error + net.f[i] * maximum(miss * miss, 1e-7), size + abs(miss)
        p[k] = unless_diverged(size, 1.0 / error)
    normalise(p, p)


@inline
def _backpropagate(net: Channels, u: Lanes, v: Lanes, h: Lanes, units: int, x: Lanes, label: Lanes) -> None:
    (categories, inputs), step = net.o.shape, net.o  # which becomes −rate delta, and 0 in the other channels
    for k in range(categories):
        for i in range(inputs):
            step[k, i] = where(label == k, -2.0 * net.rate * (net.o[k, i] - net.target[i]), 0.0)
            net.bias[k, i] += step[k, i]
    for j in range(units):
        back, active = 0.0, h[j]
        for k in range(categories):
            for i in range(inputs):
                back += v[j, k, i] * step[k, i]
                v[j, k, i] += step[k, i] * active
        back *= active * (1.0 - active)
        for i in range(inputs):
            u[j, i] += back * x[i]
        u[j, inputs] += back


@kernel
def _learn(
    net: Channels, u: Lanes, v: Lanes, h: Lanes, x: Lanes, label: Lanes, p: Lanes, share: Lanes
) -> None:
    """u (H, C + 1) has its bias last, and v is (H, K, C). Outside `net`, a new H needs no new compiling."""
    units = 0
    while units < len(h) and any_of(net.hidden > units):
        units += 1
    for t in range(len(label)):
        _rebuild(net, u, v, h, units, x[t])
        _focus(net)
        _choose(net, p[t])
        for i in range(share.shape[1]):
            share[t, i] = 0.0
        for i in range(len(net.f)):
            share[t, net.dimension[i]] += net.f[i]
        _backpropagate(net, u, v, h, units, x[t], label[t])


def _inputs(design: Design) -> list[tuple[int, int | None]]:
    """Each input's dimension, and the value that turns it on, or None for a number."""
    values = [[None] if not x else [1] if x <= 2 else range(x) for x in design.levels]
    return [(i, value) for i, own in enumerate(values) for value in own]


def _coded(learners: Learners, stimulus: Array) -> Array:
    """(T, C, n), from −1 to 1."""
    inputs = _inputs(learners.design)
    x = learners.blank(len(stimulus), len(inputs))
    for place, (i, value) in enumerate(inputs):
        low, high = learners.design.ranges[i]
        x[:, place] = (stimulus[:, i] - low) / (high - low or 1) if value is None else stimulus[:, i] == value
    x *= 2
    x -= 1
    return x


def start(learners: Learners) -> State:
    k, c = len(learners.design.categories), len(_inputs(learners.design))
    units = int(np.ceil(learners.params["hidden"].max()))
    # A row for the channels' biases and one for each unit, so a unit starts alike however many there are.
    weights = learners.params["range"] * (2 * learners.uniform(units + 1, k * c + c + 1) - 1)
    outward, inward = weights[:, : k * c].reshape(units + 1, k, c, -1), weights[1:, k * c :]
    return {
        "bias": learners.full((k, c), outward[0]),
        "v": learners.full((units, k, c), outward[1:]),
        "u": learners.full((units, c + 1), inward),
    }


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    inputs, (units, k, c, _) = _inputs(learners.design), state["v"].shape
    net = Channels(
        tuple(i for i, _ in inputs),
        tuple(value is None for _, value in inputs),
        state["bias"],
        learners.params["hidden"],
        learners.params["rate"],
        learners.params["beta"],
        learners.blank(k, c),
        learners.blank(c),
        learners.blank(c),
    )
    x, outputs = _coded(learners, trials.stimulus), blank_outputs(learners, trials)
    _learn(net, state["u"], state["v"], learners.blank(units), x, trials.label, *outputs)
    return outputs


MODEL = Model(
    "diva",
    title=Title(
        "the divergent autoencoder",
        "DIVA",
        "Kurtz, K. J. (2007). The divergent autoencoder (DIVA) model of category learning. Psychonomic "
        "Bulletin & Review, 14(4), 560-576.",
        mechanism="random initial weights",
    ),
    summary="A network that rebuilds the stimulus once for each category, and chooses the best at it",
    citation="Kurtz (2007), as in the R package catlearn 1.1 and Levering, Conaway & Kurtz (2020)",
    parameters=lambda design, settings: PARAMETERS,
    pace="rate",
    start=start,
    advance=advance,
    single=True,
    costly=True,
)
