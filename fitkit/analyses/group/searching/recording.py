"""From a search and a score to the record of a fit."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from fitkit.analyses.group.fit_record import OF_ONE_FIT, End, FitRecord, History, MeasuredPeople
from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.searching.cautions import chance_cautions, search_cautions
from fitkit.analyses.group.searching.scoring import REPLICATES, Score, cohort_size
from fitkit.analyses.group.searching.search import Search
from fitkit.analyses.group.searching.starts import Point
from fitkit.arrays import jackknife_error
from fitkit.fitting.about import AboutData, AboutModel, Range
from fitkit.fitting.space import Space
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Measures
from fitkit.measures.sampling.deviations import deviations_of
from fitkit.options import Options
from fitkit.version import VERSION


def record_of(
    problem: Problem, key: str, values: Mapping[str, float], score: Score, found: Search
) -> FitRecord:
    observed, space = problem.observed, problem.space
    sse, jackknife = score.weighted(observed.weights)
    free = {parameter.name for parameter in space.free}
    return FitRecord(
        version=VERSION,
        hash=key,
        seed=problem.options.seed,
        model=space.label,
        params=dict(values),
        settings=space.settings,
        free=[name for name in values if name in free],
        sse=sse,
        sse_se=jackknife_error(jackknife),
        parts=score.sse,
        parts_se={part: jackknife_error(left_out) for part, left_out in score.jackknife.items()},
        weights=observed.weights,
        **_goodness(problem, score),
        evaluations=found.evaluations,
        starts=[point.sse for point in found.starts if found.plan.budget],
        starts_agreeing=len(found.agreeing),
        other_ends=[_end(space, found, point, excess) for point, excess in found.ends],
        convergence_gap=found.convergence_gap,
        warnings=[*chance_cautions(problem, score), *search_cautions(values, found)],
        near_chance=bool(chance_cautions(problem, score)),
        cut_short=found.plan.cut_short,
        jackknife=jackknife,
        scored_learners=REPLICATES * cohort_size(problem),
        view_precision=None if space.gaze.by_trial else problem.simulator.precision,
        libraries={name: version(name) for name in ("numpy", "scipy", "numba", "optuna")},
        learners=score.learners,
        history=_history(problem, found),
        **context_of(problem),
    )


def _end(space: Space, found: Search, point: Point, excess: float) -> End:
    end, best = End(params=space.at(point.position), excess=excess), found.starts[0]
    if point is best or not any(point is x for x in found.agreeing) or not point.residuals.size:
        return end
    shift = (point.residuals - best.residuals).round(6)
    return end.model_copy(update={"sse_shift": point.sse - best.sse, "shift": shift})


def context_of(problem: Problem) -> dict[str, Any]:
    """The fields that follow from the problem alone. A change in their wording needs no new fit."""
    experiment, people, space = problem.observed.experiment, problem.observed.people, problem.space
    return {
        "about": AboutModel.of(space.model),
        "ranges": {name: Range.of(parameter) for name, parameter in space.parameters.items()},
        "options": Options(**problem.options.model_dump(include=OF_ONE_FIT)),
        "data": AboutData.of(experiment.dataset, people.warnings),
        "labels": AxisNames.of(experiment),
        "people": measured_people(problem.observed),
    }


def measured_people(observed: Observations) -> MeasuredPeople:
    return MeasuredPeople.of(observed.people, _standard_errors(observed))


def _standard_errors(observed: Observations) -> Measures:
    """Of the people's values, for error bars. There are none if sampling error is unknown."""
    errors, deviations = {}, deviations_of(observed.experiment, observed.people)
    if not isinstance(deviations, str) and not deviations.too_few:
        sd = deviations.values.std(axis=0).round(6)
        for part, known in observed.known.items():
            errors[part] = np.full(known.shape, np.nan)
            errors[part][known] = sd[deviations.cells["part"] == part]
    return errors


def _history(problem: Problem, found: Search) -> History:
    free = problem.space.free
    sse, learners, *positions = np.reshape(found.history, (-1, 2 + len(free))).T
    params = {
        p.name: [float(f"{x:.6g}") for x in p.at_each(own)] for p, own in zip(free, positions, strict=True)
    }
    return History(
        sse=[float(f"{x:.6g}") for x in sse], learners=learners.astype(int).tolist(), params=params
    )


def _goodness(problem: Problem, score: Score) -> dict[str, Any]:
    """RMSD and R² by part, and over the fitted parts with their weights. Each part has its own mean."""
    observed = problem.observed
    cells = {part: observed.people.parts[part][observed.known[part]] for part in score.sse}
    sums = {
        part: np.array([score.sse[part], len(x), len(x) * x.var() if len(x) else 0])
        for part, x in cells.items()
    }
    sums["all"] = np.sum([weight * sums[part] for part, weight in observed.weights.items()], axis=0)
    return {
        "points": {part: len(x) for part, x in cells.items()},
        "rmsd": {part: np.sqrt(sse / n) if n else None for part, (sse, n, _) in sums.items()},
        "r2": {part: 1 - sse / total if total > 1e-20 else None for part, (sse, _, total) in sums.items()},
    }
