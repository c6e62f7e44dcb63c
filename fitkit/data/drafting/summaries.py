"""Guesses about counts for each block and about group figures, which need a design beside them."""

import re

from fitkit.data.cells import fold
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.names import named
from fitkit.data.drafting.sources import Group, Sources, note_left_out
from fitkit.data.drafting.values import Values
from fitkit.data.figure_tables import VALUES
from fitkit.data.phases import COLUMNS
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
    design = next((group for group in sources.others if "category" in group.table), None)
    if not counts and not (design and any(header in design.table for header in COLUMNS)):
        draft.ask("data", "block_size", 16, "How many trials had a block, if more than one of each stimulus?")
    note_left_out([group for group in sources.others if group is not design], draft)
    conditions = values[roles["condition"]].values if "condition" in roles else [""]
    if design:
        _use_design(design, draft)
    elif all(re.fullmatch(r"type[1-6]", fold(name)) for name in conditions):
        draft.set("design", "name", "shepard", "the conditions are named like Shepard's types", sure=False)
    else:
        question = (
            "Which table lists the stimuli (condition, dim1, dim2, ..., category)? Remove the # before "
            "[design] too."
        )
        draft.ask("design", "file", "design.csv", question)
    return True


def guess_by_item(sources: Sources, draft: Draft) -> bool:
    """Whether the files are a design, and a paper's figures for its items."""
    groups = [sources.main, *sources.others]
    design = next((group for group in groups if "category" in group.table), None)
    if not design or any(group.has("subject") for group in groups) or design.has("response", "correct"):
        return False
    categories = [x for name in design.table.labels("category").names if name for x in (name, f"p_{name}")]
    figures = [
        group
        for group in groups
        if group is not design
        and any(
            (group.table.try_numbers(x) % 1 > 0).any() for x in (*VALUES, *categories) if x in group.table
        )
    ]
    if not any(x in group.table for group in figures for x in ("item", "stimulus")):
        return False
    files = [x for group in figures for x in ([group.files] if isinstance(group.files, str) else group.files)]
    draft.set("data", "files", files if files[1:] else files[0], "group figures by item")
    note_left_out([group for group in groups if group is not design and group not in figures], draft)
    _use_design(design, draft)
    if "blocks" not in design.table:
        draft.ask("design", "blocks", 16, "How many blocks had training?")
    if any("trial" in group.table and "item" in group.table for group in figures):
        draft.ask(
            "design", "order", files[0], "If everyone had the same order of items, which table lists it?"
        )
    return True


def _use_design(design: Group, draft: Draft) -> None:
    draft.set("design", "file", design.files, "it lists stimuli with their categories")
    if not conventional_dimensions(design.table):
        headers = Values(design.table, None).headers
        known = {
            x for role in ("condition", "category", "stimulus", "feedback") for x in named(headers, role)
        }
        dimensions = [x for x in headers if x not in known and fold(x) not in COLUMNS]
        draft.set("stimuli", "dimensions", dimensions, "the design's other columns", sure=False)
