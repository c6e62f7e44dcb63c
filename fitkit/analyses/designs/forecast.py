"""The people that one design would need. A rival may refit, so only what it cannot imitate counts."""

from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitkit.analyses.designs.problem import Contest
from fitkit.analyses.designs.record import SIZES, Direction, Forecast, Gap
from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.ranking import below_a_square
from fitkit.analyses.group.searching.nesting import contains
from fitkit.analyses.group.searching.search import search
from fitkit.analyses.group.uncertainty.jacobian import slopes_at
from fitkit.analyses.group.uncertainty.linear import Linearised
from fitkit.analyses.group.uncertainty.sampling import Sampling
from fitkit.analyses.recovery.true_values import LEARNED
from fitkit.arrays import Array
from fitkit.errors import FitError
from fitkit.fitting.verdict import ENDS
from fitkit.measures.names import AxisNames
from fitkit.runs.workers import Dispatcher

SMALL_PILOT, LARGE_PILOT = 24, 144  # simulated people, whose trials the learners replay
ROUGH, CLOSE = 240, 3000  # learners behind a prediction, whose noise would pass for a difference
EVALUATIONS = 60  # for each parameter, in a rival's search for its best imitation
# A real search is only as exact as its learners allow, and a verdict leaves room for that. In refits of
# alcove, alcove-sal, gcm and mpm, that room was about this share of the noise floor of as many people.
HEADROOM = 0.7
SAMPLES = 400  # of people, which give a power to within about 2 points


class Prediction(NamedTuple):
    problem: Problem
    residuals: Array  # its weighted measures, less the pilot's
    linear: Linearised

    @classmethod
    def of(
        cls, problem: Problem, values: dict[str, float], sampling: Sampling, learners: int
    ) -> "Prediction":
        """It has no slopes yet. Every model meets the same learners, so that much of their luck cancels."""
        misfit = problem.misfit(learners // len(problem.observed.people.n), "forecast")
        if (residuals := misfit(values)) is None:
            raise FitError(f"{problem.space.label} failed on a design: {misfit.failures[0]}.")
        return cls(problem, residuals, Linearised(values, (), np.empty((2, len(residuals), 0)), sampling, ()))

    def with_slopes(self, learners: int) -> "Prediction":
        space, each = self.problem.space, learners // 10 // len(self.problem.observed.people.n)
        twice = slopes_at(self.linear.values, 0, self.problem, max(each, 1)).twice
        return self._replace(linear=replace(self.linear, free=space.free, twice=twice, shares=space.shares))


def roughly(table: pd.DataFrame, bar: float, contest: Contest) -> Forecast:
    """Each rival refits only as its slopes say, and not at all if the promise misses the bar even so."""
    try:
        problems, sampling = contest.problems(table, 0, SMALL_PILOT)
        each = [Prediction.of(*x, sampling, ROUGH) for x in problems]
    except FitError:  # as where learners diverge
        return Forecast()
    last_errors = (_cells(sampling, x.residuals).query("part == 'error'")["value"].iloc[-1] for x in each)
    if max(last_errors) > LEARNED * (1 - 1 / len(contest.lab.categories)):
        return Forecast()
    if Forecast(directions=[_direction(*x) for x in permutations(each, 2)]).promise > bar:
        return Forecast()
    return Forecast(
        directions=[_direction(*x) for x in permutations((y.with_slopes(ROUGH) for y in each), 2)]
    )


def closely(table: pd.DataFrame | None, true: int, contest: Contest) -> Forecast:
    """With one of the models as the truth. Each rival is first fitted to what that predicts."""
    small, errors = contest.problems(table, true, SMALL_PILOT)
    shift = np.zeros(len(errors.deviations.cells))
    shift[errors.cells.index] = Prediction.of(*small[true], errors, CLOSE // 3).residuals
    shift[errors.cells.index] /= np.sqrt(errors.cells["weight"])
    exact = errors.observed.shifted(shift)  # the pilot as it would be without sampling error

    problems, sampling = contest.problems(table, true, LARGE_PILOT)
    truth, directions = Prediction.of(*problems.pop(true), sampling, CLOSE).with_slopes(CLOSE), []
    for problem, values in problems:
        rival = truth._replace(problem=problem)
        if not contains(problem, truth.problem):
            free = problem.space.free
            imitating = Problem(exact, problem.space, problem.options.replace(budget=EVALUATIONS * len(free)))
            hint = np.array([p.position(values[p.name]) for p in free])
            ends = search(imitating, Dispatcher.here(imitating), [hint]).starts
            values = problem.space.at(ends[0].position) if ends else values
            rival = Prediction.of(problem, values, sampling, CLOSE).with_slopes(CLOSE)
        directions.append(_direction(truth, rival, with_gap=True))
    predictions = _cells(sampling, truth.residuals).assign(model=truth.problem.space.label)
    return Forecast(directions=directions, predictions=predictions)


def _direction(truth: Prediction, rival: Prediction, with_gap: bool = False) -> Direction:
    direction = Direction(true_model=truth.problem.space.label, rival=rival.problem.space.label)
    if contains(rival.problem, truth.problem):
        return direction
    apart = rival.residuals - truth.residuals
    apart = apart + rival.linear.slopes @ rival.linear.step(apart)
    is_nested = truth.problem.observed.experiment.design.tested and contains(truth.problem, rival.problem)
    each = powers(truth.linear, rival.linear, apart, is_nested, truth.problem.options.learners).tolist()
    return direction.model_copy(update={"powers": each, "gap": _gap(truth, apart) if with_gap else None})


def powers(truth: Linearised, rival: Linearised, apart: Array, is_nested: bool, learners: int) -> Array:
    """How often `standings` would call the rival worse at each of SIZES, if both models were linear.

    `apart` is its best imitation less the truth. Noise falls with the root of the number of people.
    """
    noise, sizes, people = (
        truth.sampling.noise[:SAMPLES],
        truth.sampling.observed.sizes,
        np.array(SIZES)[:, None],
    )
    assert sizes is not None
    scale, price = np.sqrt(sizes.sum() / people), (rival.optimism - truth.optimism).sum(axis=1)
    left_by_truth, left_by_rival = (x.followed[:SAMPLES] - noise for x in (truth, rival))
    by_luck = np.square(left_by_rival).sum(axis=1) - np.square(left_by_truth).sum(axis=1) + price.mean()
    gap = apart @ apart + 2 * scale * (left_by_rival @ apart) + scale**2 * by_luck

    # In each sample the two fits differ by `apart`, and by how differently they follow its noise.
    steady, followed = noise @ apart, (left_by_rival - left_by_truth) @ noise.T
    along = steady.var() + 2 * scale * (followed @ steady) / len(noise) + scale**2 * followed.var(axis=1)
    error = np.sqrt(4 * scale**2 * along.clip(0) + scale**4 * price.var() / 4)
    freedom = (people - len(sizes)).clip(1)  # with which each sample estimates that error
    error *= np.sqrt(np.random.default_rng(0).chisquare(freedom, error.shape) / freedom)
    margin = stdtrit(freedom, ENDS[1]) * error
    margin = below_a_square(gap, margin) if is_nested else margin
    floor = noise.var(axis=0).sum() * sizes.sum() / np.maximum(people, learners * len(sizes))
    return np.asarray((gap > margin + HEADROOM * floor).mean(axis=1))


def _gap(truth: Prediction, apart: Array) -> Gap:
    """The widest in the series that adds most to the rival's misfit."""
    cells, imitated = (_cells(truth.linear.sampling, truth.residuals + x) for x in (0, apart))
    cells = cells.assign(imitated=imitated["value"], square=apart**2)
    cells["total"] = cells.groupby(["part", "series"])["square"].transform("sum").round(9)
    return Gap.model_validate(cells.sort_values(["total", "series", "square"]).iloc[-1].to_dict())


def _cells(sampling: Sampling, residuals: Array) -> pd.DataFrame:
    """The values behind some weighted residuals. A series is a curve, or the deciles of one statistic."""
    observed, cells = sampling.observed, sampling.cells.reset_index(drop=True)
    values = np.concatenate([observed.people.parts[part][observed.known[part]] for part in observed.weights])
    at, measure, is_spread = cells["at"], cells["measure"], cells["part"] == "individuals"
    series = measure.mask(is_spread, at.map(AxisNames.of(observed.experiment).titles))
    value = values + residuals / np.sqrt(cells["weight"])
    return cells[["part"]].assign(series=series, at=at.mask(is_spread, measure), value=value)
