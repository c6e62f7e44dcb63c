"""Figures of fits to single people."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.special import betaincinv

from fitkit.analyses.subjects.ranking import AcrossPeople, in_order, standings
from fitkit.analyses.subjects.record import SubjectsRecord, parameter_column
from fitkit.analyses.subjects.words import names_in
from fitkit.contract.parameter import Parameter
from fitkit.errors import InputError, unknown
from fitkit.fitting.verdict import ENDS
from fitkit.likelihood.participant import FEW_TRIALS
from fitkit.report.one_person import MOST_DIMENSIONS, dimensions_of, person_figure
from fitkit.report.panels import BAR, ROW, name_rows, panels
from fitkit.style import GREY, INK, PALE, SHAPES, WIDTH, Figure, Plots, line, log_axis, short

ACROSS, MOST_PANELS, MOST_POINTS, BINS = 6, 120, 120, 12


def _usable(fits: SubjectsRecord) -> dict[str, pd.DataFrame]:
    """Each model's rows that the figures cover. The baseline has none."""
    rows = fits.table.dropna(subset="loglik")
    rows = rows[(rows["answers"] >= FEW_TRIALS) & rows["model"].isin(fits.trials["model"].unique())]
    return {str(model): own for model, own in rows.groupby("model", sort=False)}


def selection(fits: SubjectsRecord) -> Figure | None:
    across, called = AcrossPeople(fits), names_in(fits)
    table = across.selection
    if len(table) < 2 or "frequency" not in table:
        return None
    bic, rows = across.wide("bic")[table["model"]], np.arange(len(table))
    # The frequencies have a Dirichlet posterior, so each one's is a beta.
    own, rest = (x * (len(bic) + len(table)) for x in (table["frequency"], 1 - table["frequency"]))
    low, high = (betaincinv(own, rest, end) for end in ENDS)
    dot: dict[str, Any] = {"color": INK, "marker": "o", "ms": 4}
    key: Any = [("Share of this sample", Patch(**BAR)), ("Share of the population, with 90% interval", dot)]
    figure, (shares, gaps) = panels(
        ["How many it surely fits best", "Each dot is one participant"], 2, 0.1 + 1.15 * ROW * len(table),
        key=key, share=False, left=0.14, bottom=0.42,
    )  # fmt: skip
    shares.barh(rows, table["sure"] / len(bic), 0.34, **BAR)
    shares.hlines(rows, low, high, color=INK)
    shares.plot(table["frequency"], rows, **dot, linestyle="none")
    shares.set_xlim(0, 1)
    shares.xaxis.set_major_formatter("{x:.0%}")
    shares.set_xlabel("Share fitted best")
    name_rows(shares, [called[x].title for x in table["model"]])
    behind = bic.sub(bic.min(axis=1), axis=0)
    gaps.plot(
        behind, rows + np.linspace(-0.12, 0.22, len(bic))[:, None], "o", color=INK, ms=2, mew=0, alpha=0.5
    )
    gaps.set_xscale("symlog", linthresh=1, linscale=0.4)
    gaps.set_xlim(-0.3, max(1.3 * behind.to_numpy().max(), 10))
    gaps.set_xlabel("Behind their best model, in BIC")
    gaps.xaxis.set_major_formatter("{x:g}")
    name_rows(gaps, [called[x].title for x in table["model"]])
    sums = table[["model", "best_by_bic", "sure", "frequency"]].assign(frequency_low=low, frequency_high=high)
    figure.numbers = sums.merge(behind.melt(value_name="bic_behind", ignore_index=False).reset_index())
    return figure


def parameters(fits: SubjectsRecord) -> Figure | None:
    models, ranges, called = _usable(fits), fits.ranges, names_in(fits)
    if not (free := [(model, name) for model in models for name in ranges.get(model, ())]):
        return None
    figure, grid = panels(
        {called[model].title: list(ranges[model]) for model in models if ranges.get(model)}, 4, 0.65,
        across="Estimate", up="Participants", share=False, left=0.34,
    )  # fmt: skip
    numbers = []
    for (model, name), axes in zip(free, grid, strict=True):
        rows, parameter = models[model], Parameter(name, **dict(ranges[model][name]))
        edges = np.unique(parameter.at_each(np.linspace(0, 1, BINS + 1)))
        column = parameter_column(name)
        counts = np.histogram(rows[column].dropna().clip(*edges[[0, -1]]), edges)[0]
        axes.stairs(counts, edges, fill=True, **BAR)
        bins = {"low": edges[:-1], "high": edges[1:], "count": counts}
        numbers.append(pd.DataFrame({"model": model, "parameter": column, **bins}))
        axes.locator_params(axis="y", integer=True, nbins=3)
        axes.locator_params(axis="x", nbins=3)
        log_axis(axes, "x", parameter.log)
    figure.numbers = pd.concat(numbers)
    return figure


def people(fits: SubjectsRecord) -> Figure | None:
    """All panels are drawn on one pair of axes, which is many times quicker than a pair for each."""
    best, called = standings(fits).dropna(subset="best").head(MOST_PANELS), names_in(fits)
    guessers = best.index[best["at_chance"] | ~best["best"].isin(fits.trials["model"].unique())]
    trials = in_order(fits).dropna(subset="block_number")
    own_model = trials["model"] == trials["subject"].map(best["best"])
    any_model = trials["model"] == trials.groupby("subject")["model"].transform("first")
    guessed = trials["subject"].isin(guessers)
    if (trials := trials[own_model.where(~guessed, any_model)].copy()).empty:
        return None
    # Someone who guesses, or whom guessing fits best, has their own errors and viewing shown, and no model's.
    trials.loc[guessed, trials.columns.str.match("p_correct|attention_|model$")] = np.nan
    each = list(trials.groupby(["condition", "subject"], sort=False))[:MOST_PANELS]
    conditions, depth = list(fits.trials["condition"].unique()), -(-len(each) // ACROSS)
    dimensions = dimensions_of(fits.trials)[:MOST_DIMENSIONS]
    each.sort(key=lambda panel: conditions.index(panel[0][0]))
    figure = Figure(figsize=(WIDTH, 0.5 + 1.05 * depth))
    axes = figure.add_axes((0.01, 0, 0.99, 1), xlim=(-0.02, ACROSS), ylim=(-depth - 0.03, 0.45))
    axes.set_axis_off()
    marks: dict[tuple[str, int | str], list[Any]] = {}
    for place, ((condition, subject), own) in enumerate(each):
        left, top = place % ACROSS, -(place // ACROSS)
        for key, points in _marks(own, dimensions).items():
            marks.setdefault(key, []).append(points * [0.9, 0.55] + [left, top - 0.94])
        model = "no model" if subject in guessers else called[own["model"].iloc[0]].short
        model += "?" if best["undecided"][str(subject)] else ""
        title = [short(str(subject), 22), short(f"{condition}: " * (len(conditions) > 1) + model, 22, 1)]
        axes.text(left, top - 0.36, "\n".join(title), size=6, va="bottom")
    for (kind, which), pieces in marks.items():
        style = line(which) if isinstance(which, int) else {"color": which}
        if kind == "line":
            axes.add_collection(LineCollection(pieces, linewidths=0.8, **style))
        else:
            axes.plot(*np.concatenate(pieces).T, kind, color=style["color"], ms=1.9, mew=0.5 * (kind == "|"))
    handles = [Line2D([], [], **line(i), marker=SHAPES[i], ms=2.5) for i in range(len(dimensions))]
    handles += [Line2D([], [], color=INK, marker="|", ms=4, ls=""), Line2D([], [], color=GREY)]
    labels = [*(short(name, 18, 1) for name in dimensions), "an error", "chance of an error"]
    figure.legend(handles, labels, loc="upper center", ncols=4 + (len(labels) == 5), handlelength=3)
    figure.numbers = pd.concat([own for _, own in each])
    return figure


def _marks(trials: pd.DataFrame, dimensions: list[str]) -> dict[tuple[str, int | str], Any]:
    """One panel's points in the unit square, by their kind and by their colour or dimension."""
    x, block = (np.arange(len(trials)) + 0.5) / len(trials), pd.factorize(trials["block_number"])[0]

    def by_block(values: Any) -> Any:
        return np.column_stack([np.bincount(block, y) for y in (x, values)]) / np.bincount(block)[:, None]

    wrong, some = x[trials["correct"] == 0], slice(None, None, len(trials) // MOST_POINTS + 1)
    marks: dict[tuple[str, int | str], Any] = {
        ("line", PALE): np.array([[0, 1], [0, 0], [1, 0]]),
        ("line", GREY): by_block(1 - trials["p_correct"]),
        ("|", INK): np.column_stack([wrong, np.full(len(wrong), -0.06)]),
    }
    for i, name in enumerate(dimensions):
        marks["line", i] = np.column_stack([x, trials[f"attention_{name}"]])[some]
        if f"block_share_{name}" in trials:
            marks[SHAPES[i], i] = by_block(trials[f"block_share_{name}"])
    return marks


def one_person(fits: SubjectsRecord, subject: str, model: str | None) -> Figure:
    own = in_order(fits).query("subject == @subject")
    if own.empty:
        raise InputError(unknown("fitted subject", subject, fits.trials["subject"].unique()))
    scores = fits.table[(fits.table["subject"] == subject) & fits.table["model"].isin(own["model"])]
    model = model or scores.sort_values("bic", kind="stable")["model"].iloc[0]
    if model not in own["model"].array:
        raise InputError(unknown("fit of", model, own["model"].unique()))
    own = own[own["model"] == model]
    return person_figure(own, subject, names_in(fits)[model].title)


FIGURES: Plots[SubjectsRecord] = {"selection": selection, "parameters": parameters, "people": people}
