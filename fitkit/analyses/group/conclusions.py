"""The sentence with which each of a comparison's further sections begins. Each is of the closest model."""

from collections.abc import Iterator

import pandas as pd

from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.fit_tables import fit_table
from fitkit.analyses.group.misfit import upsets
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.errors import counted, in_words
from fitkit.measures.names import AxisNames
from fitkit.measures.parts import PARTS
from fitkit.report.names import Name, Names, people_of
from fitkit.report.wording import number, percent


def of_ranking(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    best, closest = comparison.standings[0].model, comparison.fits[0].model
    if comparison.undecided:
        yield f"In this sample, {names[best].full} comes closest."
    if closest != best:
        yield f"Each model pays for its flexibility; by misfit alone, {names[closest].full} would lead."
    if changes := upsets(comparison):
        (model, change), *more = changes
        others = f", and so on for {counted(len(more), 'other change')}" if more else ""
        yield f"The order can change: {names[model].full} leads {change}{others}."


def of_curves(comparison: ComparisonRecord, name: Name) -> str:
    best = comparison.best_first[0]
    gaps = [f"{number(best.rmsd[part], 2)} on the {PARTS[part].title}" for part in best.weights]
    return f"The typical gap between {name.full} and the data is {in_words(gaps)}."


def of_estimates(comparison: ComparisonRecord, name: Name) -> str:
    free = [
        x
        for x in estimates_of(comparison.best_first[0], comparison.refits.get("parameter_intervals"))
        if x.free
    ]
    if not free:
        return f"{name.opening} had no free parameters."
    fitted = f"the {counted(len(free), 'fitted parameter')} of {name.full}"
    if undetermined := sum(x.untrusted for x in free):
        return f"These data do not pin down {undetermined} of {fitted}."
    if all(x.interval for x in free):
        return f"These data pin down {fitted}."
    return f"We do not know how well these data pin down {fitted}."


def of_test(comparison: ComparisonRecord, names: Names) -> str:
    """The measure of the test on which people differ most, beside the closest model and the farthest."""
    fits = comparison.best_first
    table = fit_table("individuals", fits[0]) if "individuals" in fits[0].parts else pd.DataFrame()
    if table.empty or (rows := table[table["statistic"].str.startswith("test_")].dropna(subset="sd")).empty:
        return ""
    widest = rows.index[int(rows["sd"].argmax())]
    condition, statistic, sd = table[["condition", "statistic", "sd"]].iloc[widest]
    title = fits[0].labels.titles[statistic].removesuffix(" at test")
    where = f" in {condition}" if len(fits[0].labels.conditions) > 1 else ""
    sds = (
        f"{number(fit_table('individuals', fit)['sd_model'][widest], 2)} in {names[fit.model].full}"
        for fit in [fits[0], *fits[1:][-1:]]
    )
    return (
        f"At test, the {people_of(fits[0].data)} differ most in {title[0].lower() + title[1:]}{where}. "
        f"Its SD is {number(sd, 2)} between them, against {in_words(sds)}."
    )


def of_suddenness(comparison: ComparisonRecord, name: Name) -> str:
    best = comparison.best_first[0]
    table = fit_table("backward", best)
    before = table[table["offset"] == -1].dropna(subset=["error", "error_model"])
    if before.empty:
        return ""
    return (
        f"In the block before their last error, the {people_of(best.data)} got "
        f"{percent(before['error'].mean())} of their answers wrong, and the learners of {name.full} "
        f"{percent(before['error_model'].mean())}."
    )


def of_residuals(lags: pd.DataFrame | None, model: str, name: Name) -> str:
    if lags is None or (own := lags[lags["model"] == model]).empty:
        return (
            "These curves are too short, or vary too little, to correlate one block’s residual with the next."
        )
    return (
        f"For {name.full}, one block’s gap from the data correlates with the next by "
        f"{number(own['autocorrelation'].median(), 2)}, at the median over the curves."
    )


def of_roles(labels: AxisNames) -> str:
    """Which dimensions tell nothing of the category, where their names do not say so."""
    places: dict[str, list[str]] = {}
    for condition, names in labels.irrelevant.items():
        if names and not all("relevant" in x for x in names):
            places.setdefault(in_words(names), []).append(condition)
    several = len(labels.conditions) > 1
    each = [f"{names} in {in_words(where)}" if several else names for names, where in places.items()]
    return f"The category does not depend on {', nor on '.join(each)}." if each else ""
