"""Figures of how individuals differ."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fitkit.analyses.group.figures.curves import has
from fitkit.analyses.group.figures.legend import key_of, statistics_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import MATCHES, fit_table, spread_of
from fitkit.analyses.group.tables import stacked
from fitkit.arrays import Array
from fitkit.data.dataset import DECILE_COLUMNS
from fitkit.measures.statistics import late_name
from fitkit.report.names import name_of, people_of
from fitkit.report.panels import Key, panels
from fitkit.style import INK, PALE, PEOPLE, Figure, colour, mark, short

MOST_CONDITIONS, MOST_STATISTICS, MOST_PAIRS, MOST_DOTS = 12, 16, 4, 300
MOST_SLOTS = 36  # side by side in a panel
LARGE_DOT: dict[str, Any] = PEOPLE | {"markersize": 4}
MISS: dict[str, Any] = {"color": INK, "marker": "*", "ms": 7, "mew": 0, "ls": "none", "zorder": 21}
MEDIAN = 4  # its place among the deciles


def table_of(name: str, fits: Sequence[FitRecord]) -> pd.DataFrame:
    return stacked({fit.model: fit_table(name, fit) for fit in fits})


def _uprights(axes: Axes, x: Array, ends: Array, ink: str, width: float) -> None:
    """All as one line, which is the quickest to draw."""
    y = np.column_stack([ends, np.full(len(x), np.nan)])
    axes.plot(np.repeat(x, 3), y.ravel(), color=ink, linewidth=width, solid_capstyle="butt")


def strips(axes: Axes, x: Array, deciles: Array, rank: int | None = None) -> None:
    """One for each row of deciles, of the model of this rank or else of the people."""
    ink = INK if rank is None else colour(rank)
    _uprights(axes, x, deciles[:, [0, 8]], ink, 0.8)
    _uprights(axes, x, deciles[:, [2, 6]], ink, 2.2)
    style = LARGE_DOT if rank is None else mark(rank) | {"linestyle": "none"}
    axes.plot(x, deciles[:, MEDIAN], **style)


def grouped_panels(
    fit: FitRecord, known: Array, titles: Sequence[str], slots: int, key: Key, up: str
) -> tuple[Figure, list[tuple[Axes, int, Array, Array]]]:
    """Panels in which each condition has some slots. `known` is by condition and statistic.

    With each panel come its statistic, its conditions, and the first slot of each.
    """
    places = [
        (s, own)
        for s in np.flatnonzero(known[:MOST_CONDITIONS].any(axis=0))[:MOST_STATISTICS]
        for shown in [np.flatnonzero(known[:MOST_CONDITIONS, s])]
        for own in np.array_split(shown, -(-len(shown) // (MOST_SLOTS // slots)))
    ][: MOST_STATISTICS + MOST_STATISTICS // 2]
    figure, grid = panels([titles[s] for s, _ in places], 2, 1.15, key=key, up=up, share=False, bottom=0.34)
    for (_, own), axes in zip(places, grid, strict=True):
        names = [short(fit.labels.conditions[c], 42 // len(own)) for c in own]
        axes.set_xticks(np.arange(len(own)) * slots + slots / 2 - 1, names)
        axes.set_xlim(-1.5, len(own) * slots - 0.5)
        axes.tick_params(axis="x", length=0)
        axes.locator_params(axis="y", nbins=4, steps=[1, 2, 5, 10])
    each = zip(grid, places, strict=True)
    return figure, [(axes, int(s), own, np.arange(len(own)) * slots) for axes, (s, own) in each]


def individuals(fits: Sequence[FitRecord]) -> Figure | None:
    people, titles = fits[0].people, list(statistics_of(fits[0].labels).values())
    if not has(fits[0], "individuals"):
        return None
    deciles, slots = people.parts["individuals"], len(fits) + 3  # individuals, their strip, models, a gap
    if not (known := np.isfinite(deciles[:MOST_CONDITIONS, :, MEDIAN])).any():
        return None
    figure, grid = grouped_panels(
        fits[0], known, titles, slots, key_of(fits, "", linestyle="none"), "Proportion"
    )
    for axes, s, conditions, x in grid:
        for place, c in zip(x, conditions, strict=True) if people.sample else ():
            dots = people.sample[c][s, :MOST_DOTS]  # type: ignore[index]
            jitter = 0.7 * (np.arange(len(dots)) * 0.618 % 1 - 0.5)
            axes.plot(place + jitter, dots, "o", color=INK, ms=1.8, mew=0, alpha=0.6)
        strips(axes, x + bool(people.sample), deciles[conditions, s])
        for rank, fit in enumerate(fits):
            own = fit.learners.parts["individuals"][conditions, s]
            strips(axes, x + bool(people.sample) + 1 + rank, own, rank)
    figure.numbers = table_of("individuals", fits)
    return figure


def spread(fits: Sequence[FitRecord]) -> Figure | None:
    """The SD between people, against each model's limits for cohorts of the same size."""
    people, titles = (
        fits[0].people.moments[:MOST_CONDITIONS, :, 2],
        list(statistics_of(fits[0].labels).values()),
    )
    models = [fit.learners for fit in fits]
    limits = [(x.moments[..., 2], x.sd_limits) for x in models if x.sd_limits is not None]
    if not limits or not (known := np.isfinite(people)).any():
        return None
    key = [*key_of(fits, "", linestyle="none"), ("Too little or too much spread", MISS)]
    figure, grid = grouped_panels(fits[0], known, titles, len(fits) + 2, key, "SD between individuals")
    for axes, s, conditions, x in grid:
        axes.hlines(sds := people[conditions, s], x, x + len(fits) + 0.5, color=INK, linewidth=0.7)
        axes.plot(x, sds, **LARGE_DOT, clip_on=False)
        for rank, (model_sds, own) in enumerate(limits):
            _uprights(axes, places := x + 1 + rank, ends := own[conditions, s], colour(rank), 1.6)
            axes.plot(places, model_sds[conditions, s], **mark(rank), linestyle="none", clip_on=False)
            missed = spread_of(sds, ends) != MATCHES
            axes.plot(places[missed], sds[missed], **MISS, clip_on=False)
        axes.set_ylim(bottom=0)
    columns = "^(model|condition|statistic|n|sd|sd_model|sd_least|sd_most|spread)$"
    figure.numbers = table_of("individuals", fits).filter(regex=columns)
    return figure


def _late(fit: FitRecord, dimensions: Iterable[int]) -> list[int]:
    """Where these dimensions' late shares are among the statistics."""
    return [fit.labels.statistics.index(late_name(fit.labels.dimensions[i])) for i in dimensions]


def _chosen_pairs(fit: FitRecord) -> list[tuple[int, int, int]]:
    """Conditions with two dimensions each: the study's pairs, or else the two that people viewed most."""
    late = fit.people.parts["individuals"][:, _late(fit, range(len(fit.labels.dimensions))), MEDIAN]
    chosen = [(c, a, b) for a, b, conditions in fit.labels.pairs for c in conditions]
    if not chosen and late.shape[1] > 1:
        chosen = [(c, min(top), max(top)) for c, top in enumerate(np.argsort(-late)[:, :2].tolist())]
    return [(c, a, b) for c, a, b in chosen if np.isfinite(late[c, [a, b]]).all()][:MOST_PAIRS]


def pairs(fits: Sequence[FitRecord]) -> Figure | None:
    people, labels = fits[0].people, fits[0].labels
    if not has(fits[0], "individuals") or not (chosen := _chosen_pairs(fits[0])):
        return None
    whose = people_of(fits[0].data).capitalize() + (" (deciles)" if people.sample is None else "")
    titles = [whose, *(name_of(fit.model, fit.about).short for fit in fits)]
    dimensions, columns = (
        labels.dimensions,
        3 if len(chosen) == 1 or len(titles) < 4 else len(titles) if len(titles) <= 6 else 4,
    )
    figure, grid = panels(
        {f"{labels.conditions[c]}: {dimensions[a]} across, {dimensions[b]} up": titles for c, a, b in chosen},
        columns, 6.78 / columns - 0.5, left=0.3,
        across="Late viewing", up="Late viewing",
    )  # fmt: skip
    numbers = []
    for i, axes in enumerate(grid):
        (c, a, b), rank = chosen[i // len(titles)], i % len(titles) - 1
        sample, late = (people if rank < 0 else fits[rank].learners).sample, _late(fits[0], (a, b))
        axes.plot([0, 1, np.nan, 0, 0.5], [1, 0, np.nan, 0, 0.5], color=PALE, linewidth=0.6)
        across, up = people.parts["individuals"][c, late] if sample is None else sample[c][late, :MOST_DOTS]
        if sample is None:
            cross = across, np.full(9, up[MEDIAN]), "|-", np.full(9, across[MEDIAN]), up, "_-"
            axes.plot(*cross, color=INK, linewidth=0.6, markersize=5)
        else:
            ink, alpha = (INK, 0.8) if rank < 0 else (colour(rank), 0.5)
            axes.plot(across, up, "o", color=ink, alpha=alpha, markersize=2.6, markeredgewidth=0)
        facts = {"panel": titles[rank + 1], "condition": labels.conditions[c]}
        facts |= {"across": dimensions[a], "up": dimensions[b]}
        point = DECILE_COLUMNS if sample is None else np.arange(len(up)) + 1
        numbers.append(pd.DataFrame({**facts, "point": point, "share_across": across, "share_up": up}))
    grid[0].set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04))
    for axis in grid[0].xaxis, grid[0].yaxis:
        axis.set_ticks([0, 1])
    figure.numbers = pd.concat(numbers)
    return figure
