"""ALCOVE with random initial attention, drawn from a symmetric Dirichlet. This model is fitkit's own.

From equal starts a gradient learner treats redundant dimensions exactly alike, so beating it on
individual differences proves little. This is the fair rival to the stochastic learners.
"""

import numpy as np

from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.kernels import model
from fitkit.models.alcove import KRUSCHKE_1992, LAMBDA_A, LAMBDA_W, PHI, SETTINGS, C, learn, respond
from fitkit.models.dirichlet import dirichlet
from fitkit.models.network import (
    blank_state,
    network,
    summed_similarity,
)

EVEN = 1e9  # the evenness at which attention starts exactly equal, as in `alcove`
EVENNESS = Parameter(
    "evenness", 0.2, 200, default=5, log=True, domain=(0.05, EVEN), meaning="evenness of initial attention"
)


def start(learners: Learners) -> State:
    evenness, count = learners.params["evenness"], len(learners.design.dimensions)
    shares = dirichlet(evenness, learners.uniform(count), single=learners.exemplars.dtype == np.float32)
    shares = np.where(evenness < EVEN, shares, 1 / count)
    return blank_state(learners) | {"a": learners.full((count,), shares)}


MODEL = model(
    "alcove-ria",
    [C, PHI, LAMBDA_A, LAMBDA_W, EVENNESS],
    start,
    respond,
    learn,
    workspace=network,
    quantities={"summed_similarity": summed_similarity},
    title=Title(
        "ALCOVE with random initial attention",
        "ALCOVE-RIA",
        KRUSCHKE_1992,
        basis="fitkit’s own variant of",
        mechanism="random initial attention",
    ),
    summary="ALCOVE with random initial attention for each learner",
    citation="fitkit's own variant of Kruschke (1992), Psychological Review 99, 22-44",
    settings=SETTINGS,
    pace="lambda_w",
    contains={"alcove": {"evenness": EVEN}},
)
