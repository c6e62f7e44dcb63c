"""Guesses about counts for each block and about group figures, which need a design beside them."""

import re

from fitkit.data.aggregates.figure_tables import VALUES
from fitkit.data.cells import fold
from fitkit.data.design.phases import COLUMNS
from fitkit.data.trials.stimuli import conventional_dimensions
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.names import MEASURED, hint, mentions, named
from fitkit.drafting.sources import Group, Sources, note_left_out


def read_as_summaries(sources: Sources, draft: Draft) -> bool:
    """Whether the rows are counts or curves, and not trials."""
    values = sources.main.values
    of_counts, of_curves = ("n_trials", "n_correct", "session"), ("error", "accuracy")
    wanted = *of_counts, *of_curves, "subject", "condition", "block"
    roles = {role: header for role in wanted for header in named(values.headers, role)[:1]}
    # Running totals have the same names as counts, but go up with each row.
    totals = [values[roles[x]] for x in ("n_trials", "n_correct") if x in roles]
    counts = "n_correct" in roles and not any(x.counts_by_one and len(x.values) > 9 for x in totals)
    means = [values[roles[x]] for x in of_curves if x in roles]
    curves = "subject" not in roles and any((x.numbers % 1 > 0).any() for x in means)
    others = [x for x in values.headers if not hint(x, "trial") and not mentions(x, MEASURED)]
    by_trial = sources.main.has("correct") and not (counts or curves or any(values[x].varies for x in others))
    if sources.main.has("response", "category", "stimulus") or not (counts or curves or by_trial):
        return False
    if by_trial:
        draft.remarks.append("The rows give only the accuracy, and accuracy alone needs a design.")
        of_trials = "subject", "condition", "block", "trial", "correct"
        roles, counts = {x: y for x in of_trials for y in named(values.headers, x, 0.5)[:1]}, True
    for role, header in roles.items():
        if role not in (of_curves if counts else of_counts):
            draft.set(f"columns.{role}", header)
    design = next((group for group in sources.others if "category" in group.table), None)
    if not counts and not (design and any(header in design.table for header in COLUMNS)):
        draft.remarks.append("A block is read as one trial of each stimulus. If not, set [data] block_size.")
    note_left_out([group for group in sources.others if group is not design], draft)
    conditions = values[roles["condition"]].values if "condition" in roles else [""]
    if design:
        _use_design(design, draft)
    elif all(re.fullmatch(r"type[1-6]", fold(name)) for name in conditions):
        draft.set("design.name", "shepard", "the conditions are named like Shepard's types", sure=False)
    else:
        text = "Which table lists the stimuli (condition, dim1, dim2, ..., category)?"
        draft.set("design.file", draft.ask(Question("design.file", text, "design.csv")))
    return True


def read_as_figures(sources: Sources, draft: Draft) -> bool:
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
    draft.set("data.files", files if files[1:] else files[0], "group figures by item")
    note_left_out([group for group in groups if group is not design and group not in figures], draft)
    _use_design(design, draft)
    if "blocks" not in design.table:
        draft.set("design.blocks", draft.ask(Question("design.blocks", "How many blocks had training?", 16)))
    if any("trial" in group.table and "item" in group.table for group in figures):
        draft.remarks.append("If everyone had the same order of items, name its table as [design] order.")
    return True


def _use_design(design: Group, draft: Draft) -> None:
    draft.set("design.file", design.files, "it lists stimuli with their categories")
    if not conventional_dimensions(design.table):
        headers = design.values.headers
        roles = "condition", "category", "stimulus", "feedback"
        dimensions = [x for x in headers if fold(x) not in COLUMNS and all(hint(x, y) < 1 for y in roles)]
        draft.set("stimuli.dimensions", dimensions, "the design's other columns", sure=False)
