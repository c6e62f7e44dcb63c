"""What fits to single people say, and their cautions, in words."""

from collections.abc import Callable, Iterator

import pandas as pd

from fitkit.analyses.subjects.ranking import AcrossPeople, has_learned, standings
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.errors import counted, in_words, some
from fitkit.fitting.selection import CONVINCING
from fitkit.fitting.verdict import RELIABLE
from fitkit.report.names import Name, Names, names_of, people_of
from fitkit.report.opening import Opening, Worry, reading_worries
from fitkit.report.wording import capital, percent, probability

GUESSING = Name("guessing", "guessing", summary="A baseline that chooses at random, and looks only by habit")


def names_in(fits: SubjectsRecord) -> Names:
    return {x: GUESSING if x == fits.baseline else name for x, name in names_of(fits.about).items()}


def opening(fits: SubjectsRecord, names: Names) -> Opening:
    across, people = AcrossPeople(fits), standings(fits)
    has_rivals = bool(across.selections) and len(across.selection) > 1
    sureness = list(most_common(across, names)) if has_rivals else []
    if fits.recognition is not None:
        sureness += of_recognition(fits.recognition, names)
    step = "Next, look at single people in the report." if has_rivals else "Next, set it against a rival."
    return Opening(_answer(across, names), sureness, step, list(_worries(across, people, names)))


def _answer(across: AcrossPeople, names: Names) -> str:
    if not across.selections:
        return "Nobody could be fitted by all of the models, so they cannot be compared."
    first, *rest = across.selection.to_dict("records")
    name, people = capital(names[first["model"]].short), people_of(across.record.data)
    if not rest:
        return f"{name} was fitted to each of these {people}, with no rival to compare it with."
    if first["protected_exceedance"] < CONVINCING:
        return f"No model clearly suits more {people} than the others do."
    if first["model"] == across.record.baseline:
        return f"Guessing describes more of these {people} than any of the models does."
    return f"{name} very probably suits more {people} than any other model here."


def of_counts(across: AcrossPeople, name: Callable[[str], str]) -> str:
    rows = across.selection.sort_values("sure", ascending=False, kind="stable").to_dict("records")
    sure = [x for x in rows if x["sure"]]
    if not sure:
        return "all are undecided"
    each = [f"{x['sure']} by {name(x['model'])}" for x in sure]
    each[0] = each[0].replace(" by ", f" {'is' if sure[0]['sure'] == 1 else 'are'} surely fitted best by ", 1)
    left = across.undecided
    return in_words(each) + (f", while {left} {'is' if left == 1 else 'are'} undecided" if left else "")


def of_recognition(table: pd.DataFrame, names: Names) -> list[str]:
    rates = table.assign(rate=[x[x["true"]] for x in table.to_dict("records")]).groupby("true", sort=False)
    each = (f"{percent(y, RELIABLE)} of {names[str(x)].short} users" for x, y in rates["rate"].min().items())
    least = "at least " if table["condition"].nunique() > 1 else ""
    return [
        f"In simulations, the true model comes first for {least}{in_words(each)}.",
        f"At most {table['wrong'].max():.0%} are surely taken for another.",
    ]


def most_common(across: AcrossPeople, names: Names) -> Iterator[str]:
    first = across.selection.to_dict("records")[0]
    yield f"Of {len(across.wide('bic')):,}, {of_counts(across, lambda model: names[model].short)}."
    chance = probability(first["protected_exceedance"])
    yield f"The probability that {names[first['model']].short} is the most common is {chance}."


def _worries(across: AcrossPeople, people: pd.DataFrame, names: Names) -> Iterator[Worry]:
    fits, table = across.record, across.record.table
    where = " at test" if fits.tests_only else ""

    def flagged(flag: str) -> tuple[str, str]:
        rows = table[table["flags"].str.contains(flag)]
        count = rows["subject"].nunique()
        return (
            (counted(count, "participant"), some([names[x].full for x in rows["model"].unique()]))
            if count
            else ("", "")
        )

    if (found := flagged("failed"))[0]:
        what = "For {}, fits of {} failed.".format(*found)
        yield Worry(what, "Check the bounds and any fixed values.", "warnings")
    if any(x.startswith("The budget") for x in fits.warnings):
        remedy = "Run it again without --budget before you quote it."
        yield Worry("The search was cut short.", remedy, "warnings", grave=True)
    yield from reading_worries(fits.data)
    rows = across.selection.to_dict("records") if across.selections else []
    if rows and (by_aic := max(rows, key=lambda row: row["protected_exceedance_aic"])) is not rows[0]:
        what = f"With a milder charge for parameters (AIC), {names[by_aic['model']].full} leads instead."
        yield Worry(what, "Report both.", "comparison")
    unsuited = people["best"].isin([fits.baseline] if fits.baseline else []) & has_learned(people)
    if count := int(people["at_chance"].sum()):
        what = f"{counted(count, 'participant')} chose no better than chance."
        yield Worry(
            what, "Do not read a model into their choices, and consider leaving them out.", "participants"
        )
    if count := int(unsuited.sum()):
        what = f"{counted(count, 'participant')} learned, yet by BIC no model beats guessing for them{where}."
        yield Worry(what, "Fix some parameters with --set, or try other models.", "participants")
    if (found := flagged("degenerate"))[0]:
        what = "For {}, the fit of {} is measured only roughly, and probably too harshly.".format(*found)
        yield Worry(what, "Raise --learners.", "warnings")
    if across.unclear:
        what = f"This leaves out {counted(len(across.unclear), 'participant')}, whose best model is unclear."
        yield Worry(what, "Raise --learners.", "warnings")
    if (found := flagged("few trials|no responses"))[0]:
        yield Worry(f"{found[0]} gave too few answers to be compared.", "Report that.", "warnings")
    fitted = table[table["model"].isin(fits.trials["model"].unique())].dropna(subset="loglik")
    if (share := fitted["at_bound"].fillna("").ne("").mean()) > 0.2:
        what = f"In {share:.0%} of the fits, a parameter ended at the edge of its allowed range."
        yield Worry(
            what, "For each person’s parameters, use --population.", "estimates", general=fits.tests_only
        )
