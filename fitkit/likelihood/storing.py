"""The likeliest parameters of a model that `stores`, for many sets of answers to one person's trials."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fitkit.arrays import Array
from fitkit.fitting.shares import count_of
from fitkit.likelihood.predictions import Predictions
from fitkit.likelihood.problem import PersonProblem
from fitkit.optimize.scoring import climb, derivatives_at

SCREENED = 48  # random values of the parameters other than shares
STARTS = 8  # for each set of answers, since a free gamma can give the likelihood several peaks


@dataclass(frozen=True, eq=False)
class Storing:
    problem: PersonProblem

    @staticmethod
    def suits(problem: PersonProblem) -> bool:
        return problem.only_stores and Predictions.suit(problem)

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions(self.problem)

    @cached_property
    def _screened(self) -> Array:
        """The defaults, and random points. All of them have equal shares."""
        free = self.problem.space.free
        is_share = np.array([bool(p.share_of) for p in free], bool)
        points = np.full((SCREENED, len(free)), 0.5)
        points[:, ~is_share] = self.problem.rng("screen").random((SCREENED, (~is_share).sum()))
        if not self.problem.options.blind:
            points[0, ~is_share] = [p.position(p.default) for p in free if not p.share_of]
        return points

    @cached_property
    def redundant(self) -> int:
        """How many free parameters can do nothing that the others cannot, as `gamma` in `mpm`."""
        free = self.problem.space.free
        if not free:
            return 0
        points = self.problem.rng("rank").uniform(0.3, 0.7, (1, len(free)))
        information = derivatives_at(
            points, self.predictions, self.predictions.answers[None], np.zeros(1, int)
        )[2][0]
        return max(count_of(free) - int(np.linalg.matrix_rank(information, rtol=1e-9, hermitian=True)), 0)

    def likeliest(self, answers: Array, starts: int = STARTS) -> tuple[Array, Array]:
        """A point (sets, free parameters) for each set of answers (sets, T, K), and its log likelihood.

        One run starts from the best fit that has equal shares. Three start from the best points that are
        screened, in which any one share may also stand out. Those tend to share a peak, so the rest start
        along the diagonal of the ranges, with equal shares. The order of the shares thus has no say.
        """
        space, points = self.problem.space, self._screened
        shares = [i for i, p in enumerate(space.free) if p.share_of]
        if shares:
            lifted = points[None, : SCREENED // 4].repeat(len(shares), axis=0)
            lifted[:, :, shares] = np.where(np.eye(len(shares)), 0.9, 0.9 / len(shares))[:, None]
            points = np.vstack([points, *lifted])
        chosen = points[np.argsort(-self._logliks(points, answers), axis=1, kind="stable")[:, :starts]]
        spread = np.linspace(0.85, 0.4, STARTS - 3)[: max(starts - 3, 0), None]
        chosen[:, 3:] = np.where([bool(p.share_of) for p in space.free], 0.5, spread)
        if shares:
            equal = Storing(replace(self.problem, space=space.with_equal_shares()))
            chosen[:, -1] = 0.5
            chosen[:, -1, np.delete(np.arange(len(space.free)), shares)] = equal.likeliest(answers, starts)[0]
        if not space.free:
            return chosen[:, 0], self._logliks(chosen[0, :1], answers)[:, 0]
        ends, logliks = climb(self.predictions, answers.repeat(starts, axis=0), np.vstack([*chosen]))
        best = logliks.reshape(-1, starts).argmax(axis=1) + starts * np.arange(len(answers))
        return ends[best], logliks[best]

    def _logliks(self, points: Array, answers: Array) -> Array:
        """(sets, points). An answer known only to be wrong counts as the mean of what it may be."""
        logs = np.log(self.predictions(points).clip(1e-300))
        return np.tensordot(answers / answers.sum(axis=2, keepdims=True), logs, 2)
