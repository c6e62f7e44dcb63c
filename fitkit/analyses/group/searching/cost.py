"""The work in some fits to groups.

Timing every fit would mean compiling for every design before anything could be said. So each model is timed
on one experiment of middling size, and the others are taken to cost in proportion to their trials.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from fitkit.analyses.group.problem import Problem, Searchable
from fitkit.analyses.group.searching.plan import SearchPlan
from fitkit.analyses.group.searching.scoring import REPLICATES, cohort_size
from fitkit.runs.timing import Work

SETTING_UP = 4  # what it costs to make and run a fresh cohort, in evaluations of it
OVERHEAD = 2  # searches favour slow parameters, and small cohorts waste time


def work_in(fits: Sequence[tuple[Searchable, Problem]]) -> Iterator[Work]:
    """Each search comes once for each problem that it spans."""
    for label in dict.fromkeys(search.space.label for search, _ in fits):
        own = [(search, problem) for search, problem in fits if search.space.label == label]
        timed = sorted((problem for _, problem in own), key=_trials)[len(own) // 2]
        evaluate = partial(timed.misfit(timed.options.learners), timed.space.values({}))
        trials = sum(_evaluations(search) * _trials(problem) for search, problem in own)
        designs = {problem.observed.experiment.design for _, problem in own}
        yield Work(evaluate, trials / _trials(timed), len(designs) - 1)


def _evaluations(problem: Searchable) -> float:
    """The cost of a fit, counted in evaluations of a cohort of --learners."""
    plan, size = SearchPlan.of(problem), len(problem.space.free)
    racing = plan.race.fewest * plan.screened + sum(
        stage.evaluations(size) * stage.learners for stage in plan.first_race
    )
    scoring = SETTING_UP * REPLICATES * cohort_size(problem) / problem.options.learners
    return OVERHEAD * (plan.budget if plan.starts else racing) + scoring


def _trials(problem: Problem) -> float:
    """Those that one evaluation runs."""
    experiment = problem.observed.experiment
    data = experiment.dataset
    each = len(experiment.given_row) / len(data.condition)
    return each * max(len(data.condition), problem.options.learners * len(data.conditions))
