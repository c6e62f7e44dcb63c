"""One call of the objective against the same ALCOVE in NumPy, batched over learners, on one core."""

from functools import partial

import numpy as np

import fitkit
from studies.speed.common import LEARNERS, distances, n, race, score, shown, taught

PARAMS = {"c": 5.8219, "phi": 1.9539, "lambda_a": 0.9856, "lambda_w": 0.0754}


def plain(c: float, phi: float, lambda_a: float, lambda_w: float) -> float:
    """The equations as they stand, with a row for each learner."""
    w, a, errors = np.zeros((n, 2, 8)), np.full((n, 3), 1 / 3), []
    for stimulus, right in zip(shown, taught, strict=True):
        d = distances[stimulus]
        h = np.exp(-c * np.einsum("nji,ni->nj", d, a))
        o = np.einsum("nkj,nj->nk", w, h)
        strength = np.exp(phi * (o - o.max(axis=1, keepdims=True)))
        errors.append(1 - strength[right] / strength.sum(axis=1))
        e = np.where(right, np.maximum(o, 1), np.minimum(o, -1)) - o
        a = np.maximum(a - lambda_a * c * np.einsum("nj,nji->ni", np.einsum("nk,nkj->nj", e, w) * h, d), 0)
        w += lambda_w * e[:, :, None] * h[:, None]
    return score(errors)


all_distances = np.ascontiguousarray(distances[shown].transpose(0, 2, 3, 1))
all_taught = np.ascontiguousarray(taught.transpose(0, 2, 1))


def tuned(c: float, phi: float, lambda_a: float, lambda_w: float) -> float:
    """With fitkit's own layout, learners last, and with every trial's distances worked out beforehand."""
    w, a, errors = np.zeros((2, 8, n)), np.full((3, n), 1 / 3), []
    for d, right in zip(all_distances, all_taught, strict=True):
        h = np.exp(-c * np.einsum("jin,in->jn", d, a))
        o = np.einsum("kjn,jn->kn", w, h)
        strength = np.exp(phi * (o - o.max(axis=0)))
        errors.append(1 - (strength * right).sum(axis=0) / strength.sum(axis=0))
        e = np.where(right, np.maximum(o, 1), np.minimum(o, -1)) - o
        a = np.maximum(a - lambda_a * c * np.einsum("jn,jin->in", np.einsum("kn,kjn->jn", e, w) * h, d), 0)
        w += lambda_w * e[:, None] * h
    return score(errors)


objective = partial(fitkit.Objective, "alcove", "nosofsky1994", learners=LEARNERS)
race(
    {
        "plain NumPy": partial(plain, **PARAMS),
        "tuned NumPy": partial(tuned, **PARAMS),
        "fitkit, double": partial(objective(), PARAMS),
        "fitkit, as searched": partial(objective(precision="single"), PARAMS),
    }
)
