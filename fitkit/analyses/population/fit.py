"""From problems to fitted populations and their estimates, through the cache and the workers."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from fitkit.analyses.population.estimates import Estimates, estimates_from
from fitkit.analyses.population.evidence import evidence_of_all_data, evidence_of_choices
from fitkit.analyses.population.filters import UNITS, in_vectors
from fitkit.analyses.population.inference import answers
from fitkit.analyses.population.learners import Comparison, compared_with_people
from fitkit.analyses.population.particles.integral import integrate
from fitkit.analyses.population.particles.proposal import LikelihoodApproximation
from fitkit.analyses.population.posteriors import mean_places
from fitkit.analyses.population.problem import PopulationProblem
from fitkit.analyses.population.search import LARGEST, Peak, maximise, start_of
from fitkit.analyses.population.store import Point
from fitkit.errors import FitError, counted, in_words
from fitkit.runs.record import Numbers, Packed, Record
from fitkit.runs.timing import Work
from fitkit.runs.workers import Dispatcher, Job, Workers

USUAL_ROUNDS = 35  # of a fit, for the progress bar
FILTERS_A_FIT = 50  # what one person costs, in filters like the one that is timed


class PopulationFit(Record):
    peak: Peak
    rival: Point  # where the other search ended
    loglik: Numbers  # (2, people): each one's log marginal likelihood, and its Monte Carlo error
    choices: Numbers | None  # the same for the choices alone, if viewing was fitted too
    places: list[Packed]  # (tasks, parameters): each person's posterior mean places in the ranges
    comparison: Comparison | None


def fit_populations(
    problems: Sequence[PopulationProblem], workers: Workers, for_report: bool = True
) -> list[PopulationFit | FitError]:
    """A recovery study has no use for simulated learners, or for the likelihood of the choices alone."""

    def announce(due: list[Job[PopulationProblem]], saved: list[PopulationFit]) -> None:
        if due and for_report:
            people = counted(len(due[0].problem.people), "person", "people")
            what = f"Fitting {counted(len(due), 'model')} to a population of {people}"
            workers.announce(what, (work_in(job.problem) for job in due))

    folder = "population" if for_report else "cohorts"
    jobs = [Job.of(x, x.key, USUAL_ROUNDS * UNITS, folder) for x in problems]
    return workers.complete(jobs, partial(_fit, for_report), PopulationFit, announce)


def _fit(for_report: bool, job: Job[PopulationProblem], run: Dispatcher[PopulationProblem]) -> PopulationFit:
    peak, top, rival = maximise(run)
    exact = peak.vector.copy()
    exact[job.problem.distribution.shared_sds] = np.log(1e-6)  # as near 0 as can be divided by
    places, is_resampled = mean_places(top), any(len(x) > 1 for x in job.problem.stage_lengths)
    size = 2 * LARGEST if is_resampled else peak.size
    return PopulationFit(
        peak=peak,
        rival=rival,
        loglik=evidence_of_all_data(run, exact, top.store.rounds[0].adaptations, size),
        choices=evidence_of_choices(run, exact) if job.problem.viewing and for_report else None,
        places=places,
        comparison=run.last(partial(compared_with_people, peak.vector, places)) if for_report else None,
    )


def profile_populations(
    fits: Mapping[PopulationProblem, PopulationFit], workers: Workers, for_report: bool = True
) -> list[Estimates | FitError]:
    """A recovery study needs only the tests."""

    def announce(due: list[Job[PopulationProblem]], saved: list[Estimates]) -> None:
        if due and for_report:
            what = f"Finding what the data determine in {in_words(x.label for x in due)}"
            workers.announce(what, (work_in(job.problem) for job in due))

    def questions(x: PopulationProblem) -> int:
        return len(x.free) * (for_report + len(x.regressors.predictors)) + 2 * len(x.named)

    folder = "profiles" if for_report else "cohort-effects"
    jobs = [Job.of(x, x.key, UNITS + questions(x), folder) for x in fits]
    return workers.complete(jobs, partial(_profile, fits, for_report), Estimates, announce)


def _profile(
    fits: Mapping[PopulationProblem, PopulationFit],
    for_report: bool,
    job: Job[PopulationProblem],
    run: Dispatcher[PopulationProblem],
) -> Estimates:
    fit = fits[job.problem]
    return estimates_from(job.problem, fit.peak.vector, answers(run, fit.peak, fit.rival, for_report))


def work_in(problem: PopulationProblem, fits: float = 1) -> Work:
    """From one person's filter. A fit's profiles take about as long again."""
    roughness = (1 + 2 * problem.viewing) * (1 + 2 * problem.random)
    return Work(_one_filter, problem, fits * FILTERS_A_FIT * roughness * len(problem.people))


def _one_filter(problem: PopulationProblem) -> None:
    middle = int(np.argsort([x.person.answers for x in problem.people])[len(problem.people) // 2])
    person, prior = problem.people[middle], problem.distribution.priors(start_of(problem))[middle]
    prior = prior.with_luck(problem.luck * len(person.person.tasks))
    proposal = LikelihoodApproximation.flat(len(prior.sd)).proposal(prior)
    sizes = in_vectors(np.full(len(problem.stage_lengths[middle]), min(500 * problem.effort, person.room)))
    integrate(person, prior, proposal, sizes, person.rng(), dtype=person.quick_type)
