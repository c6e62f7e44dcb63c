"""How long some fits will take, from timing one evaluation of each model."""

import timeit
from collections.abc import Sequence
from functools import partial

from fitkit.analyses.group.problem import Problem, Searchable
from fitkit.analyses.group.searching.scoring import REPLICATES, cohort_size
from fitkit.analyses.group.searching.search import FEWEST_LEARNERS, SearchPlan
from fitkit.runs.progress import duration

SETTING_UP = 4  # what it costs to make and run a fresh cohort, in evaluations of it
OVERHEAD = 2  # searches favour slow parameters, and small cohorts waste time


def time_for_groups(problems: Sequence[Problem]) -> str:
    each: dict[str, float] = {}
    for problem in problems:
        if problem.space.label not in each:
            evaluate = partial(problem.misfit(problem.options.learners), problem.space.values({}))
            each[problem.space.label] = min(timeit.repeat(evaluate, number=1, repeat=3))  # one may compile
    return duration(sum(each[x.space.label] * evaluations(x) for x in problems), problems[0].options.jobs)


def evaluations(problem: Searchable) -> float:
    """The cost of a fit, counted in evaluations of a cohort of --learners."""
    plan, size = SearchPlan.of(problem), len(problem.space.free)
    racing = FEWEST_LEARNERS * plan.screened + sum(stage.cost(size) * stage.learners for stage in plan.stages)
    scoring = SETTING_UP * REPLICATES * cohort_size(problem) / problem.options.learners
    return OVERHEAD * (plan.budget if plan.starts else racing) + scoring
