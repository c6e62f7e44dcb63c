"""The report of fits to single people."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from fitkit.comparison.across_people import CONVINCING, AcrossPeople, probability
from fitkit.comparison.finding import some
from fitkit.errors import counted
from fitkit.records.results import SubjectsRecord
from fitkit.report.names import GUESSING, Name, people_of
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import Opening, Worry, write_page
from fitkit.report.participants import MOST_DIMENSIONS, chance_of, dimensions_of, participants, standings
from fitkit.report.subject_figures import FIGURES, MOST_PANELS, names_in, ranges_in
from fitkit.saving import write_table
from fitkit.style import COLOURS, DASHES

SLIGHT, STRONG = 2, 6  # leads in BIC
Names = Mapping[str, Name]


def write_report(fits: SubjectsRecord, path: Path, jobs: int | None) -> None:
    across, folder, names, people = AcrossPeople(fits), path.parent, names_in(fits), standings(fits)
    write_table(folder / "subjects.csv", fits.table)
    write_table(folder / "subjects_trials.csv", fits.trials)
    tables = {
        "subjects": fits.table,
        "subjects_best": people.reset_index(),
        "subjects_selection": (selection := across.selection),
        "subjects_population": fits.population,
    }
    write_tables({name: table for name, table in tables.items() if len(table)}, folder, tables)
    sureness = [" ".join(x) for x in (_most_common(across, names), _for_each(people, names))]
    write_page(
        path,
        Opening(_answer(across, names), [x for x in sureness if x], list(_worries(across, people, names))),
        write_figures(FIGURES, fits, folder, "subjects_", jobs),
        names,
        **{name: x for name, x in fits if name not in ("table", "trials")},
        selection=selection,
        compared=len(across.wide("bic")),
        convincing=CONVINCING,
        probability=probability,
        people=people_of(fits.data),
        participants=list(participants(fits, {model: list(own) for model, own in ranges_in(fits).items()})),
        dimensions=dimensions_of(fits),
        strokes=list(zip(COLOURS, DASHES, strict=False))[:MOST_DIMENSIONS],
        chance=chance_of(fits),
        baseline=GUESSING in names.values(),
        filters=fits.table.dropna(subset="ess").groupby("model", sort=False),
        has_viewing=fits.trials.columns.str.startswith("block_share_").any(),
        fitted_viewing=fits.table["viewed_blocks"].any(),
        most_panels=MOST_PANELS,
    )


def _answer(across: AcrossPeople, names: Names) -> str:
    if not across.selections:
        return "Nobody could be fitted by all of the models, so they cannot be compared."
    first, *rest = across.selection.to_dict("records")
    name, people = names[first["model"]], people_of(across.record.data)
    if not rest:
        return f"{name.opening} was fitted to each participant, with no rival to compare it with."
    if first["protected_exceedance"] < CONVINCING:
        return f"No model clearly suits more {people} than the others do."
    if name is GUESSING:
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


def _for_each(people: pd.DataFrame, names: Names) -> Iterator[str]:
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
    if count := len(fits.data.warnings):
        what = f"Reading the data raised {counted(count, 'warning')}."
        yield Worry(what, "Check that the data were read as you meant.", "warnings")
    rows = across.selection.to_dict("records") if across.selections else []
    if rows and (by_aic := max(rows, key=lambda row: row["protected_exceedance_aic"])) is not rows[0]:
        what = f"With a milder charge for parameters (AIC), {names[by_aic['model']].full} leads instead."
        yield Worry(what, "Report both.", "comparison")
    unsuited = people["best"].isin([x for x in names if names[x] is GUESSING]) & ~people["at_chance"]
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
        if across.undecided:
            what += f" So {counted(len(across.undecided), 'participant')} cannot be given a best model."
        yield Worry(what, "Raise --learners.", "warnings")
    if (found := flagged("few trials|no responses"))[0]:
        yield Worry(f"{found[0]} gave too few answers to be compared.", "Report that.", "warnings")
    fitted = table[table["model"].isin(fits.trials["model"].unique())].dropna(subset="loglik")
    if (share := fitted["at_bound"].fillna("").ne("").mean()) > 0.2 and not len(fits.population):
        what = f"In {share:.0%} of the fits, a parameter ended at the edge of its allowed range."
        yield Worry(what, "Use --hierarchical before you interpret anyone’s parameters.", "estimates")
