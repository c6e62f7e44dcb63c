"""ALCOVE with completely stochastic learning: attention and all weights move together.

The rule is that of `stochastic.py`, with zeta = 0. Weights start in U(−.05, .05), which is fitkit's
choice, and stay within ±w_max.
"""

from dataclasses import replace

import numpy as np

from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import POSITIVE, Parameter
from fitkit.kernels import model
from fitkit.models.alcove import MATSUKA_AND_CORTER, respond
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

W_MAX = Parameter(
    "w_max", 0.1, 3, default=0.8, log=True, domain=POSITIVE, meaning="largest association weight"
)
PARAMETERS = *OF_NETWORK, replace(T0, default=0.02), NU, W_MAX, MOVES, T_MIN


def start(learners: Learners) -> State:
    state = blank_learner(learners)
    reach = np.minimum(0.05, learners.params["w_max"])
    state["w"][...] = reach * (2 * learners.uniform(*state["w"].shape[:-1]) - 1)
    return state


MODEL = model(
    "alcove-csl",
    PARAMETERS,
    start,
    respond,
    learn,
    workspace=workspace,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "ALCOVE with completely stochastic learning",
        "ALCOVE-CSL",
        MATSUKA_AND_CORTER,
        mechanism="random moves of attention and associations",
    ),
    summary="ALCOVE with attention and associations both learned by random moves",
    citation=MATSUKA_CORTER,
    settings=SETTINGS,
    pace="moves",
    costly=True,
)
