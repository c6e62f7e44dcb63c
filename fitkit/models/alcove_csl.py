"""ALCOVE with completely stochastic learning: attention and all weights move together.

The rule is that of `stochastic.py`, with zeta = 0. Weights start in U(−.05, .05), which is fitkit's
choice, and stay within ±w_max.
"""

from dataclasses import replace

import numpy as np

from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Model, Title
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.models import stochastic
from fitkit.models.alcove import MATSUKA_AND_CORTER
from fitkit.models.stochastic import MOVES, NU, PHI, T0, T_MIN, C

W_MAX = Parameter(
    "w_max", 0.1, 3, default=0.8, log=True, domain=POSITIVE, meaning="largest association weight"
)


def start(learners: Learners) -> State:
    state = stochastic.start(learners)
    reach = np.minimum(0.05, learners.params["w_max"])
    state["w"][...] = reach * (2 * learners.uniform(*state["w"].shape[:-1]) - 1)
    return state


MODEL = Model(
    "alcove-csl",
    title=Title(
        "ALCOVE with completely stochastic learning",
        "ALCOVE-CSL",
        MATSUKA_AND_CORTER,
    ),
    summary="ALCOVE with attention and associations both learned by random moves",
    citation=stochastic.MATSUKA_CORTER,
    settings=stochastic.SETTINGS,
    parameters=lambda design, settings: (C, PHI, replace(T0, default=0.02), NU, W_MAX, MOVES, T_MIN),
    pace="moves",
    start=start,
    advance=stochastic.advance,
    single=True,
    costly=True,
)
