"""The GECLE-style network under completely stochastic learning, from Matsuka and Corter's section VI.A.

Exemplars share one diagonal field, with an entry in [0, 1] for each dimension: h_j = F(Σ_i a_i d_ji²). The
entries and the weights move as in `alcove-csl`. No gradient is needed, so F may be a step.
"""

from dataclasses import replace

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials
from fitkit.contract.model import Title
from fitkit.models import alcove_csl, annealing, gecle, stochastic
from fitkit.models.alcove import MATSUKA_AND_CORTER
from fitkit.models.network import Network, attend, distance, output
from fitkit.simd.compiling import inline, kernel
from fitkit.simd.lanes import Lanes


@inline
def _activate(net: Network, x: Lanes) -> None:
    for j in range(len(net.h)):
        q = 0.0
        for i in range(len(x)):
            d = distance(net, j, i, x)
            q += net.a[i] * d * d
        net.h[j] = net.present[j] * gecle.transfer(net.form, net.c, q)[0]
    output(net.w, net.h, net.o)


@kernel
def _learn(learner: stochastic.Learner, first: int, x: Lanes, label: Lanes, p: Lanes, share: Lanes) -> None:
    stochastic.learn(attend, _activate, learner, first, x, label, p, share)


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    form = gecle.TRANSFERS.index(learners.settings["transfer"])
    if form == gecle.GAUSSIAN:  # ALCOVE's network can do this one, and is quicker
        settings = {**learners.settings, "distance": "euclidean", "similarity": "gaussian"}
        return stochastic.advance(replace(learners, settings=settings), state, trials)
    return stochastic.advance(learners, state, trials, _learn, form)


MODEL = replace(
    alcove_csl.MODEL,
    name="gecle-csl",
    title=Title(
        "GECLE with completely stochastic learning",
        "GECLE-CSL",
        MATSUKA_AND_CORTER,
        basis="fitkit’s reconstruction from",
    ),
    summary="GECLE-style radial units, with fields and associations learned by random moves",
    citation=f"fitkit's reading of section VI.A of {stochastic.MATSUKA_CORTER}",
    settings={"transfer": gecle.TRANSFERS, **annealing.SETTINGS},
    advance=advance,
)
