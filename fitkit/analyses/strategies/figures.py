"""Figures of people's strategies."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from fitkit.analyses.strategies.bounds import STRATEGIES
from fitkit.analyses.strategies.record import StrategiesRecord
from fitkit.analyses.strategies.words import HEADINGS
from fitkit.arrays import Array
from fitkit.errors import InputError, unknown
from fitkit.report.panels import panels
from fitkit.style import INK, Figure, Plots, colour, line, mark

MOST_PANELS = 24
PANEL = 1.5  # inches
PIES: list[dict[str, Any]] = [
    {"marker": "o", "mfc": "white", "mew": 0.6, "color": colour(0), "linestyle": "none"},
    {"marker": "o", "mew": 0, "color": colour(1), "linestyle": "none"},
]
ANSWERS: list[dict[str, Any]] = [
    {"marker": "o", "ms": 3, "mfc": "none", "mew": 0.6, "color": colour(0), "linestyle": "none"},
    {"marker": "x", "ms": 3, "mew": 0.7, "color": colour(1), "linestyle": "none"},
]


def radii(counts: Array) -> Array:
    """Of discs whose areas go by these counts, as shares of a panel's side."""
    return np.asarray(min(0.045, 0.4 / np.sqrt(len(counts))) * np.sqrt(counts / counts.max()))


def _pies(axes: Axes, stimuli: Array, counts: Array, shares: Array) -> None:
    for (x, y), width, share in zip(stimuli, 2 * PANEL * 72 * radii(counts), shares, strict=True):
        axes.plot(x, y, ms=width, **PIES[0])
        if share:
            wedge: dict[str, Any] = {"marker": Path.wedge(90 - 360 * share, 90)}
            axes.plot(x, y, ms=width, **PIES[1] | wedge)


def windows(record: StrategiesRecord) -> Figure:
    counts = record.counts.assign(share=lambda x: x["weight"] / x["people"])
    each = list(counts.groupby("condition"))[:MOST_PANELS]
    figure, grid = panels(
        [str(name) for name, _ in each], 2, 1.6,
        key=[(HEADINGS[x], line(i) | mark(i)) for i, x in enumerate(STRATEGIES)],
        across="Window of trials", up="Share of participants", left=0.45,
    )  # fmt: skip
    for (_, own), axes in zip(each, grid, strict=True):
        for i, strategy in enumerate(STRATEGIES):
            rows = own[own["strategy"] == strategy]
            axes.plot(rows["window"] + 0.02 * (i - 2), rows["share"], **line(i) | mark(i), clip_on=False)
    grid[0].set(ylim=(0, 1), xlim=(0.7, counts["window"].max() + 0.3))
    grid[0].xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    grid[0].yaxis.set_major_formatter("{x:.0%}")
    figure.numbers = counts
    return figure


def one_person(record: StrategiesRecord, subject: str) -> Figure:
    fits = [x for x in record.fits if x.subject == subject][:MOST_PANELS]
    if not fits:
        raise InputError(unknown("subject", subject, dict.fromkeys(x.subject for x in record.fits)))
    several = len({x.condition for x in fits}) > 1
    titles = [
        f"{x.condition}, " * several + f"{x.window}: {HEADINGS[x.bound.strategy]}" + "?" * x.uncertain
        for x in fits
    ]
    repeated = record.stimuli_repeat
    styles = PIES if repeated else ANSWERS
    key = [(f"Answered {name}", style) for name, style in zip(record.categories, styles, strict=True)]
    across, up = record.dimensions
    figure, grid = panels(
        titles, 3, PANEL, key=[*key, ("Their bound", {"color": INK})], across=across, up=up, left=0.5
    )
    extent = record.extent + np.outer([-0.06, 0.06], np.ptp(record.extent, axis=0))
    for fit, axes in zip(fits, grid, strict=True):
        if repeated:
            stimuli, counts, shares = fit.tallies
            _pies(axes, record.typed(stimuli), counts, shares)
        else:
            for answer, style in enumerate(ANSWERS):
                axes.plot(*record.typed(fit.stimuli[fit.answers == answer]).T, **style)
        axes.plot(*record.typed(fit.bound.outline(10 * np.abs(extent).max())).T, color=INK)
    grid[0].set(xlim=record.typed(extent)[:, 0], ylim=record.typed(extent)[:, 1])
    return figure


FIGURES: Plots[StrategiesRecord] = {"windows": windows}
