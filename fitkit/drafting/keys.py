"""Which category each key stands for, and what the other responses mean."""

import numpy as np
import pandas as pd

from fitkit.arrays import Array
from fitkit.data.cells import MISSING, NO_ANSWER
from fitkit.drafting.draft import Question
from fitkit.drafting.names import KEY_MAPS, mentions
from fitkit.drafting.reading import Reading
from fitkit.errors import counted, listed


def choose_keys(reading: Reading) -> None:
    values, roles, draft = reading.values, reading.roles, reading.draft
    if not (roles["category"] and roles["response"]):
        return
    pressed, taught = values[roles["response"]], values[roles["category"]]
    rows = pressed.filled & taught.filled
    if roles["correct"]:
        rows &= values[roles["correct"]].yes
    if not rows.any():
        return
    label = pressed.labels.index_in(taught.labels.names)
    same = (label == taught.codes)[rows].mean()
    if roles["correct"]:
        are_labels = same > 0.99
    else:
        are_labels = len(set(label[label >= 0])) >= len(taught.values) or same > 1 / len(taught.values)
    known = pressed.marks(label >= 0) if are_labels else _map_keys(reading, rows)

    sizes = dict(zip(pressed.labels.names, np.bincount(pressed.labels.codes).tolist(), strict=False))
    strays = [x for x in pressed.values if x not in known]
    missing = [
        x for x in strays if NO_ANSWER.search(x) or x.casefold() in MISSING or sizes[x] < 0.02 * len(rows)
    ]
    common = [x for x in strays if x not in missing]
    if common:
        text = (
            f"{listed(common)} is never the right response. Is it a wrong answer or no answer? Name only "
            "wrong answers here. The others belong under [data] missing."
        )
        choices = {f"{x} ({counted(sizes[x], 'trial')})": x for x in common}
        wrong = draft.ask(Question("responses.wrong", text, common, choices))
        draft.set("responses.wrong", wrong)
        missing += [x for x in common if x not in wrong]
    if missing:
        draft.set("data.missing", missing, "responses that stand for no category", sure=False)


def _map_keys(reading: Reading, rows: Array) -> list[str]:
    """On correct trials a key shows its category. Without those, it is taken for the one it mostly met."""
    values, roles, certain = reading.values, reading.roles, bool(reading.roles["correct"])
    pairs = pd.DataFrame({x: values[roles[x]].labels.text() for x in ("response", "category")})[rows]
    if not certain:
        commonest = pairs["response"].value_counts().index[: pairs["category"].nunique()]
        pairs = pairs[pairs["response"].isin(commonest)]
    groupings = sorted(
        values.between_people(), key=lambda x: (not mentions(x, KEY_MAPS), len(values[x].values))
    )
    if certain:  # otherwise a mapping for each person would turn a guesser's luck into learning
        groupings += [x for x in [roles["subject"] or "subject"] if x in values.headers]
    tallies = {}
    for by in ["", *groupings]:
        group = values[by].labels.text()[pairs.index] if by else ""
        tallies[by] = (
            pairs.assign(group=group).value_counts(["group", "response", "category"]).unstack(fill_value=0)
        )
    agreement = {by: tally.max(axis=1).sum() / len(pairs) for by, tally in tallies.items()}
    luck = 0 if certain else 0.03
    by = next(by for by in tallies if agreement[by] >= max(agreement.values()) - luck)
    keys: dict[str, dict[str, str]] = {}
    for (name, key), label in zip(tallies[by].index, tallies[by].idxmax(axis=1), strict=True):
        keys.setdefault(name, {})[key] = str(label)

    pressed, categories = list(pairs["response"].unique()), list(pairs["category"].unique())
    one_to_one = all(len(set(own.values())) == len(own) for own in keys.values())
    if certain and agreement[by] < 0.98 and set(categories) <= set(pressed):
        return categories  # no mapping explains the accuracy, and the loader will say so
    if agreement[by] < 0.98 if certain else not one_to_one or agreement[by] < 1 / len(categories) + 0.08:
        text = f"Which category ({listed(categories)}) did each key stand for?"
        choices = {x: x for x in categories} | {"None of them": ""}
        question = Question("responses.keys", text, next(iter(keys.values())), choices, tuple(pressed))
        answer = reading.draft.ask(question)
        reading.draft.set("responses.keys", {key: category for key, category in answer.items() if category})
        return [key for key in pressed if answer.get(key) != ""]
    reason = "from the correct trials" if certain else "the category that each key most often went with"
    reading.draft.set("responses.keys", keys if by else keys[""], reason, sure=certain)
    if by:
        reading.draft.set("responses.by", by, "the keys differ with this column")
    return pressed
