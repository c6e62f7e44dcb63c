"""How errors go with a predictor, in a sentence. It needs no model."""

from collections.abc import Mapping
from math import isnan
from typing import Any

from fitkit.report.wording import number, p_value

Row = Mapping[Any, Any]


def points(share: float) -> str:
    return number(100 * share, 1)


def p_cell(p: float) -> str:
    return "not tested" if isnan(p) else p_value(p).removeprefix("= ")


def of_errors(row: Row, with_p: bool = True) -> str:
    size = f"{points(row['estimate'])} points"
    if not isnan(row["p"]):
        size += f", 95% interval {points(row['low'])} to {points(row['high'])}"
        size += f", p {p_value(row['p'])}" if with_p else ""
    if not (0 <= row["share"] <= 1 and 0 <= row["reference_share"] <= 1):
        return f"The difference in errors for {row['contrast']} was {size}."
    return (
        f"{'Errors' if row['as_observed'] else 'By regression, errors'} were {points(row['share'])}% where "
        f"{row['predictor']} was {row['case']}, against {points(row['reference_share'])}% for "
        f"{row['reference']} (difference {size})."
    )
