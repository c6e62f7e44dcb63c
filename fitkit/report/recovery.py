"""The report of a recovery study."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from fitkit.comparison.confusion import ENOUGH, POORLY, WELL, Confusion
from fitkit.comparison.finding import some
from fitkit.errors import counted
from fitkit.records.fit import AboutModel, Range
from fitkit.records.results import RecoveryRecord
from fitkit.report.names import Name, name_of, named_in
from fitkit.report.output import write_figures, write_tables
from fitkit.report.page import Opening, Worry, percent, write_page
from fitkit.report.panels import ROW, name_rows, panels
from fitkit.style import GREY, INK, Figure, Figures, colour, log_axis, mark, short

MISLED = 0.1  # a share of wrong winners that is worth a warning
MOST_EFFECTS = 8  # in a figure
DOT: dict[str, Any] = {"color": INK, "marker": "o", "ms": 4.5}
AIM: dict[str, Any] = {"color": colour(0), "linestyle": (0, (3, 1.5)), "linewidth": 1.1}
Names = Mapping[str, Name]


def names_in(recovery: RecoveryRecord) -> dict[str, Name]:
    """An older run shows which models were built in only by its command."""
    return {
        x: name_of(
            x,
            recovery.about.get(x)
            or AboutModel(summary="", citation="", built_in=named_in(recovery.command, x)),
        )
        for x in recovery.models
    }


def _size(n: object) -> str:
    return f"{counted(int(str(n)), 'participant')} a condition"


def rates(recovery: RecoveryRecord) -> Figure | None:
    if len(recovery.models) < 2:
        return None
    table, names = Confusion(recovery).table, names_in(recovery)
    sizes = dict(list(table.groupby("n")))
    figure, grid = panels(
        [_size(n) for n in sizes], 2, 0.1 + ROW * len(names), share=False, left=0.14,
        key=[("Came first, with 90% interval", DOT), (f"Good enough: {ENOUGH:.0%}", AIM)],
        across="How often the true model came first",
    )  # fmt: skip
    for own, axes in zip(sizes.values(), grid, strict=True):
        rows = np.arange(len(own))
        axes.axvline(ENOUGH, **AIM, zorder=2)
        axes.hlines(rows, own["first_low"], own["first_high"], color=INK)
        axes.plot(own["first"], rows, **DOT, linestyle="none", clip_on=False)
        axes.set_xlim(0, 1.02)
        axes.xaxis.set_major_formatter("{x:.0%}")
        name_rows(axes, [names[x].title for x in own["true_model"]])
    figure.numbers = table
    return figure


def power(recovery: RecoveryRecord) -> Figure | None:
    if (table := Confusion(recovery).power).empty:
        return None
    names, table = names_in(recovery), table.sort_values("true", key=lambda x: x == 0, kind="stable")
    effects = list(table.groupby(["true_model", "parameter", "predictor", "level"], sort=False))[
        :MOST_EFFECTS
    ]
    titles = [
        f"{x} by {y} {level}" + f" in {names[str(model)].short}" * (len(names) > 1)
        for (model, x, y, level), _ in effects
    ]
    figure, grid = panels(
        titles, 2, 1.3, key=[("Found, with 90% interval", DOT), (f"Good enough: {ENOUGH:.0%}", AIM)],
        left=0.45, across="Participants a condition", up="How often it was found",
    )  # fmt: skip
    for (_, own), axes in zip(effects, grid, strict=True):
        own = own.sort_values("n")
        axes.axhline(ENOUGH, **AIM, zorder=2)
        axes.vlines(own["n"], own["found_low"], own["found_high"], color=INK)
        axes.plot(own["n"], own["found"], **DOT, clip_on=False)
        axes.set(ylim=(0, 1.02), xlim=(0, 1.15 * own["n"].max()), xticks=own["n"])
        axes.yaxis.set_major_formatter("{x:.0%}")
    figure.numbers = table
    return figure


def confusion(recovery: RecoveryRecord) -> Figure:
    every, names = Confusion(recovery).shares, names_in(recovery)
    tables, labels = (
        dict(list(every.groupby("n"))),
        [short(x.short.removeprefix("the "), 12) for x in names.values()],
    )
    figure, grid = panels(
        [_size(n) for n in tables], 2, min(0.3 + 0.4 * len(names), 2.3), share=False, left=1, bottom=0.9,
        across="The model that came first", up="The true model",
    )  # fmt: skip
    size = min(8, 46 / len(names))
    for table, axes in zip(tables.values(), grid, strict=True):
        shares = table.droplevel("n").reindex(list(names)).to_numpy()
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1)
        for (row, column), share in np.ndenumerate(shares):
            text = percent(share).removesuffix("%" * (len(names) > 6))
            ink = "white" if share > 0.6 else INK
            axes.text(column + 0.5, row + 0.5, text, color=ink, ha="center", va="center", size=max(size, 4.5))
        places = np.arange(len(names)) + 0.5
        axes.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor", size=max(size, 6))
        axes.set_yticks(places, labels, size=max(size, 6))
        axes.set(ylim=(len(names), 0), frame_on=False)
        axes.tick_params(length=0)
    figure.numbers = every.reset_index()
    return figure


def parameters(recovery: RecoveryRecord) -> Figure | None:
    if (values := recovery.values).empty:
        return None
    groups, names = dict(list(values.groupby(["true_model", "parameter"], sort=False))), names_in(recovery)
    titles: dict[str, list[str]] = {}
    for model, name in (places := sorted(groups, key=lambda x: recovery.models.index(str(x[0])))):
        titles.setdefault(names[str(model)].title, []).append(str(name))
    sizes: dict[Any, dict[str, Any]] = {
        n: mark(i) | {"linestyle": "none", "mfc": "none"} for i, n in enumerate(sorted(set(values["n"])))
    }
    figure, grid = panels(
        titles, 4, 0.95, key=[(_size(n), style) for n, style in sizes.items()], share=False, left=0.5,
        across="True value", up="Recovered value",
    )  # fmt: skip
    for (model, name), axes in zip(places, grid, strict=True):
        group = groups[model, name]
        seen = group[["true", "recovered"]].to_numpy()
        parameter = recovery.ranges[str(model)][str(name)] if recovery.ranges else Range.spanning(seen)
        ends = min(parameter.low, group["true"].min()), max(parameter.high, group["true"].max())
        axes.plot(ends, ends, color=GREY, linewidth=0.6)
        for n, own in group.groupby("n"):
            axes.plot(own["true"], own["recovered"], **sizes[n], alpha=0.8)
        axes.locator_params(nbins=3)
        for axis in "xy":
            log_axis(axes, axis, parameter.log and ends[0] > 0)
    figure.numbers = values
    return figure


FIGURES: Figures[RecoveryRecord] = {
    "rates": rates,
    "power": power,
    "confusion": confusion,
    "parameters": parameters,
}


def write_report(recovery: RecoveryRecord, path: Path, jobs: int | None) -> None:
    result, names = Confusion(recovery), names_in(recovery)
    write_tables(
        result.tables,
        path.parent,
        ["recovery_parameters", "recovery_values", "recovery_power", "recovery_effects"],
    )
    answer, caveat = " ".join(result.of_power) or result.verdict, []
    if result.of_power:
        caveat = [
            f"The power is the share of simulated groups in which the effect had p < .05. Each rate rests on "
            f"{counted(result.power['fitted'].max(), 'group')}. An SD is that between people of the same "
            "group.",
            f"Can the {'models be told apart' if len(names) > 1 else 'parameters be recovered'}? "
            f"{result.verdict}",
        ]
    write_page(
        path,
        Opening(answer, [*caveat, *_sureness(result, names)], list(_worries(result, names))),
        write_figures(FIGURES, recovery, path.parent, "recovery_", jobs),
        names,
        **dict(recovery),
        result=result,
        limits={"enough": ENOUGH, "well": WELL, "poorly": POORLY},
    )


def _sureness(result: Confusion, names: Names) -> list[str]:
    unit = "group" if result.record.unit == "cohort" else "participant"
    rows = result.table[result.table["n"] == result.deciding_size]
    if len(names) == 1:
        return [
            f"That rests on {counted(rows['fitted'].sum(), f'simulated {unit}')}. We say that a parameter "
            f"comes back well if its typical error is within {WELL:.0%} of the range that was searched. That "
            "limit is our own choice."
        ]
    worst = rows.sort_values("first").to_dict("records")[0]
    return [
        f"With {_size(worst['n'])}, the model that made the data came first in {rows['first'].mean():.0%} of "
        f"{counted(rows['fitted'].sum(), f'simulated {unit}')}. The hardest to recognise was "
        f"{names[worst['true_model']].full}, at {worst['first']:.0%} (90% interval "
        f"{worst['first_low']:.0%} to {worst['first_high']:.0%}).",
        f"We call a design good enough if every model comes first in {ENOUGH:.0%} of its own {unit}s. That "
        "limit is our own choice.",
    ]


def _worries(result: Confusion, names: Names) -> Iterator[Worry]:
    record, rows = result.record, result.table[result.table["n"] == result.deciding_size]
    if result.cut_short:
        what = "The fits were cut short, so the design may do better or worse than it seems here."
        yield Worry(what, "Run it again without --budget before you rely on it.", "run")
    if lost := [names[x].full for x in record.models if x not in set(rows["true_model"])]:
        yield Worry(
            f"Nothing could be fitted to the data of {some(lost)}.", "Check its bounds and true values."
        )
    if len(names) > 1:
        if len(misled := rows[rows["misled"] > MISLED].sort_values("misled")):
            name, share = names[misled["true_model"].iloc[-1]].full, misled["misled"].iloc[-1]
            what = f"When {name} made the data, another model won clearly {share:.0%} of the time."
            yield Worry(what, "Distrust even a clear winner, or change the design.", "confusions")
        if (rows["first_high"] < ENOUGH).any():
            remedy = "Try more participants with -n, or a design on which the models disagree more."
            yield Worry("At least one model is often mistaken for another.", remedy, "confusions")
        elif (rows["first_low"] < ENOUGH).any():
            remedy = "Raise --cohorts." if record.unit == "cohort" else "Raise -n."
            yield Worry("There were too few simulations to be sure.", remedy, "confusions")
    if count := sum(error > POORLY for error in result.errors):
        what = f"{count} of {counted(len(result.errors), 'parameter')} came back poorly."
        yield Worry(what, "Do not interpret their estimates, or fix them with --set.", "parameters")
    what = "These results hold only for these models, at the parameter values that were simulated."
    yield Worry(what, f"Try others with {'--at sampled or ' * (record.at == 'fitted')}--truth.", "run")
