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


def of_errors(row: Row) -> str:
    difference = f"{points(row['estimate'])} points"
    if not isnan(row["p"]):
        difference += f" (95% interval {points(row['low'])} to {points(row['high'])}, p {p_value(row['p'])})"
    if not (0 <= row["share"] <= 1 and 0 <= row["reference_share"] <= 1):
        return f"The difference in errors for {row['contrast']} was {difference}."
    return (
        f"{'People' if row['as_observed'] else 'By regression, people'} erred on {points(row['share'])}% of "
        f"trials where {row['predictor']} was {row['case']}, and on {points(row['reference_share'])}% where "
        f"it was {row['reference']}: a difference of {difference}."
    )


def in_brief(row: Row) -> str:
    """Without the test, for a sentence that follows one."""
    interval = "" if isnan(row["p"]) else f", 95% interval {points(row['low'])} to {points(row['high'])}"
    if not (0 <= row["share"] <= 1 and 0 <= row["reference_share"] <= 1):
        return f"Errors differed by {points(row['estimate'])} points for {row['contrast']}{interval}."
    return (
        f"{'Errors' if row['as_observed'] else 'By regression, errors'} were {points(row['share'])}% where "
        f"{row['predictor']} was {row['case']}, against {points(row['reference_share'])}% for "
        f"{row['reference']} (difference {points(row['estimate'])} points{interval})."
    )
