"""Which category each key stands for, and what the other responses mean."""

import numpy as np
import pandas as pd

from fitkit.data.cells import NO_ANSWER
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.names import mentions
from fitkit.data.drafting.values import Values
from fitkit.errors import counted, listed


def guess_keys(values: Values, category: str, response: str, correct: str | None, draft: Draft) -> None:
    pressed, taught = values[response], values[category]
    rows = pressed.filled & taught.filled & (values[correct].yes if correct else True)
    if not rows.any():
        return
    label = pressed.labels.index_in(taught.labels.names)
    same, all_used = (label == taught.codes)[rows].mean(), len(set(label[label >= 0])) >= len(taught.values)
    if same > 0.99 if correct else all_used or same > 1 / len(taught.values):
        known = set(pressed.labels.text()[label >= 0])
    else:
        pairs = pd.DataFrame({"key": pressed.labels.text(), "category": taught.labels.text()})[rows]
        known = _map_keys(values, pairs, bool(correct), draft)
    strays = {x: int(pressed.labels.among([x]).sum()) for x in pressed.values if x not in known}
    if missing := [x for x, n in strays.items() if NO_ANSWER.search(x) or n < 0.02 * len(rows)]:
        draft.set("data", "missing", missing[:20], "responses that stand for no category", sure=False)
    if common := [x for x in strays if x not in missing]:
        question = (
            f"{listed(common)} is never the right response, and was given on "
            f"{counted(sum(strays[x] for x in common), 'trial')}. Is it a wrong answer or no answer? Use "
            "this line for a wrong answer. For no answer, list it under [data] missing."
        )
        draft.ask("responses", "wrong", common, question)


def _map_keys(values: Values, pairs: pd.DataFrame, certain: bool, draft: Draft) -> set[str]:
    """On correct trials a key shows its category. Without those, it is taken for the one it mostly met."""
    if not certain:
        pairs = pairs[pairs["key"].isin(pairs["key"].value_counts().index[: pairs["category"].nunique()])]
    between = sorted(
        values.between_people(),
        key=lambda x: (not mentions(x, r"keys?|map\w*|counterbal\w*|cb|hand"), len(values[x].values)),
    )
    tallies = {
        by: pd.crosstab(
            [values[by].labels.text()[pairs.index] if by else np.zeros(len(pairs)), pairs["key"]],
            pairs["category"],
        )
        for by in [None, *between, *([values.subject] if values.subject else [])]
    }
    agreement = {by: tally.max(axis=1).sum() / len(pairs) for by, tally in tallies.items()}
    if not certain and values.subject:  # a mapping for each person fits somewhat better by luck alone
        agreement[values.subject] -= 0.1
    by = next(by for by in tallies if agreement[by] >= max(agreement.values()) - (0 if certain else 0.03))
    keys: dict[object, dict[str, str]] = {}
    for (group, key), label in zip(tallies[by].index, tallies[by].idxmax(axis=1), strict=True):
        keys.setdefault(group, {})[key] = str(label)
    if not certain and any(len(set(own.values())) < len(own) for own in keys.values()):
        draft.ask(
            "responses",
            "keys",
            dict.fromkeys(pairs["key"], "..."),
            "Which category did each key stand for?",
            pairs["category"].unique(),
        )
        return set(pairs["key"])
    reason = "from the correct trials" if certain else "the category that each key most often went with"
    draft.set("responses", "keys", keys if by else keys[0], reason, sure=certain and agreement[by] == 1)
    if by:
        draft.set("responses", "by", by, "the keys differ with this column")
    return set(pairs["key"])
