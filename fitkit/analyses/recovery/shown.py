"""The tables of a recovery study that its page, the terminal and notebooks all show."""

from typing import Any

from fitkit.analyses.recovery.ranking import ENOUGH, POORLY, WELL, Confusion
from fitkit.analyses.recovery.record import RecoveryRecord
from fitkit.errors import counted
from fitkit.report.names import Names, keyed
from fitkit.report.tables import GROUP, Cell, Table, cell_of, code, noted, table_of
from fitkit.report.wording import estimate, number, percent, span

Row = dict[Any, Any]


def _rate(x: Row, key: str, kind: str = "") -> Cell:
    rate, low, high = (percent(x[key + end], ENOUGH) for end in ("", "_low", "_high"))
    return noted(rate, span(low, high), kind)


def _model_and_size(x: Row, names: Names) -> str:
    return keyed(x["true_model"], names) + f", with {counted(x['n'], 'participant')} a condition"


def power(record: RecoveryRecord, names: Names) -> Table:
    rows = (
        {
            GROUP: _model_and_size(x, names),
            "Effect": noted(f"{x['parameter']} by {x['predictor']}", x["level"]),
            "True size": estimate(x["true"]),
            "Groups": x["fitted"],
            "Differ": _rate(x, "differ"),
            "Found": _rate(x, "found", "lead"),
            "Covered": percent(x["covered"]),
        }
        for x in Confusion(record).power.to_dict("records")
    )
    return table_of("recovery_power", "How often each effect was found", rows, spare=["Groups"])


def models(record: RecoveryRecord, names: Names) -> Table:
    rows = (
        {
            GROUP: f"{counted(x['n'], 'participant')} a condition",
            "True model": keyed(x["true_model"], names),
            "Participants" if record.unit == "person" else "Groups": x["fitted"],
            "Came first": _rate(x, "first", "lead" if x["first"] >= ENOUGH - 1e-9 else "miss"),
            "Clearly first": percent(x["clear"]),
            "Another clearly first": percent(x["misled"]),
        }
        for x in Confusion(record).table.to_dict("records")
        if len(record.models) > 1
    )
    return table_of(
        "recovery_models", "How often the true model won", rows, marked=f"Under {percent(ENOUGH)}"
    )


def parameters(record: RecoveryRecord, names: Names) -> Table:
    table, rows = record.parameters, []
    for x in table.to_dict("records"):
        grade = "good" if x["error"] <= WELL else "rough" if x["error"] <= POORLY else "poor"
        rows.append(
            {
                GROUP: _model_and_size(x, names),
                "Parameter": cell_of(
                    code(x["parameter"]), record.ranges[x["true_model"]][x["parameter"]].meaning
                ),
                "True": estimate(x["true"]),
                "Recovered": estimate(x["recovered"]),
                "Rank correlation": number(x["correlation"], 2)
                if table["correlation"].notna().any()
                else None,
                "Bias": percent(x["bias"]),
                "Error": cell_of(
                    percent(x["error"], WELL, POORLY), grade, "miss" if x["error"] > POORLY else ""
                ),
            }
        )
    return table_of("recovery_parameters", "The recovery of each parameter", rows, marked="Comes back poorly")


def tables_of(record: RecoveryRecord, names: Names) -> list[Table]:
    return [table(record, names) for table in (power, models, parameters)]
