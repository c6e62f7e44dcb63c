"""Fits every strategy to the answers in one window of trials."""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax, xlogy

from fitkit.analyses.strategies.bounds import PARAMETERS, STRATEGIES, Bound, Strategy
from fitkit.analyses.strategies.probit import maximise
from fitkit.arrays import Array
from fitkit.simd.lanes import WIDTH

SIGNS = list(product((1, -1), repeat=2))
# A conjunction's likelihood has several peaks. Its starts leave these shares of
# the stimuli beyond each criterion.
STARTS = (0.7, 0.7), (0.5, 0.95), (0.95, 0.5)
FIRST_TRIES = 12  # after which only the best go on, since those of a wrong form crawl for hundreds
FIRST_SLOPE, FIRST_LAPSE = 2, 0.05  # the slope is for each SD of the stimuli
LAPSES = 0.001, 0.25  # the limits of the lapse rate; with more, a bound would hardly differ from guessing
# The best of a conjunction's eight forms often fits noise, so each form has an eighth of its prior weight.
# `studies/strategies` shows that linear bounds are then miscalled no more often than with one known corner.
EITHER_CORNER = 2 * np.log(8)


class Family(NamedTuple):
    """Which bounds are fitted."""

    corners: tuple[int, ...] = (0, 1)  # the categories that a conjunction may define
    lapses: bool = True

    def charges(self, answers: int) -> Array:
        """What BIC adds to the deviance of each strategy."""
        charges = np.log(answers) * np.array([PARAMETERS[x] for x in STRATEGIES])
        if len(self.corners) > 1:
            charges[STRATEGIES.index("conjunction")] += EITHER_CORNER
        return np.asarray(charges)


class Fits(NamedTuple):
    """In the order of `STRATEGIES`."""

    bounds: list[Bound]
    loglik: Array
    bic: Array

    @property
    def weights(self) -> Array:
        return np.asarray(softmax(-self.bic / 2))

    @property
    def best(self) -> int:
        """A tie goes to the simpler strategy, which comes first."""
        return int(self.bic.round(3).argmin())


def fit_strategies(stimuli: Array, answers: Array, family: Family) -> Fits:
    """`answers` marks those of the second category."""
    share, n = answers.mean(), len(answers)
    biased = Bound(strategy="biased-guessing", category=int(share > 0.5), probability=max(share, 1 - share))
    centre = stimuli.mean(axis=0)
    scale = np.sqrt(stimuli.var(axis=0).mean()) or 1.0  # one for both dimensions, which share their noise
    lapses = LAPSES if family.lapses else (0.0, 0.0)
    standardised = _Standardised((stimuli - centre) / scale, centre, scale, lapses)
    one_dimension, linear = standardised.planes(answers)
    fits = [
        (n * np.log(0.5), Bound(strategy="guessing")),
        (n * (xlogy(share, share) + xlogy(1 - share, 1 - share)), biased),
        one_dimension,
        standardised.conjunction(answers, family.corners),
        linear,
    ]
    loglik = np.array([x for x, _ in fits])
    return Fits([x for _, x in fits], loglik, family.charges(n) - 2 * loglik)


class _Standardised(NamedTuple):
    x: Array
    centre: Array
    scale: float
    lapses: tuple[float, float]

    def planes(self, answers: Array) -> list[tuple[float, Bound]]:
        """The best on one dimension, and on both. With lapses, a sharper bound may give a second peak."""
        used = np.array([[1, 0], [0, 1], [1, 1]])
        forms = np.array([[np.diag([*own, 1])] for own in used])
        least = self.lapses[0], self.lapses[0]
        plain, _ = maximise(self.x, answers, forms, np.ones(3), np.zeros((3, 4)), least)
        starts = np.vstack([plain, np.column_stack([2 * plain[:, :3], np.full(3, FIRST_LAPSE)])])
        ends, logliks = maximise(self.x, answers, np.vstack([forms, forms]), np.ones(6), starts, self.lapses)

        def best_of(strategy: Strategy, runs: list[int]) -> tuple[float, Bound]:
            best = runs[logliks[runs].argmax()]
            slopes = ends[best, :2] if ends[best, :2].any() else 1e-9 * used[best % 3]
            return logliks[best], self._bound(strategy, 1, slopes[None], ends[best, 2:3], ends[best, 3])

        return [best_of("one-dimension", [0, 3, 1, 4]), best_of("linear", [2, 5])]

    def conjunction(self, answers: Array, corners: tuple[int, ...]) -> tuple[float, Bound]:
        """Its coefficients are an intercept for each dimension, and one slope."""
        category, signs, shares, forms = _conjunctions(corners)
        ranks = ((1 - shares) * len(self.x)).astype(int)
        criteria = signs * np.sort(self.x, axis=0)[np.where(signs > 0, ranks, -1 - ranks), [0, 1]]
        starts = np.column_stack(
            [-FIRST_SLOPE * criteria, np.tile([FIRST_SLOPE, FIRST_LAPSE], (len(signs), 1))]
        )
        ends, logliks = maximise(self.x, answers, forms, category, starts, self.lapses, FIRST_TRIES)
        on = np.argsort(-logliks, kind="stable")[:WIDTH]
        ends[on], logliks[on] = maximise(self.x, answers, forms[on], category[on], ends[on], self.lapses)
        best = logliks.argmax()
        slopes = (ends[best, 2] or 1e-9) * np.diag(signs[best])
        return logliks[best], self._bound(
            "conjunction", category[best], slopes, ends[best, :2], ends[best, 3]
        )

    def _bound(
        self, strategy: Strategy, category: int, slopes: Array, intercepts: Array, lapse: float
    ) -> Bound:
        length = np.linalg.norm(slopes[0])
        weights = slopes / length
        criteria = weights @ self.centre - intercepts * self.scale / length
        return Bound(
            strategy=strategy,
            category=category,
            weights=weights.tolist(),
            criteria=criteria.tolist(),
            noise=self.scale / length,
            lapse=lapse,
        )


@cache
def _conjunctions(corners: tuple[int, ...]) -> tuple[Array, Array, Array, Array]:
    """For each start: its category, its signs, its `STARTS`, and its form as `maximise` takes that."""
    category, signs, shares = map(np.array, zip(*product(corners, SIGNS, STARTS), strict=True))
    forms = np.zeros((len(signs), 2, 3, 3))
    for f in range(2):
        forms[:, f, f, 2], forms[:, f, 2, f] = 1, signs[:, f]
    return category, signs, shares, forms
