"""Figures of group means: learning curves, viewing curves, their residuals, and test choices."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fitkit.records.fit import FitRecord
from fitkit.report.legend import add_legend, people_of
from fitkit.style import INK, PEOPLE, Figure, colour, line, panels, short

MOST_PANELS = 36
MOST_ITEMS = 32  # test items that are shown by name


def _curve(axes: Axes, fits: Sequence[FitRecord], part: str, where: tuple[int | slice, ...]) -> None:
    people = fits[0].people.parts[part][where]
    blocks, known = np.arange(1, len(people) + 1), np.isfinite(people)
    axes.plot(blocks, people, **PEOPLE, clip_on=False)
    for rank, fit in enumerate(fits):
        values = fit.learners.parts[part][where]
        shown = blocks <= blocks[known].max(initial=0)
        axes.plot(blocks[shown], values[shown], **line(rank), marker="_" if shown.sum() == 1 else "")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def _finish(figure: Figure, grid: list[Axes], fits: Sequence[FitRecord], label: str) -> Figure:
    grid[0].set_ylim(bottom=0)
    figure.supxlabel("Block")
    figure.supylabel(label)
    add_legend(figure, fits)
    return figure


def learning(fits: Sequence[FitRecord]) -> Figure:
    conditions = fits[0].labels.conditions[:MOST_PANELS]
    figure, grid = panels(
        conditions, 2 if len(conditions) in (2, 4) else 3, 2.2 if len(conditions) < 3 else 1.75
    )
    for c, axes in enumerate(grid):
        _curve(axes, fits, "error", (c,))
    return _finish(figure, grid, fits, "Proportion of errors")


def viewing(fits: Sequence[FitRecord]) -> Figure | None:
    labels = fits[0].labels
    if "viewing" not in fits[0].parts:
        return None
    places = list(np.ndindex(len(labels.conditions), len(labels.dimensions)))[:MOST_PANELS]
    titles = [f"{labels.conditions[c]}: {labels.dimensions[d]}" for c, d in places]
    figure, grid = panels(titles, len(labels.dimensions) if len(labels.dimensions) <= 6 else 4, 1.45)
    for (c, d), axes in zip(places, grid, strict=True):
        _curve(axes, fits, "viewing", (c, slice(None), d))
    return _finish(figure, grid, fits, "Share of viewing time")


def residuals(fits: Sequence[FitRecord]) -> Figure:
    """A row for each condition where there is viewing, and otherwise a panel."""
    labels, people = fits[0].labels, fits[0].people.parts
    dimensions = labels.dimensions[:5] if "viewing" in people else []
    places = list(np.ndindex(len(labels.conditions), 1 + len(dimensions)))
    places = places[: MOST_PANELS - MOST_PANELS % (1 + len(dimensions))]
    titles = [f"{labels.conditions[c]}: {['errors', *dimensions][m]}" for c, m in places]
    figure, grid = panels(titles, 1 + len(dimensions) if dimensions else 3, 1.2)
    for (c, m), axes in zip(places, grid, strict=True):
        part, where = ("viewing", np.s_[c, :, m - 1]) if m else ("error", np.s_[c, :])
        axes.axhline(0, color=INK, linewidth=0.6)
        for rank, fit in enumerate(fits):
            gaps = fit.learners.parts[part][where] - people[part][where]
            axes.plot(
                np.arange(len(gaps)) + 1, gaps, **line(rank), lw=1, marker="_" if len(gaps) == 1 else ""
            )
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    figure.supxlabel("Block")
    figure.supylabel(f"Model less {people_of(fits[0])}")
    add_legend(figure, fits, people=False)
    return figure


def transfer(fits: Sequence[FitRecord]) -> Figure | None:
    labels = fits[0].labels
    if "transfer" not in fits[0].parts:
        return None
    condition, stimulus = np.array(labels.test_items).T
    categories = np.argsort(labels.categories)[: 1 if len(labels.categories) == 2 else None]
    places = [(name, k) for name in dict.fromkeys(condition) for k in categories][:MOST_PANELS]
    named = np.unique(condition, return_counts=True)[1].max() <= MOST_ITEMS
    titles = [f"{name}: choices of {labels.categories[k]}" for name, k in places]
    figure, grid = panels(titles, 1 if named else 3, 2, share=not named)
    for (name, k), axes in zip(places, grid, strict=True):
        items = np.flatnonzero(condition == name)
        items = items[np.argsort(stimulus[items])]
        x = people = fits[0].people.parts["transfer"][items, k]
        if named:
            x = np.arange(len(items))
            axes.bar(x, people, 0.8, color="#e4e8ec")
            axes.plot(x, people, **PEOPLE, clip_on=False)
            axes.set_xticks(
                x,
                [short(text, 14) for text in stimulus[items]],
                rotation=45,
                ha="right",
                rotation_mode="anchor",
            )
        else:
            axes.axline((0, 0), slope=1, color=INK, linewidth=0.6)
        for rank, fit in enumerate(fits):
            shift = named * 0.7 * ((rank + 0.5) / len(fits) - 0.5)
            marks: dict[str, Any] = {"color": colour(rank), "marker": "D", "markersize": 2.5, "ls": "none"}
            axes.plot(x + shift, fit.learners.parts["transfer"][items, k], **marks, clip_on=False)
        axes.set_ylim(0, 1)
    figure.supxlabel("Test stimulus" if named else f"Proportion of choices, {people_of(fits[0])}")
    figure.supylabel("Proportion of choices" if named else "Proportion of choices, model")
    add_legend(figure, fits, named, linestyle="none", marker="D", markersize=3)
    return figure
