"""The tables of a comparison that its page, the terminal and notebooks all show."""

import pandas as pd

from fitkit.analyses.group.estimates import estimates_of
from fitkit.analyses.group.fit_record import FitRecord
from fitkit.analyses.group.misfit import decimals
from fitkit.analyses.group.record import PEOPLE, ComparisonRecord, Standing
from fitkit.analyses.group.spread import WHERE, spread_table
from fitkit.errors import counted
from fitkit.measures.parts import PARTS
from fitkit.report.names import Names, keyed, people_of
from fitkit.report.tables import GROUP, UNTRUSTED, Table, cell_of, code, noted, table_of
from fitkit.report.wording import number, plus_or_minus, span

IN_BRIEF = {"too little": "too low", "too much": "too high"}
MANY_PARTS = 6  # from which the table of misfits has no room for the total and R²


def verdict_of(comparison: ComparisonRecord, x: Standing) -> str:
    if x.verdict in ("worse", "unresolved") or not comparison.undecided:
        return x.verdict
    return "untested" if comparison.no_intervals else "could be best"


def ranking(comparison: ComparisonRecord, names: Names, brief: bool = False) -> Table:
    """If `brief`, it stands for the table of spreads too."""
    fits, priced, rows = comparison.best_first, comparison.priced, []
    digits, has_rivals, has_intervals = decimals(fits[0].sse), len(fits) > 1, not comparison.no_intervals
    for fit, x in zip(fits, comparison.standings, strict=True):
        interval = span(number(x.low, digits, 0), number(x.high, digits)) if has_intervals else ""
        gap = cell_of(number(fit.expected_sse - fits[0].expected_sse, digits), interval, brief=interval)
        verdict, missed = verdict_of(comparison, x), ", ".join(PARTS[part].title for part in x.missed)
        is_close = x.close and verdict == "worse"
        good_fit = cell_of(x.good_fit, missed)
        spreads = spread_table(fit).to_dict("records") if brief and "individuals" in fit.weights else []
        rows.append(
            {
                "Model": keyed(fit.model, names),
                "Free parameters": fit.free_parameters,
                "Misfit (SSE)": cell_of(
                    number(fit.sse, digits), plus_or_minus(fit.sse_se, digits), "" if priced else "lead"
                ),
                "Price": number(x.penalty, digits) if priced else None,
                "Expected misfit": cell_of(number(x.expected_sse, digits), kind="lead") if priced else None,
                "Behind the closest": ("" if fit is fits[0] else gap) if has_rivals else None,
                "Verdict": noted(verdict, "close" if is_close else "") if has_rivals else None,
                "Good fit": good_fit if priced and has_intervals else None,
                **{f"Spread: {y['measure']}": IN_BRIEF.get(y["verdict"], y["verdict"]) for y in spreads},
            }
        )
    title = "The models, closest first" if has_rivals else "The model’s misfit"
    words = [x for x in rows[0] if x.startswith(("Verdict", "Good fit", "Spread"))]
    spare = ["Free parameters", *(["Price", "Expected misfit"] if spreads else [])]
    return table_of("ranking", title, rows, words, spare)


def spread(comparison: ComparisonRecord, names: Names) -> Table:
    rows = []
    for fit in comparison.best_first:
        cells = {
            WHERE[x["measure"]].capitalize(): cell_of(
                x["verdict"], f"{x['missed']} of {counted(x['tested'], 'SD')} missed" if x["missed"] else ""
            )
            for x in spread_table(fit).to_dict("records")
        }
        rows += [{"Model": keyed(fit.model, names), **cells}] if cells else []
    return table_of(
        "spread", "Each model’s spread beside people’s", rows, [x.capitalize() for x in WHERE.values()]
    )


def misfits(comparison: ComparisonRecord, names: Names) -> Table:
    fits, floor = comparison.best_first, comparison.floor
    digits, weights = decimals(fits[0].sse), fits[0].weights
    headings = {
        part: PARTS[part].title.capitalize() + _of_weight(weights.get(part)) for part in fits[0].parts
    }
    has_room, rows = len(headings) < MANY_PARTS, list[dict[str, object]]()
    for fit in fits:
        cells = {
            x: cell_of(
                number(weights.get(part, 1) * fit.parts[part], digits),
                plus_or_minus(weights.get(part, 1) * fit.parts_se[part], digits),
            )
            for part, x in headings.items()
        }
        total, r2 = (number(fit.sse, digits), number(fit.r2["all"])) if has_room else (None, None)
        rows.append(
            {
                "Model": keyed(fit.model, names),
                **cells,
                "SSE": total,
                "RMSD": number(fit.rmsd["all"]),
                "R²": r2,
            }
        )
    if floor:
        each = (headings | {"total": "SSE"}).items()
        floors = {x: number(weights.get(part, 1) * floor[part], digits) for part, x in each}
        rows.append({"Model": "Noise floor", **floors, "RMSD": "", "R²": ""})
    return table_of("ranking", "Misfit by kind of measure", rows, spare=["RMSD"])


def _of_weight(weight: float | None) -> str:
    if weight is None:
        return " (not fitted)"
    return "" if weight == 1 else f" (× {weight:g})"


def held_out(comparison: ComparisonRecord, names: Names) -> Table:
    best, rows = comparison.best_first[0], []
    for x in comparison.refits.get("held_out", pd.DataFrame()).to_dict("records"):
        what = people_of(best.data) if x["held_out"] == PEOPLE else x["held_out"]
        is_behind, has_folds = x["rank"] > 1, x["folds"] > 1
        rows.append(
            {
                GROUP: f"Left out: {what}, in {x['folds']} folds" if has_folds else f"Left out: {what}",
                "Model": keyed(x["model"], names),
                "Misfit (SSE)": number(x["sse"], decimals(best.sse)),
                "Behind the closest": number(x["difference"], decimals(best.sse)) if is_behind else "",
                "Folds behind it": f"{x['folds_behind']} of {x['folds']}" if is_behind and has_folds else "",
            }
        )
    return table_of("held_out", "Misfit to the data that were left out", rows)


def parameters(fit: FitRecord, names: Names, refits: pd.DataFrame | None = None) -> Table:
    estimates, rows = list(estimates_of(fit, refits)), []
    has_intervals = any(x.interval for x in estimates)
    for x in estimates:
        kind = "untrusted" if x.untrusted else "lead"
        rows.append(
            {
                "Parameter": cell_of(code(x.name), x.meaning),
                "Estimate": cell_of(x.value, x.bound, kind) if x.free else cell_of(x.value, "fixed", "faint"),
                "90% interval": cell_of(x.interval, x.trades, brief="" if x.free else "fixed")
                if has_intervals
                else None,
            }
        )
    return table_of("parameters", f"The parameters of {names[fit.model].full}", rows, marked=UNTRUSTED)
