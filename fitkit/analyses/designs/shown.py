"""The tables of a search for designs that its page, the terminal and notebooks all show."""

import math
from typing import Any

import numpy as np
import pandas as pd

from fitkit.analyses.designs.record import MOST, POWER, SIZES, Direction, Forecast, SuggestionRecord
from fitkit.errors import counted
from fitkit.report.names import Names, keyed
from fitkit.report.tables import Cell, Table, cell_of, noted, table_of


def study_file(number: int) -> str:
    return f"designs/design-{number}.toml"


def rows_of(design: Forecast) -> list[dict[str, Any]]:
    return [
        {
            "true_model": x.true_model,
            "rival": x.rival,
            "can_be_won": bool(x.powers),
            "people": x.people,
            "predicted": x.powers[SIZES.index(design.people or MOST)] if x.powers else math.nan,
            "power": np.mean(x.worse) if x.worse else math.nan,
            "cohorts": len(x.worse),
        }
        for x in design.directions
    ]


def directions(record: SuggestionRecord) -> pd.DataFrame:
    each = {str(i): x for i, x in enumerate(record.designs, 1)} | {"present": record.present}
    rows = [{"design": name} | row for name, design in each.items() for row in rows_of(design)]
    return pd.DataFrame(rows).astype({"people": "Int64"})


def people(record: SuggestionRecord, names: Names) -> Table:
    def needed(x: Direction) -> Cell:
        if not x.people:
            return cell_of(f"over {MOST}" if x.powers else "never")
        return noted(str(x.people), f"{sum(x.worse)} of {len(x.worse)}" if x.worse else "")

    designs = {f"Design {i}": x for i, x in enumerate(record.designs, 1)} | {"Present design": record.present}
    rows = [
        {"True model": keyed(x.true_model, names), "Rival": names[x.rival].title}
        | {name: needed(design.directions[i]) for name, design in designs.items()}
        for i, x in enumerate(record.present.directions)
    ]
    title = f"People needed for the rival to be called worse in {POWER:.0%} of experiments"
    title += ", and how often refits did so" if any(x.worse for x in record.designs[0].directions) else ""
    return table_of("designs", title, rows, words=["Rival"])


def recipe(record: SuggestionRecord, number: int) -> Table:
    """A row for each stimulus."""
    design, dimensions = (
        pd.DataFrame(record.designs[number - 1].design),
        record.study["stimuli"]["dimensions"],
    )
    training, test = (own for _, own in design.groupby("phase", sort=False))
    blocks, tests = (counted(x["blocks"].iloc[0], "block") for x in (training, test))
    repeats = training["repeats"].iloc[0]
    times = {1: "once", 2: "twice"}.get(repeats, f"{repeats} times")
    title = (
        f"Design {number}: {blocks} with feedback, each of which shows every taught stimulus "
        f"{times}; then {tests} of all {len(test)} stimuli without"
    )
    stimuli = design.drop_duplicates(dimensions).to_dict("records")
    rows = (
        {"Taught as": x["category"] or "test only"} | {name: x[name] for name in dimensions} for x in stimuli
    )
    return table_of(f"design_{number}", title, rows)
