"""Figures of the concept learner: its hierarchy, its learning curves, and what it inspects."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitkit.concepts.outline import Entry
from fitkit.errors import InputError
from fitkit.style import WIDTH, Figure, Plots, line, short, styled

MOST_CONCEPTS, MOST_ATTRIBUTES = 200, 60


class Curves(NamedTuple):
    """What the figures of learning show. `ConceptCurves` explains each."""

    target: Hashable
    measure: str
    curves: pd.DataFrame
    inspections: pd.DataFrame


def hierarchy(entries: Sequence[Entry]) -> Figure:
    """From left to right, with a row for each concept that has none shown below it."""
    if len(entries) > MOST_CONCEPTS:
        raise InputError(f"{len(entries):,} concepts are too many to draw. Lower the depth.")
    depth = np.array([entry.depth for entry in entries])
    parent = [int(np.flatnonzero(depth[:i] < depth[i]).max(initial=-1)) for i in range(len(entries))]
    last = np.append(depth[1:] <= depth[:-1], True)
    x, y = np.maximum(2.5 * depth - 1.7, 0), last.cumsum().astype(float)
    for i in np.flatnonzero(~last)[::-1]:
        y[i] = y[np.equal(parent, i)].mean()
    with styled():
        figure = Figure(figsize=(x.max() + 2.4, 0.64 * last.sum() + 0.2))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.15, x.max() + 2.25), ylim=(y.max() + 0.65, 0.35))
        axes.set_axis_off()
        for i, entry in enumerate(entries):
            if (above := parent[i]) >= 0:
                bend, width = x[i] - 0.2, 0.5 + 3 * entry.size / entries[0].size
                axes.plot(
                    [x[above] + 0.1, bend, bend, x[i]],
                    [y[above], y[above], y[i], y[i]],
                    color="#8296a8",
                    lw=width,
                )
            heading = f"n = {entry.size:,}" + (f", {entry.below} more below" if entry.below else "")
            traits = (x if len(x) <= 40 else f"{x[:18]}…{x[-21:]}" for x in entry.traits)
            box = {"boxstyle": "round", "facecolor": "#f2f5f8", "edgecolor": "#8296a8", "linewidth": 0.6}
            axes.text(x[i], y[i], "\n".join([heading, *traits]), va="center", fontsize=6.5, bbox=box)
    return figure


def _learning(result: Curves) -> Figure:
    curves, figure = result.curves, Figure(figsize=(WIDTH, 2.9), layout="constrained")
    errors, looks = figure.subplots(1, 2, sharex=True)
    x, attributes = curves["instances"], result.inspections.shape[1]
    series = ((errors, "error_attention", 0), (errors, "error_no_attention", 1), (looks, "inspected", 0))
    for axes, name, rank in series:
        mean, se, style = curves[name], curves[f"{name}_se"], line(rank)
        axes.plot(x, mean, marker="o", markersize=2.5, **style)
        axes.fill_between(x, mean - se, mean + se, color=style["color"], alpha=0.2, linewidth=0)
    looks.axhline(attributes, **line(1))
    errors.set(
        xlabel="Instances learned",
        ylabel=result.measure.capitalize(),
        title=short(f"Predicting {result.target}", 45),
    )
    errors.set_ylim(bottom=0)
    looks.set(
        xlabel="Instances learned",
        ylabel="Attributes inspected",
        ylim=(0, attributes * 1.05),
        title="At test",
    )
    figure.legend(
        errors.lines,
        ["with attention (± SE over orders)", "without attention"],
        loc="outside upper center",
        ncols=2,
    )
    return figure


def _inspections(result: Curves) -> Figure:
    table = result.inspections.T
    kept = np.sort(np.argsort(-table.iloc[:, -1].to_numpy(), kind="stable")[:MOST_ATTRIBUTES])
    title = f"The {MOST_ATTRIBUTES} most inspected attributes" if len(table) > MOST_ATTRIBUTES else ""
    table, figure = table.iloc[kept], Figure(figsize=(WIDTH, 1.1 + 0.17 * len(kept)), layout="constrained")
    axes = figure.subplots()
    image = axes.pcolormesh(table.to_numpy(float), cmap="Blues", vmin=0, vmax=1)
    names = [x if len(x) <= 40 else f"{x[:39]}…" for x in map(str, table.index)]
    axes.set_yticks(np.arange(len(table)) + 0.5, names)
    axes.set_xticks(np.arange(table.shape[1]) + 0.5, [f"{n:,}" for n in table.columns])
    axes.set(xlabel="Instances learned", ylim=(len(table), 0), title=title)
    axes.tick_params(length=0)
    figure.colorbar(image, label="Inspected at test")
    return figure


FIGURES: Plots[Curves] = {"learning": _learning, "inspections": _inspections}
