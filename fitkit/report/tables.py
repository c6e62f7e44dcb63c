"""A table for people to read. It is defined once, and given as HTML, CSV, LaTeX and the terminal's text.

Those that the terminal and notebooks show too are made by `table_of`, in an analysis's `shown.py`. The rest
are defined in their page's template.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from html import unescape
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup, escape

from fitkit.saving import csv_bytes

MARKS = {"untrusted": "†", "miss": "‡"}  # by the kind of a cell
UNTRUSTED = "At a bound of its range, or not pinned down by these data, so do not interpret it"
GROUP = "group"  # in a row for `table_of`: the title of the group that it is in, or None


class Cell(NamedTuple):
    """A cell with a note beneath it, or of a `kind`: a "lead" is bold, and those in `MARKS` are marked."""

    text: str
    note: str = ""
    kind: str = ""
    brief: str = ""  # what the terminal shows, if that is not its text alone

    @property
    def marked(self) -> str:
        return self.text + MARKS.get(self.kind, "")


def cell_of(text: object, note: object = "", kind: str = "", brief: str = "") -> Cell:
    return Cell(str(escape(text)), str(escape(note or "")), kind, str(escape(brief)))


def noted(text: str, note: str, kind: str = "") -> Cell:
    """A number with a note that the terminal must have too, such as its interval."""
    return cell_of(text, note, kind, f"{text} ({note})" if note else "")


def code(name: str) -> Markup:
    return Markup("<code>{}</code>").format(name)


def plain(html: str) -> str:
    return re.sub(r"[ \t\n]+", " ", unescape(re.sub(r"<[^>]*>", "", html))).strip().replace("\u00ad", "")


def as_typed(html: str) -> str:
    return plain(html).replace("\u00a0", " ").replace("−", "-")


@dataclass
class Table:
    """All of its text is HTML. Each method that adds to it returns that part's HTML."""

    name: str
    title: str
    legend: str  # what the mark means
    kept: list[bool]  # for each column that the template gives
    head: list[str]
    words: list[bool]  # whether a column holds words, and not numbers
    rows: list[list[Cell] | str] = field(default_factory=list)  # a string is the title of a group of rows
    explanation: str = ""
    body: str = ""  # the rows' HTML, if `table_of` made it
    spare: Collection[str] = ()  # the headings of columns for which the terminal has no room

    @property
    def cells(self) -> list[list[Cell]]:
        return [row for row in self.rows if not isinstance(row, str)]

    @property
    def key(self) -> str:
        """What the mark means, if any cell has one."""
        kind = next((cell.kind for row in self.cells for cell in row if cell.kind in MARKS), None)
        assert self.legend or not kind, f"The table {self.name} must say what its mark means."
        return f"{MARKS[kind]}\u00a0{self.legend}." if kind else ""

    @property
    def note(self) -> str:
        return f"{self.key} {self.explanation}" if self.key else self.explanation

    def row(self, *given: object) -> Markup:
        """Each cell carries its column's name, which a narrow screen shows in place of the table's head."""
        shown = (x for x, kept in zip(given, self.kept, strict=True) if kept)
        cells = [x if isinstance(x, Cell) else cell_of(x) for x in shown]
        self.rows.append(cells)
        html = []
        for i, (cell, name, words) in enumerate(zip(cells, self.head, self.words, strict=True)):
            inside = f"{cell.marked} <small>{cell.note}</small>" if cell.note else cell.marked
            classes = escape(f"{'text' * words} {cell.kind}".strip())
            html.append(
                f'<td class="{classes}" data-label="{escape(plain(name))}">{inside}</td>'
                if i
                else f'<th scope="row" class="{classes}" data-label="{escape(plain(name))}">{inside}</th>'
            )
        return Markup(f"<tr>{''.join(html)}</tr>")

    def group(self, title: object) -> Markup:
        self.rows.append(str(escape(title)))
        return Markup('<tr class="group"><th class="text" colspan="{}">{}</th></tr>').format(
            len(self.head), title
        )

    def _repr_html_(self) -> str:
        head = "".join(f"<th>{x}</th>" for x in self.head)
        table = f"<table><caption>{self.title}</caption><thead><tr>{head}</tr></thead>{self.body}</table>"
        return table.replace("<small>", "<br><small>") + f"<p>{self.note}</p>"

    @property
    def csv(self) -> bytes:
        """A cell's note follows it in brackets, and the table's note is its last line."""

        def text(cell: Cell) -> str:
            both = f"{cell.marked} ({cell.note})" if cell.note else cell.marked
            return as_typed(both)

        rows = [[Cell(x)] if isinstance(x, str) else x for x in (*self.rows, *filter(None, [self.note]))]
        lines = [[*map(text, row), *[""] * (len(self.head) - len(row))] for row in rows]
        return csv_bytes(pd.DataFrame(lines, columns=[plain(x) for x in self.head]))


def table_of(
    name: str,
    title: str,
    rows: Iterable[Mapping[str, object]],
    words: Collection[str] = (),
    spare: Collection[str] = (),
    marked: str = "",
) -> Table:
    """Each row has its cells by their headings. A column that is None in the first row is left out.

    The first column holds words, and so do those in `words`. `marked` says what a cell's mark means.
    """
    rows = list(rows)
    head = [x for x, cell in rows[0].items() if cell is not None and x != GROUP] if rows else []
    in_words = [x == head[0] or x in words for x in head]
    table = Table(
        name,
        str(escape(title)),
        marked,
        [True] * len(head),
        [str(escape(x)) for x in head],
        in_words,
        spare=spare,
    )
    group = None
    for row in rows:
        if row.get(GROUP) != group:
            group = row[GROUP]
            table.body += str(table.group(group))
        table.body += str(table.row(*(row[x] for x in head)))
    return table
