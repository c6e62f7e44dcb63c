"""ALCOVE with random initial attention, drawn from a symmetric Dirichlet. This model is fitkit's own.

From equal starts a gradient learner treats redundant dimensions exactly alike, so beating it on
individual differences proves little. This is the fair rival to the stochastic learners.
"""

from dataclasses import replace

import numpy as np
from scipy.special import gammaincinv

from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.models import alcove
from fitkit.models.network import blank_state

EVEN = 1e9  # the evenness at which attention starts exactly equal, as in `alcove`
EVENNESS = Parameter(
    "evenness", 0.2, 200, default=5, log=True, domain=(0.05, EVEN), meaning="evenness of initial attention"
)


def start(learners: Learners) -> State:
    # Gamma variates by inversion, so that a learner's draw moves smoothly with the parameter.
    gamma = gammaincinv(learners.params["evenness"], learners.uniform(len(learners.design.dimensions)))
    shares = np.where(learners.params["evenness"] < EVEN, gamma / sum(gamma), 1 / len(gamma))
    return blank_state(learners) | {"a": learners.full((len(gamma),), shares)}


MODEL = replace(
    alcove.MODEL,
    name="alcove-ria",
    title=Title(
        "ALCOVE with random initial attention",
        "ALCOVE-RIA",
        alcove.KRUSCHKE_1992,
        basis="fitkit’s own variant of",
    ),
    summary="ALCOVE with random initial attention for each learner",
    citation=f"fitkit's own variant of {alcove.MODEL.citation}",
    parameters=lambda design, settings: (*alcove.MODEL.parameters(design, settings), EVENNESS),
    start=start,
    contains={"alcove": {"evenness": EVEN}},
)
