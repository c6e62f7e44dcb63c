"""How long a benchmark will take.

Timing every pair would mean compiling for every design before anything could be said. So each model is timed
on one experiment of middling size, and the others are taken to cost in proportion to their trials.
"""

import timeit
from collections.abc import Sequence
from functools import partial

from fitkit.analyses.benchmark.problem import Shared
from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.searching.cost import evaluations
from fitkit.runs.progress import duration

COMPILING = 2  # seconds at most for each further design, where the first had to be compiled


def time_for(fits: Sequence[Shared], jobs: int | None) -> str:
    work = 0.0
    for label in dict.fromkeys(x.space.label for x in fits):
        own = [(x, problem) for x in fits if x.space.label == label for problem in x.problems.values()]
        timed = sorted((problem for _, problem in own), key=_trials)[len(own) // 2]
        evaluate = partial(timed.misfit(timed.options.learners), timed.space.values({}))
        first, *later = timeit.repeat(evaluate, number=1, repeat=3)
        work += min(later) * sum(evaluations(x) * _trials(problem) for x, problem in own) / _trials(timed)
        work += min(first, COMPILING) * len(own)
    return duration(work, jobs)


def _trials(problem: Problem) -> float:
    """Those that one evaluation runs."""
    experiment = problem.observed.experiment
    data = experiment.dataset
    each = len(experiment.given_row) / len(data.condition)
    return each * max(len(data.condition), problem.options.learners * len(data.conditions))
