"""A benchmark's grid as a figure, and the shading that its page shares."""

from bisect import bisect_left
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from fitkit.analyses.benchmark.ranking import cell_table, excess, free_parameters, standings
from fitkit.analyses.benchmark.record import BenchmarkRecord, Cell
from fitkit.style import GREY, INK, Figure, Plots, short

STEPS = 1.1, 1.25, 1.5  # multiples of an experiment's lowest RMSD, at which the shading fades
SHADES = "#8fbfe6", "#bcd9f1", "#e2eef9", "#ffffff"
FILLS = {"shown": "full", "faint": "left", "absent": "none"}
WORDS = {"shown": "Effect shown", "faint": "Too faint to count", "absent": "Effect absent"}
ACROSS, DOWN, LETTER = 0.41, 0.22, 0.058  # inches that a cell takes, and a letter
KEY_WIDTH = 5.6


def shade(record: BenchmarkRecord, cell: Cell) -> int:
    """From 0 for the closest fits. A model without rivals has none."""
    rivals = not cell.skipped and len(record.column(cell.dataset)) > 1
    return bisect_left(STEPS, excess(record, cell)) if rivals else len(STEPS)


def _mark(verdict: str) -> dict[str, Any]:
    return {"marker": "o", "fillstyle": FILLS[verdict], "color": INK, "ms": 4.6, "mew": 0.6, "ls": "none"}


def grid(record: BenchmarkRecord) -> Figure:
    models = standings(record).to_dict("records")
    rows = [f"{short(x['model'], 28, 1)} ({free_parameters(x)})" for x in models]
    columns = [short(x, 28, 1) for x in record.experiments]
    left, slant = 0.2 + LETTER * max(12, *map(len, rows)), 0.72 * LETTER * max(map(len, columns))
    size = ACROSS * (len(columns) + 1.3), DOWN * len(rows)
    overhang = max(0.72 * LETTER * len(x) - ACROSS * (len(columns) + 0.8 - i) for i, x in enumerate(columns))
    width, height = max(left + size[0] + max(overhang, 0) + 0.15, KEY_WIDTH), size[1] + max(slant, 0.4) + 0.75
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((left / width, 0.55 / height, size[0] / width, size[1] / height))
    for y, model in enumerate(models):
        for x, cell in enumerate(record.row(model["model"])):
            axes.add_patch(
                Rectangle((x - 0.5, y - 0.5), 1, 1, fc=SHADES[shade(record, cell)], ec="#e4e9ee", lw=0.6)
            )
            colour = GREY if cell.verdict == "skipped" else INK
            axes.text(x + 0.42, y + 0.04, cell.rmsd_text, ha="right", va="center", size=7, color=colour)
            if cell.verdict in FILLS:
                axes.plot(x - 0.3, y, **_mark(cell.verdict))
        total = f"{model['effects']} of {model['tested']}" * bool(model["tested"])
        axes.text(len(columns) + 0.75, y + 0.04, total, ha="right", va="center", size=7, color=INK)
    axes.set(xlim=(-0.5, len(columns) + 0.8), ylim=(len(rows) - 0.5, -0.5))
    axes.xaxis.tick_top()
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="left", rotation_mode="anchor")
    axes.text(len(columns) + 0.75, -0.7, "Effects", ha="right", color=INK)
    axes.text(-0.65, -0.7, "Model (free\nparameters)", ha="right", color=INK)
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0, pad=4)
    axes.spines[:].set_visible(False)

    _key(figure, shaded=len(rows) > 1)
    figure.numbers = cell_table(record)
    return figure


def _key(figure: Figure, shaded: bool) -> None:
    marks = [Line2D([], [], **_mark(x), label=words) for x, words in WORDS.items()]
    marks.append(Line2D([], [], color=GREY, marker="_", ms=4, ls="none", label="Model does not suit"))
    words = [f"RMSD within {STEPS[0] - 1:.0%} of the lowest", *(f"Within {x - 1:.0%}" for x in STEPS[1:])]
    shades = [Patch(color=colour, label=x) for colour, x in zip(SHADES, words, strict=False)]
    lines: list[list[Any]] = [marks, shades]
    for line, handles in enumerate(lines[: 1 + shaded]):
        figure.legend(
            handles=handles, ncols=len(handles), loc="lower left", bbox_to_anchor=(0.1, 0.27 - 0.2 * line),
            bbox_transform=figure.dpi_scale_trans, borderaxespad=0, handlelength=1.2, handletextpad=0.4,
            columnspacing=1.4, fontsize=7.5,
        )  # fmt: skip


FIGURES: Plots[BenchmarkRecord] = {"grid": grid}
