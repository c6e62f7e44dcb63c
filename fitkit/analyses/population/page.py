"""The report of fitted populations."""

from pathlib import Path

from fitkit.analyses.population.behaviour_words import p_cell
from fitkit.analyses.population.figures import FIGURES, MOST_PANELS
from fitkit.analyses.population.record import TABLES, PopulationRecord
from fitkit.analyses.population.shown import tables_of
from fitkit.analyses.population.words import Finding, opening, value
from fitkit.fitting.verdict import ALPHA
from fitkit.report.names import names_of
from fitkit.report.output import Contents, Report
from fitkit.report.wording import probability


def _contents(record: PopulationRecord) -> Contents:
    names = names_of(record.about)
    facts = {
        "finding": Finding(record, lambda label: names[label].short),
        "defined": {x.name.removeprefix("population_"): x for x in tables_of(record, names)},
        "value": value,
        "p_cell": p_cell,
        "probability": probability,
        "alpha": ALPHA,
        "most_panels": MOST_PANELS,
    }
    return Contents(opening(record, names), names, facts, record.tables)


REPORT = Report(
    Path(__file__).with_name("templates") / "population.html",
    _contents,
    FIGURES,
    "population_",
    [f"population_{name}" for name in TABLES],
)
