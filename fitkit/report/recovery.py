"""The report of a recovery study."""

from pathlib import Path

import numpy as np

from fitkit.comparison.confusion import Confusion
from fitkit.records.fit import Range
from fitkit.records.results import RecoveryRecord
from fitkit.report.output import write_figures, write_page, write_tables
from fitkit.style import INK, Figure, Figures, colour, log_axis, model_rows, panels, short


def confusion(recovery: RecoveryRecord) -> Figure:
    tables, names = dict(list(Confusion(recovery).shares.groupby("n"))), recovery.models
    titles, side = [f"{n!s} a condition" for n in tables], 0.9 + 0.38 * len(names)
    figure, grid = panels(titles, max(int(6.5 // side), 1), side)
    for table, axes in zip(tables.values(), grid, strict=True):
        shares = table.droplevel("n").reindex(names).to_numpy()
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(shares):
            text, ink = "–" if np.isnan(share) else f"{share:.0%}", "white" if share > 0.55 else INK
            axes.text(column + 0.5, row + 0.5, text, color=ink, ha="center", va="center")
        places, labels = np.arange(len(names)) + 0.5, [short(name, 20) for name in names]
        axes.set_xticks(places, labels, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_yticks(places, labels)
        axes.set(ylim=(len(names), 0), frame_on=False)
        axes.tick_params(length=0)
    figure.supxlabel("Came first")
    figure.supylabel("True model")
    return figure


def parameters(recovery: RecoveryRecord) -> Figure | None:
    if (values := recovery.values).empty:
        return None
    groups = dict(list(values.groupby(["true_model", "parameter"], sort=False)))
    figure, grid = model_rows(list(groups), 1.3)
    for (model, name), axes in grid.items():
        group = groups[model, name]
        seen = group[["true", "recovered"]].to_numpy()
        parameter = recovery.ranges[model][name] if recovery.ranges else Range.spanning(seen)
        ends = min(parameter.low, group["true"].min()), max(parameter.high, group["true"].max())
        axes.plot(ends, ends, color="#c3cfd9", linewidth=0.8)
        for rank, (_, some) in enumerate(group.groupby("n")):
            axes.plot(some["true"], some["recovered"], "o", color=colour(rank), ms=2.8, mew=0, alpha=0.75)
        for axis in "xy":
            log_axis(axes, axis, parameter.log and ends[0] > 0)
    sizes = [f"{n} a condition" for n in sorted(values["n"].unique())]
    first = next(iter(grid.values()))
    figure.legend(first.lines[1:], sizes, loc="outside upper center", ncols=6, markerscale=1.6)
    figure.supxlabel("True value")
    figure.supylabel("Recovered value")
    return figure


FIGURES: Figures[RecoveryRecord] = {"confusion": confusion, "parameters": parameters}


def write_report(recovery: RecoveryRecord, folder: Path, jobs: int | None) -> Path:
    result = Confusion(recovery)
    write_tables(result.tables, folder, ["recovery_parameters", "recovery_values"])
    images = write_figures(FIGURES, recovery, folder, "recovery_", jobs)
    return write_page(folder / "recovery.html", **dict(recovery), images=images, result=result)
