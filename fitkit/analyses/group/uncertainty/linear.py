"""What refitting a model to other samples of people would do, if its measures were linear in its parameters.

With slopes J and the covariance S of the people's measures, a fit follows the part H = J (J'J)⁺ J' of their
noise. On a replication its SSE is then higher by 2 tr(HS): the covariance penalty of Mallows and of Efron.
Here each sample is refitted within the parameters' ranges, so a parameter is not charged for more than it can
reach.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.uncertainty.jacobian import jacobians_of
from fitkit.analyses.group.uncertainty.sampling import Sampling
from fitkit.arrays import Array
from fitkit.contract.parameter import Parameter
from fitkit.fitting.shares import Shares, totals_of
from fitkit.runs.workers import Workers

NOISIEST = 0.2  # a direction is dropped if more than this share of its slope's square is Monte Carlo noise
WIDEST = 0.5  # of the range: the widest interval that a linear model can be trusted for
UNKNOWN = 0.5  # of the range: the SD of an estimate along a direction that was dropped
TRADING = 0.8  # a correlation between estimates
ROUNDS = 300
KEPT_MOVES = 4  # the shares of causes are tried both ways along each


@dataclass(frozen=True, eq=False)
class Linearised:
    """A model near some values of its parameters."""

    values: Mapping[str, float]
    free: tuple[Parameter, ...]
    twice: Array  # the slopes, from two cohorts of learners
    sampling: Sampling
    shares: Sequence[Shares]

    @cached_property
    def position(self) -> Array:
        return np.array([p.position(self.values[p.name]) for p in self.free])

    @cached_property
    def _rescaled(self) -> Array:
        """From a move to what is left of it once any shares are rescaled to their sum."""
        return np.asarray(np.eye(len(self.free)) - self.position[:, None] * totals_of(self.free, self.shares))

    @cached_property
    def _twice(self) -> Array:
        return np.asarray(self.twice @ self._rescaled) if self.shares else self.twice

    @cached_property
    def _directions(self) -> tuple[Array, Array]:
        """As columns: the directions whose slopes repeat between the cohorts, and the rest."""
        if not self.free:
            return np.empty((0, 0)), np.empty((0, 0))
        mean, noise = (self._twice[0] + self._twice[1]) / 2, (self._twice[0] - self._twice[1]) / 2
        least = (1e-9 * np.square(mean).sum() + 1e-15) * np.eye(len(self.free))
        share, axes = scipy.linalg.eigh(noise.T @ noise + least, mean.T @ mean + noise.T @ noise + least)
        return axes[:, share < NOISIEST], axes[:, share >= NOISIEST]

    @cached_property
    def slopes(self) -> Array:
        """Without the dropped directions, whose noise would be charged as if it were a parameter."""
        kept, dropped = self._directions
        return np.asarray(
            self._twice.mean(axis=0) @ kept @ np.linalg.inv(np.hstack([kept, dropped]))[: kept.shape[1]]
        )

    @cached_property
    def moves(self) -> Array:
        """(samples, parameters): how a refit to each sample would shift the estimates."""
        return bounded_least_squares(self.slopes, self.sampling.noise, -self.position, 1 - self.position)

    @cached_property
    def followed(self) -> Array:
        """(samples, fitted values): how the refitted model's measures move with each sample's noise."""
        return np.asarray((self.moves - self.moves.mean(axis=0)) @ self.slopes.T)

    @cached_property
    def optimism(self) -> Array:
        """(samples, fitted values): by how much a replication's squared error would exceed the fitted one."""
        return np.asarray(2 * self.followed * self.sampling.noise)

    def step(self, residuals: Array) -> Array:
        """The move that leaves least of these residuals."""
        return np.asarray(
            bounded_least_squares(self.slopes, -residuals[None], -self.position, 1 - self.position)[0]
        )


@dataclass(frozen=True, eq=False)
class LinearRefits(Linearised):
    fit: FitRecord

    @cached_property
    def priced(self) -> FitRecord:
        """The fit with its price, its intervals, and the parameters that trade against each."""
        kept, dropped = self._directions
        influence = kept @ np.linalg.pinv(self.slopes @ kept) if self.free else self.slopes.T
        influence, flat = self._rescaled @ influence, self._rescaled @ dropped
        moves, flat = self.sampling.noise @ influence.T, UNKNOWN * flat / np.linalg.norm(dropped, axis=0)
        covariance = moves.T @ moves / len(moves) + flat @ flat.T
        sd, intervals, trades = np.sqrt(covariance.diagonal()), {}, {}
        penalty = float(self.optimism.sum(axis=1).mean())
        # The search is unsure of an estimate by as much as the linear model would still move it. And a start
        # may have ended far off, with no more misfit than sampling error gives the true parameters.
        step = self.step(self.sampling.observed.weighted(self.fit.learners.parts))
        as_good = [self.fit.params, *self.fit.ends_within(penalty / 2)]
        for i, p in enumerate(self.free):
            half = np.hypot(self.sampling.critical(influence[i]) * sd[i], self._rescaled[i] @ step)
            places = [
                self.position[i] - half,
                self.position[i] + half,
                *(p.position(x[p.name]) for x in as_good),
            ]
            intervals[p.name] = _interval(p, np.min(places), np.max(places))
            close = np.abs(covariance[i]) > TRADING * sd[i] * sd
            trades[p.name] = [
                x.name for x, trading in zip(self.free, close, strict=True) if trading and x is not p
            ]
        # An estimate that trades with an undetermined one lies on the same ridge, which is seldom straight.
        intervals = {
            name: ends if all(intervals[x] for x in trades[name]) else None
            for name, ends in intervals.items()
        }
        known = {"intervals": intervals, "moves": self.moves[:KEPT_MOVES]}
        if self.sampling.deviations.too_few:
            known = {"intervals": {}, "moves": None}
        return self.fit.model_copy(update={"penalty": penalty, "trades": trades, **known})


def _interval(p: Parameter, low: float, high: float) -> tuple[float, float] | None:
    """None if it is too wide to trust, or passes a bound that is only the search's and not the theory's."""
    passed = [bound for bound, beyond in ((p.low, low < 0), (p.high, high > 1)) if beyond]
    if not 0 < high - low <= WIDEST or any(bound not in (p.domain or ()) for bound in passed):
        return None
    return p.at(low), p.at(high)


def bounded_least_squares(matrix: Array, targets: Array, low: Array, high: Array) -> Array:
    """For each row of `targets`, the x between the bounds that brings `matrix @ x` closest to it.

    This is the alternating direction method of multipliers, which solves them all at once. SciPy's solver
    takes one at a time.
    """
    scale = np.linalg.norm(matrix, axis=0).clip(1e-12)
    matrix, low, high, stiffness = matrix / scale, low * scale, high * scale, 0.03
    inverse, pull = np.linalg.inv(matrix.T @ matrix + stiffness * np.eye(len(scale))), targets @ matrix
    inside, excess = np.zeros_like(pull), np.zeros_like(pull)
    for _ in range(ROUNDS):
        excess += (pull + stiffness * (inside - excess)) @ inverse
        inside = excess.clip(low, high)
        excess -= inside
    return np.asarray(inside / scale)


def linear_refits(
    problems: Sequence[Problem], fits: Sequence[FitRecord], sampling: Sampling, workers: Workers
) -> list[LinearRefits]:
    each = zip(problems, fits, jacobians_of(problems, fits, workers), strict=True)
    return [
        LinearRefits(fit.params, problem.space.free, slopes.twice, sampling, problem.space.shares, fit)
        for problem, fit, slopes in each
    ]
