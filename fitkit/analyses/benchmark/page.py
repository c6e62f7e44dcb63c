"""The report of a benchmark: one grid, each of whose cells leads to the people beside that model."""

from functools import partial
from pathlib import Path

from fitkit.analyses.benchmark.figures import FIGURES, STEPS, rmsd_text, shade
from fitkit.analyses.benchmark.ranking import TABLES, benchmark_tables, standings
from fitkit.analyses.benchmark.record import SURE, BenchmarkRecord
from fitkit.analyses.benchmark.sketches import sketches_of
from fitkit.analyses.benchmark.words import _sureness, _worries, doubts, finding
from fitkit.report.names import name_of
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import write_page
from fitkit.report.wording import Opening


def write_report(record: BenchmarkRecord, path: Path, jobs: int | None) -> None:
    ranking = standings(record)
    names = {label: name_of(label, record.models[label]) for label in ranking["model"]}
    write_tables(benchmark_tables(record), path.parent, TABLES)
    sentences = [
        "The" + x.removeprefix("the") if x.startswith("the ") else x
        for x in finding(record, lambda label: names[label].short)
    ]
    write_page(
        path,
        Opening(" ".join(sentences[:2]), list(_sureness(record)), list(_worries(record))),
        write_figures(FIGURES, record, path.parent, "benchmark_", 1),  # one figure is not worth a process
        names,
        record=record,
        version=record.version,
        command=record.command,
        ranking=ranking,
        sentences=sentences,
        doubts=[what for what, _ in doubts(record)],
        sketches={
            name: sketches_of(column, [x.predicted for x in record.column(name)])
            for name, column in record.experiments.items()
        },
        shade=partial(shade, record),
        rmsd_text=rmsd_text,
        steps=STEPS,
        sure=SURE,
    )
