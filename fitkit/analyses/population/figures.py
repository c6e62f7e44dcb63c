"""Figures of fitted populations."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from scipy.special import ndtr, ndtri

from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.population.words import Finding
from fitkit.errors import InputError, unknown
from fitkit.fitting.about import Range
from fitkit.report.names import names_of, people_of
from fitkit.report.one_person import person_figure
from fitkit.report.panels import BAR, DOT, ROW, name_rows, panels
from fitkit.report.wording import p_value
from fitkit.style import GREY, INK, MOST_MODELS, PEOPLE, Figure, Plots, line, log_axis, mark

MOST_PANELS, MOST_CASES, BINS = 24, 12, 16


def ranking(record: PopulationRecord) -> Figure | None:
    if len(table := record.ranking) < 2:
        return None
    names, rows = [x.title for x in names_of(record.about).values()], np.arange(len(table))
    behind = record.likelihoods.pivot(index="subject", columns="model", values="log_likelihood")[
        table["model"]
    ]
    figure, (total, each) = panels(
        ["All together, with 90% intervals", "Each dot is one participant"], 2, 0.1 + 1.15 * ROW * len(table),
        share=False, left=0.14, across="Behind the best model, in log likelihood",
    )  # fmt: skip
    total.hlines(rows, table["low"], table["high"], color=INK)
    total.plot(table["behind"], rows, **DOT, linestyle="none", clip_on=False)
    behind = behind.rsub(behind.iloc[:, 0], axis=0)
    each.plot(
        behind.iloc[:, 1:],
        rows[1:] + np.linspace(-0.12, 0.22, len(behind))[:, None],
        "o",
        color=INK,
        ms=2,
        mew=0,
        alpha=0.5,
    )
    for axes in (total, each):
        axes.axvline(0, color=GREY, linewidth=0.6, zorder=0)
        name_rows(axes, names)
    gaps = behind.melt(value_name="own_behind", ignore_index=False).reset_index()
    figure.numbers = table[["model", "behind", "low", "high"]].merge(gaps)
    return figure


def effects(record: PopulationRecord) -> Figure | None:
    """Those of the best model that has any, the clearest first."""
    finding = Finding(record)
    if not (rows := sorted(finding.rows("effects"), key=lambda x: np.fmin(x["p_uncorrected"], 2))):
        return None
    shown: dict[tuple[str, str], list[float]] = {}
    for x in rows:
        shown.setdefault((x["parameter"], x["predictor"]), []).append(x["p"])
    shown = dict(list(shown.items())[: MOST_PANELS // 2])
    cases = [pd.DataFrame(finding.rows("medians", parameter=x, predictor=y)[:MOST_CASES]) for x, y in shown]
    titles = [
        f"{x} by {y}" + f" (p {p_value(p[0])})" * (len(p) == 1 and p[0] >= 0) for (x, y), p in shown.items()
    ]
    figure, grid = panels(
        titles, 2, 0.15 + ROW * max(map(len, cases)), key=[("Median, with 95% interval", DOT)], share=False,
        left=0.14, across="The parameter’s value",
    )  # fmt: skip
    for (name, _), own, axes in zip(shown, cases, grid, strict=True):
        known = record.ranges[finding.leader].get(name)  # which a combination is not
        ends = own[["low", "high"]].fillna(_open_ends(own, known))
        axes.hlines(own.index, ends["low"], ends["high"], color=INK)
        axes.plot(own["median"], own.index, **DOT, linestyle="none")
        for end, arrow in (("low", "<"), ("high", ">")):
            is_open = own[end].isna()
            axes.plot(ends[end][is_open], own.index[is_open], arrow, color=INK, ms=4)
        if known and known.log and ends["high"].max() > 8 * ends["low"].min():
            log_axis(axes, "x", True)
        else:
            axes.locator_params(axis="x", nbins=5)
        name_rows(axes, list(own["at"]))
    figure.numbers = pd.concat(cases)
    return figure


def explanations(record: PopulationRecord) -> Figure | None:
    """How much each parameter would gain as the one cause of a difference."""
    table = pd.DataFrame(Finding(record).explanations)
    if table.empty or table["parameter"].nunique() < 2 or table["gain"].isna().all():
        return None
    table = table.drop_duplicates(["predictor", "parameter"])[["predictor", "parameter", "gain", "ruled_out"]]
    each = list(table.groupby("predictor", sort=False))[: MOST_PANELS // 2]
    hollow = DOT | {"markerfacecolor": "white", "markeredgecolor": INK, "markeredgewidth": 0.8}
    figure, grid = panels(
        [f"The difference with {name}" for name, _ in each], 2, 0.15 + ROW * max(len(x) for _, x in each),
        key=[("Could explain it", DOT), ("Ruled out", hollow)], share=False, left=0.14,
        across="Gain in log likelihood, as the one cause",
    )  # fmt: skip
    for (_, own), axes in zip(each, grid, strict=True):
        rows, out = np.arange(len(own)), own["ruled_out"].to_numpy(bool)
        axes.hlines(rows, 0, own["gain"], color=GREY, linewidth=0.8)
        axes.axvline(0, color=GREY, linewidth=0.6, zorder=0)
        for which, style in ((~out, DOT), (out, hollow)):
            axes.plot(own["gain"][which], rows[which], **style, linestyle="none")
        name_rows(axes, list(own["parameter"]))
    figure.numbers = table
    return figure


def _open_ends(cases: pd.DataFrame, known: Range | None) -> dict[str, float]:
    """How far to draw them: to the ends of the range, or else somewhat past all that is known."""
    if known:
        return {"low": known.low, "high": known.high}
    values = cases[["low", "high"]].melt()["value"].dropna()
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    return {"low": low - abs(low) / 2, "high": high + abs(high) / 2}


def distributions(record: PopulationRecord) -> Figure | None:
    names = names_of(record.about)
    table = record.parameters.dropna(subset="median").query("z_sd > 0")
    table = table[table["model"].isin(table["model"].unique()[: MOST_MODELS // 2])]
    if table.empty:
        return None
    curve: dict[str, Any] = {"color": INK, "linewidth": 1.1}
    titles = {names[str(x)].title: list(own["parameter"]) for x, own in table.groupby("model", sort=False)}
    key: Any = [("Each participant’s estimate", Patch(**BAR)), ("The fitted population", curve)]
    figure, grid = panels(
        titles, 4, 0.65, key=key,
        across="The parameter’s value", up="Participants", share=False, left=0.34,
    )  # fmt: skip
    estimates, numbers = record.posteriors.groupby(["model", "parameter"])["mean"], []
    for x, axes in zip(table.to_dict("records"), grid, strict=True):
        known = record.ranges[x["model"]][x["parameter"]]
        edges, values = (
            known.model_copy(update={"integer": False}).at_each(places := np.linspace(0, 1, BINS + 1)),
            estimates.get_group((x["model"], x["parameter"])),
        )
        counts = np.histogram(values.clip(*edges[[0, -1]]), edges)[0]
        expected = len(values) * np.diff(ndtr((ndtri(places) - x["z_mean"]) / x["z_sd"]))
        axes.stairs(counts, edges, **BAR, fill=True)
        if known.share_of:  # whose own z does not give its distribution
            expected = np.full(BINS, np.nan)
        else:
            axes.stairs(expected, edges, **curve)
        axes.locator_params(axis="y", integer=True, nbins=3)
        axes.locator_params(axis="x", nbins=3)
        log_axis(axes, "x", known.log)
        bins = {"low": edges[:-1], "high": edges[1:], "count": counts, "expected": expected}
        numbers.append(pd.DataFrame({"model": x["model"], "parameter": x["parameter"], **bins}))
    figure.numbers = pd.concat(numbers)
    return figure


def _by_group(curves: pd.DataFrame, up: str, key: Any) -> tuple[Figure, list[tuple[pd.DataFrame, Axes]]]:
    """A panel for each condition and group."""
    groups, several = (
        list(curves.groupby(["condition", "group"], sort=False))[:MOST_PANELS],
        curves["condition"].nunique() > 1,
    )
    titles = [
        ", ".join(filter(None, [str(condition) * several, str(group)])) for (condition, group), _ in groups
    ]
    figure, grid = panels(titles, 4 if len(groups) > 4 else 2, 1.15, key=key, across="Block", up=up)
    grid[0].xaxis.get_major_locator().set_params(integer=True, nbins=5)  # type: ignore[call-arg]
    figure.numbers = pd.concat([own for _, own in groups])
    return figure, [(own, axes) for (_, own), axes in zip(groups, grid, strict=True)]


def _people(axes: Axes, own: pd.DataFrame, style: dict[str, Any]) -> None:
    axes.vlines(
        own["block"],
        own["people"] - own["people_se"],
        own["people"] + own["people_se"],
        color=style["color"],
        linewidth=0.5,
        alpha=0.6,
    )
    axes.plot(own["block"], own["people"], **style)


def learning(record: PopulationRecord) -> Figure | None:
    names = dict(list(names_of(record.about).items())[:MOST_MODELS])
    curves = record.curves[(record.curves["measure"] == "error") & record.curves["model"].isin(list(names))]
    if curves.empty:
        return None
    key = [(f"{people_of(record.data).capitalize()}, ± 1 standard error", PEOPLE)]
    figure, grid = _by_group(
        curves, "Proportion of errors", key + [(x.title, line(i)) for i, x in enumerate(names.values())]
    )
    for rows, axes in grid:
        for i, model in enumerate(names):
            own = rows[rows["model"] == model]
            axes.plot(own["block"], own["learners"], **line(i))
        _people(axes, own, PEOPLE)
    grid[0][1].set_ylim(bottom=-0.02)
    return figure


def viewing(record: PopulationRecord) -> Figure | None:
    curves = record.curves[
        (record.curves["measure"] != "error") & (record.curves["model"] == next(iter(record.about)))
    ]
    if not (measures := list(curves["measure"].unique())[:MOST_MODELS]):
        return None
    key = [(x.removeprefix("view_"), line(i) | mark(i)) for i, x in enumerate(measures)]
    figure, grid = _by_group(curves, "Share of viewing", key)
    for rows, axes in grid:
        for i, measure in enumerate(measures):
            own = rows[rows["measure"] == measure]
            axes.plot(own["block"], own["learners"], **line(i))
            _people(axes, own, mark(i) | {"linestyle": "none", "ms": 2.6, "mew": 0.6, "zorder": 20})
    grid[0][1].set_ylim(-0.02, 1.02)
    return figure


def one_person(record: PopulationRecord, subject: str, model: str | None) -> Figure:
    model = model or next(iter(record.about))
    if model not in record.about:
        raise InputError(unknown("fit of", model, record.about))
    if model not in record.trials:
        raise InputError("This run did not record each person's trials. Run it again, and then plot them.")
    trials = record.trials[model]
    if subject not in trials["subject"].array:
        raise InputError(unknown("fitted subject", subject, trials["subject"].unique()))
    return person_figure(trials[trials["subject"] == subject], subject, names_of(record.about)[model].title)


FIGURES: Plots[PopulationRecord] = {
    x.__name__: x for x in (ranking, explanations, effects, distributions, learning, viewing)
}
