"""The report of fits to single people."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from fitkit import __version__
from fitkit.comparison.subject_fits import SubjectFits
from fitkit.comparison.subjects import parameter_column
from fitkit.fitting.subjects.case import Case
from fitkit.fitting.subjects.driver import GUESSING
from fitkit.fitting.subjects.person import FEW_TRIALS
from fitkit.report.output import Figures, write_figures, write_page, write_tables
from fitkit.report.style import INK, WIDTH, Figure, colour, log_axis, model_rows, short
from fitkit.saving import write_table

ACROSS, MOST_PANELS, MOST_POINTS = 6, 240, 250
GREY = "#c3cfd9"


def _cases(fits: SubjectFits) -> dict[str, list[Case]]:
    """Those that the summaries cover, by model and without the baseline."""
    cases: dict[str, list[Case]] = {}
    for case, result in fits._facts["results"].items():
        if "params" in result and case.space.model is not GUESSING and case.person.answers >= FEW_TRIALS:
            cases.setdefault(case.space.label, []).append(case)
    return cases


def selection(fits: SubjectFits) -> Figure | None:
    table = fits.selection
    if len(table) < 2 or "frequency" not in table:
        return None
    bic, rows = fits._wide("bic")[table["model"]], np.arange(len(table))
    figure = Figure(figsize=(WIDTH, 0.8 + 0.3 * len(table)), layout="constrained")
    counts, gaps = figure.subplots(1, 2, sharey=True, width_ratios=[2, 3])
    counts.barh(rows, table["best_by_bic"], 0.66, color="#3b4a5a")
    counts.set_yticks(rows, [short(name, 34) for name in table["model"]])
    counts.set(xlabel="Fitted best, by BIC", ylim=(len(table) - 0.4, -0.6))
    counts.locator_params(axis="x", integer=True)
    behind = bic.sub(bic.min(axis=1), axis=0)
    gaps.plot(
        behind, rows + np.linspace(-0.3, 0.3, len(bic))[:, None], "o", color=INK, ms=2, mew=0, alpha=0.5
    )
    gaps.set_xscale("symlog", linthresh=2, linscale=0.4)
    gaps.set(xlabel="Each one's BIC, above that of their best model", xlim=(-0.4, None))
    gaps.xaxis.set_major_formatter("{x:g}")
    for axes in (counts, gaps):
        axes.tick_params(axis="y", length=0)
    return figure


def parameters(fits: SubjectFits) -> Figure | None:
    free = {
        (model, p.name): p for model, own in _cases(fits).items() for case in own for p in case.space.free
    }
    if not free:
        return None
    figure, grid = model_rows(list(free), 1.0)
    for (model, name), axes in grid.items():
        rows, parameter = fits._table.query("model == @model and answers >= @FEW_TRIALS"), free[model, name]
        own = parameter_column(name)
        for column, style in ((f"{name}_ml", {"color": GREY}), (own, {"color": colour(1), "alpha": 0.75})):
            if column in rows:
                values, edges = rows[column].dropna(), np.unique(parameter.at_each(np.linspace(0, 1, 17)))
                axes.stairs(np.histogram(values.clip(*edges[[0, -1]]), edges)[0], edges, fill=True, **style)
        axes.locator_params(axis="y", integer=True, nbins=3)
        log_axis(axes, "x", parameter.log)
    return figure


def people(fits: SubjectFits) -> Figure | None:
    """All panels are drawn on one pair of axes, which is many times quicker than a pair for each."""
    cases = {(x.person.name, model): x for model, own in _cases(fits).items() for x in own}
    rows = fits._table[
        [key in cases for key in zip(fits._table["subject"], fits._table["model"], strict=True)]
    ]
    best = rows.loc[rows.groupby("subject", sort=False)["bic"].idxmin()].head(MOST_PANELS)
    if best.empty:
        return None
    trials = pd.concat(fits._trials(cases[key]) for key in zip(best["subject"], best["model"], strict=True))
    panels = list(trials.dropna(subset="block").groupby(["condition", "subject", "model"], sort=False))[
        :MOST_PANELS
    ]
    data, depth = fits._facts["data"], -(-len(panels) // ACROSS)
    panels.sort(key=lambda panel: data.conditions.index(panel[0][0]))
    figure = Figure(figsize=(WIDTH, 0.5 + 0.95 * depth), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.02, ACROSS), ylim=(-depth, 0))
    axes.set_axis_off()
    marks: dict[tuple[str, str], list[Any]] = {}
    for place, ((condition, subject, model), own) in enumerate(panels):
        left, top = place % ACROSS, -(place // ACROSS)
        for key, points in _marks(own.reset_index(drop=True), data.dimension_names).items():
            marks.setdefault(key, []).append(points * [0.9, 0.62] + [left, top - 0.94])
        title = (
            f"{str(subject)[:14]}, {str(condition)[:14]}" if len(data.conditions) > 1 else str(subject)[:26]
        )
        axes.text(left, top - 0.28, f"{title}\n{str(model)[:16]}, {len(own)} trials", size=5.8, va="bottom")
    for (kind, ink), pieces in marks.items():
        if kind == "line":
            axes.add_collection(LineCollection(pieces, colors=ink, linewidths=0.8))
        else:
            axes.plot(*np.concatenate(pieces).T, kind, color=ink, ms=1.7, mew=0.5 * (kind == "|"))
    names = [short(name, 16) for name in data.dimension_names[:12]]
    handles = [Line2D([], [], color=colour(i), marker="o", ms=2.5) for i in range(len(names))]
    errors = [Line2D([], [], color=INK, marker="|", ms=4, ls=""), Line2D([], [], color="#8296a8")]
    figure.legend(
        [*handles, *errors], [*names, "an error", "chance of an error"], loc="outside upper center", ncols=6
    )
    return figure


def _marks(trials: pd.DataFrame, dimensions: tuple[str, ...]) -> dict[tuple[str, str], Any]:
    """One panel's points in the unit square, by their kind and colour."""
    trials = trials.assign(x=(trials.index + 0.5) / len(trials), error=1 - trials["p_correct"])
    blocks, some = (
        trials.groupby("block").mean(numeric_only=True),
        trials.iloc[:: len(trials) // MOST_POINTS + 1],
    )
    marks = {
        ("line", GREY): np.array([[0, 1], [0, 0], [1, 0]]),
        ("line", "#8296a8"): blocks[["x", "error"]].to_numpy(),
        ("|", INK): trials.query("correct == 0").assign(y=-0.05)[["x", "y"]].to_numpy(),
    }
    for i, name in enumerate(dimensions[:12]):
        marks["line", colour(i)] = some[["x", f"attention_{name}"]].to_numpy()
        if f"view_{name}" in trials:
            marks["o", colour(i)] = blocks[["x", f"view_{name}"]].to_numpy()
    return marks


FIGURES: Figures[SubjectFits] = {"selection": selection, "parameters": parameters, "people": people}


def write_report(fits: SubjectFits, folder: Path) -> Path:
    write_table(folder / "subjects.csv", fits.table)
    write_table(folder / "subjects_trials.csv", fits.trials)
    tables = {
        "subjects": fits.table,
        "subjects_selection": fits.selection,
        "subjects_population": fits.population,
    }
    write_tables({name: table for name, table in tables.items() if len(table)}, folder, tables)
    return write_page(
        folder / "subjects.html",
        images=write_figures(FIGURES, fits, folder, "subjects_"),
        result=fits,
        filters=fits._table.dropna(subset="ess").groupby("model", sort=False),
        viewing=any(case.viewing for case in fits._facts["results"]),
        models={case.space.label: case.space.model for case in fits._facts["results"]},
        most_panels=MOST_PANELS,
        version=__version__,
        **fits._facts,
    )
