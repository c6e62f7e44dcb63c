"""The verb `benchmark`: fit each model to each experiment, and look for the experiment's effect in it."""

import logging
from collections.abc import Sequence
from typing import Unpack

import numpy as np

from fitkit.analyses.benchmark.fit import fit_grid
from fitkit.analyses.benchmark.grid import Grid, Sources, build_grid, datasets_named, models_named
from fitkit.analyses.benchmark.record import SURE, BenchmarkRecord, Cell, Claim, Column, SharedFit
from fitkit.analyses.benchmark.result import Benchmark
from fitkit.analyses.group.fit_tables import points_beside
from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.searching.recording import measured_people
from fitkit.analyses.running import Running
from fitkit.arguments import ForFit
from fitkit.arrays import jackknife_error
from fitkit.errors import FitError
from fitkit.fitting.about import AboutData, AboutModel
from fitkit.fitting.model_list import Named
from fitkit.fitting.space import at_bound
from fitkit.measures.effects import Phenomenon
from fitkit.measures.names import AxisNames
from fitkit.measures.parts.part import Measures
from fitkit.options import FLAGS, Options
from fitkit.public import public
from fitkit.runs.command import command_for
from fitkit.runs.workers import Workers
from fitkit.version import VERSION

ROUNDING = 1e-9  # learners who are all alike have no such error, but their sums are not exact


@public
def benchmark(
    models: Named = None, datasets: Sources = None, *, shared: bool = False, **given: Unpack[ForFit]
) -> Benchmark:
    """Fit each model to each experiment, and see whether it then shows the experiment's effect.

    Parameters
    ----------
    models : list of str or Model, optional
        As in `compare`. The default, or "all", is every built-in model.
    datasets : list of sources, optional
        The default, or "all", is every bundled experiment.
    shared : bool, default False
        Whether to fit one set of parameters to all the experiments, which then count equally.
    {options}

    Returns
    -------
    Benchmark
        A `table` with a row for each model and experiment, and totals for the `models`.

    Examples
    --------
    >>> result = fitkit.benchmark(["alcove"], ["nosofsky1994", "medin1982"], budget=30, learners=10)
    >>> list(result.table["dataset"])
    ['nosofsky1994', 'medin1982']
    """
    options, chosen, loaded = Options().overridden(**given), models_named(models), datasets_named(datasets)
    grid = build_grid(chosen, loaded, given)
    run = Running(Benchmark, options, [file for data in loaded for file in data.files])
    record = _benchmarked(grid, shared, options, run.workers)
    for cell in record.cells:
        if cell.failed:
            logging.getLogger("fitkit").warning(f"{cell.model} on {cell.dataset}: {cell.skipped}")
    origins = [x.origin for x in loaded if x.origin and "," not in x.origin]
    # An option that was not given stays out of the command, where it would override the study files.
    asked = options.replace(**{name: None for name in FLAGS if given.get(name) is None})
    flags = [("datasets", ",".join(origins)), ("shared", shared)]
    command = command_for("benchmark", "" if len(origins) == len(loaded) else None, chosen, asked, flags)
    return run.finish(record, command=command)


def _benchmarked(grid: Grid, shared: bool, options: Options, workers: Workers) -> BenchmarkRecord:
    fits = fit_grid(grid, shared, options, workers)
    columns = {name: _column(observed) for name, observed in grid.experiments.items()}

    def cell(model: str, name: str) -> Cell:
        if isinstance(problem := grid.cells[model, name], str):
            return Cell(model=model, dataset=name, skipped=problem)
        if isinstance(fit := fits[model, name], FitError):
            return Cell(model=model, dataset=name, skipped=str(fit), failed=True)
        return _cell(problem, fit, columns[name])

    cells = [cell(model, name) for model in grid.models for name in columns]
    return BenchmarkRecord(
        models={label: AboutModel.of(model) for label, model in grid.models.items()},
        experiments={
            x: y.model_copy(update={"points": y.points.drop(columns="place")}) for x, y in columns.items()
        },
        cells=cells,
        shared=shared,
        seed=options.seed,
        version=VERSION,
    )


def _shown(observed: Observations) -> list[str]:
    """The parts that are fitted, or that the effect uses."""
    used = {part for part, _ in observed.people.effect.means.values()} if observed.people.effect else set()
    return [part for part in observed.people.parts if part in observed.weights or part in used]


def _column(observed: Observations) -> Column:
    """Its points have their `place` among the values of the parts that are shown, laid end to end."""
    people, labels, places, done = observed.people, AxisNames.of(observed.experiment), {}, 0
    for part in _shown(observed):
        places[part] = np.arange(done, done := done + people.parts[part].size)
    effect, untested = people.effect, None
    if not effect:
        untested = "Its study file declares no effect."
    elif not effect.in_learners:
        untested = "Its effect is in people’s ratings, and learners give none."
    return Column(
        data=AboutData.of(observed.experiment.dataset, people.warnings),
        effect=effect.declared.name if effect else None,
        note=effect.declared.note if effect else "",
        untested=untested,
        claims=[Claim(**x._asdict(), holds=x.size > 0) for x in people.contrasts],
        fitted=list(observed.weights),
        labels=labels,
        points=points_beside(labels, measured_people(observed), places).rename(
            columns={"predicted": "place"}
        ),
    )


def _cell(problem: Problem, fit: SharedFit, column: Column) -> Cell:
    scored, effect = fit.scores[column.data.name], problem.observed.people.effect
    claims = claims_in(effect, scored.cohorts) if effect and not column.untested else []
    values = np.concatenate([scored.cohorts[part].mean(axis=0).ravel() for part in _shown(problem.observed)])
    return Cell(
        model=fit.model,
        dataset=column.data.name,
        **scored.model_dump(include={"sse", "sse_se", "rmsd", "params"}),
        effect=all(x.holds for x in claims) if claims else None,
        strength=_strength(claims, column.claims) if claims else None,
        claims=claims,
        free=[p.name for p in problem.space.free],
        at_bounds=[p.name for p in problem.space.free if at_bound(p, scored.params[p.name])],
        sums=len(problem.space.shares),
        settings=problem.space.settings,
        evaluations=fit.evaluations,
        warnings=[*scored.warnings, *fit.warnings],
        predicted=values[column.points["place"].to_numpy()],
    )


def claims_in(effect: Phenomenon, cohorts: Measures) -> list[Claim]:
    """The effect in several cohorts together. Its errors come from leaving out each cohort in turn."""
    count = len(next(iter(cohorts.values())))
    left_out = [
        effect.contrasts({part: np.delete(x, i, axis=0).mean(axis=0) for part, x in cohorts.items()})
        for i in range(count)
    ]
    errors = [jackknife_error([x.size for x in own]) for own in zip(*left_out, strict=True)]
    pooled = effect.contrasts({part: x.mean(axis=0) for part, x in cohorts.items()})
    return [
        Claim(**x._asdict(), se=se, holds=x.size > SURE * se + ROUNDING)
        for x, se in zip(pooled, errors, strict=True)
    ]


def _strength(learners: Sequence[Claim], people: Sequence[Claim]) -> float | None:
    shares = [x.size / y.size for x, y in zip(learners, people, strict=True) if y.holds]
    return min(shares) if shares and np.isfinite(shares).all() else None
