"""A comparison's tables, made from its record alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.fit_tables import fit_table, parameter_table, table_names
from fitkit.analyses.group.record import ComparisonRecord
from fitkit.analyses.group.spread import spread_table
from fitkit.arrays import Array
from fitkit.measures.parts import PARTS

SHORTEST = 5  # blocks for an autocorrelation


def ranking_table(comparison: ComparisonRecord) -> pd.DataFrame:
    """`low` and `high` bound the difference from the best in the score that ranks."""
    rows = []
    for rank, (fit, standing) in enumerate(zip(comparison.best_first, comparison.standings, strict=True), 1):
        row = {"rank": rank, "model": fit.model, "sse": fit.sse, "sse_se": fit.sse_se} | standing.model_dump()
        row["missed"] = "; ".join(standing.missed)
        row |= {"free_parameters": fit.free_parameters, "rmsd": fit.rmsd["all"], "r2": fit.r2["all"]}
        for part, sse in fit.parts.items():
            row |= {f"{part}_sse": sse, f"{part}_sse_se": fit.parts_se[part], f"{part}_rmsd": fit.rmsd[part]}
            row |= {f"{part}_r2": fit.r2[part], f"{part}_weight": fit.weights.get(part, 0.0)}
        rows.append(row)
    return pd.DataFrame(rows)


def comparison_tables(comparison: ComparisonRecord) -> dict[str, pd.DataFrame]:
    """Every table that has rows."""
    fits, refits = comparison.best_first, comparison.refits.get("parameter_intervals")
    tables = {
        "ranking": ranking_table(comparison),
        "noise_floor": pd.DataFrame((comparison.floor or {}).items(), columns=["part", "sse"]),
        "weights": reweighted(fits),
        "robustness": robustness(comparison),
        "parameters": stacked({fit.model: parameter_table(fit, refits) for fit in fits}),
        "spread": stacked({fit.model: spread_table(fit) for fit in fits}),
        "cause_ranges": comparison.cause_ranges,
    }
    if "curves" in table_names(fits[0]):
        tables |= {"residuals": (gaps := residuals(fits)), "autocorrelation": autocorrelation(gaps)}
    tables |= {
        name: stacked({fit.model: fit_table(name, fit) for fit in fits}) for name in table_names(fits[0])
    }
    return {name: table.copy() for name, table in (tables | comparison.refits).items() if len(table)}


def residuals(fits: Sequence[FitRecord]) -> pd.DataFrame:
    """The model's curves less the people's."""

    def of(fit: FitRecord) -> pd.DataFrame:
        curves = fit_table("curves", fit).set_index(["condition", "block"])
        names = curves.columns[: curves.shape[1] // 2]
        gaps: pd.DataFrame = curves.iloc[:, len(names) :].to_numpy() - curves[names]
        return gaps.melt(var_name="measure", value_name="residual", ignore_index=False).dropna().reset_index()

    return stacked({fit.model: of(fit) for fit in fits})


def autocorrelation(table: pd.DataFrame) -> pd.DataFrame:
    """At a lag of one block, for each curve of residuals that is long enough and varies."""
    rows = [
        (*curve, _lag_one(values.to_numpy() - values.mean()))
        for curve, values in table.groupby(["model", "condition", "measure"], sort=False)["residual"]
        if len(values) >= SHORTEST and np.ptp(values) > 1e-9
    ]
    return pd.DataFrame(rows, columns=["model", "condition", "measure", "autocorrelation"])


def _lag_one(deviations: Array) -> float:
    return float(deviations[1:] @ deviations[:-1] / (deviations @ deviations))


def reweighted(fits: Sequence[FitRecord]) -> pd.DataFrame:
    """Each model's SSE under other weights of the parts, at the same parameters."""
    weights, rows = fits[0].weights, []
    weightings = {"as fitted": weights}
    if len(weights) > 1:
        for change, factor in (("doubled", 2), ("halved", 0.5)):
            weightings |= {f"{part} {change}": weights | {part: factor * weights[part]} for part in weights}
    weightings |= {f"{part} alone": {part: 1} for part in fits[0].parts if [part] != list(weights)}
    for name, weighting in weightings.items():
        scores = {
            fit.model: sum(weight * fit.parts[part] for part, weight in weighting.items()) for fit in fits
        }
        order = sorted(scores, key=scores.__getitem__)
        rows += [(name, model, sse, order.index(model) + 1) for model, sse in scores.items()]
    return pd.DataFrame(rows, columns=["weights", "model", "sse", "rank"])


def robustness(comparison: ComparisonRecord) -> pd.DataFrame:
    """Expected SSEs with a part's weight changed or a condition left out, at the same parameters."""
    if (cells := comparison.refits.get("misfit")) is None:
        return pd.DataFrame()
    changes = {"as fitted": pd.Series(1.0, cells.index)}
    if len(parts := cells["part"].unique()) > 1:
        for change, factor in (("doubled", 2), ("halved", 0.5)):
            changes |= {
                f"with the {PARTS[x].title} {change}": 1 + (factor - 1) * (cells["part"] == x) for x in parts
            }
    if len(conditions := cells["condition"].unique()) > 1:
        changes |= {f"without the condition {x}": 1.0 * (cells["condition"] != x) for x in conditions}
    rows: list[tuple[object, ...]] = []
    models = [standing.model for standing in comparison.standings]
    for change, factors in changes.items():
        scores = ((cells["sse"] + cells["penalty"]) * factors).groupby(cells["model"]).sum()[models]
        rows += zip(
            [change] * len(models), models, scores, scores.rank(method="first").astype(int), strict=True
        )
    return pd.DataFrame(rows, columns=["change", "model", "expected_sse", "rank"])


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
