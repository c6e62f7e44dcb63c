"""What the results of whole runs share: a record, a report to write, and a brief form to show."""

import hashlib
import os
from collections.abc import Collection
from dataclasses import dataclass
from html import escape
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import pandas as pd

from fitkit.analyses.benchmark.record import BenchmarkRecord
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.history import entries, save_run
from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.analyses.subjects.record import SubjectsRecord
from fitkit.runs.cache import digest, file_name
from fitkit.runs.drawn import Drawn
from fitkit.runs.own_code import all_code
from fitkit.saving import all_or_none

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each kind of result has a module of that name in `report`, and a template named like its page.
PAGES = {
    "comparison": "report.html",
    "subjects": "subjects.html",
    "population": "population.html",
    "recovery": "recovery.html",
    "benchmark": "benchmark.html",
}
R = TypeVar("R", ComparisonRecord, SubjectsRecord, PopulationRecord, RecoveryRecord, BenchmarkRecord)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[R]):
    _record: R
    _files: Collection[str] = ()  # the saved work that went into it
    _jobs: int | None = None  # for drawing
    _kind: ClassVar[str]  # a key of PAGES

    @property
    def finding(self) -> str:
        raise NotImplementedError

    def _brief(self) -> pd.DataFrame:
        raise NotImplementedError

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, its tables and figures, and what `open_run` needs. Return the report's path."""
        save_run(Path(folder), self._record, self._files)
        page = page_of(self, Path(folder))
        # The files just saved hold the whole record, and are quicker to digest than it is.
        fits: list[FitRecord] = self._record.fits if isinstance(self._record, ComparisonRecord) else []
        paths = [entries(Path(folder))[-1].path, *(Path(folder, file_name(x.model, x.hash)) for x in fits)]
        saved = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
        drawn = Drawn(Path(folder), self._kind, digest(saved, all_code()))
        if not drawn.is_current:
            write_pages(self._kind, self._record, Path(folder), self._jobs)
            files = [
                x
                for pattern in (page.name, f"{page.stem}.bib", "*.csv", "tables/*", "figures/*")
                for x in page.parent.glob(pattern)
            ]
            drawn.remember(x.relative_to(folder).as_posix() for x in files)
        return page

    def _plot(self, figure: str) -> "Figure":
        from fitkit.style import draw

        return draw(_report(self._kind).FIGURES, self._record, figure)

    def __repr__(self) -> str:
        return f"{self.finding}\n{self._brief().to_string(index=False, float_format='{:.4g}'.format)}"

    def _repr_html_(self) -> str:
        return (
            f"<p>{escape(self.finding)}</p>{self._brief().to_html(index=False, float_format='{:.4g}'.format)}"
        )


def page_of(result: Result[Any], folder: Path) -> Path:
    return folder / PAGES[result._kind]


def _report(kind: str) -> Any:
    """It is imported on request, because matplotlib is slow to load."""
    return import_module(f"fitkit.analyses.{kind.replace('comparison', 'group')}.page")


def write_pages(kind: str, record: object, folder: Path, jobs: int | None = None) -> Path:
    with all_or_none():
        _report(kind).write_report(record, page := folder / PAGES[kind], jobs)
    return page
