"""What a reader of a fit should be warned about. Each kind of trouble is one warning, with a remedy."""

from collections.abc import Mapping

from fitkit.analyses.group.problem import Problem
from fitkit.analyses.group.searching.scoring import Score
from fitkit.analyses.group.searching.search import Search
from fitkit.errors import counted, listed
from fitkit.fitting.space import at_bound
from fitkit.measures.parts import PARTS

CHANCE = 0.75  # of the SSE of guessing
# A share of the evaluations. A few fail in any search, whose ranges reach rates at which learners diverge.
MANY_FAILURES = 0.1


def chance_cautions(problem: Problem, score: Score) -> list[str]:
    """One at most, which is about a fitted part if it can be."""
    return [
        f"The fit to the {PARTS[part].title} is little or no better than chance: their SSE is "
        f"{score.sse[part]:.3g}, and guessing gives {guessing:.3g}. Check the bounds and any fixed values."
        for part, guessing in problem.observed.chance.items()
        if score.sse.get(part, 0) >= CHANCE * guessing > 0
    ][-1:]


def search_cautions(values: Mapping[str, float], found: Search) -> list[str]:
    """In the order of `KINDS`."""
    warnings, plan, problem = [], found.plan, found.problem
    if plan.cut_short:
        warnings.append(
            f"The budget ran out after {counted(found.evaluations, 'evaluation')}, so a better fit may "
            f"exist. Run it again without --budget, for at least {plan.usual_budget:,}."
        )
    elif found.convergence_gap:
        warnings.append(
            f"The search ended without agreement: its best starts have SSEs of "
            f"{listed((f'{x.sse:.3g}' for x in found.starts), 4)}, so a better fit may exist. "
            f"Try --budget {2 * plan.budget}."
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
            f"Freeing {listed(neutral)} did not help: its best fit is that of a model that it contains. "
            "Prefer that simpler model."
        )
    if found.failures.total() > MANY_FAILURES * found.evaluations:
        warnings.append(
            f"{found.failures.total():,} of {counted(found.evaluations, 'evaluation')} failed and were left "
            f"out (most often, {found.failures.most_common(1)[0][0]}). Narrow the --bounds."
        )
    return warnings
