"""Profiles: the lowest SSE with one parameter held at each of several values, and the others refitted."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.comparison.sampling import Sampling
from fitkit.fitting import store
from fitkit.fitting.journal import journal
from fitkit.fitting.problem import Misfit, Problem, sum_of_squares
from fitkit.fitting.result import Fit
from fitkit.fitting.search.descent import descend
from fitkit.fitting.starts import judging_learners
from fitkit.fitting.workers import Runner, solve_each

STEPS = np.array([0.04, 0.1, 0.2, 0.35, 0.6, 1])  # from the estimate, as parts of the range
RADII, ROUNDS, LEARNERS = (0.25, 0.05), 8, 0.5  # of each descent
COLUMNS = ["model", "parameter", "value", "sse", "rise", "margin", "ruled_out"]


def profiles(problems: Sequence[Problem], fits: Sequence[Fit], sampling: Sampling | str) -> pd.DataFrame:
    """A value is ruled out if its rise above the profile's lowest point is beyond sampling error."""
    params = {problem: fit.params for problem, fit in zip(problems, fits, strict=True)}

    def solve(problem: Problem, run: Runner[Problem]) -> Any:
        units = [partial(_profile, params[problem], axis) for axis in range(len(problem.space.free))]
        key = store.key_of(problem)
        with journal(problem, store.key_from(problem.space, key, "profiles"), run) as resuming:
            return store.Shelf.of(problem, "profiles", key).get(partial(resuming, units))

    sizes, rows = [len(problem.space.free) for problem in problems], []
    for problem, curves in zip(problems, solve_each(solve, problems, sizes), strict=True):
        for parameter, points in zip(problem.space.free, curves, strict=True):
            lowest = min(
                (np.array(residuals) for _, residuals in points), key=sum_of_squares, default=np.empty(0)
            )
            for value, residuals in sorted(points):
                sse = sum_of_squares(np.array(residuals))
                margin = np.nan if isinstance(sampling, str) else sampling.margin(residuals - lowest)
                rise = sse - sum_of_squares(lowest)
                rows.append((problem.space.label, parameter.name, value, sse, rise, margin, rise > margin))
    return pd.DataFrame(rows, columns=COLUMNS)


def _profile(params: dict[str, float], axis: int, problem: Problem) -> list[tuple[float, Array]]:
    """Values with their weighted residuals. It walks out from the estimate, each descent from the last."""
    space, rng = problem.space, np.random.default_rng([problem.options.seed, 5, axis])
    searching = Misfit(problem, max(int(LEARNERS * problem.options.learners), 1), "profile")
    judging = Misfit(problem, judging_learners(problem), "judge")
    estimate, points = np.array([p.position(params[p.name]) for p in space.free]), {}

    def residuals(misfit: Misfit, held: float, others: Array) -> Array | None:
        return misfit(space.at(np.insert(others, axis, held)))

    for side in (-1, 1):
        others = np.delete(estimate, axis)
        for held in dict.fromkeys(np.clip(estimate[axis] + side * np.append(0, STEPS), 0, 1).tolist()):
            if (value := space.free[axis].at(held)) in points:
                continue
            tried = (
                [others, descend(partial(residuals, searching, held), others, RADII, ROUNDS, rng)]
                if len(others)
                else [others]
            )
            others, points[value] = min(
                ((x, residuals(judging, held, x)) for x in tried), key=lambda pair: sum_of_squares(pair[1])
            )
    return [(value, vector) for value, vector in points.items() if vector is not None]
