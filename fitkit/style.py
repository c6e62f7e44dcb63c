"""What all figures share: their size, their marks for people and models, and their files."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from fitkit.errors import InputError, unknown
from fitkit.saving import write

FILE_KINDS = ("pdf", "png")
MOST_MODELS = 6  # in one figure, or side by side in a table
WIDTH = 7.0  # inches: a journal's full text width
INK = "#1a1a1a"
# Okabe and Ito's colours, then some of Tol's: both are told apart with any colour vision.
COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#AA4499", "#777777", "#117733", "#661100"),
)
DASHES = ("-", (0, (5, 1.5)), (0, (4, 1, 1, 1)), (0, (1.2, 1.2)), (0, (2.5, 2.5)))
PEOPLE: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 2.6, "linestyle": "none", "zorder": 20}
SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "figure.labelsize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a label is only a $
    "text.usetex": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",  # so that a browser can supply any alphabet
    "svg.hashsalt": "fitkit",
}


class Figure(matplotlib.figure.Figure):
    """A figure that shows itself in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=130)


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


Subject = TypeVar("Subject")
Figures = Mapping[str, Callable[[Subject], Figure | None]]  # each gives None where it has nothing to show


def drawn(figures: Figures[Subject], result: Subject, name: str) -> Figure | None:
    with styled():
        if figure := figures[name](result):
            figure.draw_without_rendering()  # which makes the tick labels while the style holds
    return figure


def draw(figures: Figures[Subject], result: Subject, name: str) -> Figure:
    if name not in figures:
        raise InputError(unknown("figure", name, figures))
    if figure := drawn(figures, result, name):
        return figure
    raise InputError(f"This result has nothing to show in the figure '{name}'.")


def rendered(figure: matplotlib.figure.Figure, kind: str, dpi: int = 300) -> bytes:
    file, undated = io.BytesIO(), {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    with styled():
        figure.savefig(file, format=kind, dpi=dpi, metadata=undated.get(kind))
    return file.getvalue()


def save(figure: matplotlib.figure.Figure, stem: Path) -> None:
    for kind in FILE_KINDS:
        write(stem.with_suffix(f".{kind}"), rendered(figure, kind))


def colour(rank: int) -> str:
    return COLOURS[rank % len(COLOURS)]


def line(rank: int) -> dict[str, Any]:
    return {"color": colour(rank), "linestyle": DASHES[rank % len(DASHES)], "zorder": 15 - rank / 10}


def short(text: str, width: int = 26) -> str:
    return textwrap.fill(text, width, max_lines=2, placeholder="…") if len(text) > width else text


def panels(
    titles: Sequence[str], columns: int, height: float, share: bool = True
) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each title, in rows of this height in inches."""
    columns = min(columns, len(titles))
    rows = -(-len(titles) // columns)
    figure = Figure(
        figsize=(WIDTH if columns > 1 or not share else WIDTH * 0.65, 0.7 + rows * height),
        layout="constrained",
    )
    grid = list(figure.subplots(rows, columns, sharex=share, sharey=share, squeeze=False).flat)
    for i, axes in enumerate(grid):
        if i >= len(titles):
            axes.remove()
            grid[i - columns].tick_params(labelbottom=True)
        else:
            axes.set_title(short(titles[i], 100 // columns))
    return figure, grid[: len(titles)]


def model_rows(places: Sequence[Any], height: float, columns: int = 5) -> tuple[Figure, dict[Any, Axes]]:
    """A panel for each (model, parameter), with each model starting a row."""
    cells: list[Any] = []
    for _, own in groupby(places, itemgetter(0)):
        cells += own
        cells += [None] * (-len(cells) % columns)
    figure = Figure(figsize=(WIDTH, 0.6 + height * len(cells) / columns), layout="constrained")
    grid, result = figure.add_gridspec(len(cells) // columns, columns), {}
    for i, cell in enumerate(cells):
        if cell:
            result[cell] = axes = figure.add_subplot(grid[i])
            axes.set_title(short(cell[1], 20))
            axes.tick_params(labelsize=7)
            if i % columns == 0:
                axes.set_ylabel(short(cell[0], 18), fontweight="bold")
    return figure, result


def log_axis(axes: Axes, which: str, log: bool) -> None:
    """Make an axis logarithmic if `log`, with plain numbers at its ticks."""
    if log:
        axes.set(**{f"{which}scale": "log"})
        axis = getattr(axes, f"{which}axis")
        low, high = axis.get_view_interval()
        ticks = LogLocator(numticks=3) if high > 100 * low else LogLocator(subs=(1, 3), numticks=9)
        axis.set(major_locator=ticks, major_formatter="{x:g}", minor_locator=NullLocator())
