"""ALCOVE with random initial attention, drawn from a symmetric Dirichlet. This model is fitkit's own.

From equal starts a gradient learner treats redundant dimensions exactly alike, so beating it on
individual differences proves little. This is the fair rival to the stochastic learners.
"""

from dataclasses import replace

import numpy as np

from fitkit.contract.learners import Learners, State
from fitkit.contract.model import Title
from fitkit.contract.parameter import Parameter
from fitkit.models import alcove
from fitkit.models.dirichlet import dirichlet
from fitkit.models.network import blank_state

EVEN = 1e9  # the evenness at which attention starts exactly equal, as in `alcove`
EVENNESS = Parameter(
    "evenness", 0.2, 200, default=5, log=True, domain=(0.05, EVEN), meaning="evenness of initial attention"
)


def start(learners: Learners) -> State:
    evenness, count = learners.params["evenness"], len(learners.design.dimensions)
    shares = dirichlet(evenness, learners.uniform(count), single=learners.exemplars.dtype == np.float32)
    shares = np.where(evenness < EVEN, shares, 1 / count)
    return blank_state(learners) | {"a": learners.full((count,), shares)}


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
