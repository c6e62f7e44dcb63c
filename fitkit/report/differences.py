"""Figures of how individuals differ."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes

from fitkit.arrays import Array
from fitkit.measures.statistics import late_name
from fitkit.records.fit import FitRecord
from fitkit.report.legend import add_legend, people_of
from fitkit.style import INK, PEOPLE, Figure, colour, panels, short

MOST_CONDITIONS, MOST_STATISTICS, MOST_PAIRS, MOST_DOTS = 12, 16, 4, 300
MEDIAN = 4  # its place among the deciles


def strip(axes: Axes, x: float, deciles: Array, ink: str) -> None:
    axes.plot([x, x], deciles[[0, 8]], color=ink, linewidth=0.9)
    axes.plot([x, x], deciles[[2, 6]], color=ink, linewidth=3, solid_capstyle="butt")
    axes.plot(x, deciles[MEDIAN], "o", color=ink, markerfacecolor="white", markersize=3, markeredgewidth=0.8)


def label_groups(axes: Axes, names: Sequence[str], slots: int) -> None:
    """Name the groups along the axis. Each takes `slots` places, of which the last is a gap."""
    axes.set_xticks(
        np.arange(len(names)) * slots + slots / 2 - 1, [short(x, max(50 // len(names), 8)) for x in names]
    )
    axes.set_xlim(-1.5, len(names) * slots - 0.5)
    axes.tick_params(axis="x", length=0)


def _statistic_panels(fits: Sequence[FitRecord], known: Array, slots: int) -> tuple[Figure, dict[int, Axes]]:
    statistics = np.flatnonzero(known.any(axis=0))[:MOST_STATISTICS]
    titles = list(fits[0].labels.titles.values())
    figure, grid = panels(
        [titles[s] for s in statistics], 2 if len(known) * slots <= 36 else 1, 1.85, share=False
    )
    add_legend(figure, fits, linestyle="-", linewidth=3)
    return figure, dict(zip(statistics, grid, strict=True))


def individuals(fits: Sequence[FitRecord]) -> Figure | None:
    people, conditions = fits[0].people, fits[0].labels.conditions
    if "individuals" not in people.parts:
        return None
    known = np.isfinite(people.parts["individuals"][:MOST_CONDITIONS, :, MEDIAN])
    if not known.any():
        return None
    slots = len(fits) + 3  # people's own values, their summary, the models, and a gap
    figure, grid = _statistic_panels(fits, known, slots)
    for s, axes in grid.items():
        shown = np.flatnonzero(known[:, s])
        for place, c in enumerate(shown):
            x, deciles = place * slots, people.parts["individuals"][c, s]
            dots = deciles if people.sample is None else people.sample[c][s, :MOST_DOTS]
            jitter = 0 if people.sample is None else 0.7 * (np.arange(len(dots)) * 0.618 % 1 - 0.5)
            axes.plot(
                np.full(len(dots), x) + jitter,
                dots,
                "o",
                color=INK,
                markersize=2,
                markeredgewidth=0,
                alpha=0.7,
            )
            strip(axes, x + 1, deciles, INK)
            for rank, fit in enumerate(fits):
                strip(axes, x + 2 + rank, fit.learners.parts["individuals"][c, s], colour(rank))
        label_groups(axes, [conditions[c] for c in shown], slots)
    return figure


def spread(fits: Sequence[FitRecord]) -> Figure | None:
    """The SD between people, against each model's band for cohorts of the same size."""
    people, conditions = fits[0].people.moments[:MOST_CONDITIONS, :, 2], fits[0].labels.conditions
    bands = [fit.learners.band for fit in fits if fit.learners.band is not None]
    if not bands or not (known := np.isfinite(people)).any():
        return None
    figure, grid = _statistic_panels(fits, known, slots := len(fits) + 1)
    for s, axes in grid.items():
        shown = np.flatnonzero(known[:, s])
        for x, c in zip(np.arange(len(shown)) * slots, shown, strict=True):
            axes.plot([x - 0.5, x + len(fits) - 0.5], [people[c, s]] * 2, color=INK, linewidth=0.7, zorder=20)
            axes.plot(x - 0.5, people[c, s], **PEOPLE)
            for rank, band in enumerate(bands):
                axes.plot([x + rank] * 2, band[c, s, 1], color=colour(rank), linewidth=3)
        label_groups(axes, [conditions[c] for c in shown], slots)
        axes.set_ylim(bottom=0)
    figure.supylabel("SD between individuals")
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
    if "individuals" not in people.parts or not (chosen := _chosen_pairs(fits[0])):
        return None
    whose = people_of(fits[0]) + (" (deciles)" if people.sample is None else "")
    names = [whose, *(fit.model for fit in fits)]
    columns = 3 if len(chosen) == 1 and len(names) in (5, 6) else max(min(len(names), 6), 3)
    names += [""] * (-len(names) % columns)
    figure, grid = panels(names * len(chosen), columns, 0.6 + 6 / columns)
    for i, axes in enumerate(grid):
        (c, a, b), rank = chosen[i // len(names)], i % len(names) - 1
        if rank >= len(fits):
            axes.set_visible(False)
            continue
        sample = (people if rank < 0 else fits[rank].learners).sample
        axes.plot([0, 1, np.nan, 0, 0.5], [1, 0, np.nan, 0, 0.5], color="#c3cfd9", linewidth=0.6)
        if sample is None:
            across, up = people.parts["individuals"][c, _late(fits[0], (a, b))]
            axes.plot(
                across,
                np.full(9, up[MEDIAN]),
                "|-",
                np.full(9, across[MEDIAN]),
                up,
                "_-",
                color=INK,
                linewidth=0.6,
                markersize=5,
            )
        else:
            ink, alpha = (INK, 0.8) if rank < 0 else (colour(rank), 0.5)
            axes.plot(
                *sample[c][_late(fits[0], (a, b)), :MOST_DOTS],
                "o",
                color=ink,
                alpha=alpha,
                markersize=2.8,
                markeredgewidth=0,
            )
        axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect=1, xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
        axes.set_xlabel(short(labels.dimensions[a], 18))
        axes.tick_params(labelbottom=True)
        if i % columns == 0:
            axes.set_ylabel(f"{short(labels.dimensions[b], 18)}\nin {short(labels.conditions[c], 18)}")
    figure.supxlabel("Late share of viewing time")
    return figure
