"""Figures of sudden learning."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MultipleLocator

from fitkit.data.dataset import OFFSETS
from fitkit.records.fit import FitRecord
from fitkit.report.differences import MOST_CONDITIONS, label_groups, strip
from fitkit.report.legend import add_legend
from fitkit.style import INK, PEOPLE, Figure, colour, line, panels

MOST_ROWS, MOST_COLUMNS = 8, 6


def backward(fits: Sequence[FitRecord]) -> Figure | None:
    people, labels = fits[0].people.backward[..., 1:], fits[0].labels
    known = np.isfinite(people)
    conditions = np.flatnonzero(known.any(axis=(1, 2)))[:MOST_ROWS]
    measures = np.flatnonzero(known.any(axis=(0, 1)))[:MOST_COLUMNS]
    if not len(conditions):
        return None
    names, places = ["errors", *labels.dimensions], [(c, m) for c in conditions for m in measures]
    titles = [f"{labels.conditions[c]}: {names[m]}" for c, m in places]
    figure, grid = panels(titles, len(measures) if len(measures) > 1 else 3, 1.3)
    for (c, m), axes in zip(places, grid, strict=True):
        axes.axvline(0, color="#c3cfd9", linewidth=0.6)
        axes.plot(OFFSETS, people[c, :, m], **PEOPLE, clip_on=False)
        for rank, fit in enumerate(fits):
            values = fit.learners.backward[c, :, 1 + m]
            axes.plot(OFFSETS, np.where(known[c, :, m], values, np.nan), **line(rank))
        axes.xaxis.set_major_locator(MultipleLocator(4))
    grid[0].set_ylim(bottom=0)
    figure.supxlabel("Blocks since the last error")
    figure.supylabel("Proportion of errors" + ", or of viewing time" * (len(measures) > 1))
    add_legend(figure, fits)
    return figure


def shifts(fits: Sequence[FitRecord]) -> Figure | None:
    people, slots = fits[0].people.shift[:MOST_CONDITIONS, 3:], len(fits) + 2
    if not len(shown := np.flatnonzero(np.isfinite(people[:, 4]))):
        return None
    figure, (axes,) = panels([""], 1, 1.7, share=False)
    for place, c in enumerate(shown):
        strip(axes, place * slots, people[c], INK)
        for rank, fit in enumerate(fits):
            strip(axes, place * slots + 1 + rank, fit.learners.shift[c, 3:], colour(rank))
    label_groups(axes, [fits[0].labels.conditions[c] for c in shown], slots)
    axes.set(ylabel="Largest shift of viewing", ylim=(0, None))
    add_legend(figure, fits, linestyle="-", linewidth=3)
    return figure
