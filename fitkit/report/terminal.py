"""Paragraphs and tables that fit a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len

if TYPE_CHECKING:
    from fitkit.report.tables import Table

WIDTH, SHORTEST_NAME, NARROWEST_HEADING = 80, 12, 8


def say(text: str, indent: str = "") -> None:
    print(wrapped(text, indent))


def wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((WIDTH, 0)).columns, 100)
    wide_letters = cell_len(text) - len(text)  # as in Chinese, each of which takes two columns
    width = max(width - wide_letters, width // 2)
    return textwrap.fill(
        text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )


def print_table(rows: Iterable[Sequence[object]], align: str, indent: str = "", keys: int = 0) -> None:
    for line in _lines([[str(cell) for cell in row] for row in rows], align, indent, keys):
        print(line)


def _lines(rows: Sequence[list[str] | str], align: str, indent: str = "", keys: int = 0) -> Iterator[str]:
    """`align` has < or > for each column; its last one serves for the rest. A string is a line of its own.

    With `keys`, it keeps within `WIDTH`. A long first cell gets a line of its own, and columns that still do
    not fit go into a table below, which repeats this many of the first.
    """
    widths = [
        max(map(cell_len, column)) for column in zip(*(x for x in rows if isinstance(x, list)), strict=True)
    ]
    pieces = [list(range(keys or len(widths)))]
    if keys:
        widths[0] = min(widths[0], max(WIDTH - sum(widths[1:]) - 2 * len(widths[1:]), SHORTEST_NAME))
        for column in range(keys, len(widths)):
            if sum(widths[i] + 2 for i in pieces[-1]) + widths[column] > WIDTH and pieces[-1][keys:]:
                pieces.append(list(range(keys)))
            pieces[-1].append(column)
    for piece in pieces:
        if piece is not pieces[0]:
            yield ""
        for row in rows:
            if isinstance(row, str):
                yield textwrap.fill(row, WIDTH)
                continue
            if cell_len(row[0]) > widths[0]:
                yield textwrap.fill(row[0], WIDTH, initial_indent=indent, break_on_hyphens=False)
                row = ["", *row[1:]]
            padded = (
                f"{row[i]:{align[min(i, len(align) - 1)]}{widths[i] + len(row[i]) - cell_len(row[i])}}"
                for i in piece
            )
            yield (indent + "  ".join(padded)).rstrip()


def as_text(table: "Table", meanings: bool = False) -> str:
    """Headings are wrapped to their columns. With `meanings`, the first column's notes end its rows."""
    from fitkit.report.tables import as_typed  # which imports pandas

    shown = [i for i, heading in enumerate(table.head) if heading not in table.spare]
    rows: list[list[str] | str] = []
    for row in table.rows:
        if isinstance(row, str):
            rows.append(f"{as_typed(row)}:")
        else:
            cells = [row[i]._replace(text=row[i].brief or row[i].text).marked for i in shown]
            rows.append([as_typed(x) for x in ([*cells, row[0].note] if meanings else cells)])

    columns = list(zip(*(x for x in rows if isinstance(x, list)), strict=True))
    headings = [
        textwrap.wrap(
            as_typed(table.head[i]), max(*map(cell_len, column), NARROWEST_HEADING), break_long_words=False
        )
        for i, column in zip(shown, columns, strict=False)
    ]
    depth = max(map(len, headings))
    head = [
        [*x, ""][: len(columns)] for x in zip(*([""] * (depth - len(x)) + x for x in headings), strict=True)
    ]
    align = "".join("<" if table.words[i] else ">" for i in shown) + "<"
    lines = [
        textwrap.fill(as_typed(table.title), WIDTH),
        *_lines([*head, *rows], align, keys=0 if meanings else 1),
    ]
    return "\n".join([*lines, as_typed(table.key)] if table.key else lines)


def in_column(value: float | None, digits: int = 3) -> str:
    return "-" if value is None or value != value else f"{value:.{digits}f}"
