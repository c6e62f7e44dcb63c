"""What all figures share: their size, their marks for people and models, their lettering and their files."""

import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple, TypeVar

import matplotlib
import matplotlib.figure
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator
from rich.cells import cell_len, chop_cells

from fitkit.errors import InputError, unknown

FILE_KINDS = ("pdf", "png")
MOST_MODELS = 6  # in one figure, or side by side in a table
WIDTH = 7.0  # inches: a journal's full text width
INK, GREY, PALE = "#1a1a1a", "#8296a8", "#d5dde4"
# Okabe and Ito's colours, then some of Tol's: both are told apart with any colour vision.
COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#999933", "#882255", "#44AA99", "#AA4499", "#777777", "#117733", "#661100"),
)
# Each model in a figure has its own dashes and its own shape, so that colour is never needed.
DASHES = ((), (5, 1.5), (4, 1, 1, 1), (1, 1.2), (2.5, 2.5), (6, 1, 1, 1, 1, 1))
SHAPES = "s^DvXP"
PEOPLE: dict[str, Any] = {"color": INK, "marker": "o", "markersize": 2.6, "linestyle": "none", "zorder": 20}
SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # which spares a slow search for room
    "axes.titlepad": 4,
    "figure.labelsize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    **{f"{axis}tick.major.{x}": y for axis in "xy" for x, y in (("width", 0.6), ("size", 2.5), ("pad", 2))},
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a label is only a $
    "text.usetex": False,
    "pdf.fonttype": 42,  # text that can be edited
    "svg.fonttype": "none",  # the same, and a browser can supply any alphabet
    "svg.hashsalt": "fitkit",
}


class Layout(NamedTuple):
    """A figure's pieces, each of which can be read alone, so that a narrow page can stack them.

    A piece is its left, top, width and height in points.
    """

    width: float
    height: float
    pieces: list[tuple[str, float, float, float, float]]  # each a "panel", or a "line" of text above panels
    across: str = ""
    up: str = ""


class Figure(matplotlib.figure.Figure):
    """A figure that shows itself in a notebook without pyplot."""

    numbers: pd.DataFrame | None = None  # those that it shows
    pieces: Layout | None = None
    outlines = False  # whether it uses a font that a PDF can hold only as outlines

    def savefig(self, *arguments: Any, **options: Any) -> None:
        """With text that can be edited, whoever saves it."""
        with styled(), matplotlib.rc_context({"pdf.fonttype": 3 if self.outlines else 42}), _plain_fonts():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return rendered(self, "png", dpi=130)


@contextmanager
def _plain_fonts() -> Iterator[None]:
    """A PDF has its letters in place, so its fonts need no tables of layout. Trimming those is slow."""
    from fontTools.subset import Options

    usual = getattr(Options, "_drop_tables_default", [])  # matplotlib gives no way to pass these
    Options._drop_tables_default = [*usual, "GDEF", "GPOS", "GSUB", "MATH", "kern"]
    try:
        yield
    finally:
        Options._drop_tables_default = usual


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `_font_for` says so once, with the remedy
        yield


Subject = TypeVar("Subject")
Plots = Mapping[str, Callable[[Subject], Figure | None]]  # each gives None where it has nothing to show


def drawn(plot: Callable[[Subject], Figure | None], result: Subject) -> Figure | None:
    with styled():
        figure = plot(result)
        if figure:
            add_fonts(figure)
    return figure


def draw(figures: Plots[Subject], result: Subject, name: str) -> Figure:
    """For a user, who may show it outside `styled`."""
    if name not in figures:
        raise InputError(unknown("figure", name, figures))
    figure = drawn(figures[name], result)
    if not figure:
        raise InputError(f"This result has nothing to show in the figure '{name}'.")
    with styled():
        figure.draw_without_rendering()  # which makes the tick labels while the style holds
    return figure


def add_fonts(figure: Figure) -> None:
    """Give a second font to each text that needs one, such as a label in Chinese or Japanese."""
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    for text in figure.findobj(Text):
        if lacking := {x for x in text.get_text() if not x.isascii() and not usual.get_char_index(ord(x))}:
            fonts = dict.fromkeys(filter(None, map(_font_for, sorted(lacking))))
            text.set_fontfamily(["sans-serif", *(name for name, _ in fonts)])
            figure.outlines |= any(not embeds for _, embeds in fonts)


@cache
def _installed() -> list[FT2Font]:
    """Matplotlib's own list lacks any font that was installed after it. Plain TrueType ones come first."""
    fonts = []
    for path in sorted({font_manager.findfont("DejaVu Sans"), *font_manager.findSystemFonts()}):
        with suppress(OSError, RuntimeError):
            if (font := FT2Font(path)).scalable and "Last" not in font.family_name:  # Last Resort is boxes
                fonts.append(font)
    plain = "Regular", "Book", "Normal", "Medium"
    return sorted(fonts, key=lambda x: (x.style_name not in plain, not _embeds(x), "Serif" in x.family_name))


def _embeds(font: FT2Font) -> bool:
    """Only TrueType glyphs, which have a table 'maxp' of version 1, can go into a PDF as a font."""
    table = font.get_sfnt_table("maxp")
    return bool(table and table["version"][0] >= 1)


@cache
def _font_for(letter: str) -> tuple[str, bool] | None:
    """The family of an installed font that has this letter, and whether a PDF can embed it."""
    for font in _installed():
        if font.get_char_index(ord(letter)):
            if all(x.fname != font.fname for x in font_manager.fontManager.ttflist):
                font_manager.fontManager.addfont(str(font.fname))
            return font.family_name, _embeds(font)
    _warn_of_boxes()
    return None


@cache
def _warn_of_boxes() -> None:
    logging.getLogger("fitkit").warning(
        "No font on this computer has all the letters of your labels, so the PDF and PNG figures show boxes. "
        "Install one, such as Noto Sans CJK, delete the folder `figures`, and draw them again."
    )


def rendered(figure: matplotlib.figure.Figure, kind: str, dpi: int = 300) -> bytes:
    more: dict[str, Any] = {
        "pdf": {"metadata": {"CreationDate": None}},
        "svg": {"metadata": {"Date": None}},
        "png": {"pil_kwargs": {"compress_level": 2}},
    }
    figure.savefig(file := io.BytesIO(), format=kind, dpi=dpi, **more[kind])
    return file.getvalue()


def colour(rank: int) -> str:
    return COLOURS[rank % len(COLOURS)]


def line(rank: int) -> dict[str, Any]:
    dashes = DASHES[rank % len(DASHES)]
    return {"color": colour(rank), "linestyle": (0, dashes) if dashes else "-", "zorder": 15 - rank / 10}


def mark(rank: int) -> dict[str, Any]:
    """An open shape, where people have a filled dot."""
    shape = SHAPES[rank % len(SHAPES)]
    size = 3.3 if shape in "sD" else 4.2
    return {"color": colour(rank), "marker": shape, "ms": size, "mfc": "white", "mew": 0.8}


def short(text: str, width: int = 26, lines: int = 2) -> str:
    """Wrapped to a width in Latin letters. What is still too long loses its middle, since ends tell apart."""
    if cell_len(text := " ".join(text.split())) <= width:
        return text
    rows = [""]
    for word in text.split():
        if cell_len(joined := f"{rows[-1]} {word}".strip()) <= width:
            rows[-1] = joined
        else:
            rows += chop_cells(word, width)
    if len(rows := [x for x in rows if x]) <= lines:
        return "\n".join(rows)
    half = (width * lines - 2 * lines) // 2
    start, end = chop_cells(text, max(half, 2))[0], chop_cells(text[::-1], max(half, 2))[0][::-1]
    return "\n".join(chop_cells(f"{start}…{end}", width))


def log_axis(axes: Axes, which: str, log: bool) -> None:
    """Make an axis logarithmic if `log`, with plain numbers at its ticks."""
    if log:
        axes.set(**{f"{which}scale": "log"})
        axis = getattr(axes, f"{which}axis")
        low, high = axis.get_view_interval()
        ticks = LogLocator(numticks=3) if high > 100 * low else LogLocator(subs=(1, 3), numticks=9)
        axis.set(major_locator=ticks, major_formatter="{x:g}", minor_locator=NullLocator())
