"""The model panels of the paper's three figures, and the distributions behind the first."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from studies.matsuka_corter.measures import attention, largest_jumps, late
from studies.matsuka_corter.simulations import STEPS, STOCHASTIC

DECILES = [f"p{x}" for x in range(10, 100, 10)]


def sheet(title: str, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    figure.suptitle(f"{title} (simulated learners)")
    return figure


def draw_attention(axes: Axes, blocks: pd.DataFrame) -> None:
    for (name, shares), style in zip(attention(blocks).items(), cycle(["-", "--"])):  # as some coincide
        axes.plot(shares, style, label=name)


def single_learners(traces: pd.DataFrame) -> Figure:
    figure = sheet("Type I: the learner with the median largest jump", 7, 5.5)
    grid = figure.subplots(3, 3, sharex="col", sharey="row")
    for model, (accuracy, shares, change) in zip(("alcove", *STOCHASTIC), grid.T, strict=True):
        learners = traces.loc[[model]]
        ranked = largest_jumps(learners).sort_values().index
        own = learners[learners.index.isin([ranked[len(ranked) // 2]])].set_index("block")
        accuracy.plot(1 - own["error"], color="black")
        draw_attention(shares, own)
        change.plot(own["attention_dim1"].diff())
        accuracy.set(title=model, ylim=(0, 1.02))
        change.set(xlabel="Block")
    for axes, label in zip(grid[:, 0], ("Accuracy", "Share of attention", "Change in dim1"), strict=True):
        axes.set(ylabel=label)
    grid[1, 0].set(ylim=(0, 1))
    grid[1, 0].legend()
    return figure


def jump_sizes(traces: pd.DataFrame, people: pd.Series) -> Figure:
    figure = sheet("Type I: the largest one-block jump, in people's viewing and in attention", 7, 3)
    jumps = largest_jumps(traces)
    panels = {"Gradient descent": {"slow": "alcove", "fitted": "fitted alcove"}}
    panels |= {x: {"vfsa": x} | {step: f"{x}, {step}" for step in STEPS} for x in STOCHASTIC}
    for (title, lines), axes in zip(panels.items(), figure.subplots(1, 3, sharey=True), strict=True):
        for label, model in lines.items():
            axes.ecdf(jumps[model], label=label)
        axes.plot(people[DECILES], np.arange(1, 10) / 10, "ko", ms=3, label="people")
        axes.set(title=title, xlim=(0, 1), xlabel="Share of attention moved")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=2, columnspacing=0.8)
    figure.axes[0].set(ylabel="Cumulative share of learners")
    return figure


def redundant_dimensions(traces: pd.DataFrame) -> Figure:
    figure, models = sheet("Table II: dim1 and dim2 are redundant", 7, 9.5), traces.index.unique("model")
    grid, learners = figure.subplots(len(models), 3), late(traces)
    for model, (accuracy, shares, scatter) in zip(models, grid, strict=True):
        means = traces.loc[model].groupby("block").mean(numeric_only=True)
        accuracy.plot(1 - means["error"], color="black")
        draw_attention(shares, means)
        scatter.plot([0, 1], [0, 1], color="0.85")
        scatter.plot(learners.loc[model, "dim1"], learners.loc[model, "dim2"], "ko", ms=2.5, alpha=0.6)
        accuracy.set(ylabel="Accuracy", xlabel="Block", ylim=(0, 1.02))
        shares.set(title=model, ylabel="Share of attention", xlabel="Block", ylim=(0, 0.8))
        scatter.set(xlabel="Late dim1", ylabel="Late dim2", xlim=(0, 1), ylim=(0, 1), aspect=1)
    grid[0, 1].legend(ncols=2, loc="upper center")
    return figure


def six_types(traces: pd.DataFrame) -> Figure:
    figure = sheet("The six types", 7, 3)
    for model, axes in zip(STOCHASTIC, figure.subplots(1, 2, sharey=True), strict=True):
        errors = traces.loc[model].groupby(["block", "condition"])["error"].mean().unstack()
        axes.plot(errors, label=["I", "II", "III", "IV", "V", "VI"])
        axes.set(title=model, xlabel="Block", ylim=(0, 0.6))
    figure.axes[0].set(ylabel="Probability of an error")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", title="Type")
    return figure
