"""The tables of a fit to each person that its page, the terminal and notebooks all show."""

import pandas as pd

from fitkit.report.names import Names, keyed
from fitkit.report.tables import Table, cell_of, table_of
from fitkit.report.wording import number, percent, probability


def selection(table: pd.DataFrame, names: Names) -> Table:
    """From `AcrossPeople.selection`."""
    rows = []
    for x in table.to_dict("records") if "frequency" in table else ():
        commonest = (
            probability(x["protected_exceedance"]),
            f"{probability(x['protected_exceedance_aic'])} by AIC",
        )
        row = {
            "Model": keyed(x["model"], names),
            "Surely best for": cell_of(
                x["sure"], f"first for {x['best_by_bic']:g}, or {x['best_by_aic']:g} by AIC"
            ),
            "Share of the population": percent(x["frequency"]),
            "Probability of being the most common": cell_of(*commonest, "lead"),
            "Log likelihood": number(x["loglik"], 1),
            "BIC": cell_of(number(x["bic"], 0), f"AIC\u00a0{number(x['aic'], 0)}"),
        }
        if "held_out_loglik" in x:
            predicted = cell_of(number(x["held_out_loglik"], 1), f"best for {x['best_held_out']:g}")
            row["Prediction of the last blocks"] = predicted
        rows.append(row)
    return table_of("subjects_selection", "The models, most common first", rows)
