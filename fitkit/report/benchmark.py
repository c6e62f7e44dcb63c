"""The report of a benchmark: one grid, each of whose cells leads to the people beside that model."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from fitkit.comparison.benchmark.finding import doubts, finding
from fitkit.comparison.benchmark.record import SURE
from fitkit.comparison.benchmark.tables import TABLES, benchmark_tables, standings
from fitkit.comparison.finding import some
from fitkit.records.benchmark import BenchmarkRecord
from fitkit.report.benchmark_grid import FIGURES, STEPS, rmsd_text, shade
from fitkit.report.names import name_of
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import Opening, Worry, write_page
from fitkit.report.sketches import sketches_of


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


def _sureness(record: BenchmarkRecord) -> Iterator[str]:
    how = (
        "all the experiments at once, with one set of parameters"
        if record.shared
        else "each experiment apart"
    )
    yield (
        f"Each model was fitted to {how}, and then run on fresh simulated learners. An effect counts only "
        f"if every part of it exceeds {SURE} times the error of that simulation."
    )
    yield (
        "The fit seeks the closest figures, and not the effect. So a model that lacks an effect here may "
        "show it at other parameters."
    )


def _worries(record: BenchmarkRecord) -> Iterator[Worry]:
    yield from (Worry(what, remedy) for what, remedy in doubts(record))
    if doubtful := [name for name, x in record.experiments.items() if not all(y.holds for y in x.claims)]:
        yield Worry(f"The people’s own figures lack the effect of {some(doubtful)}.", "Check its study file.")
    if not record.shared and len(record.experiments) > 1:
        yield Worry(
            "Every experiment has parameters of its own, which flatters flexible models.",
            "--shared is the harder test.",
        )
    if len(record.models) > 1:
        yield Worry(
            "The RMSDs allow neither for flexibility nor for the people’s sampling error.",
            "To rank close rivals on an experiment, use fitkit compare.",
        )
    if any(x.skipped for x in record.cells):
        yield Worry(
            "Not every model met every experiment, so their totals are not all alike.",
            "Compare models within a column.",
            "totals",
        )
