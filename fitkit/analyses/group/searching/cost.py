"""The work in some fits to groups.

Timing every fit would mean compiling for every design before anything could be said. So each model is timed
on one experiment of middling size, and the others are taken to cost in proportion to their size.
"""

from collections.abc import Iterator, Sequence

from fitkit.analyses.group.problem import Problem, Searchable
from fitkit.analyses.group.searching.plan import SearchPlan
from fitkit.analyses.group.searching.scoring import REPLICATES, cohort_size
from fitkit.runs.timing import Work

OVERHEAD = 2_000_000  # the size that takes as long as an evaluation of nothing
AFTER_SEARCH = 1.5 * REPLICATES  # what scoring, slopes and causes cost, in cohorts of the scoring's size


def work_in(fits: Sequence[tuple[Searchable, Problem]]) -> Iterator[Work]:
    """Each search comes once for each problem that it spans."""
    for label in dict.fromkeys(search.space.label for search, _ in fits):
        own = [(search, problem) for search, problem in fits if search.space.label == label]
        timed = sorted((problem for _, problem in own), key=_size)[len(own) // 2]
        total = sum(_evaluations(search) * _size(problem) for search, problem in own)
        designs = {problem.observed.experiment.design for _, problem in own}
        yield Work(_evaluate, timed, total / _size(timed), len(designs) - 1)


def _learners(problem: Searchable) -> int:
    """A third of --learners, which is about what a search gives an evaluation."""
    return -(-problem.options.learners // 3)


def _evaluate(problem: Problem) -> None:
    """Making the cohort is timed too. It stands for the rest of a search, which favours slow parameters."""
    problem.misfit(_learners(problem))(problem.space.values({}))


def _evaluations(problem: Searchable) -> float:
    """The cost of a fit, counted in calls of `_evaluate`."""
    plan = SearchPlan.of(problem)
    searching = 3 * plan.budget if plan.starts else min(plan.budget, plan.usual_budget)
    return searching + AFTER_SEARCH * cohort_size(problem) / _learners(problem)


def _size(problem: Problem) -> float:
    """Of one evaluation, in which each trial visits every dimension of every stimulus."""
    experiment = problem.observed.experiment
    data = experiment.dataset
    each = len(experiment.given_row) / len(data.condition)
    trials = each * max(len(data.condition), _learners(problem) * len(data.conditions))
    return OVERHEAD + trials * data.stimuli.size
