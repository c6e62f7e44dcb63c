"""A run folder, opened again."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_result import Fit
from fitkit.analyses.group.ranking import ranked_by_sse
from fitkit.analyses.group.result import Comparison
from fitkit.analyses.history import Entry, entries, read_run, save_run
from fitkit.analyses.migration import first_release
from fitkit.analyses.migration.upgrade import upgraded
from fitkit.analyses.result import Result, run_folder
from fitkit.analyses.table import ANALYSES, Run
from fitkit.errors import InputError, quietly
from fitkit.public import public
from fitkit.saving import all_or_none, can_write_in

NOT_COMPARED = "these fits were not made by a finished comparison"
Found = Result[Any] | Fit

log = logging.getLogger("fitkit")


@dataclass
class LatestRuns:
    results: dict[str, Found] = field(default_factory=dict)  # by kind, from the oldest to the newest
    # The kinds whose latest run cannot be read, each with the cause. Their pages are better than what can.
    lost: dict[str, InputError] = field(default_factory=dict)


@public
def open_run(folder: str | os.PathLike[str]) -> Run:
    """Read the results in a run folder. This needs neither the data nor the models, and changes nothing.

    Parameters
    ----------
    folder : path
        What was given as `out`, or a folder that a command wrote.

    Returns
    -------
    Run
        The latest result of each kind.

    Examples
    --------
    >>> fit = fitkit.fit("alcove", "nosofsky1994", out="runs/first", budget=30, learners=10)
    >>> fitkit.open_run("runs/first").fit.sse == fit.sse
    True
    """
    results: dict[str, Any] = latest_runs(Path(folder)).results
    return Run(**results)


def report_again(folder: Path, out: Path | None = None) -> tuple[Found, list[Path]]:
    """Write every report in a run folder again, there or in `out`.

    Return the latest result, and the pages of earlier ones. If the folder is read-only, none is written.
    """
    runs, pages = latest_runs(folder), {}
    results = {kind: x for kind, x in runs.results.items() if isinstance(x, Result) and kind not in runs.lost}
    if out:
        pages = {kind: result.save(out) for kind, result in results.items()}
    elif can_write_in(folder):
        own, stored = run_folder(folder), {entry.kind for entry in entries(folder)}
        for kind, result in results.items():
            with own.locked(), all_or_none():
                if kind not in stored:  # its page, which is about to be replaced, held some of it
                    save_run(folder, kind, *result._stored(), number=0)
                pages[kind] = result._report().write(result._record, own)
    else:
        log.warning(f"{folder} is read-only, so its reports stay as they are. --out writes them elsewhere.")
    kind, latest = runs.results.popitem()
    for warning in latest._warnings() if isinstance(latest, Result) else latest.warnings:
        log.warning(warning)
    return latest, [page for other, page in pages.items() if other != kind]


def every_run(folder: Path) -> Iterator[tuple[Entry | None, Found]]:
    """Each run that can be read, the newest first. One from before there was a history has no entry."""
    with quietly():  # that there are several
        latest = latest_runs(folder)
    for entry in reversed(_history(folder)):
        with suppress(InputError):
            yield entry, _read(entry)
    yield from ((None, result) for result in reversed(latest.results.values()))


def latest_runs(folder: Path) -> LatestRuns:
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Name a run folder, such as runs/rehder2005.")
    history = _history(folder)
    counts, runs = Counter(entry.kind for entry in history), LatestRuns()
    unrecorded = [Entry(0, kind, folder) for kind in first_release.kinds_in(folder) if not counts[kind]]
    for entry in reversed([*unrecorded, *history]):
        if entry.kind not in runs.results:
            try:
                runs.results = {entry.kind: _read(entry)} | runs.results
            except InputError as error:
                runs.lost.setdefault(entry.kind, error)
    if runs.lost and not runs.results:
        raise next(iter(runs.lost.values()))
    for cause in runs.lost.values():
        log.warning(f"{cause} That run is left out, and its report is left as it is.")
    if not runs.lost and all(map(_is_loose, runs.results.values())):
        runs.results.pop("comparison", None)
        runs.results["comparison"] = _loose_fits(folder, runs.results.get("fit"))
    for kind, result in runs.results.items():
        if isinstance(result, Result) and (counts[kind] > 1 or _has_other_fits(folder, result)):
            log.warning(f"{folder} holds several runs. Of its kind, this is the latest: {result._subject()}.")
    return runs


def _history(folder: Path) -> list[Entry]:
    return [entry for entry in entries(folder) if entry.kind in (*ANALYSES, "fit")]


def _read(entry: Entry) -> Found:
    """An entry that has the folder for its path stands for a run from before there was a history."""
    is_stored = entry.path.is_file()
    fields, revision = read_run(entry) if is_stored else (first_release.read(entry.path, entry.kind), 0)
    try:
        fields = upgraded(entry.kind, fields, revision)
        if entry.kind == "fit":
            return Fit(fields["fits"][0])
        kind, folder = ANALYSES[entry.kind], entry.path.parents[1] if is_stored else entry.path
        return kind(kind._record_type.model_validate(fields), _folder=folder)
    except (ValidationError, LookupError):
        raise InputError(f"The {entry.kind} run in {entry.path} is damaged or was edited.") from None


def _is_loose(result: Found) -> bool:
    """Whether it is a single fit, or only the report that was made of one."""
    return isinstance(result, Fit) or (
        isinstance(result, Comparison) and result._record.sampling == NOT_COMPARED
    )


def _loose_fits(folder: Path, last: Found | None) -> Comparison:
    """Where there is no report: the fit that `fit` made last, or the newest and those made like it."""
    if isinstance(last, Fit):
        return Comparison(ranked_by_sse([last._record], NOT_COMPARED))
    saved = upgraded("fit", {"fits": first_release.saved_fits(folder)}, 0)["fits"]
    fits = [FitRecord.model_validate(fields) for fields in saved]
    if not fits:
        raise InputError(
            f"{folder} holds no finished run of fitkit. Name the folder that a command wrote to."
        )
    alike = [x for x in fits if (x.data.digest, x.options) == (fits[0].data.digest, fits[0].options)]
    newest = {fit.model: fit for fit in reversed(alike)}
    return Comparison(ranked_by_sse(list(newest.values()), NOT_COMPARED))


def _has_other_fits(folder: Path, result: Result[Any]) -> bool:
    return isinstance(result, Comparison) and len(first_release.fit_files(folder)) > len(result.fits)
