"""From problems to fits: search, score and record."""

import logging
import sys
from collections.abc import Callable, Sequence
from functools import partial

from fitkit.errors import FitError, counted
from fitkit.fitting.group.cost import time_for_groups
from fitkit.fitting.group.problem import Problem
from fitkit.fitting.group.record import context_of, record_of
from fitkit.fitting.group.scoring import Score, score
from fitkit.fitting.group.search import SearchPlan, search
from fitkit.records.fit import FitRecord
from fitkit.runs.workers import Dispatcher, Job, Workers

TRIED = 6  # of the best points are scored, until one does not fail

log = logging.getLogger("fitkit")


def fit_each(problems: Sequence[Problem], workers: Workers) -> list[FitRecord | FitError]:
    """Several models' fits to one data set, with their warnings."""

    def announce(due: list[Job[Problem]], saved: list[FitRecord]) -> None:
        for fit in saved:
            log.info(f"{fit.model}: SSE {fit.sse:.4g}, from its saved fit")
        if due:
            log.info(
                f"Fitting {counted(len(due), 'model')} to {problems[0].observed.experiment.dataset.name}"
            )

    fits = _fits(problems, workers, "", announce)
    for fit in fits:
        if isinstance(fit, FitRecord):
            for warning in fit.warnings:
                log.warning(f"{fit.model}: {warning}")
    return fits


def refit(problems: Sequence[Problem], workers: Workers, purpose: str) -> list[FitRecord | FitError]:
    """Fits by the dozen: their cost is announced first, and only failures are reported."""

    def announce(due: list[Job[Problem]], saved: list[FitRecord]) -> None:
        if due:
            time = time_for_groups([job.problem for job in due])
            print(f"{purpose}: {counted(len(due), 'fit')}, in roughly {time}", file=sys.stderr)

    fits = _fits(problems, workers, "refits", announce)
    if failures := [fit for fit in fits if isinstance(fit, FitError)]:
        log.warning(f"{len(failures):,} of {counted(len(fits), 'refit')} are left out. {failures[0]}")
    return fits


def _fits(
    problems: Sequence[Problem], workers: Workers, folder: str, announce: Callable[..., None]
) -> list[FitRecord | FitError]:
    jobs = [Job(x, x.space.model, x.space.label, x.key, SearchPlan.of(x).units + 1, folder) for x in problems]
    return [
        fit.model_copy(update=context_of(problem)) if isinstance(fit, FitRecord) else fit
        for problem, fit in zip(problems, workers.complete(jobs, _fit, FitRecord, announce), strict=True)
    ]


def _fit(job: Job[Problem], run: Dispatcher[Problem]) -> FitRecord:
    found = search(job.problem, run)
    for point in [*found.starts, *found.others][:TRIED]:
        values = job.problem.space.at(point.position)
        if isinstance(scored := run.last(partial(score, values)), Score):
            fit = record_of(job.problem, job.key, values, scored, found)
            if not job.folder:
                log.info(f"{fit.model}: SSE {fit.sse:.4g} after {counted(fit.evaluations, 'evaluation')}")
            return fit
        # Among the many learners of the final score, one may diverge where none did in the search.
        found.failures[scored] += 1
        found = found._replace(starts=found.starts[1:])
    cause = found.failures.most_common(1)[0][0] if found.failures else "the SSE is not finite"
    what = "Every evaluation" if found.failures.total() >= found.evaluations else "Scoring the best points"
    raise FitError(
        f"{what} of {job.label} failed: {cause}. Check the model, its bounds and any fixed values."
    )
