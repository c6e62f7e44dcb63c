"""ALCOVE with stochastic attention learning: attention moves at random, as in `stochastic.py`.

Weights start at 0 and learn by (5) on every trial, with targets 1 and 0, before that trial's moves. A
rejected move does not undo them. They make the accepted misfit go stale, so that a useless move can
look like progress; the threshold zeta guards against that.
"""

from dataclasses import replace

from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import Parameter
from fitkit.models import alcove, stochastic
from fitkit.models.alcove import MATSUKA_AND_CORTER
from fitkit.models.stochastic import MOVES, NU, PHI, T0, T_MIN, C

LAMBDA_W = replace(alcove.LAMBDA_W, low=0.005, high=0.5, default=0.1)
ZETA = Parameter("zeta", 0.001, 2, default=0.2, log=True, meaning="improvement that a move must bring")

MODEL = Model(
    "alcove-sal",
    title=Title(
        "ALCOVE with stochastic attention learning",
        "ALCOVE-SAL",
        MATSUKA_AND_CORTER,
    ),
    summary="ALCOVE with attention learned by random moves, and associations by gradient descent",
    citation=stochastic.MATSUKA_CORTER,
    settings=stochastic.SETTINGS,
    parameters=lambda design, settings: (C, PHI, LAMBDA_W, T0, NU, ZETA, MOVES, T_MIN),
    pace="lambda_w",
    start=stochastic.start,
    advance=stochastic.advance,
    single=True,
)
