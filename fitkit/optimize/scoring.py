"""Fisher's method of scoring within the unit cube, for many runs in step, with Marquardt's (1963) damping.

It maximises the likelihood of answers whose probabilities are smooth in the parameters. A step takes one call
of the model, which gives every run's point and its forward differences.
"""

from collections.abc import Callable

import numpy as np

from fitkit.arrays import Array
from fitkit.simd.compiling import summing

DIFFERENCE = 1e-6  # of the range
LONGEST = 0.5  # of a step along any axis
ENOUGH = 1e-3  # a gain in log likelihood so small that a run ends
MOST_STEPS = 100


def climb(
    probabilities: Callable[[Array], Array],
    answers: Array,
    starts: Array,
    steps: int = MOST_STEPS,
    difference: float = DIFFERENCE,
) -> tuple[Array, Array]:
    """Each run's highest point, and the log likelihood there.

    `probabilities` takes points (n, size) and gives (T, K, n). `answers` (runs, T, K) marks the responses
    that each run's record allows, and `starts` is (runs, size).
    """
    (runs, size), tried, going = starts.shape, starts.copy(), np.arange(len(starts))
    points, logliks, damping = starts.copy(), np.full(runs, -np.inf), np.full(runs, 30.0)
    gradients, informations = np.zeros((runs, size)), np.zeros((runs, size, size))
    for _ in range(steps):
        loglik, gradient, information = derivatives_at(
            tried[going], probabilities, answers, going, difference
        )
        is_higher = loglik > logliks[going]
        moved = going[is_higher]
        points[moved], logliks[moved] = tried[moved], loglik[is_higher]
        gradients[moved], informations[moved] = gradient[is_higher], information[is_higher]
        damping[going] *= np.where(is_higher, 0.2, 10)

        step = _step(points[going], gradients[going], informations[going], damping[going])
        tried[going] = (points[going] + step).clip(0, 1)
        going = going[((step * gradients[going]).sum(axis=1) > ENOUGH) | (is_higher & (damping[going] > 0.1))]
        if not len(going):
            break
    return points, logliks


def derivatives_at(
    points: Array,
    probabilities: Callable[[Array], Array],
    answers: Array,
    runs: Array,
    difference: float = DIFFERENCE,
) -> tuple[Array, Array, Array]:
    """At each point, for its run's answers: the log likelihood, its gradient and Fisher's information."""
    size, differences = points.shape[1], np.where(points < 0.5, difference, -difference)
    near = points[:, None] + np.eye(size + 1, size, -1) * differences[:, None]
    return _derivatives(
        np.ascontiguousarray(probabilities(near.reshape(-1, size))), answers, runs, differences
    )


def _step(points: Array, gradients: Array, informations: Array, damping: Array) -> Array:
    """An axis that is pressed against a face of the cube stays there."""
    is_free = np.where(gradients < 0, points > 0, points < 1)
    matrices = informations * is_free[:, None] * is_free[..., None]
    matrices += damping.clip(1e-3)[:, None, None] * np.eye(points.shape[1])
    step = np.linalg.solve(matrices, (gradients * is_free)[..., None])[..., 0]
    return np.asarray(step * LONGEST / np.abs(step).max(axis=1, keepdims=True).clip(LONGEST))


@summing
def _derivatives(p: Array, answers: Array, runs: Array, differences: Array) -> tuple[Array, Array, Array]:
    (trials, categories, _), size = p.shape, differences.shape[1]
    logliks, gradients, informations = (
        np.zeros(len(runs)),
        np.zeros((len(runs), size)),
        np.empty((len(runs), size, size)),
    )
    slopes, residuals = np.empty((size, trials * categories)), np.empty(trials * categories)
    for r in range(len(runs)):
        first, answer, inverse = r * (size + 1), answers[runs[r]], 1 / differences[r]
        for t in range(trials):
            likelihood = 1e-300
            for k in range(categories):
                likelihood += answer[t, k] * p[t, k, first]
            logliks[r] += np.log(likelihood)
            for k in range(categories):  # Slopes are over √p, so that their products give the information.
                own, root = p[t, k, first], np.sqrt(p[t, k, first] + 1e-100)
                residuals[t * categories + k], scale = answer[t, k] * root / likelihood, 1 / root
                for i in range(size):
                    slopes[i, t * categories + k] = (p[t, k, first + 1 + i] - own) * inverse[i] * scale
        for i in range(size):
            for j in range(-1, i + 1):
                total, other = 0.0, residuals if j < 0 else slopes[j]
                for cell in range(len(other)):
                    total += slopes[i, cell] * other[cell]
                if j < 0:
                    gradients[r, i] = total
                else:
                    informations[r, i, j] = informations[r, j, i] = total
    return logliks, gradients, informations
