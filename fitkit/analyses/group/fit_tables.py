"""A fit's measures as tidy tables, with the people's columns beside the model's."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.fit_record import FitRecord, Measured, MeasuredPeople
from fitkit.arrays import Array, holm
from fitkit.data.dataset import BY_TRIAL_COLUMNS, NARROWING_COLUMNS, OFFSETS, SHIFT
from fitkit.measures.names import AxisNames
from fitkit.measures.parts import PARTS
from fitkit.measures.parts.part import Measures

MATCHES, ROUNDING = "matches", 1e-6
NARROWING = {"by_trial": BY_TRIAL_COLUMNS, "narrowing": NARROWING_COLUMNS}


def part_table(name: str, names: AxisNames, parts: Measures) -> pd.DataFrame:
    """The columns of all the parts that share a table."""
    tables = [PARTS[part].rows(names, values) for part, values in parts.items() if PARTS[part].table == name]
    return pd.concat(tables, axis=1) if tables else pd.DataFrame()


def measured_table(name: str, names: AxisNames, measured: Measured) -> pd.DataFrame:
    """One of the tables of people, or of learners. Its index says which cell a row is."""
    if name == "backward":
        index, views = names.by_condition("offset", OFFSETS.tolist()), [f"view_{x}" for x in names.dimensions]
        table = pd.DataFrame(measured.backward.reshape(len(index), -1), index, ["n", "error", *views])
        table = table if table[views].notna().any(axis=None) else table.drop(columns=views)
        return table.dropna(subset="error").astype({"n": "Int64"})
    if name in NARROWING:
        table = getattr(measured, name)
        table = pd.DataFrame(columns=["condition", *NARROWING[name]]) if table is None else table
        keys = ["condition", "offset"] if name == "by_trial" else ["condition"]
        return table.astype(dict.fromkeys({"n", "offset"} & {*table}, "Int64")).set_index(keys)
    if name == "shifts":
        return _distributions(
            replace(names, statistics=[SHIFT]), measured.shift[:, :3], measured.shift[:, 3:]
        )
    if name == "individuals":
        none = np.full((*measured.moments.shape[:2], 9), np.nan)
        return _distributions(names, measured.moments, measured.parts.get(name, none))
    if name == "transfer" and name not in measured.parts:  # the columns, without rows
        return PARTS[name].rows(replace(names, test_items=[]), np.empty((0, len(names.categories))))
    if name == "coupling" and name not in measured.parts:
        return PARTS[name].rows(replace(names, conditions=[]), np.empty(0))
    if name == "patterns":
        return PARTS[name].rows(names, measured.parts.get(name, np.empty(0))).dropna()
    return part_table(name, names, measured.parts)


def _distributions(names: AxisNames, moments: Array, deciles: Array) -> pd.DataFrame:
    table = PARTS["individuals"].rows(names, deciles)
    summary = pd.DataFrame(moments.reshape(-1, 3), table.index, ["n", "mean", "sd"])
    return summary.join(table).dropna(subset="p50").astype({"n": "Int64"})


def by_statistic(names: AxisNames, values: Array, columns: list[str]) -> pd.DataFrame:
    """Values (conditions, statistics, ...) as columns to join to the table of individuals."""
    index = names.by_condition("statistic", names.statistics)
    return pd.DataFrame(values.reshape(len(index), -1), index, columns)


def table_names(fit: FitRecord) -> list[str]:
    return list(dict.fromkeys([*(PARTS[part].table for part in fit.parts), "backward", "shifts", *NARROWING]))


def fit_table(name: str, fit: FitRecord) -> pd.DataFrame:
    people, learners = (measured_table(name, fit.labels, x) for x in (fit.people, fit.learners))
    table = people.join(learners.drop(columns="n", errors="ignore").add_suffix("_model"))
    return (_with_checks(table, fit) if name == "individuals" else table).reset_index()


def _with_checks(table: pd.DataFrame, fit: FitRecord) -> pd.DataFrame:
    names, learners = fit.labels, fit.learners
    table = table.join(by_statistic(names, fit.people.reliability, ["reliability"]))
    table["sd_ratio"] = table["sd_model"] / table["sd"].where(table["sd"] > 1e-12)
    if learners.wasserstein is not None:
        table = table.join(by_statistic(names, learners.wasserstein, ["wasserstein"]))
    if learners.band is not None and learners.p is not None:
        table = table.join(
            by_statistic(names, learners.band[:, :, :2], ["mean_low", "mean_high", "sd_low", "sd_high"])
        )
        table = table.join(by_statistic(names, learners.p, ["p"]))
        table["p_holm"] = holm(table["p"].to_numpy())
    if learners.sd_limits is not None:
        table = table.join(by_statistic(names, learners.sd_limits, ["sd_least", "sd_most"]))
        verdicts = spread_of(table["sd"].to_numpy(), table[["sd_least", "sd_most"]].to_numpy())
        table["spread"] = pd.Series(verdicts, table.index).where(table["sd_most"].notna())
    return table


def spread_of(sds: Array, limits: Array) -> Array:
    """What a model with these limits gives, beside each of the people's SDs."""
    beyond = sds > limits[:, 1] + ROUNDING, sds < limits[:, 0] - ROUNDING
    return np.select(beyond, ["too little", "too much"], MATCHES)


def point_table(fit: FitRecord, parts: Collection[str]) -> pd.DataFrame:
    return points_beside(fit.labels, fit.people, {x: y for x, y in fit.learners.parts.items() if x in parts})


def points_beside(names: AxisNames, measured: MeasuredPeople, predicted: Measures) -> pd.DataFrame:
    """A row for each value that the people have, in these parts, with its error and the model's value.

    The rows of one part, condition and measure make a series, such as a curve. `by` says what that runs
    over, such as blocks, and `at` is the place along it.
    """
    tables = []
    for part, people in measured.parts.items():
        if part not in predicted or not np.isfinite(people).any():
            continue
        cells = PARTS[part].rows(names, np.arange(people.size).reshape(people.shape))
        place, (row, column) = cells.to_numpy().ravel().astype(int), np.indices(cells.shape).reshape(2, -1)
        labels = cells.index.to_frame(index=False).iloc[row].reset_index(drop=True)
        if part == "individuals":  # whose deciles make a series
            series = {"measure": labels["statistic"], "by": "percentile", "at": 10 * column + 10}
        elif part == "coupling":  # which has one value in each condition
            series = {"measure": part, "by": "condition", "at": labels["condition"]}
        else:
            series = _series(labels, cells.columns[column])
        table = pd.DataFrame({"part": part, "condition": labels.iloc[:, 0], **series})
        se = measured.se.get(part, np.full(people.shape, np.nan))
        for name, values in (("observed", people), ("se", se), ("predicted", predicted[part])):
            table[name] = values.ravel()[place]
        tables.append(table.astype({"at": object}).dropna(subset="observed"))
    return pd.concat(tables, ignore_index=True)


def _series(labels: pd.DataFrame, columns: pd.Index) -> dict[str, Any]:
    """A series runs over trials if those tell its cells apart, or else over items or the last label."""
    keys = labels.assign(column=columns)
    alone = [x for x in labels if not keys.duplicated([labels.columns[0], x, "column"]).any()]
    by = "trial" if "trial" in alone else "item" if "item" in labels else labels.columns[-1]
    rest = [x for x in labels.columns[1:] if x != by and (by not in alone or x == "response")]
    measure = [f"{x} " + labels[x].astype(str) for x in rest] or [pd.Series(columns)]
    counted = by in ("trial", "block") and labels[by].astype(str).str.isdecimal().all()
    return {
        "measure": reduce(lambda a, b: a + ", " + b, measure),
        "by": by,
        "at": labels[by].astype(int if counted else str),
    }


def parameter_table(fit: FitRecord, refits: pd.DataFrame | None = None) -> pd.DataFrame:
    """An estimate is `untrusted` if it lies at a bound, or if its interval is not determined."""
    rows = [
        (name, value, name in fit.free, (x := fit.ranges[name]).low, x.high, x.meaning)
        for name, value in fit.params.items()
    ]
    table = pd.DataFrame(rows, columns=["parameter", "value", "free", "low", "high", "meaning"])
    ends = [fit.intervals.get(name) or (np.nan, np.nan) for name in fit.params]
    table[["interval_low", "interval_high"]] = np.reshape(ends, (-1, 2))
    untrusted = [x.name for x in estimates_of(fit, refits) if x.untrusted]
    return table.assign(
        trades_with=["; ".join(fit.trades.get(name, ())) for name in fit.params],
        untrusted=table["parameter"].isin(untrusted),
    )
