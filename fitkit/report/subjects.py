"""The report of fits to single people."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from fitkit.comparison.across_people import AcrossPeople
from fitkit.fitting.subjects.participant import FEW_TRIALS
from fitkit.models.parameter import Parameter
from fitkit.records.fit import Range
from fitkit.records.results import SubjectsRecord, parameter_column
from fitkit.report.output import write_figures, write_page, write_tables
from fitkit.saving import write_table
from fitkit.style import INK, WIDTH, Figure, Figures, colour, log_axis, model_rows, short

ACROSS, MOST_PANELS, MOST_POINTS = 6, 240, 250
GREY = "#c3cfd9"


def _usable(fits: SubjectsRecord) -> pd.DataFrame:
    """The rows that the figures cover, which leave out the baseline."""
    rows = fits.table.dropna(subset="loglik")
    return rows[(rows["answers"] >= FEW_TRIALS) & rows["model"].isin(fits.trials["model"])]


def _ranges(fits: SubjectsRecord, model: str, rows: pd.DataFrame) -> dict[str, Range]:
    """Of a model's free parameters. Where they were not recorded, those are the estimates that vary."""
    if fits.ranges is not None:
        return fits.ranges[model]
    estimates = rows.filter(regex="^(?!.*_ml$|held_out_)").loc[:, "bic":"at_bound"].iloc[:, 1:-1]
    # The figure shows the estimates from before shrinking too, and those lie further apart.
    drawn = {str(x): rows.filter([x, f"{x}_ml"]).to_numpy(float) for x in estimates if rows[x].nunique() > 1}
    return {name: Range.spanning(values[np.isfinite(values)]) for name, values in drawn.items()}


def selection(fits: SubjectsRecord) -> Figure | None:
    across = AcrossPeople(fits)
    table = across.selection
    if len(table) < 2 or "frequency" not in table:
        return None
    bic, rows = across.wide("bic")[table["model"]], np.arange(len(table))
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


def parameters(fits: SubjectsRecord) -> Figure | None:
    models = {str(model): rows for model, rows in _usable(fits).groupby("model", sort=False)}
    free = {
        (model, name): x for model, rows in models.items() for name, x in _ranges(fits, model, rows).items()
    }
    if not free:
        return None
    figure, grid = model_rows(list(free), 1.0)
    for (model, name), axes in grid.items():
        rows, parameter = models[model], Parameter(name, **free[model, name].model_dump())
        own = parameter_column(name)
        for column, style in ((f"{name}_ml", {"color": GREY}), (own, {"color": colour(1), "alpha": 0.75})):
            if column in rows:
                values, edges = rows[column].dropna(), np.unique(parameter.at_each(np.linspace(0, 1, 17)))
                axes.stairs(np.histogram(values.clip(*edges[[0, -1]]), edges)[0], edges, fill=True, **style)
        axes.locator_params(axis="y", integer=True, nbins=3)
        log_axis(axes, "x", parameter.log)
    return figure


def people(fits: SubjectsRecord) -> Figure | None:
    """All panels are drawn on one pair of axes, which is many times quicker than a pair for each."""
    rows = _usable(fits)
    best = rows.loc[rows.groupby("subject", sort=False)["bic"].idxmin(), ["subject", "model"]].head(
        MOST_PANELS
    )
    if best.empty:
        return None
    trials = best.merge(fits.trials).dropna(subset="block")
    panels = list(trials.groupby(["condition", "subject", "model"], sort=False))[:MOST_PANELS]
    conditions, depth = list(fits.trials["condition"].unique()), -(-len(panels) // ACROSS)
    dimensions = tuple(x.removeprefix("attention_") for x in trials.filter(regex="^attention_").columns)
    panels.sort(key=lambda panel: conditions.index(panel[0][0]))
    figure = Figure(figsize=(WIDTH, 0.5 + 0.95 * depth), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.02, ACROSS), ylim=(-depth, 0))
    axes.set_axis_off()
    marks: dict[tuple[str, str], list[Any]] = {}
    for place, ((condition, subject, model), own) in enumerate(panels):
        left, top = place % ACROSS, -(place // ACROSS)
        for key, points in _marks(own.reset_index(drop=True), dimensions).items():
            marks.setdefault(key, []).append(points * [0.9, 0.62] + [left, top - 0.94])
        title = f"{str(subject)[:14]}, {str(condition)[:14]}" if len(conditions) > 1 else str(subject)[:26]
        axes.text(left, top - 0.28, f"{title}\n{str(model)[:16]}, {len(own)} trials", size=5.8, va="bottom")
    for (kind, ink), pieces in marks.items():
        if kind == "line":
            axes.add_collection(LineCollection(pieces, colors=ink, linewidths=0.8))
        else:
            axes.plot(*np.concatenate(pieces).T, kind, color=ink, ms=1.7, mew=0.5 * (kind == "|"))
    names = [short(name, 16) for name in dimensions[:12]]
    handles = [Line2D([], [], color=colour(i), marker="o", ms=2.5) for i in range(len(names))]
    errors = [Line2D([], [], color=INK, marker="|", ms=4, ls=""), Line2D([], [], color="#8296a8")]
    figure.legend(
        [*handles, *errors], [*names, "an error", "chance of an error"], loc="outside upper center", ncols=6
    )
    return figure


def _marks(trials: pd.DataFrame, dimensions: tuple[str, ...]) -> dict[tuple[str, str], Any]:
    """One panel's points in the unit square, by their kind and colour."""
    trials = trials.assign(x=(trials.index + 0.5) / len(trials), error=1 - trials["p_correct"])
    blocks = trials.groupby("block").mean(numeric_only=True)
    some = trials.iloc[:: len(trials) // MOST_POINTS + 1]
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


FIGURES: Figures[SubjectsRecord] = {"selection": selection, "parameters": parameters, "people": people}


def write_report(fits: SubjectsRecord, folder: Path, jobs: int | None) -> Path:
    across = AcrossPeople(fits)
    write_table(folder / "subjects.csv", fits.table)
    write_table(folder / "subjects_trials.csv", fits.trials)
    tables = {
        "subjects": fits.table,
        "subjects_selection": across.selection,
        "subjects_population": fits.population,
    }
    write_tables({name: table for name, table in tables.items() if len(table)}, folder, tables)
    return write_page(
        folder / "subjects.html",
        **dict(fits),
        images=write_figures(FIGURES, fits, folder, "subjects_", jobs),
        result=across,
        filters=fits.table.dropna(subset="ess").groupby("model", sort=False),
        has_viewing=fits.trials.columns.str.startswith("view_").any(),
        fitted_viewing=fits.table["viewed_blocks"].any(),
        most_panels=MOST_PANELS,
    )
