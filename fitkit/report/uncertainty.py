"""Figures of how sure a comparison is: of its ranking, and of its parameters."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fitkit.comparison.tables import ranking_table
from fitkit.measures.parts import PARTS
from fitkit.records.results import ComparisonRecord
from fitkit.style import INK, WIDTH, Figure, colour, log_axis, model_rows, short

GREYS = ("#3b4a5a", "#8296a8", "#c3cfd9", "#d9b382")


def ranking(comparison: ComparisonRecord) -> Figure:
    fits, table, floor = comparison.best_first, ranking_table(comparison), comparison.floor
    figure = Figure(figsize=(WIDTH, 0.9 + 0.26 * len(fits)), layout="constrained")
    shown = 1 + (len(fits) > 1 and not comparison.no_intervals)
    axes, *beside = figure.subplots(1, shown, sharey=True, squeeze=False, width_ratios=[3, 2][:shown])[0]
    rows, left = np.arange(len(fits)), np.zeros(len(fits))
    for (part, weight), grey in zip(fits[0].weights.items(), cycle(GREYS)):
        widths = [weight * fit.parts[part] for fit in fits]
        axes.barh(rows, widths, 0.66, left, color=grey, label=PARTS[part].title)
        left = left + widths
    axes.errorbar(left, rows, xerr=table["sse_se"], fmt="none", color=INK, capsize=2, linewidth=0.8, zorder=5)
    if comparison.standings:
        outline: dict[str, Any] = {
            "facecolor": "white",
            "edgecolor": "#8296a8",
            "hatch": "////",
            "linewidth": 0.5,
        }
        axes.barh(rows, table["penalty"], 0.66, left, label="price of flexibility", **outline)
    if floor:
        axes.axvline(floor["total"], color=colour(0), linestyle="--", linewidth=1, label="noise floor")
    axes.set_yticks(rows, [short(fit.model, 34) for fit in fits])
    axes.set(
        xlabel=f"{'Expected ' * bool(comparison.standings)}SSE (lower is better)",
        ylim=(len(fits) - 0.4, -0.6),
    )
    axes.tick_params(axis="y", length=0)
    for axes in beside:
        axes.axvline(0, color=INK, linewidth=0.6)
        axes.hlines(rows[1:], table["low"][1:], table["high"][1:], color=INK)
        axes.plot(
            [x.expected_sse - fits[0].expected_sse for x in fits[1:]],
            rows[1:],
            "o",
            color=INK,
            markersize=3.5,
        )
        axes.set_xlabel("Behind the best, with 90% interval")
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    figure.legend(loc="outside upper center", ncols=5)
    return figure


def profiles(comparison: ComparisonRecord) -> Figure | None:
    table = comparison.refits.get("profiles")
    if table is None or table.empty:
        return None
    curves = dict(list(table.groupby(["model", "parameter"], sort=False)))
    figure, grid = model_rows(list(curves), 1.15)
    for (model, name), axes in grid.items():
        rank = [fit.model for fit in comparison.best_first].index(model)
        points, fit, ink = curves[model, name], comparison.best_first[rank], colour(rank)
        axes.axvline(fit.params[name], color=INK, linewidth=0.5, linestyle=":")
        axes.plot(points["value"], points["rise"], color=ink, linewidth=1)
        _dots(axes, points.loc[points["ruled_out"], ["value", "rise"]].to_numpy(), ink, ink)
        _dots(axes, points.loc[~points["ruled_out"], ["value", "rise"]].to_numpy(), ink, "white")
        top = max(fit.sse, (comparison.floor or {}).get("total", 0), 1e-6)
        axes.set_ylim(-0.06 * top, top)
        log_axis(axes, "x", fit.ranges[name].log)
    figure.supylabel("Rise in SSE, with the other parameters refitted")
    return figure


def _dots(axes: Axes, points: np.ndarray, edge: str, face: str) -> None:
    axes.plot(*points.T, "o", color=edge, markerfacecolor=face, markersize=3, markeredgewidth=0.7)
