"""Figures of how sure a comparison is: of its ranking, and of its parameters."""

from typing import Any

import numpy as np
from matplotlib.patches import Patch

from fitkit.analyses.group.figures.legend import names_in
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.tables import ranking_table
from fitkit.report.panels import ROW, name_rows, panels
from fitkit.style import GREY, INK, Figure, colour, log_axis

VERDICTS = {
    "best": "closest",
    "tie": "tied",
    "uncertain": "not clearly worse",
    "unresolved": "unresolved",
    "close": "a close call",
    "worse": "clearly worse",
}
MISFIT: dict[str, Any] = {"facecolor": "#3b5877", "linewidth": 0}
PRICE: dict[str, Any] = {"facecolor": "#c5d3e0", "linewidth": 0}
FLOOR: dict[str, Any] = {"color": colour(0), "linestyle": (0, (3, 1.5)), "linewidth": 1.1}


def ranking(comparison: ComparisonRecord) -> Figure:
    fits, table, floor = comparison.best_first, ranking_table(comparison), comparison.floor
    names, rows, priced = list(names_in(fits).values()), np.arange(len(fits)), comparison.priced
    key: list[tuple[str, Any]] = [("Misfit to these data", Patch(**MISFIT))]
    key += [("Price of the model’s flexibility", Patch(**PRICE))] * priced
    key += [("Misfit that sampling error alone would give", FLOOR)] * bool(floor)
    titles = ["Shorter bars fit better", "Lines that cross 0 could still be best"]
    titles = titles[: 1 + (len(fits) > 1 and not comparison.no_intervals)]
    figure, (axes, *beside) = panels(
        titles, 2, 0.1 + ROW * len(fits), key=key, share=False, left=0.1, bottom=0.42
    )
    axes.barh(rows, table["sse"], 0.34, **MISFIT)
    if priced:
        axes.barh(rows, table["penalty"], 0.34, table["sse"], **PRICE)
    if floor:
        axes.axvline(floor["total"], **FLOOR, zorder=2)
    name_rows(axes, [name.title for name in names])
    axes.set_xlabel("Expected misfit (SSE) on a new sample" if priced else "Misfit (SSE)")
    table.insert(2, "behind", [fit.expected_sse - fits[0].expected_sse for fit in fits])
    for axes in beside:
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=1)
        axes.hlines(rows[1:], table["low"][1:], table["high"][1:], color=INK)
        worse = (table["verdict"] == "worse").to_numpy()
        for some, face in ((worse, "white"), (~worse, INK)):
            axes.plot(table["behind"][some], rows[some], "o", color=INK, mfc=face, ms=4.5, clip_on=False)
        name_rows(
            axes,
            [f"{x.short}: {VERDICTS[y.in_words]}" for x, y in zip(names, comparison.standings, strict=True)],
        )
        axes.set_xlabel("Behind the closest, with 90% interval")
        axes.locator_params(axis="x", nbins=5)
    figure.numbers = table.assign(noise_floor=(floor or {}).get("total"))
    return figure


def profiles(comparison: ComparisonRecord) -> Figure | None:
    table, fits = comparison.refits.get("profiles"), comparison.best_first
    if table is None or table.empty:
        return None
    curves, names = dict(list(table.groupby(["model", "parameter"], sort=False))), names_in(fits)
    free = {fit.model: [name for model, name in curves if model == fit.model] for fit in fits}
    titles = {names[model].title: [str(x) for x in own] for model, own in free.items() if own}
    figure, grid = panels(titles, 4, 0.8, across="Value of the parameter", up="Rise in SSE", share=False)
    places = [(rank, fit, name) for rank, fit in enumerate(fits) for name in free[fit.model]]
    for (rank, fit, name), axes in zip(places, grid, strict=True):
        points, ink = curves[fit.model, name], colour(rank)
        axes.axvline(fit.params[str(name)], color=INK, linewidth=0.5, linestyle=":")
        axes.plot(points["value"], points["rise"], color=ink, linewidth=1)
        for some, face in ((points[points["ruled_out"]], ink), (points[~points["ruled_out"]], "white")):
            axes.plot(some["value"], some["rise"], "o", color=ink, mfc=face, ms=3, mew=0.7)
        top = max(fit.sse, (comparison.floor or {}).get("total", 0), 1e-6)
        axes.set_ylim(-0.06 * top, top)
        axes.locator_params(nbins=3)
        log_axis(axes, "x", fit.ranges[str(name)].log)
    figure.numbers = table
    return figure
