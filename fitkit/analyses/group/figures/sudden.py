"""Figures of sudden learning."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MultipleLocator

from fitkit.analyses.group.figures.curves import whole_ticks
from fitkit.analyses.group.figures.differences import (
    MEDIAN,
    MOST_CONDITIONS,
    grouped_panels,
    strips,
    table_of,
)
from fitkit.analyses.group.figures.legend import draw_model, draw_people, key_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.data.dataset import OFFSETS
from fitkit.report.panels import panels
from fitkit.style import PALE, Figure

MOST_ROWS, MOST_COLUMNS = 8, 4


def backward(fits: Sequence[FitRecord]) -> Figure | None:
    people, labels = fits[0].people.backward[..., 1:], fits[0].labels
    known = np.isfinite(people)
    conditions = np.flatnonzero(known.any(axis=(1, 2)))[:MOST_ROWS]
    measures = np.flatnonzero(known.any(axis=(0, 1)))[: 2 * MOST_COLUMNS]
    if not len(conditions):
        return None
    names, places = ["errors", *labels.dimensions], [(c, m) for c in conditions for m in measures]
    figure, grid = panels(
        [f"{labels.conditions[c]}: {names[m]}" for c, m in places],
        min(len(measures), MOST_COLUMNS) if len(measures) > 1 else 3,
        0.9 if len(places) > 2 else 1.4,
        key=key_of(fits, ""),
        across="Blocks since the last error",
        up="Proportion of errors" + " or of viewing" * (len(measures) > 1),
    )
    for (c, m), axes in zip(places, grid, strict=True):
        axes.axvline(0, color=PALE, linewidth=0.6)
        draw_people(axes, OFFSETS, people[c, :, m], None)
        for rank, fit in enumerate(fits):
            values = np.where(known[c, :, m], fit.learners.backward[c, :, 1 + m], np.nan)
            draw_model(axes, OFFSETS, values, rank, lw=1)
    whole_ticks(grid[0])
    grid[0].xaxis.set_major_locator(MultipleLocator(4))
    grid[0].set_ylim(bottom=0)
    figure.numbers = table_of("backward", fits)
    return figure


def shifts(fits: Sequence[FitRecord]) -> Figure | None:
    people, key = fits[0].people.shift[:MOST_CONDITIONS, 3:], key_of(fits, "", linestyle="none")
    if not (known := np.isfinite(people[:, [MEDIAN]])).any():
        return None
    figure, grid = grouped_panels(fits[0], known, ["Largest shift"], len(fits) + 2, key, "Share of viewing")
    for axes, _, conditions, x in grid:
        strips(axes, x, people[conditions])
        for rank, fit in enumerate(fits):
            strips(axes, x + 1 + rank, fit.learners.shift[conditions, 3:], rank)
        axes.set_ylim(bottom=0)
    figure.numbers = table_of("shifts", fits)
    return figure
