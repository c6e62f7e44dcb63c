"""Tables that show how far a ranking can be trusted, made from the fits alone."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.fitting.result import Fit

SHORTEST = 5  # blocks for an autocorrelation


def residuals(fits: Sequence[Fit]) -> pd.DataFrame:
    """The model's curves less the people's."""

    def of(fit: Fit) -> pd.DataFrame:
        curves = fit.curves.set_index(["condition", "block"])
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


def reweighted(fits: Sequence[Fit]) -> pd.DataFrame:
    """Each model's SSE under other weights of the parts, at the same parameters."""
    weights, rows = fits[0].to_dict()["weights"], []
    cases = {"as fitted": weights}
    if len(weights) > 1:
        for change, factor in (("doubled", 2), ("halved", 0.5)):
            cases |= {f"{part} {change}": weights | {part: factor * weights[part]} for part in weights}
    cases |= {f"{part} alone": {part: 1} for part in fits[0].parts if [part] != list(weights)}
    for name, case in cases.items():
        scores = {fit.model: sum(weight * fit.parts[part] for part, weight in case.items()) for fit in fits}
        order = sorted(scores, key=scores.__getitem__)
        rows += [(name, model, sse, order.index(model) + 1) for model, sse in scores.items()]
    return pd.DataFrame(rows, columns=["weights", "model", "sse", "rank"])


def stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
