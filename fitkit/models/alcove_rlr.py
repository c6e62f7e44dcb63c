"""ALCOVE with random learning rates: each learner's attention rate is U(lambda_a / 2, 2 lambda_a)."""

from dataclasses import replace

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials
from fitkit.contract.model import Title
from fitkit.models import alcove
from fitkit.models.alcove import MATSUKA_AND_CORTER
from fitkit.models.network import blank_state
from fitkit.models.stochastic import MATSUKA_CORTER


def start(learners: Learners) -> State:
    return blank_state(learners) | {"rate": learners.params["lambda_a"] * (0.5 + 1.5 * learners.uniform())}


def advance(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    own_rates = replace(learners, params={**learners.params, "lambda_a": state["rate"]})
    return alcove.MODEL.advance(own_rates, {"w": state["w"], "a": state["a"]}, trials)


MODEL = replace(
    alcove.MODEL,
    name="alcove-rlr",
    title=Title(
        "ALCOVE with a random attention rate",
        "ALCOVE-RLR",
        MATSUKA_AND_CORTER,
        mechanism="a random attention rate",
    ),
    summary="ALCOVE with a random attention rate for each learner",
    citation=MATSUKA_CORTER,
    start=start,
    advance=advance,
)
