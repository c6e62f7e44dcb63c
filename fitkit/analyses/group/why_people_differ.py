"""Why people differ, in words: what a model puts it down to, and whether it needs a mechanism of its own."""

from collections.abc import Iterator
from math import ceil, floor

import numpy as np

from fitkit.analyses.group.record import SLIGHT, ComparisonRecord
from fitkit.errors import in_words, some
from fitkit.measures.names import AxisNames
from fitkit.report.names import Names
from fitkit.report.opening import Worry
from fitkit.report.wording import number

IN_WORDS = {"pace": "pace", "habit": "habits", "mechanism": "a mechanism", "chance": "chance"}
WIDEST = 0.5  # a range of shares that is wider than this tells nothing


def of_mechanism(comparison: ComparisonRecord) -> str:
    if comparison.mechanism_needed is None:
        return ""
    has_habits = comparison.fits[0].params.keys() & {"view_habit", "key_habit"}
    ordinary = "pace and habit" if has_habits else "pace"
    if not comparison.mechanism_needed:
        return f"No added randomness clearly improves on ordinary differences in {ordinary}."
    return f"Differences in {ordinary} are not enough: these models need randomness of their own."


def of_causes(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    """A sentence on each measure, and then the mechanisms by name."""
    ranges = comparison.cause_ranges.query(f"high >= {SLIGHT}")
    for measure, own in ranges.groupby("measure", sort=False):
        told, untold = [], []
        for x in own.to_dict("records"):
            if x["high"] - x["low"] > WIDEST:
                untold.append(IN_WORDS[x["cause"]])
            else:
                ends = dict.fromkeys([f"{floor(100 * x['low'])}", f"{ceil(100 * x['high'])}"])
                told.append(f"{' to '.join(ends)}% from {IN_WORDS[x['cause']]}")
        clauses = [in_words(told).replace(" from", " comes from", 1)] if told else []
        if untold:
            clauses.append(f"the data do not tell how much comes from {in_words(untold, 'or')}")
        yield f"Of the spread in {_covered(str(measure), comparison.fits[0].labels)}, {'; '.join(clauses)}."
    mechanisms = [
        f"{names[x].mechanism or 'its own randomness'} in {names[x].short}"
        for x in sorted(fit.model for fit in comparison.contenders)
        if x not in comparison.without_mechanism
    ]
    if mechanisms and "mechanism" in ranges["cause"].array:
        yield f"The mechanism is {in_words(mechanisms)}."


def _covered(measure: str, labels: AxisNames) -> str:
    if measure != "viewing ratios":
        what = {"errors": "mean errors", "late viewing": "late viewing of each dimension"}.get(
            measure, measure
        )
        return f"{what}, over all conditions" if labels.conditions[1:] else what
    pairs = [
        f"{labels.dimensions[a]} rather than {labels.dimensions[b]}"
        + (f" in {some([labels.conditions[c] for c in conditions])}" if labels.conditions[1:] else "")
        for a, b, conditions in labels.pairs
    ]
    return f"viewing {some(pairs)}"


def of_coupling(comparison: ComparisonRecord, names: Names) -> str:
    """The people's beside the best model's, as means over the conditions."""
    best = comparison.best_first[0]
    if "coupling" not in best.parts:
        return ""
    known = np.isfinite(best.people.parts["coupling"])
    people, learners = (x.parts["coupling"][known].mean() for x in (best.people, best.learners))
    error = ""
    if "coupling" in best.people.se:
        error = (
            f" (standard error {number(np.linalg.norm(best.people.se['coupling'][known]) / known.sum(), 2)})"
        )
    over = "Averaged over the conditions, the" if known.sum() > 1 else "The"
    return (
        f"{over} coupling of choices to viewing is {number(people, 2)} in the data{error}, and "
        f"{number(learners, 2)} in {names[best.model].full}."
    )


def unfairness(comparison: ComparisonRecord, names: Names) -> Iterator[Worry]:
    """What keeps a comparison from being a fair test of why people differ."""
    fits = comparison.best_first
    if "individuals" not in fits[0].weights:
        return
    if fits[0].options.alike:
        if len(fits) == 1:
            return
        what = (
            "The ordinary differences between people were left out, so any randomness gets the "
            "credit for how people differ."
        )
        yield Worry(what, "For a fair test, run it again without --alike.", "individuals")
        return
    without_pace = [
        names[fit.model].full
        for fit in fits
        if not fit.about.pace and not any(name.endswith("_spread") for name in fit.params)
    ]
    if without_pace:
        what = (
            f"No parameter is named as the pace of {some(without_pace)}, whose learners all learn at one "
            "speed."
        )
        yield Worry(what, "That may count against it. A model of your own can name its pace.", "why")
