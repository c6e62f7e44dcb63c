"""How long some fits will take, from timing one evaluation of each model."""

import timeit
from collections.abc import Sequence
from functools import partial

from joblib import cpu_count

from fitkit.fitting.problem import Misfit, Problem
from fitkit.fitting.scoring import REPLICATES, cohort_size
from fitkit.fitting.search.evolution import BROOD
from fitkit.fitting.starts import SCREENING_LEARNERS, Plan
from fitkit.fitting.subjects.case import Case
from fitkit.fitting.subjects.estimate import heats_of
from fitkit.options import Options

SETTING_UP = 4  # what it costs to make and run a fresh cohort, in evaluations of it
OVERHEAD = 2  # searches favour slow parameters, and small cohorts waste time


def estimate(problems: Sequence[Problem]) -> str:
    each: dict[str, float] = {}
    for problem in problems:
        if problem.space.label not in each:
            evaluate = partial(Misfit(problem, problem.options.learners), problem.space.values({}))
            each[problem.space.label] = min(
                timeit.repeat(evaluate, number=1, repeat=3)
            )  # the first may compile
    return _duration(sum(each[x.space.label] * _evaluations(x) for x in problems), problems[0].options)


def estimate_cases(cases: Sequence[Case], people: int) -> str:
    """For so many people like the one that each of these cases fits."""
    seconds = 0.0
    for case in cases:
        points = case.rng("cost").random((4 * BROOD, len(case.space.free)))
        once = min(timeit.repeat(partial(case.loglik, points, case.options.learners), number=1, repeat=2))
        calls = sum(heat.runs * heat.generations * heat.particles for heat in heats_of(case)) / 4
        seconds += once * calls * (1 + 2 * case.options.hierarchical)
    return _duration(people * seconds, cases[0].options)


def _duration(work: float, options: Options) -> str:
    seconds = work / (options.jobs or cpu_count())
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


def _evaluations(problem: Problem) -> float:
    """In those of a cohort of --learners."""
    plan, size = Plan.of(problem), len(problem.space.free)
    racing = SCREENING_LEARNERS * plan.screened + sum(heat.cost(size) * heat.learners for heat in plan.heats)
    scoring = SETTING_UP * REPLICATES * cohort_size(problem) / problem.options.learners
    return OVERHEAD * (plan.budget if plan.starts else racing) + scoring
