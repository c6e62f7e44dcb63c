"""The figure of a ranking: each model's misfit, and beside it how far each is behind the closest."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from fitkit.analyses.group.figures.legend import names_in
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.shown import verdict_of
from fitkit.analyses.group.tables import ranking_table
from fitkit.report.panels import ROW, name_rows, panels
from fitkit.style import GREY, INK, Figure, colour

MISFIT: dict[str, Any] = {"facecolor": "#3b5877", "linewidth": 0}
PRICE: dict[str, Any] = {"facecolor": "#c5d3e0", "linewidth": 0}
FLOOR: dict[str, Any] = {"color": colour(0), "linestyle": (0, (3, 1.5)), "linewidth": 1.1}
BAR_HEIGHT = 0.34  # of a row, which leaves room above each bar for its model's name


def ranking(comparison: ComparisonRecord) -> Figure:
    fits, table = comparison.best_first, ranking_table(comparison)
    table.insert(2, "behind", [fit.expected_sse - fits[0].expected_sse for fit in fits])
    table["noise_floor"] = comparison.floor["total"] if comparison.floor else None

    key: list[tuple[str, Any]] = [("Misfit to these data", Patch(**MISFIT))]
    if comparison.priced:
        key.append(("Price of the model’s flexibility", Patch(**PRICE)))
    if comparison.floor:
        key.append(("Misfit that sampling error alone would give", FLOOR))
    has_gaps = len(fits) > 1 and not comparison.no_intervals
    titles = ["Shorter bars fit better"]
    if has_gaps:
        titles.append("Lines that cross 0 could still be best")

    height = 0.1 + ROW * len(fits)
    figure, axes = panels(titles, columns=2, height=height, key=key, share=False, left=0.1, bottom=0.42)
    _draw_misfits(axes[0], table, comparison)
    if has_gaps:
        _draw_gaps(axes[1], table, comparison)
    figure.numbers = table
    return figure


def _draw_misfits(axes: Axes, table: pd.DataFrame, comparison: ComparisonRecord) -> None:
    rows = np.arange(len(table))
    axes.barh(rows, table["sse"], BAR_HEIGHT, **MISFIT)
    if comparison.priced:
        axes.barh(rows, table["penalty"], BAR_HEIGHT, left=table["sse"], **PRICE)
    if comparison.floor:
        axes.axvline(comparison.floor["total"], **FLOOR, zorder=2)
    name_rows(axes, [name.title for name in names_in(comparison.best_first).values()])
    axes.set_xlabel("Expected misfit (SSE) on a new sample" if comparison.priced else "Misfit (SSE)")


def _draw_gaps(axes: Axes, table: pd.DataFrame, comparison: ComparisonRecord) -> None:
    """The closest model has no interval. One that is clearly worse has a hollow dot."""
    rows, is_worse = np.arange(len(table)), (table["verdict"] == "worse").to_numpy()
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
    axes.hlines(rows[1:], table["low"][1:], table["high"][1:], color=INK)
    for chosen, fill in ((is_worse, "white"), (~is_worse, INK)):
        axes.plot(table["behind"][chosen], rows[chosen], "o", color=INK, mfc=fill, ms=4.5, clip_on=False)
    names = names_in(comparison.best_first)
    name_rows(axes, [f"{names[x.model].short}: {verdict_of(comparison, x)}" for x in comparison.standings])
    axes.set_xlabel("Behind the closest, with 90% interval")
    axes.locator_params(axis="x", nbins=5)
