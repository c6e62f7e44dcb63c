"""What fits to single people say, and what casts doubt on it, in words."""

from collections.abc import Iterator

import pandas as pd

from fitkit.analyses.subjects.ranking import AcrossPeople, standings
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.errors import counted, some
from fitkit.fitting.selection import CONVINCING
from fitkit.report.names import Name, Names, names_of, people_of
from fitkit.report.opening import Opening, Worry, reading_worries
from fitkit.report.wording import probability

SLIGHT, STRONG = 2, 6  # leads in BIC


GUESSING = Name("guessing", "guessing", summary="A baseline that chooses at random, and looks only by habit")


def names_in(fits: SubjectsRecord) -> Names:
    return {x: GUESSING if x == fits.baseline else name for x, name in names_of(fits.about).items()}


def opening(fits: SubjectsRecord, names: Names) -> Opening:
    across, people = AcrossPeople(fits), standings(fits)
    worries = list(_worries(across, people, names))
    sureness, background = " ".join(_most_common(across, names)), " ".join(_for_each(people))
    return Opening(_answer(across, names), [sureness], worries, [background])


def _answer(across: AcrossPeople, names: Names) -> str:
    if not across.selections:
        return "Nobody could be fitted by all of the models, so they cannot be compared."
    first, *rest = across.selection.to_dict("records")
    name, people = names[first["model"]], people_of(across.record.data)
    if not rest:
        return f"{name.opening} was fitted to each of these {people}, with no rival to compare it with."
    if first["protected_exceedance"] < CONVINCING:
        return f"No model clearly suits more {people} than the others do."
    if first["model"] == across.record.baseline:
        return f"Guessing describes more of these {people} than any of the models does."
    return f"{name.opening} very probably suits more {people} than any other model here."


def _most_common(across: AcrossPeople, names: Names) -> Iterator[str]:
    if not across.selections or len(rows := across.selection.to_dict("records")) < 2:
        yield "That cannot be judged without rivals that were fitted to the same participants."
        return
    (first, second, *_), count = rows, len(across.wide("bic"))
    yield f"{names[first['model']].opening} fits best for {first['best_by_bic']:g} of {count:,},"
    yield f"and {names[second['model']].full} for {second['best_by_bic']:g}."
    yield "The probability that it is the most common in the population is"
    yield f"{probability(first['protected_exceedance'])}."
    yield f"We call that convincing from {probability(CONVINCING)} up."


def _for_each(people: pd.DataFrame) -> Iterator[str]:
    if len(leads := people["lead"].dropna()):
        yield "Each participant’s best model is chosen by the Bayesian information criterion (BIC), which"
        yield "rewards a close fit and charges for each parameter. The choice is"
        yield f"strong for {(leads > STRONG).sum():,} of them (a lead of over {STRONG}), and"
        yield f"too close to call for {(leads < SLIGHT).sum():,} (under {SLIGHT})."


def _worries(across: AcrossPeople, people: pd.DataFrame, names: Names) -> Iterator[Worry]:
    fits, table = across.record, across.record.table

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
        what = "The search for parameters was limited, which can make a model look worse than it is."
        yield Worry(what, "Run it again without --budget before you quote it.", "warnings")
    yield from reading_worries(fits.data)
    rows = across.selection.to_dict("records") if across.selections else []
    if rows and (by_aic := max(rows, key=lambda row: row["protected_exceedance_aic"])) is not rows[0]:
        what = f"With a milder charge for parameters (AIC), {names[by_aic['model']].full} leads instead."
        yield Worry(what, "Report both.", "comparison")
    unsuited = people["best"].isin([fits.baseline] if fits.baseline else []) & ~people["at_chance"]
    if count := int(people["at_chance"].sum()):
        what = f"{counted(count, 'participant')} chose no better than chance."
        yield Worry(
            what, "Do not read a model into their choices, and consider leaving them out.", "participants"
        )
    if count := int(unsuited.sum()):
        what = f"{counted(count, 'participant')} learned, yet by BIC no model beats guessing for them."
        yield Worry(what, "Fix some parameters with --set, or try other models.", "participants")
    if (found := flagged("degenerate"))[0]:
        what = "For {}, the fit of {} is measured only roughly, and probably too harshly.".format(*found)
        yield Worry(what, "Raise --learners.", "warnings")
    if across.undecided:
        what = (
            f"This leaves out {counted(len(across.undecided), 'participant')}, whose best model is in doubt."
        )
        yield Worry(what, "Raise --learners.", "warnings")
    if (found := flagged("few trials|no responses"))[0]:
        yield Worry(f"{found[0]} gave too few answers to be compared.", "Report that.", "warnings")
    fitted = table[table["model"].isin(fits.trials["model"].unique())].dropna(subset="loglik")
    if (share := fitted["at_bound"].fillna("").ne("").mean()) > 0.2:
        what = f"In {share:.0%} of the fits, a parameter ended at the edge of its allowed range."
        yield Worry(what, "For each person’s parameters, use --population.", "estimates")
