"""One person's trials against a model's, as strips: one of errors, and one for each dimension."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from fitkit.arrays import Array
from fitkit.report.panels import BAR
from fitkit.style import INK, WIDTH, Figure, short

MOST_DIMENSIONS = 6


class Strip(NamedTuple):
    title: str
    person: Array  # from 0 to 1 on each trial, or NaN
    model: Array


def dimensions_of(trials: pd.DataFrame) -> list[str]:
    return [x.removeprefix("attention_") for x in map(str, trials) if x.startswith("attention_")]


def strips_of(trials: pd.DataFrame, dimensions: list[str]) -> list[Strip]:
    """From the rows of one person, model and condition, in order.

    Attention stands in where gaze was not fitted.
    """

    def first_of(*names: str) -> tuple[str, Array]:
        known = [x for x in names if x in trials and trials[x].notna().any()]
        return (known[0], trials[known[0]].to_numpy(float)) if known else ("", np.full(len(trials), np.nan))

    strips = [Strip("Errors", 1 - first_of("correct")[1], 1 - first_of("p_correct")[1])]
    for name in dimensions[:MOST_DIMENSIONS]:
        looked, shares = first_of(f"share_{name}", f"block_share_{name}")
        expected, values = first_of(f"gaze_{name}", f"attention_{name}")
        title = f"Viewing of {name}" + ", against attention" * expected.startswith("attention_")
        strips.append(Strip(title if looked else f"Attention to {name}", shares, values))
    return strips


def person_figure(own: pd.DataFrame, subject: str, title: str) -> Figure:
    """From the rows of one person and one model, which has this title."""
    tasks = {
        str(name): strips_of(x, dimensions_of(own)) for name, x in own.groupby("condition", observed=True)
    }
    rows = [(name, strip) for name, strips in tasks.items() for strip in strips]
    figure = Figure(figsize=(WIDTH, 0.8 + 0.95 * len(rows)), layout="constrained")
    for (condition, strip), axes in zip(rows, figure.subplots(len(rows), squeeze=False)[:, 0], strict=True):
        edges = np.arange(len(strip.model) + 1) + 0.5
        axes.stairs(np.nan_to_num(strip.person), edges, fill=True, **BAR)
        axes.stairs(strip.model, edges, baseline=None, color=INK, linewidth=1)
        axes.set(xlim=edges[[0, -1]], ylim=(0, 1.03), yticks=[0, 0.5, 1])
        axes.set_title(short(f"{condition}: " * (len(tasks) > 1) + strip.title, 90, 1), loc="left")
    handles = [Patch(**BAR), Line2D([], [], color=INK)]
    labels = [short(f"Participant {subject}", 40, 1), short(title, 50, 1)]
    figure.legend(handles, labels, loc="outside upper left", ncols=2)
    figure.supxlabel("Trial")
    figure.numbers = own
    return figure
