"""Guesses about counts for each block and about mean curves, which need a design beside them."""

import re

from fitkit.data.cells import fold
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.names import named
from fitkit.data.drafting.sources import Sources, note_left_out
from fitkit.data.drafting.values import Values
from fitkit.data.stimuli import conventional_dimensions


def guess_summaries(sources: Sources, draft: Draft) -> bool:
    """Whether the rows are counts or curves, and not trials."""
    values = Values(sources.main.table, None)
    wanted = "n_trials", "n_correct", "error", "accuracy", "subject", "condition", "session", "block"
    roles = {role: found[0] for role in wanted if (found := named(values.headers, role))}
    # Running totals have the same names as counts, but go up with each row.
    counts = "n_correct" in roles and not any(
        values[roles[x]].counts_by_one for x in wanted[:2] if x in roles and len(values[roles[x]].values) > 9
    )
    curves = "subject" not in roles and any(
        (values[roles[x]].numbers % 1 > 0).any() for x in wanted[2:4] if x in roles
    )
    if sources.main.has("response", "category", "stimulus") or not (counts or curves):
        return False
    for role in (x for x in roles if x not in (wanted[2:4] if counts else (*wanted[:2], "session"))):
        draft.set("columns", role, roles[role])
    if not counts:
        draft.ask("data", "block_size", 16, "How many trials had a block, if more than one of each stimulus?")
    design = next((group for group in sources.others if "category" in group.table), None)
    note_left_out([group for group in sources.others if group is not design], draft)
    conditions = values[roles["condition"]].values if "condition" in roles else [""]
    if design:
        draft.set("design", "file", design.files, "it lists stimuli with their categories")
        if not conventional_dimensions(design.table):
            listing = Values(design.table, None)
            known = {
                x
                for role in ("condition", "category", "stimulus", "feedback")
                for x in named(listing.headers, role)
            }
            dimensions = [x for x in listing.headers if x not in known]
            draft.set("stimuli", "dimensions", dimensions, "the design's other columns", sure=False)
    elif all(re.fullmatch(r"type[1-6]", fold(name)) for name in conditions):
        draft.set("design", "name", "shepard", "the conditions are named like Shepard's types", sure=False)
    else:
        question = (
            "Which table lists the stimuli (condition, dim1, dim2, ..., category)? Remove the # before "
            "[design] too."
        )
        draft.ask("design", "file", "design.csv", question)
    return True
