"""A comparison's result in plain words, which claim no more than its numbers support."""

from collections.abc import Iterator, Sequence

import pandas as pd

from fitkit.comparison.tables import reweighted
from fitkit.errors import in_words
from fitkit.measures.parts import PARTS
from fitkit.records.fit import FitRecord
from fitkit.records.results import PEOPLE, ComparisonRecord, SamplingError
from fitkit.records.tables import fit_table

ALPHA = 0.05
REASONS = {
    "tie": "is tied with {} within Monte Carlo error",
    "uncertain": "leads {} by no more than sampling error",
    "unresolved": "has an unresolved lead over {}, smaller than the gap between starts of the search",
}


def finding(comparison: ComparisonRecord) -> str:
    fits = comparison.fits
    sentences = [
        *_ranking(comparison),
        *_prediction(fits, comparison.refits.get("held_out")),
        *_cautions(fits),
    ]
    if comparison.failed:
        sentences.append(f"{in_words(comparison.failed)} could not be fitted.")
    return " ".join(sentences)


def decimals(sse: float) -> int:
    """Enough for three significant digits."""
    return 2 + sum(sse < limit for limit in (10, 0.1, 0.01))


def _rounded(sse: float) -> str:
    return f"{sse:#.3g}" if sse < 99 else f"{sse:,.1f}"


def _named(fits: Sequence[FitRecord]) -> str:
    names = [f"{fit.model} ({_rounded(fit.sse)})" for fit in fits]
    return in_words(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} others"])


def _ranking(comparison: ComparisonRecord) -> Iterator[str]:
    fits, sampling = comparison.fits, comparison.sampling
    best, data = fits[0], fits[0].data
    kind = "simulated learners" if data.simulated else "people"
    whose = f"these {data.participants:,} {kind}" if (data.participants or 0) > 1 else "these data"
    what = f"the {in_words(PARTS[part].title for part in best.weights)} of {whose}"
    if len(fits) == 1:
        yield f"{best.model} fits {what} with an SSE of {_rounded(best.sse)};"
        yield "there is no rival to rank it against."
        return

    verdicts = {fit.model: gap.verdict for fit, gap in zip(fits, comparison.gaps, strict=True)}
    groups = {x: [fit for fit in fits if verdicts[fit.model] == x] for x in (*REASONS, "worse")}
    leaders = reweighted(fits).query("rank == 1 and not weights.str.endswith('alone')")
    usurpers = leaders[leaders["model"] != best.model]
    assumed = isinstance(sampling, SamplingError) and sampling.source != "people"
    basis = f", if people differ no more than {best.model}'s learners" * assumed
    if len(groups["worse"]) == len(fits) - 1:
        yield (
            f"Of {len(fits)} models, {best.model} comes closest to {what}"
            f"{' under the chosen weights' * bool(len(usurpers))}, with an SSE of {_rounded(best.sse)} "
            f"against {_rounded(fits[1].sse)} for {'the next, ' * (len(fits) > 2)}{fits[1].model}."
        )
        if isinstance(sampling, SamplingError):
            yield f"That lead is beyond sampling error{basis}."
    else:
        clauses = [reason.format(_named(groups[x])) for x, reason in REASONS.items() if groups[x]]
        yield f"Of {len(fits)} models, no single one is clearly closest to {what}."
        yield f"The lowest SSE is {_rounded(best.sse)} for {best.model}, which {' and '.join(clauses)}."
        if groups["worse"]:
            yield f"It fits better than {_named(groups['worse'])}{basis}."
    if sampling and isinstance(sampling, str):
        yield f"Another sample might rank them otherwise: sampling error is unknown, because {sampling}."
    if len(usurpers):
        yield f"With one part's weight doubled or halved, {in_words(usurpers['model'].unique())} can lead."


def _prediction(fits: Sequence[FitRecord], held_out: pd.DataFrame | None) -> Iterator[str]:
    if held_out is not None and len(fits) > 1:
        for row in held_out[held_out["rank"] == 1].to_dict("records"):
            what = "held-out people" if row["held_out"] == PEOPLE else f"the held-out {row['held_out']}"
            opening = "{} also has" if row["model"] == fits[0].model else "But {} has"
            yield f"{opening.format(row['model'])} the lowest SSE in predicting {what}."


def _cautions(fits: Sequence[FitRecord]) -> Iterator[str]:
    best, even = fits[0], "Even " * (len(fits) > 1)
    if best.near_chance:
        yield f"{even}{best.model} fits the error curves little or no better than guessing."
    elif "p_holm" in (table := fit_table("individuals", best)) and (
        missed := (table["p_holm"] < ALPHA).sum()
    ):
        yield f"{even}{best.model} departs from {missed} of the {len(table)} per-person distributions."
    if cut := [fit.model for fit in fits if fit.cut_short]:
        whom = "" if len(cut) == len(fits) else f" for {in_words(cut)}"
        yield f"The search{whom} was cut short, so this may change."
