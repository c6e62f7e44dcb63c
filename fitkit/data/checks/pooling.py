"""Test choices are averaged over a condition, which needs a category to mean the same to all its people."""

import json

from fitkit.arrays import Array
from fitkit.data.dataset import Dataset
from fitkit.data.tables.labels import combinations
from fitkit.data.tables.table import Table

COUNTERBALANCED = 0.25  # the share of stimuli whose category differs between people; noise rarely reaches it


def check_pooling(data: Dataset, table: Table) -> None:
    assert data.behaviour and data.traits
    if not ((data.sequences.block < 0) & (data.behaviour.response >= 0)).any():
        return
    taught = data.sequences.lessons.groupby(["learner", "stimulus"])["category"].agg(["min", "max"])
    steady = taught[taught["min"] == taught["max"]].reset_index()

    def is_mixed(group: Array) -> bool:
        differing = steady.groupby([group[steady["learner"].to_numpy()], "stimulus"])["min"].nunique() > 1
        return bool(differing.groupby(level=0).mean().max() > COUNTERBALANCED)

    if not is_mixed(data.condition):
        return
    # The column that sorts people into the fewest groups who agree is probably the counterbalancing.
    headers = [data.traits.headers[key] for key in data.traits.columns]
    groups = {x: combinations(data.condition, data.traits.labels(x).codes) for x in headers}
    sizes = {x: own.max() for x, own in groups.items() if own.max() < len(own) / 2 and not is_mixed(own)}
    advice, mend = "Make the counterbalancing part of [columns] condition", {}
    if sizes:
        named = data.study.columns.condition
        own = named if isinstance(named, tuple) else [table.role("condition", data.study.columns)]
        mend["columns.condition"] = [*filter(None, own), min(sizes, key=sizes.__getitem__)]
        advice = f"Set [columns] condition = {json.dumps(mend['columns.condition'], ensure_ascii=False)}"
    message = (
        "test choices would be pooled over people who were taught different categories for the same stimuli, "
        f"so they may cancel out. {advice}, or map each group's labels to common categories with [responses] "
        "keys and by. Fits to single people pool nothing, and can go on."
    )
    table.flag("pooled-counterbalancing", message, mend=mend)
