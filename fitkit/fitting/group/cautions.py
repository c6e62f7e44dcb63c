"""What a reader of a fit should be warned about. Each kind of doubt is one warning."""

from collections.abc import Mapping

from fitkit.errors import counted, listed
from fitkit.fitting.group.problem import Problem
from fitkit.fitting.group.scoring import Score
from fitkit.fitting.group.search import Search
from fitkit.fitting.space import at_bound

CHANCE = 0.75  # of the SSE of guessing


def near_chance(problem: Problem, score: Score) -> bool:
    return score.sse["error"] >= CHANCE * problem.observed.chance > 0


def fit_cautions(problem: Problem, values: Mapping[str, float], score: Score, found: Search) -> list[str]:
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
            f"exist. Without --budget the search makes at least {plan.usual_budget:,}."
        )
    if found.doubt:
        advice = f"Try --budget {2 * max(plan.budget, plan.usual_budget)}"
        warnings.append(
            f"The search ended without agreement: its best starts have SSEs of "
            f"{listed((f'{x.sse:.3g}' for x in found.starts), 4)}, so a better fit may exist. {advice}."
        )
    ends = [
        f"{p.name} = {values[p.name]:.3g} (range {p.low:g} to {p.high:g})"
        for p in problem.space.free
        # No other bounds could help where the theory itself ends.
        if p.low <= values[p.name] <= p.high
        and at_bound(p, values[p.name])
        and p.at(round(p.position(values[p.name]))) not in (p.domain or ())
    ]
    if ends:
        warnings.append(
            f"At or near a bound: {listed(ends)}. Do not read such a value as an estimate, or try other "
            "--bounds."
        )
    if neutral := [p.name for p in problem.space.free if not p.low <= values[p.name] <= p.high]:
        warnings.append(
            f"Freeing {listed(neutral)} did not help: its best fit is that of a model that it contains."
        )
    if found.failures:
        warnings.append(
            f"{found.failures.total():,} of {counted(found.evaluations, 'evaluation')} failed and were left "
            f"out (most often, {found.failures.most_common(1)[0][0]})."
        )
    return warnings
