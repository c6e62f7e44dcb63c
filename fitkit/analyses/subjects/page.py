"""The report of fits to single people."""

from pathlib import Path

from fitkit.analyses.subjects.figures import FIGURES, MOST_PANELS, ranges_in
from fitkit.analyses.subjects.participants import MOST_DIMENSIONS, dimensions_of, participants
from fitkit.analyses.subjects.ranking import AcrossPeople, chance_of, standings
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.analyses.subjects.words import _answer, _for_each, _most_common, _worries, names_in
from fitkit.fitting.selection import CONVINCING
from fitkit.report.names import GUESSING, people_of
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import write_page
from fitkit.report.wording import Opening, probability
from fitkit.saving import write_table
from fitkit.style import COLOURS, DASHES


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
