"""The figure of profiles: how the SSE rises as one parameter is moved and the others are refitted."""

import pandas as pd
from matplotlib.axes import Axes

from fitkit.analyses.group.figures.legend import names_in
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.report.panels import panels
from fitkit.style import INK, Figure, colour, log_axis


def profiles(comparison: ComparisonRecord) -> Figure | None:
    """A panel for each free parameter, under a heading for each model."""
    table, fits = comparison.refits.get("profiles"), comparison.best_first
    if table is None or table.empty:
        return None
    names = names_in(fits)
    parameters = {fit.model: list(table["parameter"][table["model"] == fit.model].unique()) for fit in fits}
    titles = {names[model].title: own for model, own in parameters.items() if own}
    figure, grid = panels(
        titles, columns=4, height=0.8, across="Value of the parameter", up="Rise in SSE", share=False
    )

    noise_floor = comparison.floor["total"] if comparison.floor else 0
    unused_axes = iter(grid)
    for rank, fit in enumerate(fits):
        # The axis stops where the SSE doubles, whatever the points, so that a flat profile looks flat.
        top = max(fit.sse, noise_floor, 1e-6)
        for name in parameters[fit.model]:
            axes = next(unused_axes)
            points = table[(table["model"] == fit.model) & (table["parameter"] == name)]
            _draw_profile(axes, points, fit.params[name], colour(rank), top)
            log_axis(axes, "x", fit.ranges[name].log)
    figure.numbers = table
    return figure


def _draw_profile(axes: Axes, points: pd.DataFrame, estimate: float, ink: str, top: float) -> None:
    """A value that the data rule out has a hollow dot, as a worse model has in the ranking."""
    axes.axvline(estimate, color=INK, linewidth=0.5, linestyle=":")
    axes.plot(points["value"], points["rise"], color=ink, linewidth=1)
    ruled_out = points["ruled_out"]
    for chosen, fill in ((points[ruled_out], "white"), (points[~ruled_out], ink)):
        axes.plot(chosen["value"], chosen["rise"], "o", color=ink, mfc=fill, ms=3, mew=0.7)
    axes.set_ylim(-0.06 * top, top)
    axes.locator_params(nbins=3)
