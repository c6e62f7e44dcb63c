"""The figure of which patterns of generalisation occur."""

from collections.abc import Sequence

import numpy as np
from matplotlib.patches import Patch

from fitkit.analyses.group.figures.curves import has, points_of
from fitkit.analyses.group.figures.legend import BARS, key_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.report.panels import BAR, panels
from fitkit.style import INK, Figure, mark, short

MOST_CONDITIONS, MOST_PATTERNS = 8, 24


def patterns(fits: Sequence[FitRecord]) -> Figure | None:
    if not has(fits[0], "patterns"):
        return None
    labels, people = np.array(fits[0].labels.patterns), fits[0].people.parts["patterns"]
    se = fits[0].people.se.get("patterns", np.zeros_like(people))
    conditions = np.flatnonzero(np.isfinite(people).any(axis=1))[:MOST_CONDITIONS]
    (name, _), *models = key_of(fits, linestyle="none")
    rows = min(np.isfinite(people).sum(axis=1).max(), MOST_PATTERNS)
    figure, grid = panels(
        [fits[0].labels.conditions[c] if len(people) > 1 else "" for c in conditions], 2,
        0.2 + rows * max(0.15, 0.045 * len(fits)), key=[(name, Patch(**BAR)), *models], share=False,
        across="Share of individuals", up="Pattern", left=0.15 + 0.075 * min(max(map(len, labels)), 22),
    )  # fmt: skip
    for c, axes in zip(conditions, grid, strict=True):
        learners = np.array([fit.learners.parts["patterns"][c] for fit in fits])
        own = np.flatnonzero(np.isfinite(people[c]))
        commonest = own[np.argsort(-np.maximum(people[c], learners.max(axis=0))[own])[:MOST_PATTERNS]]
        shown, y = commonest[labels[commonest].argsort()], np.arange(len(commonest))
        axes.barh(y, people[c, shown], 0.8, **BAR)
        ends = ((people[c, shown] + side * BARS * se[c, shown]).clip(0, 1) for side in (-1, 1))
        axes.hlines(y - 0.3, *ends, color=INK, linewidth=0.6)
        for rank, shares in enumerate(learners):
            beside = y - 0.3 + 0.6 * (rank + 1) / (len(fits) + 0.5)
            axes.plot(shares[shown], beside, **mark(rank), linestyle="none", clip_on=False)
        axes.set_yticks(y, [short(text, 22, 1) for text in labels[shown]])
        axes.tick_params(axis="y", length=0)
        axes.set(xlim=(0, None), ylim=(rows - 0.4, -0.6))
        axes.xaxis.set_major_formatter("{x:.0%}")
        axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    figure.numbers = points_of(fits, "patterns")
    return figure
