"""ALCOVE with stochastic attention learning: attention moves at random, as in `stochastic.py`.

Weights start at 0 and learn by (5) on every trial, with targets 1 and 0, before that trial's moves. A
rejected move does not undo them. They make the accepted misfit go stale, so that a useless move can
look like progress; the threshold zeta guards against that.
"""

from dataclasses import replace

from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.kernels import model
from fitkit.models.alcove import LAMBDA_W, MATSUKA_AND_CORTER, respond
from fitkit.models.network import (
    summed_similarity,
)
from fitkit.models.stochastic import (
    MATSUKA_CORTER,
    MOVES,
    NU,
    OF_NETWORK,
    SETTINGS,
    T0,
    T_MIN,
    blank_learner,
    learn,
    workspace,
)

RATE = replace(LAMBDA_W, low=0.005, high=0.5, default=0.1)
ZETA = Parameter("zeta", 0.001, 2, default=0.2, log=True, meaning="improvement that a move must bring")

MODEL = model(
    "alcove-sal",
    [*OF_NETWORK, RATE, T0, NU, ZETA, MOVES, T_MIN],
    blank_learner,
    respond,
    learn,
    workspace=workspace,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "ALCOVE with stochastic attention learning",
        "ALCOVE-SAL",
        MATSUKA_AND_CORTER,
        mechanism="random moves of attention",
    ),
    summary="ALCOVE with attention learned by random moves, and associations by gradient descent",
    citation=MATSUKA_CORTER,
    settings=SETTINGS,
    pace="lambda_w",
    costly=True,
)
