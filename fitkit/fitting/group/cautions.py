"""What a reader of a fit should be warned about. Each kind of doubt is one warning."""

import math
from collections.abc import Mapping

from fitkit.errors import counted, listed
from fitkit.fitting.group.problem import Problem
from fitkit.fitting.group.scoring import REPLICATES, Score, cohort_size
from fitkit.fitting.group.search import Search, judging_learners
from fitkit.fitting.space import at_bound

AGREEMENT = 0.02  # of the best SSE
CHANCE = 0.75  # of the SSE of guessing


def agreeing(problem: Problem, found: Search, sse_se: float) -> int:
    """How many starts ended as low as the best, within 2% or two Monte Carlo errors of a difference."""
    best = min((point.sse for point in found.starts), default=0)
    noise = sse_se * math.sqrt(2 * REPLICATES * cohort_size(problem) / judging_learners(problem))
    return sum(point.sse <= best + max(AGREEMENT * best, 2 * noise, 1e-6) for point in found.starts)


def near_chance(problem: Problem, score: Score) -> bool:
    return score.sse["error"] >= CHANCE * problem.observed.chance


def fit_cautions(
    problem: Problem, values: Mapping[str, float], score: Score, found: Search, sse_se: float
) -> list[str]:
    warnings, plan, chance = [], found.plan, problem.observed.chance
    if near_chance(problem, score):
        warnings.append(
            f"The fit to the error curves is little or no better than chance: their SSE is "
            f"{score.sse['error']:.3g}, and guessing gives {chance:.3g}. Check the bounds and any fixed "
            "values."
        )
    if plan.cut_short:
        warnings.append(
            f"The budget ran out after {counted(found.evaluations, 'evaluation')}, so a better fit may "
            f"exist. Without --budget the search makes {plan.usual_budget:,}."
        )
    if len(found.starts) > 1 and agreeing(problem, found, sse_se) < 2:
        warnings.append(
            f"The starts disagree: they ended at SSEs of {listed(f'{x.sse:.3g}' for x in found.starts)}, so "
            f"a better fit may exist. Try --budget {2 * max(plan.budget, plan.usual_budget)}."
        )
    ends = [
        f"{p.name} = {values[p.name]:.3g} (range {p.low:g} to {p.high:g})"
        for p in problem.space.free
        if at_bound(p, values[p.name])
    ]
    if ends:
        warnings.append(
            f"At or near a bound: {listed(ends)}. Do not read such a value as an estimate, or try other "
            "--bounds."
        )
    if found.failures:
        warnings.append(
            f"{found.failures.total():,} of {counted(found.evaluations, 'evaluation')} failed and were left "
            f"out (most often, {found.failures.most_common(1)[0][0]})."
        )
    return warnings
