"""Figures of why people differ: what each model puts it down to, and the coupling that tests it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from fitkit.analyses.group.figures.curves import has, points_of
from fitkit.analyses.group.figures.legend import BARS, draw_model, key_of, names_in
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.report.panels import ROW, name_rows, panels
from fitkit.style import GREY, INK, PEOPLE, Figure, short

# They differ in lightness and hatching, so that they can be told apart in grey.
SEGMENTS: dict[str, tuple[str, dict[str, Any]]] = {
    "pace": ("Pace of learning", {"facecolor": "#27425f"}),
    "habit": ("Habits", {"facecolor": "#8fb0d1"}),
    "mechanism": ("The model’s own mechanism", {"facecolor": "#f0b27a", "hatch": "/////"}),
    "chance": ("Chance", {"facecolor": "#f1f3f5"}),
}
OUTLINE: dict[str, Any] = {"edgecolor": INK, "linewidth": 0.4}
MOST_CONDITIONS = 12


def causes(comparison: ComparisonRecord) -> Figure | None:
    table, names = comparison.causes, names_in(comparison.best_first)
    if table.empty:
        return None
    measures = {str(name): own.set_index("model") for name, own in table.groupby("measure", sort=False)}
    figure, grid = panels(
        [f"The spread in {name}" for name in measures], 2, 0.1 + ROW * len(names), share=False, left=0.14,
        key=[(title, Patch(**style, **OUTLINE)) for title, style in SEGMENTS.values()],
        across="Share of the variance between learners",
    )  # fmt: skip
    for own, axes in zip(measures.values(), grid, strict=True):
        shares, left = own.reindex(list(names))[list(SEGMENTS)].fillna(0), np.zeros(len(names))
        for cause, (_, style) in SEGMENTS.items():
            axes.barh(np.arange(len(names)), shares[cause], 0.34, left, **style, **OUTLINE)
            left = left + shares[cause].to_numpy()
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter("{x:.0%}")
        name_rows(axes, [name.title for name in names.values()])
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
