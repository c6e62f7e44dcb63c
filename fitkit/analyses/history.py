"""The runs that a folder has seen. Each has a file in `history`, with its result and its list of files."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from fitkit.analyses.benchmark.record import BenchmarkRecord
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.runs.cache import checksum, file_name, read_record, write_record
from fitkit.runs.record import Record

Result = ComparisonRecord | SubjectsRecord | PopulationRecord | RecoveryRecord | BenchmarkRecord


class RunRecord(Record):
    files: list[str]  # every saved piece of work that the run used
    fits: list[str]  # those of them that are the fits of `compare` or `fit`
    result: Result | None  # a comparison is kept without its fits, and `fit` has nothing else


class Entry(NamedTuple):
    number: int  # counts the runs in their order
    kind: str
    path: Path


def entries(folder: Path) -> list[Entry]:
    names = (re.fullmatch(r"(\d+)-([a-z]+)-\w+\.json", path.name) for path in folder.glob("history/*"))
    return sorted(Entry(int(x[1]), x[2], folder / "history" / x[0]) for x in names if x)


def save_run(
    folder: Path, result: Result | FitRecord, files: Collection[str] = (), number: int | None = None
) -> None:
    """Add a run as the latest, or at `number`. Repeating the latest run adds nothing."""
    fits = result.fits if isinstance(result, ComparisonRecord) else []
    fits = [result] if isinstance(result, FitRecord) else fits
    names = [file_name(fit.model, fit.hash) for fit in fits]
    for name, fit in zip(names, fits, strict=True):
        if number is None:  # a run that is being put into the history afterwards has its files already
            write_record(folder / name, fit)
    rest = (
        None if isinstance(result, FitRecord) else result.model_copy(update={"fits": []}) if fits else result
    )
    run = RunRecord(
        files=sorted({*names, *(x for x in files if (folder / x).exists())}), fits=names, result=rest
    )
    ending = f"{type(result).__name__.removesuffix('Record').lower()}-{checksum(run.as_json())[:8]}.json"
    if number is None:
        last = max(entries(folder), default=None)
        number = last.number + (not last.path.name.endswith(ending)) if last else 1
    write_record(folder / "history" / f"{number:04}-{ending}", run)


def read_run(entry: Entry) -> Result | FitRecord:
    run = read_record(entry.path, RunRecord)
    fits = [read_record(entry.path.parents[1] / Path(name).name, FitRecord) for name in run.fits]
    if run.result is None:
        return fits[0]
    return run.result.model_copy(update={"fits": fits}) if fits else run.result
