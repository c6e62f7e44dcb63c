"""The files beside a page: its figures with their numbers, and its tables."""

import base64
import gc
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from joblib import cpu_count

from fitkit.report.latex import latex
from fitkit.runs import pools
from fitkit.runs.cache import R, checksum, digest
from fitkit.runs.drawn import Drawn
from fitkit.runs.own_code import all_code
from fitkit.saving import write, write_table
from fitkit.style import FILE_KINDS, Figures, Layout, Subject, drawn, rendered


class Image(NamedTuple):
    """A figure as a page embeds it."""

    svg: str  # in Base64
    layout: Layout
    files: dict[str, str]  # each kind's path from the page


def write_figures(
    figures: Figures[R],
    result: R,
    folder: Path,
    prefix: str = "",
    jobs: int | None = 1,
    shows: Mapping[str, object] | None = None,
) -> dict[str, Image]:
    """Write the files of each figure that has something to show, and return those figures.

    A figure is drawn again only if the result has changed, or the part of it that `shows` gives for that
    figure.
    """
    keys = dict.fromkeys(figures, checksum(result.as_json())) | dict(shows or {})
    stamps = {
        name: Drawn(folder, prefix + name, digest(keys[name], all_code(), FILE_KINDS)) for name in figures
    }
    paths = {
        name: {kind: f"figures/{prefix}{name}.{kind}" for kind in (*FILE_KINDS, "svg", "csv")}
        | {"layout": f"drawn/{prefix}{name}.layout"}
        for name in figures
    }
    due = [name for name, stamp in stamps.items() if not stamp.is_current]
    if (jobs := jobs or cpu_count()) == 1 or not due:
        files = [_files(figures, result, name) for name in due]
    else:
        with pools.local(jobs) as pool:
            files = [x.result() for x in [pool.submit(_files, figures, result, name) for name in due]]
    for name, own in zip(due, files, strict=True):
        for kind, path in paths[name].items():
            if isinstance(content := own.get(kind), pd.DataFrame):
                write_table(folder / path, content)
            else:
                write(folder / path, content)  # or an earlier report's figure would pass for this one's
        stamps[name].remember(paths[name].values())
    return {name: _image(folder, own) for name, own in paths.items() if (folder / own["svg"]).exists()}


@contextmanager
def _collecting_afterwards() -> Iterator[None]:
    """A figure makes so many objects that Python would spend a sixth of its time looking for garbage."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_collecting_afterwards()
def _files(figures: Figures[Subject], result: Subject, name: str) -> dict[str, bytes | pd.DataFrame | None]:
    if not (figure := drawn(figures, result, name)):
        return {}
    width, height = 72 * figure.get_size_inches()
    layout = figure.pieces or Layout(width, height, [])
    images = {kind: rendered(figure, kind) for kind in ("svg", *FILE_KINDS)}
    return {**images, "csv": figure.numbers, "layout": json.dumps(layout).encode()}


def _image(folder: Path, paths: Mapping[str, str]) -> Image:
    svg, layout = ((folder / paths[kind]).read_bytes() for kind in ("svg", "layout"))
    files = {kind: path for kind, path in paths.items() if kind != "layout" and (folder / path).exists()}
    return Image(base64.b64encode(svg).decode(), Layout(*json.loads(layout)), files)


def write_tables(tables: Mapping[str, pd.DataFrame], folder: Path, possible: Iterable[str]) -> None:
    """Write the tables, and remove any other of the `possible` ones that an earlier report left."""
    for name in dict.fromkeys([*tables, *possible]):
        csv, tex = (folder / "tables" / f"{name}.{kind}" for kind in ("csv", "tex"))
        if name in tables:
            write_table(csv, tables[name])
            write(tex, latex(tables[name]))
        else:
            write(csv, None)
            write(tex, None)
