"""Fits to single people: search, score, and predict any blocks that were held out."""

from collections.abc import Mapping, Sequence

import numpy as np

from fitkit.analyses.subjects.scoring import EFFORTS, Score, loglik_of_last, score
from fitkit.analyses.subjects.search import likeliest_position, work_for
from fitkit.arrays import Array
from fitkit.errors import FATAL, FitError, counted
from fitkit.likelihood.problem import PersonProblem
from fitkit.likelihood.regressors import expected_of
from fitkit.likelihood.storing import Storing
from fitkit.runs.record import Numbers
from fitkit.runs.workers import Job, Workers
from fitkit.simulation.failures import describe


class PersonFit(Score):
    params: dict[str, float]
    redundant: int = 0  # how many free parameters can do nothing that the others cannot, where that is known
    gaze: list[Numbers] | None = None  # for each task, the shares of viewing to expect, if that was fitted
    held_out: tuple[float, float] | None = None  # log likelihoods of the last blocks: choices, viewing


def fit_people(
    problems: Sequence[PersonProblem], workers: Workers
) -> dict[PersonProblem, PersonFit | FitError]:
    """The fits of those who gave any answers."""

    def announce(due: list[Job[PersonProblem]], saved: list[PersonFit]) -> None:
        by_model: dict[str, list[PersonProblem]] = {}
        for job in due:
            by_model.setdefault(job.label, []).append(job.problem)
        work = (work_for(people[len(people) // 2], len(people)) for people in by_model.values())
        if due:
            workers.announce(f"Making {counted(len(due), 'fit')} to single people", work)

    jobs = [Job.of(x, x.key, units=1, folder="subjects") for x in problems if x.person.answers]
    fits = workers.complete(jobs, lambda job, run: run.last(fit_person), PersonFit, announce)
    return {job.problem: fit for job, fit in zip(jobs, fits, strict=True)}


def fit_person(problem: PersonProblem) -> PersonFit:
    """An error in the model fails this person's fit alone."""
    try:
        values = problem.space.at(likeliest_position(problem))
        fit = PersonFit(
            **dict(score(problem, values)),
            params=values,
            redundant=Storing(problem).redundant if Storing.suits(problem) else 0,
            gaze=_expected_gaze(problem, values) if problem.viewing else None,
            held_out=_held_out(problem),
        )
    except FATAL:
        raise
    except Exception as error:
        raise FitError(describe(error)) from None
    if not np.isfinite(fit.loglik).all():
        raise FitError("the data were impossible at every try")
    return fit


def _expected_gaze(problem: PersonProblem, values: Mapping[str, float]) -> list[Array]:
    shares = []
    for condition, task in enumerate(problem.person.tasks):
        learners = problem.learners_at(values, condition, EFFORTS[0] * problem.options.learners)
        expected = expected_of(problem.space, learners, task, viewing=True, weighed=True)
        shares.append(np.round(np.asarray(expected.gaze), 6))
    return shares


def _held_out(problem: PersonProblem) -> tuple[float, float] | None:
    """How well a fit to the earlier blocks predicts the last ones, if both have answers."""
    blocks = problem.options.holdout_blocks
    if not blocks:
        return None
    earlier = problem.without_last(blocks)
    if not 0 < earlier.person.answers < problem.person.answers:
        return None
    return loglik_of_last(problem, problem.space.at(likeliest_position(earlier)), blocks)
