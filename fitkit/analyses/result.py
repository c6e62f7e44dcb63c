"""What the results of whole runs share: a record, a verdict in words, a report, and a brief form to show."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from html import escape
from importlib import import_module
from inspect import Signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from fitkit.analyses.at_hand import AtHand
from fitkit.analyses.history import save_run
from fitkit.analyses.migration.ownership import in_earlier_report
from fitkit.fitting.fitted import FittedModel
from fitkit.report.names import Names, labels_of
from fitkit.report.opening import Opening
from fitkit.report.tables import Table
from fitkit.report.terminal import as_text, wrapped
from fitkit.runs.folder import Folder
from fitkit.runs.record import Record, RunRecord
from fitkit.saving import jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fitkit.report.output import Report

R = TypeVar("R", bound=RunRecord)
MOST_CAUTIONS = 3  # in the terminal and in a notebook


def run_folder(path: str | os.PathLike[str], inputs: Collection[str] = ()) -> Folder:
    return Folder(Path(path), inputs, in_earlier_report)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Generic[R]):
    __signature__ = Signature()  # fitkit makes these, so `help` need not list the fields

    _record: R
    _files: Collection[str] = ()  # the saved work that went into it
    _inputs: Collection[str] = ()  # the files that its data came from
    _jobs: int | None = None  # for drawing
    _at_hand: AtHand | None = None
    _folder: Path | None = None  # that its run wrote to, or that it was read from
    _kind: ClassVar[str]  # its name in a folder's history, and in a `Run`
    _record_type: ClassVar[type[RunRecord]]

    def _models(self) -> Iterable[str]:
        """Their labels, the best first."""
        return ()

    def _shown(self, names: Names) -> list[Table]:
        """The table that follows the finding, in the terminal and in a notebook."""
        raise NotImplementedError

    def _subject(self) -> str:
        """A few words that tell this run from others in its folder."""
        raise NotImplementedError

    def _next_step(self, folder: Path) -> str:
        """The line, if any, with which the terminal ends."""
        return ""

    def _warnings(self) -> list[str]:
        """Those to give again when its report is written again."""
        return []

    def _fitted(self) -> dict[str, FittedModel]:
        """Its models, the best first, if they were fitted to real trials that can be predicted."""
        return {}

    def _stored(self) -> tuple[Record, dict[str, Record]]:
        """What goes into the history, and any fits that have files of their own, by the files' names."""
        return self._record, {}

    def _facts(self) -> dict[str, Any]:
        """What `to_dict` has besides the finding. Tables may stand as DataFrames."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return dict(jsonable({"finding": self.finding, "cautions": self.cautions} | self._facts()))

    @cached_property
    def _opening(self) -> Opening:
        words = import_module("..words", type(self).__module__)
        opening: Opening = words.opening(self._record, labels_of(self._models()))
        return opening

    @property
    def finding(self) -> str:
        """The answer, how sure it is, and what to do next, in at most 70 words. Its report opens so."""
        return self._opening.finding

    @property
    def cautions(self) -> list[str]:
        """What else to know before you rely on it, the gravest first."""
        return [x.text for x in self._opening.cautions if not x.general]

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, its tables and figures, and what `open_run` needs. Return the report's path."""
        own = run_folder(folder, self._inputs)
        with own.locked():
            save_run(own.path, self._kind, *self._stored(), self._files)
            return self._report().write(self._record, own, self._jobs)

    @classmethod
    def _report(cls) -> "Report[R]":
        """That of the `page.py` beside the result. It is imported late, as matplotlib is slow to load."""
        report: Report[R] = import_module("..page", cls.__module__).REPORT
        return report

    def _plot(self, figure: str, subject: str | int | None = None, **more: object) -> "Figure":
        """With a `subject`, it is `one_person` of the `figures.py` beside the result."""
        from fitkit.style import draw

        if subject is None:
            return draw(self._report().figures, self._record, figure)
        one_person = import_module("..figures", type(self).__module__).one_person
        return draw({"subject": partial(one_person, subject=str(subject), **more)}, self._record, "subject")

    def _tables_to_show(self) -> list[Table]:
        return [table for table in self._shown(labels_of(self._models())) if table.rows]

    def _cautions_to_show(self) -> list[str]:
        shown, count = self.cautions[:MOST_CAUTIONS], len(self.cautions) - MOST_CAUTIONS
        return [*shown[:-1], f"{shown[-1]} (The report has {count} more.)"] if count > 0 else shown

    def __repr__(self) -> str:
        cautions = "\n".join(wrapped(f"- {x}", "  ") for x in self._cautions_to_show())
        return "\n\n".join(
            filter(None, [wrapped(self.finding), *map(as_text, self._tables_to_show()), cautions])
        )

    def _repr_html_(self) -> str:
        tables = "".join(x._repr_html_() for x in self._tables_to_show())
        cautions = "".join(f"<li>{escape(x)}</li>" for x in self._cautions_to_show())
        return f"<p>{escape(self.finding)}</p>{tables}<ul>{cautions}</ul>"
