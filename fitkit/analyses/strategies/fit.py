"""Fits every strategy to the answers in one window of trials."""

from collections.abc import Sequence
from itertools import product
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.special import softmax, xlogy

from fitkit.analyses.strategies.bounds import PARAMETERS, STRATEGIES, Bound, Strategy
from fitkit.analyses.strategies.probit import maximise
from fitkit.arrays import Array

SIGNS = list(product((1, -1), repeat=2))
# A conjunction's likelihood has several peaks. Its starts leave these shares of
# the stimuli beyond each criterion.
STARTS = (0.7, 0.7), (0.5, 0.95), (0.95, 0.5)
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
    fits = [
        (n * np.log(0.5), Bound(strategy="guessing")),
        (n * (xlogy(share, share) + xlogy(1 - share, 1 - share)), biased),
        max((standardised.plane("one-dimension", used, answers) for used in np.eye(2)), key=itemgetter(0)),
        standardised.conjunction(answers, family.corners),
        standardised.plane("linear", np.ones(2), answers),
    ]
    loglik = np.array([x for x, _ in fits])
    return Fits([x for _, x in fits], loglik, family.charges(n) - 2 * loglik)


class _Standardised(NamedTuple):
    x: Array
    centre: Array
    scale: float
    lapses: tuple[float, float]

    def plane(self, strategy: Strategy, used: Array, answers: Array) -> tuple[float, Bound]:
        """A probit regression has one peak. With lapses, a sharper bound may give a second."""
        design = np.column_stack([self.x * used, np.ones(len(self.x))])[None]
        plain = np.zeros(4)
        maximise(design, answers, plain, self.lapses[0], self.lapses[0])
        starts = plain, np.append(2 * plain[:3], FIRST_LAPSE)
        ends = [(maximise(design, answers, start, *self.lapses), start) for start in starts]
        loglik, best = max(ends, key=itemgetter(0))
        slopes = best[:2] if best[:2].any() else 1e-9 * used
        return loglik, self._bound(strategy, 1, slopes[None], best[2:3], best[3])

    def conjunction(self, answers: Array, corners: Sequence[int]) -> tuple[float, Bound]:
        ends = []
        for category, signs in product(corners, SIGNS):
            toward, yes = self.x * signs, answers == category
            design = np.zeros((2, len(toward), 3))
            design[0, :, 0], design[1, :, 1], design[..., 2] = 1, 1, toward.T
            ordered = np.sort(toward, axis=0)
            for shares in STARTS:
                criteria = ordered[((1 - np.array(shares)) * len(toward)).astype(int), [0, 1]]
                start = np.array([*(-FIRST_SLOPE * criteria), FIRST_SLOPE, FIRST_LAPSE])
                ends.append((maximise(design, yes, start, *self.lapses), start, category, signs))
        loglik, best, category, signs = max(ends, key=itemgetter(0))
        slopes = (best[2] or 1e-9) * np.diag(signs)
        return loglik, self._bound("conjunction", category, slopes, best[:2], best[3])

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
