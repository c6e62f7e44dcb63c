"""Why people differ, in words: what a model puts it down to, and whether it needs a mechanism of its own."""

from collections.abc import Iterator

import numpy as np

from fitkit.analyses.group.record import SLIGHT, ComparisonRecord
from fitkit.errors import in_words, some
from fitkit.report.names import Names, people_of
from fitkit.report.opening import Worry
from fitkit.report.wording import number

IN_WORDS = {
    "pace": "pace",
    "habit": "habits",
    "mechanism": "its own mechanism",
    "chance": "chance",
}


def of_mechanism(comparison: ComparisonRecord, names: Names) -> str:
    people, plain = people_of(comparison.fits[0].data), comparison.without_mechanism
    habits = {"view_habit": "habits of looking", "key_habit": "a liking for one key"}
    ordinary = in_words(["pace", *(words for x, words in habits.items() if x in comparison.fits[0].params)])
    if comparison.mechanism_needed is None:
        return ""
    if comparison.mechanism_needed:
        closely = (
            ", though it is a close call"
            if any(x.close for x in comparison.standings if x.model in plain)
            else ""
        )
        return (
            f"Among these models, a mechanism is needed to explain how {people} differ: with only "
            f"{ordinary}, {some([names[x].full for x in plain])} {'are' if plain[1:] else 'is'} "
            f"worse{closely}."
        )
    closest = next(x for x in comparison.standings if x.model in plain and x.verdict != "worse")
    how = "is the closest" if closest.verdict == "best" else "is not clearly worse"
    if closest.close:
        how += ", though it is a close call"
    return (
        f"These data do not show that a mechanism is needed to explain how {people} differ: with only "
        f"{ordinary}, {names[closest.model].full} {how}."
    )


def of_causes(comparison: ComparisonRecord, names: Names) -> Iterator[str]:
    """A sentence on each measure, for the best model."""
    best, causes = comparison.standings[0].model, comparison.causes
    for i, row in enumerate(causes[causes["model"] == best].to_dict("records")):
        shares = in_words(
            f"{row[cause]:.0%} from {words}" for cause, words in IN_WORDS.items() if row[cause] >= SLIGHT
        )
        start = "Of" if i else f"In {names[best].full}, of"
        yield (
            f"{start} the spread in {row['measure']} between learners, "
            f"{shares.replace(' from', ' comes from', 1)}."
        )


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
