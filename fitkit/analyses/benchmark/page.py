"""The report of a benchmark: one grid, each of whose cells leads to the people beside that model."""

from functools import partial
from pathlib import Path

from fitkit.analyses.benchmark.figures import FIGURES, STEPS, shade
from fitkit.analyses.benchmark.ranking import TABLES, benchmark_tables, free_parameters, standings
from fitkit.analyses.benchmark.record import FAINT, SURE, BenchmarkRecord
from fitkit.analyses.benchmark.shown import totals
from fitkit.analyses.benchmark.sketches import sketches_of
from fitkit.analyses.benchmark.words import cautions, conclusions, opening
from fitkit.report.names import names_of
from fitkit.report.output import Contents, Report


def _contents(record: BenchmarkRecord) -> Contents:
    ranking = standings(record)
    names = names_of({label: record.models[label] for label in ranking["model"]})
    facts = {
        "record": record,
        "ranking": ranking,
        "defined": {"totals": totals(record, names)},
        "sentences": conclusions(record, names),
        "cautions": [worry.what for worry in cautions(record)],
        "sketches": {
            name: sketches_of(column, [x.predicted for x in record.column(name)])
            for name, column in record.experiments.items()
        },
        "shade": partial(shade, record),
        "free_parameters": free_parameters,
        "steps": STEPS,
        "sure": SURE,
        "faint": FAINT,
    }
    return Contents(opening(record, names), names, facts, benchmark_tables(record))


REPORT = Report(
    Path(__file__).with_name("templates") / "benchmark.html", _contents, FIGURES, "benchmark_", TABLES
)
