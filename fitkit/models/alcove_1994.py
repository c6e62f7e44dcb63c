"""ALCOVE as Nosofsky et al. (1994) fitted it. It differs from `alcove.py` in three ways:

p_k ∝ max(o_k, 0) + b                  a ratio rule, with background noise b
t_k = min(0, o_k)                      for a wrong category
a ← max(a + Δa − mean Δa, 0)           then rescaled to sum 1
"""

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.models.alcove import LAMBDA_A, LAMBDA_W, SETTINGS, C, attention_step, humble_errors
from fitkit.models.network import Network, activate, associate, attend, blank_state, network, unless_diverged
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import normalise
from fitkit.simd.lanes import Lanes, maximum, where
from fitkit.simd.layouts import look_ahead

B = Parameter("b", 1e-4, 1, default=0.011, log=True, meaning="background noise in choices")


@inline
def _shift_attention(a: Lanes, step: Lanes, taught: Lanes) -> None:
    mean = 0.0
    for i in range(len(a)):
        mean += step[i] / len(a)
    for i in range(len(a)):
        step[i] = maximum(a[i] + step[i] - mean, 0.0)
    normalise(step, step)
    for i in range(len(a)):
        a[i] = where(taught, step[i], a[i])


@kernel
def _learn(
    net: Network, b: Lanes, lambda_a: Lanes, lambda_w: Lanes, x: Lanes, label: Lanes, p: Lanes, share: Lanes
) -> None:
    e, step = net.o, net.per_dimension
    for t in range(len(label)):
        look_ahead(t, (x, label, p, share))
        attend(net)
        activate(net, x[t])
        for k in range(len(net.o)):
            p[t, k] = unless_diverged(net.o[k], maximum(net.o[k], 0.0) + b)
        normalise(p[t], p[t])
        normalise(net.a, share[t])

        humble_errors(net.o, label[t], 0.0, e)
        attention_step(net, x[t], e, lambda_a, step)
        associate(net, e, lambda_w)
        _shift_attention(net.a, step, label[t] >= 0)


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    params, outputs = learners.params, blank_outputs(learners, trials)
    rates = params["lambda_a"], params["lambda_w"]
    _learn(network(learners, state), params["b"], *rates, trials.stimulus, trials.label, *outputs)
    return outputs


MODEL = Model(
    "alcove-1994",
    title=Title(
        "ALCOVE with a ratio choice rule",
        "ALCOVE-1994",
        "Nosofsky, R. M., Gluck, M. A., Palmeri, T. J., McKinley, S. C., & Glauthier, P. (1994). "
        "Comparing models of rule-based classification learning: A replication and extension of Shepard, "
        "Hovland, and Jenkins (1961). Memory & Cognition, 22, 352-369.",
    ),
    summary="ALCOVE with a ratio choice rule, and attention that sums to 1",
    citation="Nosofsky, Gluck, Palmeri, McKinley & Glauthier (1994), Memory & Cognition 22, 352-369",
    settings=SETTINGS,
    parameters=lambda design, settings: (C, B, LAMBDA_A, LAMBDA_W),
    pace="lambda_w",
    start=blank_state,
    advance=advance,
    single=True,
)
