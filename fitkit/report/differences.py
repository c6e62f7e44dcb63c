"""Figures of how individuals differ."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from fitkit.arrays import Array
from fitkit.fitting.result import Fit
from fitkit.report.style import INK, PEOPLE, Figure, add_legend, colour, panels, people_of, short

MOST_CONDITIONS, MOST_STATISTICS, MOST_PAIRS, MOST_DOTS = 12, 16, 4, 300


def statistic_titles(fit: Fit) -> list[str]:
    names = fit._labels.dimensions
    ratios = (f"{names[a]} / ({names[a]} + {names[b]}), late" for a, b, _ in fit._record["labels"]["pairs"])
    return ["Mean error", "Trials run / maximum", *(f"Late share of {name}" for name in names), *ratios]


def strip(axes: Axes, x: float, deciles: Array, ink: str) -> None:
    axes.plot([x, x], deciles[[0, 8]], color=ink, linewidth=0.9)
    axes.plot([x, x], deciles[[2, 6]], color=ink, linewidth=3, solid_capstyle="butt")
    axes.plot(x, deciles[4], "o", color=ink, markerfacecolor="white", markersize=3, markeredgewidth=0.8)


def label_groups(axes: Axes, names: Sequence[str], slots: int) -> None:
    """Each takes so many places along the axis, of which the last is a gap."""
    axes.set_xticks(
        np.arange(len(names)) * slots + slots / 2 - 1, [short(x, max(50 // len(names), 8)) for x in names]
    )
    axes.set_xlim(-1.5, len(names) * slots - 0.5)
    axes.tick_params(axis="x", length=0)


def _statistic_panels(fits: Sequence[Fit], known: Array, slots: int) -> tuple[Figure, dict[int, Axes]]:
    statistics, titles = np.flatnonzero(known.any(axis=0))[:MOST_STATISTICS], statistic_titles(fits[0])
    figure, grid = panels(
        [titles[s] for s in statistics], 2 if len(known) * slots <= 36 else 1, 1.85, share=False
    )
    add_legend(figure, fits, linestyle="-", linewidth=3)
    return figure, dict(zip(statistics, grid, strict=True))


def individuals(fits: Sequence[Fit]) -> Figure | None:
    people, conditions = fits[0]._both[0], fits[0]._labels.conditions
    if "individuals" not in people.parts:
        return None
    known = np.isfinite(people.parts["individuals"][:MOST_CONDITIONS, :, 4])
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
                strip(axes, x + 2 + rank, fit._both[1].parts["individuals"][c, s], colour(rank))
        label_groups(axes, [conditions[c] for c in shown], slots)
    return figure


def spread(fits: Sequence[Fit]) -> Figure | None:
    """The SD between people, against each model's band for cohorts of the same size."""
    people, conditions = fits[0]._both[0].more["moments"][:MOST_CONDITIONS, :, 2], fits[0]._labels.conditions
    if "band" not in fits[0]._both[1].more or not (known := np.isfinite(people)).any():
        return None
    figure, grid = _statistic_panels(fits, known, slots := len(fits) + 1)
    for s, axes in grid.items():
        shown = np.flatnonzero(known[:, s])
        for x, c in zip(np.arange(len(shown)) * slots, shown, strict=True):
            axes.plot([x - 0.5, x + len(fits) - 0.5], [people[c, s]] * 2, color=INK, linewidth=0.7, zorder=20)
            axes.plot(x - 0.5, people[c, s], **PEOPLE)
            for rank, fit in enumerate(fits):
                axes.plot([x + rank] * 2, fit._both[1].more["band"][c, s, 1], color=colour(rank), linewidth=3)
        label_groups(axes, [conditions[c] for c in shown], slots)
        axes.set_ylim(bottom=0)
    figure.supylabel("SD between individuals")
    return figure


def _chosen_pairs(fit: Fit) -> list[tuple[int, int, int]]:
    """Each a condition and two dimensions: the study's pairs, or else the two that people viewed most."""
    deciles, dimensions = fit._both[0].parts["individuals"], len(fit._labels.dimensions)
    late = deciles[:, 2 : 2 + dimensions, 4]
    chosen = [(c, a, b) for a, b, conditions in fit._record["labels"]["pairs"] for c in conditions]
    if not chosen and dimensions > 1:
        chosen = [(c, min(top), max(top)) for c, top in enumerate(np.argsort(-late)[:, :2].tolist())]
    return [(c, a, b) for c, a, b in chosen if np.isfinite(late[c, [a, b]]).all()][:MOST_PAIRS]


def pairs(fits: Sequence[Fit]) -> Figure | None:
    people, labels = fits[0]._both[0], fits[0]._labels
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
        sample = (people if rank < 0 else fits[rank]._both[1]).sample
        axes.plot([0, 1, np.nan, 0, 0.5], [1, 0, np.nan, 0, 0.5], color="#c3cfd9", linewidth=0.6)
        if sample is None:
            across, up = people.parts["individuals"][c, [2 + a, 2 + b]]
            axes.plot(
                across,
                np.full(9, up[4]),
                "|-",
                np.full(9, across[4]),
                up,
                "_-",
                color=INK,
                linewidth=0.6,
                markersize=5,
            )
        else:
            ink, alpha = (INK, 0.8) if rank < 0 else (colour(rank), 0.5)
            axes.plot(
                *sample[c][[2 + a, 2 + b], :MOST_DOTS],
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
