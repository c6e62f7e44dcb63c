"""Maximum likelihood for a product of probits with stray answers, of which every decision bound is a case.

    P(yes) = lapse / 2 + (1 − lapse) Π_f Φ(coefficients · form[f] · (x1, x2, 1))

There are one or two factors, and three coefficients. The lapse rate follows them as a fourth, within limits.
It takes Fisher's scoring steps, and halves any that would lower the likelihood. Several starts run side by
side, as the learners of a model do.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx

from fitkit.arrays import Array
from fitkit.simd.compiling import inline, kernel, shared
from fitkit.simd.elementary import clip, exp, log, polynomial
from fitkit.simd.lanes import WIDTH, Lanes, any_of, maximum, where

SIZE, LAPSE = 4, 3  # the number of coefficients, and the lapse rate's place among them
MOST_STEPS, MOST_HALVINGS = 60, 20
CONVERGED = 1e-4  # a step that gains less log likelihood ends the search
RIDGE = 1e-9  # is added to the information, so that a coefficient with no effect stays where it is
TINY = 1e-300
CERTAIN = 8.0  # SDs, beyond which Φ is 0 or 1 as nearly as any lapse rate could tell


def _scaled_mills_ratio(t: Array) -> Array:
    """(4 + z) Φ(−z) / φ(z), at t = (4 − z) / (4 + z). It is smooth all the way to z = ∞."""
    z = 4 * (1 - t) / (1 + t)
    return np.asarray((4 + z) * math.sqrt(math.pi / 2) * erfcx(z / math.sqrt(2)))


# The highest power first. It gives Φ(−z) to a relative error under 1e-10.
MILLS_SERIES = tuple(Chebyshev.interpolate(_scaled_mills_ratio, 15).convert(kind=Polynomial).coef[::-1])


class Search(NamedTuple):
    form: Lanes  # (factors, 3, 3)
    category: Lanes  # the answer that is a yes
    least_lapse: float
    most_lapse: float
    most_tries: float
    best: Lanes  # (SIZE + 1,): the coefficients, and then their log likelihood
    # Working space
    trial: Lanes  # the first four are (SIZE,)
    step: Lanes
    gradient: Lanes
    slope: Lanes
    information: Lanes  # (SIZE, SIZE)


def maximise(
    x: Array,
    answers: Array,
    forms: Array,
    category: Array,
    starts: Array,
    lapses: tuple[float, float],
    tries: float = np.inf,
) -> tuple[Array, Array]:
    """From each start, the coefficients at the top that it reaches in so many `tries`, and its height."""
    count = len(starts)
    which = np.minimum(np.arange(count + -count % WIDTH), count - 1)  # repeats fill the last vector
    n = len(which)
    best = np.full((SIZE + 1, n), -np.inf)
    best[:SIZE] = starts[which].T
    form = np.ascontiguousarray(np.moveaxis(forms[which], 0, -1), float)
    scratch = *np.empty((4, SIZE, n)), np.empty((SIZE, SIZE, n))
    search = Search._make((form, category[which].astype(float), *lapses, float(tries), best, *scratch))
    _climb(search, shared(np.column_stack([x, answers]), n))
    return best[:SIZE, :count].T, best[SIZE, :count]


@kernel
def _climb(search: Search, trials: Lanes) -> None:
    best, trial, step = search.best, search.trial, search.step
    for k in range(SIZE):
        step[k] = 0.0
    tries, steps, halvings, going = 0, 0.0, 0.0, best[SIZE] < 0
    while any_of(going) and tries < search.most_tries:
        tries += 1
        for k in range(SIZE):
            trial[k] = best[k] + step[k]
        trial[LAPSE] = clip(trial[LAPSE], search.least_lapse, search.most_lapse)
        loglik = _evaluate(search, trials)
        gain = loglik - best[SIZE]
        is_higher = going & (gain >= 0)
        _solve(search)
        for k in range(SIZE):
            best[k] = where(is_higher, trial[k], best[k])
            step[k] = where(is_higher, search.gradient[k], step[k] / 2)
        best[SIZE] = where(is_higher, loglik, best[SIZE])
        steps, halvings = steps + where(is_higher, 1.0, 0.0), where(is_higher, 0.0, halvings + 1.0)
        has_ended = (is_higher & (gain < CONVERGED)) | (steps > MOST_STEPS) | (halvings >= MOST_HALVINGS)
        going = going & ~has_ended


@inline
def _evaluate(search: Search, trials: Lanes) -> Lanes:
    """The log likelihood at `search.trial`. It fills in the gradient, and the information's upper half."""
    form, gradient, information, slope = search.form, search.gradient, search.information, search.slope
    loglik, lapse = 0.0, search.trial[LAPSE]
    for j in range(SIZE):
        gradient[j] = 0.0
        for k in range(SIZE):
            information[j, k] = RIDGE * (j == k)
    for t in range(len(trials)):
        x1, x2, yes = trials[t, 0], trials[t, 1], trials[t, 2] == search.category
        p, not_p = 1.0, 0.0  # each is kept apart, since either can be too small to take from 1
        slope[0] = slope[1] = slope[2] = 0.0
        for f in range(len(form)):
            z = 0.0
            for k in range(LAPSE):
                z += search.trial[k] * (form[f, k, 0] * x1 + form[f, k, 1] * x2 + form[f, k, 2])
            density = where((abs(z) < CERTAIN) | (lapse == 0), exp(-z * z / 2) / math.sqrt(2 * math.pi), 0.0)
            inverse = 1.0 / (4.0 + abs(z))
            tail = density * inverse * polynomial(MILLS_SERIES, 8.0 * inverse - 1.0)
            factor, rest = where(z > 0, 1.0 - tail, tail), where(z > 0, tail, 1.0 - tail)
            for k in range(LAPSE):
                term = form[f, k, 0] * x1 + form[f, k, 1] * x2 + form[f, k, 2]
                slope[k] = slope[k] * factor + (1.0 - lapse) * p * density * term
            p, not_p = p * factor, not_p + p * rest
        slope[LAPSE] = (not_p - p) / 2
        p, not_p = lapse / 2 + (1.0 - lapse) * p, lapse / 2 + (1.0 - lapse) * not_p
        observed = maximum(where(yes, p, not_p), TINY)
        loglik += log(observed)
        score, precision = where(yes, 1.0, -1.0) / observed, 1.0 / maximum(p * not_p, TINY)
        for j in range(SIZE):
            gradient[j] += score * slope[j]
            for k in range(j, SIZE):
                information[j, k] += precision * slope[j] * slope[k]
    return loglik


@inline
def _solve(search: Search) -> None:
    """Turn the gradient into Fisher's step, by Gaussian elimination. A lapse at its limit stays there."""
    matrix, vector, lapse = search.information, search.gradient, search.trial[LAPSE]
    is_held = where(vector[LAPSE] > 0, search.most_lapse - lapse, lapse - search.least_lapse) <= 0
    for k in range(SIZE):
        matrix[k, LAPSE] = where(is_held, 1.0 * (k == LAPSE), matrix[k, LAPSE])
    vector[LAPSE] = where(is_held, 0.0, vector[LAPSE])
    for i in range(SIZE):
        for j in range(i + 1, SIZE):
            factor = matrix[i, j] / matrix[i, i]
            vector[j] -= factor * vector[i]
            for k in range(j, SIZE):
                matrix[j, k] -= factor * matrix[i, k]
    for i in range(SIZE - 1, -1, -1):
        for k in range(i + 1, SIZE):
            vector[i] -= matrix[i, k] * vector[k]
        vector[i] /= matrix[i, i]
