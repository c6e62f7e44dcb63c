"""From problems to fits: reuse what is saved, and search, score and save the rest."""

import logging
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from fitkit.data.load import Source, load
from fitkit.errors import FitError, counted
from fitkit.fitting import store
from fitkit.fitting.cost import estimate
from fitkit.fitting.journal import journal
from fitkit.fitting.problem import Problem, pose
from fitkit.fitting.record import record_of
from fitkit.fitting.result import Fit
from fitkit.fitting.scoring import Score, score
from fitkit.fitting.starts import Plan, Search, search
from fitkit.fitting.workers import Runner, solve_each
from fitkit.models.contract import Model
from fitkit.saving import check_folder

Tell = Callable[[str], None]

log = logging.getLogger("fitkit")


def fit(
    model: str | Model,
    source: Source,
    *,
    set: Mapping[str, float | str] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    vary: Sequence[str] | None = None,
    targets: Sequence[str] | None = None,
    optimizer: str | None = None,
    budget: int | None = None,
    learners: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
) -> Fit:
    """Fit one model. An argument that is left out comes from the study file, or takes its default.

    set: values to fix parameters at, and choices of settings. With every parameter fixed, this just scores.
    bounds: ranges to search, in place of the model's own.
    vary: parameters that differ between simulated people, each with a fitted spread.
    targets: the parts to fit, of error, viewing, individuals and transfer. All that the data allow.
    optimizer: auto, vfsa, cmaes or tpe.
    budget: the most evaluations that the search may make.
    learners: simulated learners for each condition in the search; 100.
    seed: fixes every random number; 0.
    jobs: processes to use, which never changes the result; one for each core.
    scheduler: the address of a Dask scheduler, whose workers then do the work; none.
    out: a run folder, in which the fit is saved and from which it is reused; none.
    """
    dataset = load(source)
    options = dataset.study.fit.overridden(
        set=set, bounds=bounds, vary=vary, targets=targets, optimizer=optimizer, budget=budget,
        learners=learners, seed=seed, jobs=jobs, scheduler=scheduler, out=out,
    )  # fmt: skip
    (result,) = fit_each(pose([model], dataset, options))
    if isinstance(result, FitError):
        raise result
    return result


def fit_each(problems: Sequence[Problem]) -> list[Fit | FitError]:
    """Several models' fits to one data set, with their warnings. One's failure does not stop the others."""
    name = problems[0].target.experiment.dataset.name
    results = _fits(
        problems, log.info, lambda missing: log.info(f"Fitting {counted(len(missing), 'model')} to {name}")
    )
    for result in results:
        if isinstance(result, Fit):
            for warning in result.warnings:
                log.warning(f"{result.model}: {warning}")
    return results


def fit_many(problems: Sequence[Problem], purpose: str) -> list[Fit | FitError]:
    """Fits by the dozen: their cost is announced first, and only failures are reported."""

    def announce(missing: Sequence[Problem]) -> None:
        print(f"{purpose}: {counted(len(missing), 'fit')}, in roughly {estimate(missing)}", file=sys.stderr)

    results = _fits(problems, log.debug, announce) if problems else []
    if failures := [result for result in results if isinstance(result, FitError)]:
        log.warning(f"{len(failures):,} of {counted(len(results), 'refit')} are left out. {failures[0]}")
    return results


def _fits(
    problems: Sequence[Problem], tell: Tell, announce: Callable[[Sequence[Problem]], None]
) -> list[Fit | FitError]:
    if folder := problems[0].options.out:
        check_folder(folder)
    keys = {problem: store.key_of(problem) for problem in problems}  # before a model can change its globals
    results: dict[Problem, Fit | FitError] = {}
    for problem, key in keys.items():
        if saved := store.find(problem, key):
            tell(f"{saved.model}: SSE {saved.sse:.4g}, from its saved fit")
            results[problem] = saved
    if missing := [problem for problem in problems if problem not in results]:
        announce(missing)
        units = [Plan.of(problem).units + 1 for problem in missing]  # and one to score
        results |= zip(missing, solve_each(partial(_solve, keys, tell), missing, units), strict=True)
    return [results[problem] for problem in problems]


def _solve(keys: Mapping[Problem, str], tell: Tell, problem: Problem, run: Runner[Problem]) -> Fit | FitError:
    try:
        with journal(problem, keys[problem], run) as resuming:
            result = _scored(problem, keys[problem], search(problem, resuming), run)
            store.save(problem, result)
    except FitError as error:
        return error
    tell(f"{result.model}: SSE {result.sse:.4g} after {counted(result.evaluations, 'evaluation')}")
    return result


def _scored(problem: Problem, key: str, found: Search, run: Runner[Problem]) -> Fit:
    label = problem.space.label
    for point in [*found.starts, *found.others][:6]:
        values = problem.space.at(point.position)
        (scored,) = run([partial(_score, values)])
        if isinstance(scored, Score):
            return Fit(record_of(problem, key, values, scored, found))
        # Among the many learners of the final score, one may diverge where none did in the search.
        found.failures[scored] += 1
        found = found._replace(starts=found.starts[1:])
    cause = found.failures.most_common(1)[0][0] if found.failures else "the SSE is not finite"
    what = "Every evaluation" if found.failures.total() >= found.evaluations else "Scoring the best points"
    raise FitError(f"{what} of {label} failed: {cause}. Check the model, its bounds and any fixed values.")


def _score(values: Mapping[str, float], problem: Problem) -> Score | str:
    try:
        return score(problem, values)
    except FitError as error:
        return str(error)
