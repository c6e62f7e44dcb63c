"""Whether one fit is really lower than another, and how to say so."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from fitkit.fitting.result import Fit
from fitkit.fitting.scoring import standard_error

TIE = 3  # standard errors of the difference
PART_NAMES = {
    "error": "error curves",
    "viewing": "viewing curves",
    "individuals": "individual differences",
    "transfer": "test choices",
}


class Gap(NamedTuple):
    difference: float
    se: float
    verdict: Literal["best", "tie", "unresolved", "worse"]


def gap(best: Fit, other: Fit) -> Gap:
    """Two fits are scored on the same cohorts, so the Monte Carlo error of their difference is paired."""
    if other is best:
        return Gap(0, 0, "best")
    difference = other.sse - best.sse
    se = standard_error(np.subtract(other._record["jackknife"], best._record["jackknife"]))
    if difference <= max(TIE * se, 1e-9 * best.sse):
        return Gap(difference, se, "tie")
    return Gap(difference, se, "unresolved" if difference < max(spread(best), spread(other)) else "worse")


def spread(fit: Fit) -> float:
    """Between the two best starts."""
    starts: list[float] = fit._record["starts"]
    return starts[1] - starts[0] if len(starts) > 1 else 0


def joined(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _rounded(sse: float) -> str:
    return f"{sse:#.3g}" if sse < 99 else f"{sse:,.1f}"


def finding(fits: Sequence[Fit], failed: Sequence[str]) -> str:
    """The result in a sentence or two, for fits in rising order of SSE."""
    best, data = fits[0], fits[0]._record["data"]
    kind = "simulated learners" if data["simulated"] else "people"
    whose = f"these {data['participants']:,} {kind}" if (data["participants"] or 0) > 1 else "these data"
    what = f"the {joined([PART_NAMES[part] for part in best._record['weights']])} of {whose}"
    by_verdict = {
        x: [fit for fit in fits if gap(best, fit).verdict == x] for x in ("tie", "unresolved", "worse")
    }

    def named(some: Sequence[Fit]) -> str:
        return joined([f"{fit.model} ({_rounded(fit.sse)})" for fit in some])

    if len(fits) == 1:
        sentences = [
            f"{best.model} fits {what} with an SSE of {_rounded(best.sse)}; there is no rival to rank it "
            "against."
        ]
    elif len(by_verdict["worse"]) == len(fits) - 1:
        sentences = [
            f"Of {len(fits)} models, {best.model} comes closest to {what}, with an SSE of "
            f"{_rounded(best.sse)} against {_rounded(fits[1].sse)} for "
            f"{'the next, ' * (len(fits) > 2)}{fits[1].model}."
        ]
    else:
        reasons = {
            "tie": "is tied with {} within Monte Carlo error",
            "unresolved": "has an unresolved lead over {}, smaller than the gap between starts of the search",
        }
        clauses = [reason.format(named(by_verdict[x])) for x, reason in reasons.items() if by_verdict[x]]
        sentences = [
            f"Of {len(fits)} models, no single one is clearly closest to {what}.",
            f"The lowest SSE is {_rounded(best.sse)} for {best.model}, which {' and '.join(clauses)}.",
        ]
        if worse := by_verdict["worse"]:
            sentences.append(f"It fits better than {named(worse)}.")
    if best._record["near_chance"]:
        sentences.append(f"Even {best.model} fits the error curves little or no better than guessing.")
    if cut := [fit.model for fit in fits if fit._record["cut_short"]]:
        whom = "" if len(cut) == len(fits) else f" for {joined(cut)}"
        sentences.append(f"The search{whom} was cut short, so this may change.")
    if failed:
        sentences.append(f"{joined(failed)} could not be fitted.")
    return " ".join(sentences)
