"""ALCOVE: the network of `network.py`, taught by gradient descent.

    t_k  = max(1, o_k) for the true category, else min(−1, o_k)        the humble teacher
    Δa_i = −lambda_a c Σ_j (Σ_k e_k w_kj) h_j d_ji                (6)   then clipped at 0

Both (5) and (6) use the values from before the update. With another distance or similarity, the `exact`
gradient has (q/r) u_j^(q/r − 1) d_ji^r in place of d_ji, and the rule of `catlearn` keeps (6) as it stands.
"""

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials, blank_outputs
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.models.network import SETTINGS as METRICS
from fitkit.models.network import Network, activate, associate, attend, blank_state, choose, distance, network
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.elementary import normalise
from fitkit.simd.lanes import Lanes, maximum, minimum, sqrt, where
from fitkit.simd.layouts import look_ahead

KRUSCHKE_1992 = (
    "Kruschke, J. K. (1992). ALCOVE: An exemplar-based connectionist model of category learning. "
    "Psychological Review, 99(1), 22-44."
)
MATSUKA_AND_CORTER = (
    "Matsuka, T., & Corter, J. E. (n.d.). Stochastic learning algorithms for modeling human category "
    "learning. https://doi.org/10.5281/zenodo.1329843"
)
SETTINGS = METRICS | {"attention_rule": ("exact", "catlearn")}
TOUCHING = 1e-12  # nearer than this, a Euclidean distance has no slope, and the exemplar is passed over
C = Parameter(
    "c", 0.1, 20, default=4, log=True, meaning="specificity: how fast similarity falls with distance"
)
PHI = Parameter("phi", 0.1, 30, default=2, log=True, meaning="decisiveness of choices")
LAMBDA_A = Parameter("lambda_a", 1e-4, 0.99, default=0.1, log=True, meaning="learning rate of attention")
LAMBDA_W = Parameter("lambda_w", 1e-4, 0.99, default=0.15, log=True, meaning="learning rate of associations")


@inline
def humble_errors(o: Lanes, label: Lanes, absent: float, e: Lanes) -> None:
    """e = t − o, where `absent` is the target for a wrong category; 0 without feedback."""
    for k in range(len(o)):
        target = where(label == k, maximum(o[k], 1.0), minimum(o[k], absent))
        e[k] = where(label >= 0, target - o[k], 0.0)


@inline
def attention_step(net: Network, x: Lanes, e: Lanes, lambda_a: Lanes, step: Lanes) -> None:
    """Equation (6)."""
    (r, q, exact), blame = net.metric, net.per_exemplar
    for j in range(len(blame)):
        total = 0.0
        for k in range(len(e)):
            total += e[k] * net.w[j, k]
        if exact and q != r:
            u = net.per_exemplar[j]
            total *= 2.0 * u if q > r else where(u < TOUCHING, 0.0, 0.5 / sqrt(u))
        blame[j] = total * net.h[j]
    for i in range(len(x)):
        total = 0.0
        for j in range(len(blame)):
            d = distance(net, j, i, x)
            total += blame[j] * (d * d if exact and r == 2 else d)
        step[i] = -lambda_a * net.c * total


@kernel
def _learn(
    net: Network, phi: Lanes, lambda_a: Lanes, lambda_w: Lanes, x: Lanes, label: Lanes, p: Lanes, share: Lanes
) -> None:
    e, step = net.o, net.per_dimension  # both are free once the choice is made
    for t in range(len(label)):
        look_ahead(t, (x, label, p, share))
        attend(net)
        activate(net, x[t])
        choose(net.o, phi, p[t])
        normalise(net.a, share[t])

        humble_errors(net.o, label[t], -1.0, e)
        attention_step(net, x[t], e, lambda_a, step)
        associate(net, e, lambda_w)
        for i in range(len(step)):
            net.a[i] = maximum(net.a[i] + step[i], 0.0)


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    params, outputs = learners.params, blank_outputs(learners, trials)
    rates = params["lambda_a"], params["lambda_w"]
    _learn(network(learners, state), params["phi"], *rates, trials.stimulus, trials.label, *outputs)
    return outputs


MODEL = Model(
    "alcove",
    title=Title(
        "standard ALCOVE",
        "ALCOVE",
        KRUSCHKE_1992,
    ),
    summary="Exemplars, with attention and associations learned by gradient descent",
    citation="Kruschke (1992), Psychological Review 99, 22-44",
    settings=SETTINGS,
    parameters=lambda design, settings: (C, PHI, LAMBDA_A, LAMBDA_W),
    pace="lambda_w",
    start=blank_state,
    advance=advance,
    single=True,
)
