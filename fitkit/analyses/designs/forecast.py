"""The people that one design would need. A rival may refit, so only what it cannot imitate counts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fitkit.analyses.designs.problem import Contest
from fitkit.analyses.designs.record import SIZES, Direction, Forecast, Gap
from fitkit.analyses.group.fit import TRIED
from fitkit.analyses.group.observations import Observations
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


class Effort(NamedTuple):
    people: int  # in a simulated pilot, whose trials the learners replay
    learners: int  # behind a prediction, whose noise would pass for a difference
    evaluations: int  # for each parameter, in a rival's search for its best imitation


ROUGH, CLOSE = Effort(24, 240, 12), Effort(144, 3000, 60)
# A real search is only as exact as its learners allow, and a verdict leaves room for that. In refits of
# alcove, alcove-sal, gcm and mpm, that room was about this share of the noise floor of as many people.
HEADROOM = 0.7
Values = dict[str, float]
SAMPLES = 400  # of people, which give a power to within about 2 points


class Prediction(NamedTuple):
    problem: Problem
    residuals: Array  # its weighted measures, less the pilot's
    linear: Linearised

    @classmethod
    def of(cls, problem: Problem, values: Values, sampling: Sampling, learners: int) -> "Prediction":
        """It has no slopes yet. Every model meets the same learners, so that much of their luck cancels."""
        misfit = problem.misfit(learners // len(problem.observed.people.n), "forecast")
        if (residuals := misfit(values)) is None:
            raise FitError(f"{problem.space.label} failed on a design: {misfit.failures[0]}.")
        return cls(problem, residuals, Linearised(values, (), np.empty((2, len(residuals), 0)), sampling, ()))

    def with_slopes(self, learners: int) -> "Prediction":
        space, each = self.problem.space, learners // 10 // len(self.problem.observed.people.n)
        twice = slopes_at(self.linear.values, 0, self.problem, max(each, 1)).twice
        return self._replace(linear=replace(self.linear, free=space.free, twice=twice, shares=space.shares))


def screened(table: pd.DataFrame, bar: float, contest: Contest) -> Forecast:
    """Each rival refits only as its slopes say, and not at all if the promise misses the bar even so.

    That flatters most designs, so it serves only to drop those that are hopeless.
    """
    try:
        problems, sampling = contest.problems(table, 0, ROUGH.people)
        each = [Prediction.of(*x, sampling, ROUGH.learners) for x in problems]
    except FitError:  # as where learners diverge
        return Forecast()
    last_errors = (_cells(sampling, x.residuals).query("part == 'error'")["value"].iloc[-1] for x in each)
    if max(last_errors) > LEARNED * (1 - 1 / len(contest.lab.categories)):
        return Forecast()
    if Forecast(directions=[_direction(*x) for x in permutations(each, 2)]).promise > bar:
        return Forecast()
    each = [x.with_slopes(ROUGH.learners) for x in each]
    return Forecast(directions=[_direction(*x) for x in permutations(each, 2)])


def forecast(
    table: pd.DataFrame | None, true: int, rivals: Sequence[int], effort: Effort, contest: Contest
) -> Forecast:
    """With one model as the truth, which each rival searches to imitate. Empty if learners diverge."""
    try:
        problems, sampling = contest.problems(table, true, ROUGH.people)
        exact = _without_sampling_error(Prediction.of(*problems[true], sampling, CLOSE.learners // 3))
        if effort == CLOSE:
            problems, sampling = contest.problems(table, true, CLOSE.people)
        truth = Prediction.of(*problems[true], sampling, effort.learners).with_slopes(effort.learners)
        directions = []
        for problem, values in (problems[i] for i in rivals):
            rival = truth._replace(problem=problem)
            if not contains(problem, truth.problem):
                choices = [*_imitations(exact, problem, values, effort), values]
                rival = _first_to_run(problem, choices, sampling, effort).with_slopes(effort.learners)
            directions.append(_direction(truth, rival, with_gap=effort == CLOSE))
    except FitError:
        if table is None:
            raise
        return Forecast()
    predictions = _cells(sampling, truth.residuals).assign(model=truth.problem.space.label)
    return Forecast(directions=directions, predictions=predictions)


def _without_sampling_error(truth: Prediction) -> Observations:
    sampling = truth.linear.sampling
    shift = np.zeros(len(sampling.deviations.cells))
    shift[sampling.cells.index] = truth.residuals / np.sqrt(sampling.cells["weight"])
    return sampling.observed.shifted(shift)


def _imitations(exact: Observations, rival: Problem, values: Values, effort: Effort) -> list[Values]:
    """The rival's values that come closest to the truth, the best first."""
    free, learners = rival.space.free, -(-rival.options.learners // len(exact.people.n))
    options = rival.options.replace(budget=effort.evaluations * len(free), learners=learners)
    imitating, hint = (
        Problem(exact, rival.space, options),
        np.array([p.position(values[p.name]) for p in free]),
    )
    found = search(imitating, Dispatcher.here(imitating), [hint])
    return [rival.space.at(x.position) for x in (*found.starts, *found.others)[:TRIED]]


def _first_to_run(problem: Problem, choices: list[Values], sampling: Sampling, effort: Effort) -> Prediction:
    """Among many learners, one may diverge where none did in the search."""
    for values in choices[:-1]:
        with suppress(FitError):
            return Prediction.of(problem, values, sampling, effort.learners)
    return Prediction.of(problem, choices[-1], sampling, effort.learners)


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
