"""Figures of why people differ: what each model puts it down to, and the coupling that tests it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from fitkit.analyses.group.figures.curves import has, points_of
from fitkit.analyses.group.figures.legend import BARS, draw_model, key_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import CAUSES, ComparisonRecord
from fitkit.report.panels import name_rows, panels
from fitkit.style import GREY, INK, MOST_MODELS, PEOPLE, Figure, colour, mark, short

MOST_CONDITIONS = 12
OVERALL: dict[str, Any] = {"facecolor": "#dfe6ee", "linewidth": 0}


def causes(comparison: ComparisonRecord) -> Figure | None:
    """Only for the models that could be best."""
    ranges, fits = comparison.cause_ranges, comparison.best_first[:MOST_MODELS]
    if ranges.empty:
        return None
    table = comparison.causes[comparison.causes["model"].isin([x.model for x in comparison.contenders])]
    ranks = {fit.model: i for i, fit in enumerate(fits) if fit.model in table["model"].array}
    models = key_of(fits, linestyle="-")[1:]
    key = [("Over all the models that could be best", Patch(**OVERALL)), *(models[i] for i in ranks.values())]
    titles, rows = [f"The spread in {x}" for x in ranges["measure"].unique()], np.arange(len(CAUSES))
    figure, grid = panels(
        titles, 2, 1.9, key=key, share=False, left=0.14, across="Share of the variance between learners"
    )
    for (measure, overall), axes in zip(ranges.groupby("measure", sort=False), grid, strict=True):
        axes.barh(rows + 0.13, overall["high"] - overall["low"], 0.56, overall["low"], **OVERALL)
        for place, x in enumerate(table[table["measure"] == measure].to_dict("records")):
            if x["model"] in ranks:
                rank, y = ranks[x["model"]], rows - 0.15 + 0.56 * (place + 0.5) / len(comparison.contenders)
                low, high = ([x[f"{cause}_{end}"] for cause in CAUSES] for end in ("low", "high"))
                axes.hlines(y, low, high, color=colour(rank), linewidth=1)
                axes.plot([x[cause] for cause in CAUSES], y, **mark(rank), linestyle="none", clip_on=False)
        axes.set_xlim(-0.02, 1.02)
        axes.xaxis.set_major_formatter("{x:.0%}")
        name_rows(axes, [cause.capitalize() for cause in CAUSES])
    figure.numbers = table
    return figure


def coupling(fits: Sequence[FitRecord]) -> Figure | None:
    if not has(fits[0], "coupling"):
        return None
    conditions, people = fits[0].labels.conditions[:MOST_CONDITIONS], fits[0].people
    figure, grid = panels(
        [f"Coupling in {short(x, 30, 1)}" for x in conditions],
        4,
        1.2,
        key=key_of(fits),
        up="Correlation",
        bottom=0.1,
    )
    for c, axes in enumerate(grid):
        value = people.parts["coupling"][c]
        axes.axhline(0, color=GREY, linewidth=0.6)
        if "coupling" in people.se:
            reach = BARS * people.se["coupling"][c]
            axes.axhspan(value - reach, value + reach, color=GREY, alpha=0.15, linewidth=0)
            axes.vlines(0, value - reach, value + reach, color=INK, linewidth=0.8)
        axes.plot(0, value, **PEOPLE)
        for rank, fit in enumerate(fits):
            draw_model(
                axes, np.array([rank + 1]), fit.learners.parts["coupling"][[c]], rank, linestyle="none"
            )
        axes.set(xlim=(-0.7, len(fits) + 0.7), xticks=[])
    figure.numbers = points_of(fits, "coupling")
    return figure
