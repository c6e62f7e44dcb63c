"""The model's own test of whether people differ with a predictor at all.

Under the best population without it, each person's data pull each parameter up or down. If the predictor
matters, those pulls go with it. Each parameter has a score statistic, and the test is on the largest. Its
distribution comes from flipping the signs of whole people (Hemerik, Goeman & Finos, 2020), which allows for
their number, for their being alike where parameters trade, and for a person's tasks belonging together.
"""

import numpy as np

from fitkit.analyses.population.store import Reweighted
from fitkit.arrays import Array

FLIPS = 19_999


def p_of_difference(null: Reweighted, effects: list[Array], rng: np.random.Generator) -> float:
    """`effects` has, for each parameter, the places of the vector that `null` holds at 0."""
    scores = _scores(null, np.concatenate(effects))
    signs = rng.integers(2, size=(FLIPS + 1, len(scores)), dtype=np.int8) * 2.0 - 1
    signs[0] = 1  # the data as they are
    largest = np.zeros(len(signs))
    for own in np.split(scores, np.cumsum([len(x) for x in effects[:-1]], dtype=int), axis=1):
        sums = signs @ own
        largest = np.maximum(largest, (sums @ np.linalg.pinv(own.T @ own) * sums).sum(axis=1))
    return float(np.mean(largest >= largest[0] - 1e-9))


def _scores(null: Reweighted, places: Array) -> Array:
    """(people, effects): each person's score for these effects, less what the other means could take up."""
    people, coordinates, size = null.to_u.shape
    design = null.to_u.reshape(-1, size)
    others, both = (
        np.delete(design, places, axis=1),
        np.column_stack([design[:, places], null.mean_u.ravel()]),
    )
    residuals = both - others @ np.linalg.lstsq(others, both)[0]
    return np.asarray((residuals[:, :-1] * residuals[:, -1:]).reshape(people, coordinates, -1).sum(axis=1))
