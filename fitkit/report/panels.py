"""Lays out a figure as a key above a grid of panels.

No panel is wider than a phone, and each has its own title and scales, so a page can stack them. Their places
are worked out here, which is several times quicker than matplotlib's search for them.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from fitkit.style import (
    INK,
    WIDTH,
    Figure,
    Layout,
    short,
)

BAR: dict[str, Any] = {"facecolor": "#9db4cb", "linewidth": 0}
DOT: dict[str, Any] = {"color": INK, "marker": "o", "ms": 4.5}
Key = Sequence[tuple[str, Artist | dict[str, Any]]]  # each name with its mark, or with the style of its line
LINE, LETTER = 0.145, 0.07  # inches that a line of text takes, and a letter
RIGHT = 0.2  # inches beside each panel
STRIP = 0.22  # inches for the label of an axis that all the panels share
HALF = (WIDTH - STRIP) / 2
ROW = 0.36  # inches for each of `name_rows`


def panels(
    titles: Sequence[str] | Mapping[str, Sequence[str]],
    columns: int,
    height: float,
    *,
    key: Key = (),
    across: str = "",
    up: str = "",
    share: bool = True,
    left: float = 0.4,
    bottom: float = 0.24,
) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each title. Titles may come in groups, each under a heading.

    `height` is that of a panel's axes, and `left` and `bottom` the room for its scales, all in inches.
    `across` and `up` label the axes, and `share` gives all the panels the same scales.
    """
    groups = titles if isinstance(titles, Mapping) else {"": titles}
    columns = min(max(columns, 2), max(map(len, groups.values())))
    cell = min(2 * HALF / columns, HALF)
    width, letters = STRIP + cell * columns, int((cell - left + 0.1) / LETTER)
    entries = [(short(name, 44), handle) for name, handle in key]
    rows = -(-len(entries) // min(columns, 2))
    keys = [entries[i : i + rows] for i in range(0, len(entries), rows or 1)]
    top = max((0.1 + sum(LINE * _lines(name) + 0.025 for name, _ in own) for own in keys), default=0)
    pieces = [("line", STRIP + i * HALF, 0.0, HALF, top) for i in range(len(keys))]
    start, headings, places = top, [], []
    for heading, own in groups.items():
        if heading:
            headings.append((top + 0.1, text := short(heading, 44)))
            pieces.append(("line", STRIP, top, HALF, room := 0.12 + LINE * _lines(text)))
            top += room
        for first in range(0, len(own), columns):
            row = [short(title, letters) for title in own[first : first + columns]]
            above = 0.12 + LINE * max(map(_lines, row))
            for i, title in enumerate(row):
                places.append((title, STRIP + i * cell + left, top + above + height))
                pieces.append(("panel", STRIP + i * cell, top, cell, above + height + bottom))
            top += above + height + bottom
    total = top + (STRIP if across else 0.04)

    figure, grid = Figure(figsize=(width, total)), list[Axes]()
    for title, x, y in places:
        box = x / width, 1 - y / total, (cell - left - RIGHT) / width, height / total
        first_axes = grid[0] if share and grid else None
        grid.append(axes := figure.add_axes(box, sharex=first_axes, sharey=first_axes))
        axes.set_title(title)
        axes.xaxis.set_label_coords(0.5, -0.22 / height)
        axes.yaxis.set_label_coords(-0.3, 0.5)
    for y, text in headings:
        figure.text((STRIP + 0.05) / width, 1 - y / total, text, va="top", weight="bold")
    for i, own_key in enumerate(keys):
        figure.legend(
            [Line2D([], [], **x) if isinstance(x, dict) else x for _, x in own_key],
            [name for name, _ in own_key],
            loc="upper left",
            bbox_to_anchor=((STRIP + i * HALF) / width, 1),
            borderaxespad=0.1,
            handlelength=3.2,
            labelspacing=0.45,
        )
    if across:
        figure.supxlabel(across, x=(width + STRIP + left - RIGHT) / 2 / width, y=0.05 / total)
    if up:
        figure.supylabel(up, x=0.04 / width, y=1 - (start + top) / 2 / total)
    in_points = [(kind, *(round(72 * x, 1) for x in box)) for kind, *box in pieces]
    figure.pieces = Layout(round(72 * width, 1), round(72 * total, 1), in_points, across, up)  # type: ignore[arg-type]
    return figure, grid


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Rows from the top down, each with its name above it. They need no room at the left."""
    axes.set_yticks([i - 0.2 for i in range(len(names))], [short(x, 50, 1) for x in names])
    axes.set_ylim(len(names) - 0.55, -0.7)
    axes.tick_params(axis="y", length=0, pad=-3)
    axes.spines["left"].set_visible(False)
    for label in axes.get_yticklabels():
        label.set(ha="left", va="bottom", bbox={"facecolor": "white", "linewidth": 0, "pad": 0.6})
    axes.set_axisbelow(False)
