"""From problems to fits: search, score and record."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.observations import Observations
from fitkit.analyses.group.problem import Problem, Searchable
from fitkit.analyses.group.searching.cost import work_in
from fitkit.analyses.group.searching.nesting import contains, embedded
from fitkit.analyses.group.searching.plan import SearchPlan
from fitkit.analyses.group.searching.recording import context_of, record_of
from fitkit.analyses.group.searching.scoring import Score, score
from fitkit.analyses.group.searching.search import Search, search
from fitkit.errors import FitError, counted
from fitkit.runs.cache import digest
from fitkit.runs.workers import Dispatcher, Job, Workers

TRIED = 6  # of the best points are scored, until one does not fail
P = TypeVar("P", bound=Searchable)
S = TypeVar("S")

log = logging.getLogger("fitkit")


def fit_each(problems: Sequence[Problem], workers: Workers) -> list[FitRecord | FitError]:
    """Several models' fits to one data set."""

    unannounced = list(problems)

    def announce(due: list[Job[Problem]], saved: list[FitRecord]) -> None:
        """Once, for the models that wait for these too."""
        nonlocal unannounced
        for fit in saved:
            log.info(f"{fit.model}: SSE {fit.sse:.4g}, from its saved fit")
        unannounced = [x for x in unannounced if x.space.label not in (fit.model for fit in saved)]
        if due and unannounced:
            models = counted(len(unannounced), "model")
            workers.announce(f"Fitting {models}", work_in([(x, x) for x in unannounced]))
            unannounced = []

    def tell(fit: FitRecord) -> None:
        log.info(f"{fit.model}: SSE {fit.sse:.4g} after {counted(fit.evaluations, 'evaluation')}")

    return _fits(problems, workers, "", announce, tell)


def refit(problems: Sequence[Problem], workers: Workers, purpose: str) -> list[FitRecord | FitError]:
    """Fits by the dozen: their cost is announced first, and only failures are reported."""

    def announce(due: list[Job[Problem]], saved: list[FitRecord]) -> None:
        if due:
            work = work_in([(job.problem, job.problem) for job in due])
            workers.announce(f"{purpose}: {counted(len(due), 'fit')}", work)

    fits = _fits(problems, workers, "refits", announce)
    if failures := [fit for fit in fits if isinstance(fit, FitError)]:
        log.warning(f"{len(failures):,} of {counted(len(fits), 'refit')} are left out. {failures[0]}")
    return fits


class Smaller(NamedTuple):
    """The fit of a model that another contains."""

    sse: float
    values: dict[str, float]  # as the larger model's


def _fits(
    problems: Sequence[Problem],
    workers: Workers,
    folder: str,
    announce: Callable[..., None],
    tell: Callable[[FitRecord], None] = lambda fit: None,
) -> list[FitRecord | FitError]:
    """A model waits for those that it contains, to start from their fits."""
    alike: dict[Observations, list[Problem]] = {}
    for problem in problems:
        alike.setdefault(problem.observed, []).append(problem)
    jobs: dict[Problem, Job[Problem]] = {}
    for x in sorted(problems, key=lambda x: len(x.space.free)):
        within = [jobs[other] for other in alike[x.observed] if contains(x, other)]
        key = digest(x.key, [job.key for job in within])
        jobs[x] = replace(Job.of(x, key, SearchPlan.of(x).units + 1, folder), after=within)
    fits = workers.complete([jobs[x] for x in problems], _fit, FitRecord, announce, tell)
    return [
        fit.model_copy(update=context_of(x)) if isinstance(fit, FitRecord) else fit
        for x, fit in zip(problems, fits, strict=True)
    ]


def _fit(job: Job[Problem], run: Dispatcher[Problem]) -> FitRecord:
    problem, smaller = job.problem, _smaller(job, run.earlier)
    hints = [np.array([p.position(x.values[p.name]) for p in problem.space.free]) for x in smaller]
    found = search(problem, run, hints)
    fit = record_of(problem, job.key, *best_scored(job, run, found, score), found)
    for sse, values in smaller[:1]:
        if sse < fit.sse and isinstance(scored := run.last(partial(score, values)), Score):
            fit = min(fit, record_of(problem, job.key, values, scored, found), key=lambda fit: fit.sse)
    return fit


def _smaller(job: Job[Problem], fits: Sequence[FitRecord | FitError]) -> list[Smaller]:
    """The best first."""
    smaller = []
    for other, fit in zip(job.after, fits, strict=True):
        if isinstance(fit, FitRecord) and (values := embedded(job.problem, other.problem, fit.params)):
            smaller.append(Smaller(fit.sse, values))
    return sorted(smaller, key=lambda x: x.sse)


def best_scored(
    job: Job[P], run: Dispatcher[P], found: Search, scoring: Callable[[Mapping[str, float], P], S | str]
) -> tuple[dict[str, float], S]:
    """The best values at which scoring does not fail, and their score."""
    for point in list({id(x): x for x in (*found.starts, *found.others)}.values())[:TRIED]:
        values = job.problem.space.at(point.position)
        if not isinstance(scored := run.last(partial(scoring, values)), str):
            return values, scored
        # Among the many learners of the final score, one may diverge where none did in the search.
        found.failures[scored] += 1
        del found.starts[:1]
    cause = found.failures.most_common(1)[0][0] if found.failures else "the SSE is not finite"
    what = "Every evaluation" if found.failures.total() >= found.evaluations else "Scoring the best points"
    raise FitError(
        f"{what} of {job.label} failed: {cause}. Check the model, its bounds and any fixed values."
    )
