"""The baseline that every model of a person must beat."""

import numpy as np

from fitkit.arrays import Array
from fitkit.contract.learners import Learners, State, Trials
from fitkit.contract.model import Model


def _guess(learners: Learners, state: State, trials: Trials) -> tuple[Array, Array]:
    (t, d, n), k = trials.stimulus.shape, len(learners.design.categories)
    return np.full((t, k, n), 1 / k), np.full((t, d, n), 1 / d)


GUESSING = Model(
    "guessing",
    summary="Even choices and even attention",
    parameters=lambda design, settings: (),
    start=lambda learners: {},
    advance=_guess,
    stores=True,
)
