"""A comparison's result in plain words, which claim no more than its numbers support."""

from collections.abc import Iterator, Sequence

import pandas as pd

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import fit_table
from fitkit.analyses.group.record import PEOPLE, ComparisonRecord
from fitkit.analyses.group.tables import reweighted, robustness
from fitkit.data.ordering import ONLY_CONDITION
from fitkit.errors import in_words, some
from fitkit.fitting.verdict import ALPHA
from fitkit.measures.parts import PARTS

REASONS = {
    "tie": "is tied with {} within Monte Carlo error",
    "uncertain": "leads {} by no more than sampling error",
    "unresolved": "has an unresolved lead over {}, which a longer search might close",
}


def finding(comparison: ComparisonRecord) -> str:
    fits = comparison.best_first
    sentences = [
        *_ranking(comparison),
        *_survival(comparison),
        *_prediction(fits, comparison.refits.get("held_out")),
    ]
    sentences += [
        *_adequacy(comparison),
        *_cautions(fits, bool(comparison.standings) and "individuals" in fits[0].weights),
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
    return some([f"{fit.model} ({_rounded(fit.expected_sse)})" for fit in fits])


def _ranking(comparison: ComparisonRecord) -> Iterator[str]:
    fits, sampling, priced = comparison.best_first, comparison.sampling, bool(comparison.standings)
    best, data, source = fits[0], fits[0].data, "" if isinstance(sampling, str) else sampling.source
    kind = "simulated learners" if data.simulated else "people"
    whose = f"these {data.participants:,} {kind}" if (data.participants or 0) > 1 else "these data"
    what = f"the {in_words(PARTS[part].title for part in best.weights)} of {whose}"
    score, lowest = "expected SSE" if priced else "SSE", _rounded(best.expected_sse)
    groups = {
        x: [fit for fit, row in zip(fits, comparison.ranking, strict=True) if row.verdict == x]
        for x in (*REASONS, "worse")
    }
    basis = f", if people differ no more than {best.model}'s learners" * (source == "model")
    if len(fits) == 1:
        yield f"{best.model} fits {what} with an SSE of {_rounded(best.sse)};"
        yield "there is no rival to rank it against."
    elif why := comparison.no_intervals:
        yield f"Of {len(fits)} models, {best.model} has the lowest {score} on {what}:"
        yield f"{lowest}, against {_rounded(fits[1].expected_sse)} for {fits[1].model}."
        yield f"Another sample might rank them otherwise: sampling error is unknown, because {why}."
    elif len(groups["worse"]) == len(fits) - 1:
        yield f"Of {len(fits)} models, {best.model} comes closest to {what}, with an {score} of {lowest}"
        yield f"against {_rounded(fits[1].expected_sse)} for {'the next, ' * (len(fits) > 2)}{fits[1].model}."
        yield f"That lead is beyond sampling error{basis}."
    else:
        clauses = [reason.format(_named(groups[x])) for x, reason in REASONS.items() if groups[x]]
        yield f"Of {len(fits)} models, no single one is clearly closest to {what}."
        yield f"The lowest {score} is {lowest} for {best.model}, which {' and '.join(clauses)}."
        if groups["worse"]:
            yield f"It fits better than {_named(groups['worse'])}{basis}."
    if priced and len(fits) > 1:
        rival = f"; by SSE alone, {comparison.fits[0].model} would lead" * (best is not comparison.fits[0])
        yield f"Expected SSE is the misfit plus the price of a model's flexibility{rival}."
    if source == "approximation" and not comparison.no_intervals:
        yield "Sampling error is approximate, because the data are a table of means."


def upsets(comparison: ComparisonRecord) -> list[tuple[str, str]]:
    """Each other model that leads after some change of weights or conditions, with that change."""
    if (table := robustness(comparison)).empty:
        return []
    leaders = table[(table["rank"] == 1) & (table["model"] != comparison.ranking[0].model)]
    return [(x["model"], x["change"]) for x in leaders.to_dict("records") if x["change"] != "as fitted"]


def changes_tried(comparison: ComparisonRecord) -> list[str]:
    if (cells := comparison.refits.get("misfit")) is None:
        return []
    ways = {"part": "any part's weight is doubled or halved", "condition": "any one condition is left out"}
    return [way for column, way in ways.items() if cells[column].nunique() > 1]


def missed_parts(comparison: ComparisonRecord) -> list[str]:
    """The parts in which the best model is beyond sampling error, each with its conditions."""
    if (cells := comparison.refits.get("misfit")) is None:
        return []
    misses = cells[cells["beyond"] & (cells["model"] == comparison.ranking[0].model)]
    named = comparison.fits[0].labels.conditions != [ONLY_CONDITION]
    return [
        f"the {PARTS[str(part)].title}" + f" of {some(list(own['condition']))}" * named
        for part, own in misses.groupby("part", sort=False)
    ]


def missed_distributions(fit: FitRecord) -> tuple[int, int]:
    """How many of the per-person distributions a model departs from, and of how many."""
    table = fit_table("individuals", fit)
    return int((table["p_holm"] < ALPHA).sum()) if "p_holm" in table else 0, len(table)


def _survival(comparison: ComparisonRecord) -> Iterator[str]:
    best = comparison.ranking[0].model
    if "misfit" not in comparison.refits:  # there is no price, so the plain SSE is reweighted
        leaders = reweighted(comparison.fits).query("rank == 1 and not weights.str.endswith('alone')")
        if others := [x for x in leaders["model"].unique() if x != best]:
            yield f"With one part's weight doubled or halved, {in_words(others)} can lead."
    elif changes := upsets(comparison):
        yield f"The winner can change: {some([f'{model} leads {change}' for model, change in changes])}."
    elif len(comparison.fits) > 1 and (tried := changes_tried(comparison)):
        yield f"{best} stays first if {', or if '.join(tried)}."


def _adequacy(comparison: ComparisonRecord) -> Iterator[str]:
    best, ranking = comparison.ranking[0], comparison.ranking
    if adequate := [row.model for row in ranking if row.adequate]:
        verb = "is" if len(adequate) == 1 else "are"
        only = "Only " * (len(adequate) < len(ranking))
        yield f"{only}{some(adequate)} {verb} within sampling error of the data."
    if best.adequate is False:
        where = missed_parts(comparison)
        opening = f"{best.model} is not within sampling error of the data"
        if len(ranking) > 1 and not adequate:
            opening = "No model is within sampling error of the data, so even the best is not a good fit"
        yield opening + (f": it misses {'; '.join(where)}." if where else ".")


def _prediction(fits: Sequence[FitRecord], held_out: pd.DataFrame | None) -> Iterator[str]:
    if held_out is not None and len(fits) > 1:
        for row in held_out[held_out["rank"] == 1].to_dict("records"):
            what = "held-out people" if row["held_out"] == PEOPLE else f"the held-out {row['held_out']}"
            opening = "{} also has" if row["model"] == fits[0].model else "But {} has"
            yield f"{opening.format(row['model'])} the lowest SSE in predicting {what}."


def _cautions(fits: Sequence[FitRecord], judged: bool) -> Iterator[str]:
    """`judged` says that the test of adequacy has covered the individual differences already."""
    best, even = fits[0], "Even " * (len(fits) > 1)
    if best.near_chance:
        yield f"{even}{best.model} fits the answers little or no better than guessing."
    elif not judged and (missed := missed_distributions(best))[0]:
        yield f"{even}{best.model} departs from {missed[0]} of the {missed[1]} per-person distributions."
    if cut := [fit.model for fit in fits if fit.cut_short]:
        whom = "" if len(cut) == len(fits) else f" for {in_words(cut)}"
        yield f"The search{whom} was cut short, so this may change."
    elif unsure := [fit.model for fit in fits if fit.search_doubt]:
        yield f"The search for {in_words(unsure)} ended without agreement, which the intervals allow for."
