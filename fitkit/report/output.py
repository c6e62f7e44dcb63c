"""What every report does: write its tables and figures as files, and itself as one page that holds all."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from joblib import cpu_count

from fitkit.errors import in_words
from fitkit.measures.parts import PARTS
from fitkit.runs import pools
from fitkit.runs.cache import R, checksum, digest
from fitkit.runs.drawn import Drawn
from fitkit.runs.own_code import all_code
from fitkit.saving import write, write_table
from fitkit.style import FILE_KINDS, Figures, Subject, drawn, rendered

LONG, WIDE = 45, 8  # the most rows on a page of LaTeX, and columns across it


def write_figures(
    figures: Figures[R],
    result: R,
    folder: Path,
    prefix: str = "",
    jobs: int | None = 1,
    shows: Mapping[str, object] | None = None,
) -> dict[str, str]:
    """Write the figures' files, and return each as the SVG that a page embeds.

    A figure is drawn again only if the result has changed, or the part of it that `shows` gives for that
    figure.
    """
    keys = dict.fromkeys(figures, checksum(result.as_json())) | dict(shows or {})
    stamps = {
        name: Drawn(folder, prefix + name, digest(keys[name], all_code(), FILE_KINDS)) for name in figures
    }
    due = [name for name, stamp in stamps.items() if not stamp.is_current]
    if (jobs := jobs or cpu_count()) == 1 or not due:
        files = [_files(figures, result, name) for name in due]
    else:
        with pools.local(jobs) as pool:
            files = [x.result() for x in [pool.submit(_files, figures, result, name) for name in due]]
    for name, own in zip(due, files, strict=True):
        paths = {kind: f"figures/{prefix}{name}.{kind}" for kind in ("svg", *FILE_KINDS)}
        for kind, path in paths.items():
            write(folder / path, own.get(kind))  # an earlier report's figure would pass for this one's
        stamps[name].remember(paths.values())
    images = {name: folder / "figures" / f"{prefix}{name}.svg" for name in figures}
    return {
        name: base64.b64encode(path.read_bytes()).decode() for name, path in images.items() if path.exists()
    }


def _files(figures: Figures[Subject], result: Subject, name: str) -> dict[str, bytes]:
    if not (figure := drawn(figures, result, name)):
        return {}
    figure.set_layout_engine(None)  # it is laid out already
    return {kind: rendered(figure, kind) for kind in ("svg", *FILE_KINDS)}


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


def latex(table: pd.DataFrame) -> str:
    """A table for the package booktabs, and for longtable if it is long. A wide one comes in pieces."""
    first_real = [*(x.kind == "f" for x in table.dtypes), True].index(True)
    keys, rest = list(table)[:first_real], list(table)[first_real:]
    room = max(WIDE - len(keys), 2)
    return "\n".join(_tabular(table[keys + rest[i : i + room]]) for i in range(0, len(rest) or 1, room))


def _tabular(table: pd.DataFrame) -> str:
    cells = table.style.hide().format_index(escape="latex", axis=1)
    # The braces keep a label that starts with [ or * from being read as part of the line break before it.
    cells.format(_latex_cell, escape="latex", na_rep="--")
    align = "".join("r" if table[name].dtype.kind in "iuf" else "l" for name in table)
    with pd.option_context("styler.render.max_elements", table.size + 1):
        kind = "longtable" if len(table) > LONG else None
        return str(cells.to_latex(column_format=align, hrules=True, environment=kind))


def _latex_cell(value: object) -> str:
    if isinstance(value, float):
        digits, _, power = f"{value:#.3g}".removesuffix(".").partition("e")
        return f"${digits} \\times 10^{{{int(power)}}}$" if power else f"${digits}$"
    text = str(value).replace("<", r"\textless{}").replace(">", r"\textgreater{}").replace("|", r"\textbar{}")
    return f"{{{text}}}" if text.startswith(("[", "*")) else text


def number(value: float | None, digits: int = 3) -> str:
    return "–" if value is None or pd.isna(value) else f"{value:z.{digits}f}".replace("-", "−")


def write_page(path: Path, **facts: Any) -> Path:
    """Fill the template that has the page's name."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("fitkit.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"number": number, "in_words": in_words, "rows": lambda table: table.to_dict("records")}
    pages.globals["part_names"] = {name: part.title for name, part in PARTS.items()}
    write(path, pages.get_template(path.name).render(**facts))
    return path
