"""Paragraphs and tables that fit a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from rich.cells import cell_len

WIDTH, SHORTEST_NAME = 80, 12


def say(text: str, indent: str = "") -> None:
    width = min(shutil.get_terminal_size((WIDTH, 0)).columns, 100)
    wide_letters = cell_len(text) - len(text)  # as in Chinese, each of which takes two columns
    width = max(width - wide_letters, width // 2)
    print(
        textwrap.fill(text, width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False)
    )


def print_table(rows: Iterable[Sequence[object]], align: str, indent: str = "", keys: int = 0) -> None:
    """`align` has < or > for each column; its last one serves for the rest.

    With `keys`, it keeps within `WIDTH`. A long first cell gets a line of its own, and columns that still do
    not fit go into a table below, which repeats this many of the first.
    """
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    pieces = [list(range(keys or len(widths)))]
    if keys:
        widths[0] = min(widths[0], max(WIDTH - sum(widths[1:]) - 2 * len(widths[1:]), SHORTEST_NAME))
        for column in range(keys, len(widths)):
            if sum(widths[i] + 2 for i in pieces[-1]) + widths[column] > WIDTH and pieces[-1][keys:]:
                pieces.append(list(range(keys)))
            pieces[-1].append(column)
    for piece in pieces:
        print(end="\n" * (piece is not pieces[0]))
        for row in cells:
            if cell_len(row[0]) > widths[0]:
                print(textwrap.fill(row[0], WIDTH, initial_indent=indent, break_on_hyphens=False))
                row = ["", *row[1:]]
            padded = (
                f"{row[i]:{align[min(i, len(align) - 1)]}{widths[i] + len(row[i]) - cell_len(row[i])}}"
                for i in piece
            )
            print((indent + "  ".join(padded)).rstrip())


def print_frame(table: Any, form: str = ".3g") -> None:
    """A DataFrame, after an empty line. Its columns up to the first of real numbers name its rows."""
    rows = ([_cell(x, form) for x in row] for row in table.itertuples(index=False))
    keys = [*(x.kind == "f" for x in table.dtypes), True].index(True)
    print()
    align = "".join(">" if x.kind in "iuf" else "<" for x in table.dtypes)
    print_table([list(table), *rows], align, keys=max(keys, 1))


def _cell(value: object, form: str) -> object:
    return ("-" if value != value else format(value, form)) if isinstance(value, float) else value


def in_column(value: float | None, digits: int = 3) -> str:
    return "-" if value is None or value != value else f"{value:.{digits}f}"
