"""Maximum likelihood for a product of probits with stray answers, of which every decision bound is a case.

    P(yes) = lapse / 2 + (1 − lapse) Π_f Φ(design[f] · coefficients)

There are one or two factors, and three coefficients. The lapse rate follows them as a fourth, within limits.
It takes Fisher's scoring steps, and halves any that would lower the likelihood.
"""

import math

import numpy as np

from fitkit.arrays import Array
from fitkit.simd.compiling import compiled, helper

SIZE, LAPSE = 4, 3  # the number of coefficients, and the lapse rate's place among them
MOST_STEPS, MOST_HALVINGS = 60, 20
CONVERGED = 1e-4  # a step that gains less log likelihood ends the search
RIDGE = 1e-9  # is added to the information, so that a coefficient with no effect stays where it is
TINY = 1e-300
CERTAIN = 8.0  # SDs, beyond which Φ is 0 or 1 as nearly as any lapse rate could tell


@compiled
def maximise(design: Array, yes: Array, coefficients: Array, least_lapse: float, most_lapse: float) -> float:
    """The log likelihood at the top that is reached from these coefficients, which it changes."""
    gradient, information = np.empty(SIZE), np.empty((SIZE, SIZE))
    step, trial, slope = np.empty(SIZE), np.empty(SIZE), np.empty(SIZE)
    coefficients[LAPSE] = min(max(coefficients[LAPSE], least_lapse), most_lapse)
    loglik = _evaluate(design, yes, coefficients, gradient, information, slope)
    for _ in range(MOST_STEPS):
        room = most_lapse - coefficients[LAPSE] if gradient[LAPSE] > 0 else coefficients[LAPSE] - least_lapse
        if room <= 0:  # so the lapse rate stays at its limit for this step
            for k in range(SIZE):
                information[k, LAPSE] = information[LAPSE, k] = 0.0
            gradient[LAPSE], information[LAPSE, LAPSE] = 0.0, 1.0
        _solve(information, gradient, step)
        gain = -1.0
        for _ in range(MOST_HALVINGS):
            for k in range(SIZE):
                trial[k], step[k] = coefficients[k] + step[k], step[k] / 2
            trial[LAPSE] = min(max(trial[LAPSE], least_lapse), most_lapse)
            gain = _evaluate(design, yes, trial, gradient, information, slope) - loglik
            if gain >= 0:
                break
        if not gain >= 0:
            break
        for k in range(SIZE):
            coefficients[k] = trial[k]
        loglik += gain
        if gain < CONVERGED:
            break
    return loglik


@helper
def _evaluate(
    design: Array, yes: Array, coefficients: Array, gradient: Array, information: Array, slope: Array
) -> float:
    """The log likelihood. It fills in the gradient and the expected information, with `slope` as scratch."""
    loglik, lapse = 0.0, coefficients[LAPSE]
    for j in range(SIZE):
        gradient[j] = 0.0
        for k in range(SIZE):
            information[j, k] = RIDGE * (j == k)
    for t in range(len(yes)):
        p, not_p = 1.0, 0.0  # each is kept apart, since either can be too small to take from 1
        slope[0] = slope[1] = slope[2] = 0.0
        for f in range(len(design)):
            z = 0.0
            for k in range(LAPSE):
                z += design[f, t, k] * coefficients[k]
            tail = density = 0.0
            if abs(z) < CERTAIN or lapse == 0:
                tail = math.erfc(abs(z) / math.sqrt(2)) / 2
                density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
            factor, rest = (1 - tail, tail) if z > 0 else (tail, 1 - tail)
            for k in range(LAPSE):
                slope[k] = slope[k] * factor + (1 - lapse) * p * density * design[f, t, k]
            p, not_p = p * factor, not_p + p * rest
        slope[LAPSE] = (not_p - p) / 2
        p, not_p = lapse / 2 + (1 - lapse) * p, lapse / 2 + (1 - lapse) * not_p
        observed = max(p if yes[t] else not_p, TINY)
        loglik += math.log(observed)
        score, precision = (1 if yes[t] else -1) / observed, 1 / max(p * not_p, TINY)
        for j in range(SIZE):
            gradient[j] += score * slope[j]
            for k in range(SIZE):
                information[j, k] += precision * slope[j] * slope[k]
    return loglik


@helper
def _solve(matrix: Array, vector: Array, solution: Array) -> None:
    """Gaussian elimination, which spoils both. NumPy's own solver takes Numba several seconds to compile."""
    for i in range(SIZE):
        for j in range(i + 1, SIZE):
            factor = matrix[j, i] / matrix[i, i]
            vector[j] -= factor * vector[i]
            for k in range(SIZE):
                matrix[j, k] -= factor * matrix[i, k]
    for i in range(SIZE - 1, -1, -1):
        solution[i] = vector[i]
        for k in range(i + 1, SIZE):
            solution[i] -= matrix[i, k] * solution[k]
        solution[i] /= matrix[i, i]
