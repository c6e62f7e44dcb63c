"""A run folder, opened again."""

import logging
from dataclasses import dataclass, fields
from pathlib import Path

from fitkit.analyses import history
from fitkit.analyses.benchmark.record import BenchmarkRecord
from fitkit.analyses.benchmark.result import Benchmark
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.ranking import ranked_by_sse
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.result import Comparison
from fitkit.analyses.migration import first_release
from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.population.result import Populations
from fitkit.analyses.recovery.result import Recovery
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.analyses.subjects.result import SubjectFits
from fitkit.errors import InputError, in_words, listed

NOT_COMPARED = "these fits were not made by a finished comparison"

log = logging.getLogger("fitkit")


@dataclass(frozen=True)
class Run:
    """The latest result of each kind in a run folder, or None where it has none."""

    comparison: Comparison | None = None
    subjects: SubjectFits | None = None
    recovery: Recovery | None = None
    population: Populations | None = None
    benchmark: Benchmark | None = None


def latest_runs(folder: Path) -> dict[str, history.Result]:
    """The latest of each kind, from the oldest to the newest."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Name a run folder, such as runs/rehder2005.")
    entries = history.entries(folder)
    latest = {entry.kind: entry for entry in entries}
    written = {
        kind: path.stat().st_mtime
        for kind, (x, _) in first_release.KINDS.items()
        if (path := folder / x).exists()
    }
    kinds = sorted(
        {*written, *latest} & {x.name for x in fields(Run)},
        key=lambda x: (latest[x].number if x in latest else 0, written.get(x, 0)),
    )
    runs = {
        x: history.read_run(latest[x]) if x in latest else first_release.read_first_release(folder, x)
        for x in kinds
    }
    results = {kind: run for kind, run in runs.items() if not isinstance(run, FitRecord)}
    earlier = results.get("comparison")  # which may be only the report of an earlier `fit`
    if not results or (
        "fit" in latest and isinstance(earlier, ComparisonRecord) and earlier.sampling == NOT_COMPARED
    ):
        results["comparison"] = ranked_by_sse(_loose_fits(folder, latest.get("fit")), NOT_COMPARED)
    for kind, result in results.items():
        if sum(entry.kind == kind for entry in entries) > 1 or _has_other_fits(folder, result):
            log.warning(f"{folder} holds the fits of several runs. This is the latest: {_described(result)}.")
    return results


def _loose_fits(folder: Path, last: history.Entry | None) -> list[FitRecord]:
    """Where there is no report: the fit that `fit` made last, or the newest and those made like it."""
    if last and isinstance(fit := history.read_run(last), FitRecord):
        return [fit]
    fits = []
    for found in first_release.saved_fits(folder):
        if isinstance(found, InputError):
            raise found
        fits.append(found)
    if not fits:
        raise InputError(
            f"{folder} holds no finished run of fitkit. Name the folder that a command wrote to."
        )
    alike = [x for x in fits if (x.data.digest, x.options) == (fits[0].data.digest, fits[0].options)]
    return list({fit.model: fit for fit in reversed(alike)}.values())


def _has_other_fits(folder: Path, result: history.Result) -> bool:
    if isinstance(result, ComparisonRecord):
        return len(list(folder.glob("*-????????????.json"))) > len(result.fits)
    saved = len(list(folder.glob("subjects/*.json")))
    return isinstance(result, SubjectsRecord) and saved > len(result.table)


def _described(result: history.Result) -> str:
    if isinstance(result, ComparisonRecord):
        best = result.fits[0]
        return f"{in_words(fit.model for fit in result.fits)} on {best.data.name}, with seed {best.seed}"
    if isinstance(result, SubjectsRecord):
        return f"{in_words(result.citations)} on each person of {result.data.name}"
    if isinstance(result, PopulationRecord):
        return f"{in_words(result.about)} on the population of {result.data.name}"
    if isinstance(result, BenchmarkRecord):
        return f"{listed(result.models)} on {listed(result.experiments)}"
    return f"the recovery of {in_words(result.models)} on {result.source}"
