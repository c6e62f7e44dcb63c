"""The tables of a population that its page, the terminal and notebooks all show."""

import pandas as pd

from fitkit.analyses.population.behaviour_words import p_cell, points
from fitkit.analyses.population.record import PopulationRecord
from fitkit.analyses.population.words import SIZES, Finding, Row, interval, size, value
from fitkit.fitting.verdict import ALPHA
from fitkit.report.names import Names, keyed
from fitkit.report.tables import GROUP, Cell, Table, cell_of, code, noted, table_of
from fitkit.report.wording import number, percent, plus_or_minus, probability, span


def verdict_of(verdict: str, record: PopulationRecord) -> str:
    is_open = verdict not in ("worse", "unresolved") and record.ranking["verdict"].ne("worse").sum() > 1
    return "could be best" if is_open else verdict.replace("unresolved", "not settled")


def ranking(record: PopulationRecord, names: Names) -> Table:
    table, rows = record.ranking, list[dict[str, object]]()
    has_rivals, has_viewing = len(table) > 1, table["viewing"].notna().any()

    def with_error(x: Row, key: str) -> Cell:
        return cell_of(number(x[key], 1), plus_or_minus(x[f"{key}_se"], 1))

    for x in table.to_dict("records"):
        is_best, ends = not rows, span(number(x["low"], 1, 0), number(x["high"], 1))
        caveat = "not settled" if x["verdict"] == "best" and not x["settled"] else ""
        total = with_error(x, "log_likelihood")
        against_rivals = {
            "Behind by": "" if is_best else cell_of(number(x["behind"], 1), ends, brief=ends),
            "Share of people": cell_of(
                percent(x["frequency"]), f"P\u00a0{probability(x['protected_exceedance'])}"
            ),
        }
        rows.append(
            {
                "Model": keyed(x["model"], names),
                "Verdict": cell_of(verdict_of(x["verdict"], record), caveat) if has_rivals else None,
                "Log likelihood": total._replace(brief=f"{total.text} {total.note}"),
                "Of choices": with_error(x, "choices") if has_viewing else None,
                "Of viewing": with_error(x, "viewing") if has_viewing else None,
                "Price": x["penalty"],
                **(against_rivals if has_rivals else {}),
                "Starts apart": number(x["starts_apart"], 1) if table["starts_apart"].notna().any() else None,
            }
        )
    title = "The models, best first" if has_rivals else "The model’s likelihood"
    return table_of(
        "population_ranking", title, rows, ["Verdict"], ["Of viewing", "Share of people", "Starts apart"]
    )


def behaviour(contrasts: pd.DataFrame) -> Table:
    rows = []
    for x in contrasts.to_dict("records"):
        are_shares = 0 <= x["share"] <= 1 and 0 <= x["reference_share"] <= 1
        rows.append(
            {
                "Predictor": x["predictor"],
                "Contrast": x["contrast"],
                "Errors": f"{points(x['share'])}% against {points(x['reference_share'])}%"
                if are_shares
                else "",
                "Difference, in points": noted(
                    points(x["estimate"]), span(points(x["low"]), points(x["high"]))
                ),
                "p": _p(x["p"]),
            }
        )
    return table_of("population_behaviour", "Differences in errors", rows, ["Contrast"], spare=["Errors"])


def _p(p: float) -> Cell:
    return cell_of(p_cell(p), kind="lead" if p < ALPHA else "")


def _sized(x: Row) -> dict[str, object]:
    """The columns with which a row about a difference begins."""
    return {
        "Parameter": code(x["parameter"]),
        "Contrast": cell_of(x["predictor"], x["contrast"], brief=x["contrast"]),
        "Measure": SIZES[x["scale"]],
        "Estimate": noted(*size(x)),
    }


def explanations(record: PopulationRecord, names: Names) -> Table:
    rows = (
        _sized(x)
        | {"Gain": number(x["gain"], 1), "Verdict": "Ruled out" if x["ruled_out"] else "Not ruled out"}
        for x in Finding(record).explanations
    )
    return table_of(
        "population_explanations", "Each parameter as the one cause", rows, ["Contrast", "Measure", "Verdict"]
    )


def effects(record: PopulationRecord, names: Names) -> Table:
    table, rows = record.effects, []
    are_corrected = table["model"].duplicated().any() and table["p_uncorrected"].notna().any()
    for x in table.to_dict("records"):
        tests = (
            {"p": p_cell(x["p_uncorrected"]), "Corrected p": _p(x["p"])}
            if are_corrected
            else {"p": _p(x["p"])}
        )
        rows.append({GROUP: keyed(x["model"], names) if len(names) > 1 else None, **_sized(x), **tests})
    is_strict = Finding(record).leader in record.profiled
    title = (
        "The stricter check, with the other parameters free too"
        if is_strict
        else "The effect on each parameter"
    )
    return table_of("population_effects", title, rows, ["Contrast", "Measure"])


def parameters(record: PopulationRecord, names: Names) -> Table:
    every = [*record.parameters.to_dict("records"), *record.combinations.to_dict("records")]
    has_spreads, rows = record.parameters["median"].notna().any() or any(record.shared.values()), []
    for label in record.profiled or names:
        for x in (x for x in every if x["model"] == label):
            known, spread = record.ranges[label].get(x["parameter"]), ""
            if x["parameter"] in record.shared[label]:
                spread = "shared by all"
            elif known and not pd.isna(x["median"]):
                spread = interval(x["p10"], x["p90"])
            rows.append(
                {
                    GROUP: keyed(label, names) if len(names) > 1 else None,
                    "Parameter": cell_of(
                        code(x["parameter"]), known.meaning if known else "what these two amount to together"
                    ),
                    "Median": noted(*value(x)),
                    "Eight people in ten": spread if has_spreads else None,
                }
            )
    return table_of(
        "population_parameters", "The fitted populations" if len(names) > 1 else "The fitted population", rows
    )


def tables_of(record: PopulationRecord, names: Names) -> list[Table]:
    sizes = (table(record, names) for table in (explanations, effects, parameters))
    return [ranking(record, names), behaviour(record.behaviour), *sizes]


def chief_table(record: PopulationRecord, names: Names) -> Table:
    """The one that bears out the finding."""
    rivals = [ranking(record, names)] if len(names) > 1 else []
    tables = explanations(record, names), behaviour(record.behaviour), *rivals, parameters(record, names)
    return next((x for x in tables if x.rows), ranking(record, names))
