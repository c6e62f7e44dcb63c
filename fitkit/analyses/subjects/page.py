"""The report of fits to single people."""

from pathlib import Path

import pandas as pd

from fitkit.analyses.subjects.figures import FIGURES, MOST_PANELS
from fitkit.analyses.subjects.participants import LEVELS, MARKS, participants
from fitkit.analyses.subjects.ranking import AcrossPeople, chance_of, standings
from fitkit.analyses.subjects.record import SIMULATED, SubjectsRecord
from fitkit.analyses.subjects.shown import selection
from fitkit.analyses.subjects.words import most_common, names_in, of_counts, of_recognition, opening
from fitkit.fitting.selection import CONVINCING
from fitkit.fitting.verdict import RELIABLE, SURE
from fitkit.report.names import people_of
from fitkit.report.one_person import MOST_DIMENSIONS, dimensions_of
from fitkit.report.output import Contents, Report
from fitkit.report.wording import probability
from fitkit.style import COLOURS, DASHES

TABLES = "subjects", "subjects_best", "subjects_selection", "subjects_recognition", "subjects_population"


def _contents(fits: SubjectsRecord) -> Contents:
    across, names = AcrossPeople(fits), names_in(fits)
    tables = {
        "subjects": fits.table,
        "subjects_best": standings(fits).reset_index(),
        "subjects_selection": across.selection,
        "subjects_recognition": pd.DataFrame(fits.recognition),
        **{f"subjects_{name}": table for name, table in fits.more_tables.items()},
    }
    facts = {
        "selection": tables["subjects_selection"],
        "defined": {"selection": selection(across.selection, names)},
        "compared": len(across.wide("bic")),
        "counts": of_counts(across, lambda model: names[model].short) if across.selections else "",
        "most_common": most_common(across, names),
        "recognised": [] if fits.recognition is None else of_recognition(fits.recognition, names),
        "limits": {"sure": SURE, "reliable": RELIABLE, "simulated": SIMULATED},
        "convincing": CONVINCING,
        "probability": probability,
        "people": people_of(fits.data),
        "participants": list(participants(fits, {model: list(own) for model, own in fits.ranges.items()})),
        "dimensions": dimensions_of(fits.trials),
        "strokes": list(zip(COLOURS, DASHES, MARKS, strict=False))[:MOST_DIMENSIONS],
        "at_bounds": fits.table[fits.table["model"] != fits.baseline]["at_bound"]
        .fillna("")
        .astype(bool)
        .mean(),
        "levels": LEVELS,
        "chance": chance_of(fits),
        "filters": fits.table.dropna(subset="ess").groupby("model", sort=False),
        "has_viewing": fits.trials.columns.str.startswith("block_share_").any(),
        "fitted_viewing": fits.table["viewed_blocks"].any(),
        "most_panels": MOST_PANELS,
    }
    tables = {name: table for name, table in tables.items() if len(table)}
    main_tables = {"subjects": fits.table, "subjects_trials": fits.trials}
    return Contents(opening(fits, names), names, facts, tables, main_tables)


REPORT = Report(
    Path(__file__).with_name("templates") / "subjects.html",
    _contents,
    FIGURES,
    "subjects_",
    TABLES,
    ["subjects", "subjects_trials"],
)
