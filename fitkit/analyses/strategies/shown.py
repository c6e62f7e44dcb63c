"""The tables of an analysis of strategies that its page, the terminal and notebooks all show."""

import pandas as pd

from fitkit.analyses.strategies.words import HEADINGS
from fitkit.errors import counted
from fitkit.report.tables import GROUP, Table, cell_of, noted, table_of


def counts(table: pd.DataFrame) -> Table:
    """From the record's `counts`."""
    rows = []
    for (condition, window), own in table.groupby(["condition", "window"]):
        row: dict[str, object] = {GROUP: condition if table["condition"].nunique() > 1 else None}
        row["Window"] = cell_of(window, counted(own["people"].iloc[0], "participant"))
        for x in own.to_dict("records"):
            row[HEADINGS[x["strategy"]]] = noted(x["best"], f"{x['sure']} sure" if x["best"] else "")
        rows.append(row)
    return table_of("strategies_counts", "The participants whom each strategy fits best", rows)
