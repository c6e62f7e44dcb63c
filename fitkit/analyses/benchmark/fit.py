"""The fits of a benchmark. Each is searched for and scored as any fit to a group is."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fitkit.analyses.benchmark.grid import Grid
from fitkit.analyses.benchmark.problem import Shared
from fitkit.analyses.benchmark.record import Scored, SharedFit
from fitkit.analyses.group.fit import best_scored
from fitkit.analyses.group.searching.cautions import chance_cautions, search_cautions
from fitkit.analyses.group.searching.cost import work_in
from fitkit.analyses.group.searching.plan import SearchPlan
from fitkit.analyses.group.searching.scoring import score
from fitkit.analyses.group.searching.search import search
from fitkit.arrays import jackknife_error
from fitkit.errors import FitError, counted
from fitkit.options import Options
from fitkit.runs.workers import Dispatcher, Job, Workers
from fitkit.simulation.learners import measure_learners

log = logging.getLogger("fitkit")


def fit_grid(
    grid: Grid, shared: bool, options: Options, workers: Workers
) -> dict[tuple[str, str], SharedFit | FitError]:
    """The fit behind each cell that has one, by model and experiment. None depends on the other models."""
    problems = []
    for own in filter(None, map(grid.problems_of, grid.models)):
        problems += [Shared(own, options)] if shared else [Shared({x: y}, y.options) for x, y in own.items()]
    jobs = [
        replace(Job.of(x, x.key, SearchPlan.of(x).units + 1, "fits"), design=", ".join(x.problems))
        for x in problems
    ]

    def announce(due: Sequence[Job[Shared]], saved: Sequence[SharedFit]) -> None:
        sizes = counted(len(grid.models), "model"), counted(len(grid.experiments), "experiment")
        done = f", of which {len(saved):,} {'is' if len(saved) == 1 else 'are'} saved" * bool(saved)
        work = work_in([(job.problem, x) for job in due for x in job.problem.problems.values()])
        workers.announce(f"{' on '.join(sizes)}: {counted(len(jobs), 'fit')}{done}", work)

    def tell(fit: SharedFit) -> None:
        rmsd = np.sqrt(np.mean([x.rmsd**2 for x in fit.scores.values()]))
        where = next(iter(fit.scores)) if len(fit.scores) == 1 else f"{len(fit.scores)} experiments"
        log.info(f"{fit.model} on {where}: RMSD {rmsd:.3f} after {counted(fit.evaluations, 'evaluation')}")

    fits = workers.complete(jobs, _fit, SharedFit, announce, tell, _rehearse)
    return {(x.space.label, name): fit for x, fit in zip(problems, fits, strict=True) for name in x.problems}


def _rehearse(shared: Shared) -> None:
    """Run a few learners, which compiles all that searching and scoring need."""
    for problem in shared.problems.values():
        values, cohort = problem.space.values({}), problem.cohort(1, single=problem.costly)
        problem.misfit(1)(values)
        needs = problem.needs(problem.observed.people.parts, individuals=True)
        measure_learners(cohort, cohort.batches(), problem.space.agent(values), needs)


def _fit(job: Job[Shared], run: Dispatcher[Shared]) -> SharedFit:
    found = search(job.problem, run)
    values, scores = best_scored(job, run, found, _scores)
    return SharedFit(
        model=job.label, scores=scores, evaluations=found.evaluations, warnings=search_cautions(values, found)
    )


def _scores(values: Mapping[str, float], shared: Shared) -> dict[str, Scored] | str:
    scores = {}
    for name, problem in shared.problems.items():
        own = shared.values_in(name, values)
        if isinstance(scored := score(own, problem), str):
            return f"in {name}, {scored}"
        sse, jackknife = scored.weighted(problem.observed.weights)
        scores[name] = Scored(
            params=own,
            sse=sse,
            sse_se=jackknife_error(jackknife),
            rmsd=np.sqrt(sse / problem.observed.figures),
            cohorts=scored.cohorts,
            warnings=chance_cautions(problem, scored),
        )
    return scores
