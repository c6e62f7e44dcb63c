"""Writes a report into a run folder: its page, its references, its figures and its tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

import pandas as pd

from fitkit.report.figure_files import draw_figures, figure_files, images_of, prepare_to_draw
from fitkit.report.latex import latex
from fitkit.report.names import Names
from fitkit.report.opening import Opening
from fitkit.report.page import render_page
from fitkit.runs.cache import R, checksum, digest
from fitkit.runs.folder import Drawing, Folder
from fitkit.runs.own_code import all_code
from fitkit.saving import csv_bytes
from fitkit.style import Plots


@dataclass(frozen=True)
class Contents:
    """What one run's report says."""

    opening: Opening
    names: Names
    facts: Mapping[str, Any]  # for its template, besides the fields of the record
    tables: Mapping[str, pd.DataFrame]  # in full and for machines, which go into `tables/`
    main_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # which go beside the page
    # A digest of the part of the record that a figure shows, so that it is drawn less often.
    shown: Mapping[str, object] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)  # any others, by their paths


@dataclass(frozen=True)
class Report(Generic[R]):
    """One kind of report. It names all that it could write, so that a clash is found before any fitting."""

    template: Path  # the page takes its name
    contents: Callable[[R], Contents]
    figures: Plots[R]
    prefix: str  # of its figures' files
    tables: Sequence[str]
    main_tables: Sequence[str] = ()
    other_files: Sequence[str] = ()

    @property
    def page(self) -> str:
        return self.template.name

    @property
    def bibliography(self) -> str:
        return self.template.with_suffix(".bib").name

    @property
    def files(self) -> list[str]:
        return [
            self.page,
            self.bibliography,
            *self.other_files,
            *(f"{name}.csv" for name in self.main_tables),
            *(f"tables/{name}.{kind}" for name in self.tables for kind in ("csv", "tex")),
            *(file for name in self.figures for file in figure_files(self.prefix + name).values()),
        ]

    def write(self, record: R, folder: Folder, jobs: int | None = None) -> Path:
        """Only what has changed is made again. What an earlier run left, and this one lacks, is deleted."""
        key = digest(checksum(record.as_json()), all_code())
        with folder.locked():
            if not folder.current_drawings({self.page: key}):
                self._write_anew(record, folder, key, jobs)
        return folder.path / self.page

    def _write_anew(self, record: R, folder: Folder, key: str, jobs: int | None) -> None:
        prepare_to_draw(self.figures, jobs)
        contents = self.contents(record)
        keys = {self.prefix + x: digest(contents.shown.get(x, key), all_code()) for x in self.figures}
        drawings = folder.current_drawings(keys)
        files = {name: (folder.path / name).read_bytes() for x in drawings.values() for name in x.files}
        due = {self.prefix + name: plot for name, plot in self.figures.items()}
        due = {name: plot for name, plot in due.items() if name not in drawings}
        for name, (drawn, layout) in draw_figures(due, record, jobs).items():
            files |= drawn
            drawings[name] = Drawing(key=keys[name], files=list(drawn), layout=layout)

        images = images_of({name: drawings[self.prefix + name] for name in self.figures}, files)
        facts = dict(record) | dict(contents.facts)
        html, page = render_page(self.template, contents.opening, images, contents.names, facts)
        files |= {self.page: html.encode(), self.bibliography: page.bibtex.encode(), **contents.files}
        files |= {f"{name}.csv": csv_bytes(table) for name, table in contents.main_tables.items()}
        files |= {f"tables/{name}.csv": csv_bytes(table) for name, table in contents.tables.items()}
        for name in {x.name for x in page.tables}:
            files[f"tables/{name}.tex"] = "\n".join(latex(x) for x in page.tables if x.name == name).encode()
        assert files.keys() <= {*self.files}, "A report must name all that it could write."
        drawings[self.page] = Drawing(key=key, files=list(files))
        folder.write(dict.fromkeys(self.files) | files, drawings)
