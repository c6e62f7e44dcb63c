"""Guesses about a table's rows and columns, and about the stimuli."""

import re
from dataclasses import replace

import numpy as np

from fitkit.data.cells import YES, fold
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.roles import (
    CURVES,
    NAMES,
    NOT_TRIALS,
    constant_within,
    find_roles,
    headers_of,
    mentions,
    words,
)
from fitkit.data.drafting.sources import Group, Sources
from fitkit.data.ordering import interleaved
from fitkit.data.stimuli import conventional_dimensions, split_codes
from fitkit.data.study import Columns
from fitkit.data.table import Table
from fitkit.errors import listed

Roles = dict[str, str]

TESTS = r"test|transfer|generali[sz]ation"
MEASURED = (
    r"rt|ms|times?|timestamp|latency|duration|onset|offset|started|stopped|date|elapsed|this\w*|index|order|"
    r"\w*view\w*|dwell|gaze|look\w*|fix\w*|aoi|pupil|feedback|phase|session|confidence|rating|points|reward|"
    r"list|cycle|sample|running|procedure|c?resp|acc|corr|keys"
)


def guess_rows(sources: Sources, draft: Draft) -> tuple[Table, Roles]:
    """The rows that count, joined to any table of participants, and the roles of their columns."""
    table = sources.main.table
    roles = find_roles(table, NAMES)
    if not roles.keys() & {"subject", "category", "response", "stimulus", "n_correct"}:
        roles = find_roles(
            table, CURVES | {role: NAMES[role] for role in ("condition", "block")} | {"n": "n"}
        )
    table = _merge_test_loop(table, roles, draft)
    table, markers = _filter(table, roles, draft)
    if len(table.files) > 1 and "subject" not in roles:
        draft.guesses.append("There is no subject column, so each file is one subject.")
    for group in sources.others:
        key = roles.get("subject")
        if key and key in group.table and len(group.table.labels(key).names) == len(group.table) > 1:
            draft.set("data", "participant_table", group.files, "it has one row for each subject")
            table = table.joined(group.table, [key])
            roles = find_roles(table, NAMES) | roles
            sources.others.remove(group)
            break
    if roles.get("condition") in markers and len(table.labels(roles["condition"]).names) <= 2:
        del roles["condition"]  # it tells kinds of row apart, not groups
    if roles.keys() >= {"subject", "condition"}:
        going_back = interleaved(table, roles["subject"], roles["condition"], [])
        if going_back.sum() > 3 * len(table.labels(roles["subject"]).names):
            draft.doubts.append(
                f"{roles.pop('condition')} changes from trial to trial, so it is not taken as the condition."
            )
    for role, header in roles.items():
        draft.set("columns", role, header)
    for role in Columns.model_fields:
        flag = (
            role == "feedback"
            and role in table
            and table.labels(role).among(["0", "1", "true", "false", "yes", "no"]).all()
        )
        if role in table and role not in roles and not flag:
            draft.set("columns", role, "", f"the column of that name does not seem to hold the {role}")
    if "response" in roles and not roles.keys() & {"category", "stimulus", "correct"}:
        _category_by_values(table, roles, draft)
    if not roles.keys() & CURVES.keys():
        _ask_for_the_rest(table, roles, draft)
    return table, roles


def _merge_test_loop(table: Table, roles: Roles, draft: Draft) -> Table:
    """PsychoPy gives each loop its own columns, so a test phase's responses stand beside the training's."""
    others = [x for x in headers_of(table) if mentions(x, TESTS) and x not in roles.values()]
    found = find_roles(replace(table, headers={fold(x): x for x in others}), {"response": NAMES["response"]})
    if not found or "response" not in roles:
        return table
    first, merge = roles["response"], {"response": [roles["response"], found["response"]]}
    draft.set("data", "merge", merge, "training and test have a column each", sure=False)
    draft.set("data", "test", {roles.get("trial", first): ""}, "rows outside the training loop", sure=False)
    roles["response"] = "response"
    if trial := roles.pop("trial", None):
        draft.guesses.append(f"{trial} is blank at test, so the rows are taken in the file's order.")
    return table.merged(merge)


def _category_by_values(table: Table, roles: Roles, draft: Draft) -> None:
    def values(header: str) -> set[str]:
        return set(table.labels(header).names) - {""}

    others = [x for x in headers_of(table) if x not in (*roles.values(), *conventional_dimensions(table))]
    if len(alike := [x for x in others if values(x) == values(roles["response"])]) == 1:
        roles["category"] = alike[0]
        draft.set("columns", "category", alike[0], "it alone has the same values as the response", sure=False)


def _ask_for_the_rest(table: Table, roles: Roles, draft: Draft) -> None:
    wanted = {
        "subject": "subject" in roles or len(table.files) > 1,
        "response": roles.keys() & {"response", "correct", "n_correct"},
        "category": roles.keys() & {"category", "stimulus", "n_correct"}
        or roles.keys() >= {"response", "correct"},
    }
    for role in (role for role, found in wanted.items() if not found):
        draft.suggest(
            "columns",
            role,
            "...",
            f"no column's name says so. The columns are {listed(headers_of(table), 30)}",
        )
    if "condition" not in roles:
        draft.suggest("columns", "condition", "...", "none was found, so everyone is in one condition")
    if "block" not in roles:
        draft.suggest(
            "data", "block_size", 8, "there is no block column, so fitkit picks a size unless you do"
        )


def _filter(table: Table, roles: Roles, draft: Draft) -> tuple[Table, set[str]]:
    """Also gives the columns that mark kinds of row."""
    drop: dict[str, list[str]] = {}
    test: dict[str, list[str]] = {}
    kept = {roles.get(role) for role in ("subject", "category", "response", "stimulus")}
    for header in headers_of(table):
        names = table.labels(header).names
        if header in kept or not 1 < len(names) <= 60:
            continue
        flags = [name for name in names if name.casefold() in YES]
        for rule, pattern in ((drop, NOT_TRIALS), (test, TESTS)):
            flagged = mentions(header, pattern) and len(words(header)) <= 2 and len(names) <= 3
            if values := flags if flagged else [name for name in names if mentions(name, pattern)]:
                rule[header] = values
        if header in drop:  # such a column may mark the feedback screen too
            drop[header] += [name for name in names if name.casefold() == "feedback"]
    table = table.filtered({}, {header: tuple(values) for header, values in drop.items()})
    shown = [
        *conventional_dimensions(table),
        *(roles[role] for role in ("stimulus", "trial") if role in roles),
    ]
    for header in shown[:1]:
        if 0 < table.labels(header).among([""]).sum() < len(table):
            drop.setdefault(header, []).append("")
            table = table.filtered({}, {header: ("",)})
    if drop:
        draft.set("data", "drop", drop, "these rows do not look like trials of the task", sure=False)
    test = {
        header: values for header, values in test.items() if 0 < table.labels(header).among(values).mean() < 1
    }
    if test:
        draft.set("data", "test", test, "taken as trials without feedback", sure=False)
    return table, {*drop, *test}


def guess_stimuli(table: Table, roles: Roles, sources: Sources, draft: Draft) -> list[str]:
    """The dimensions' names."""
    key = roles.get("stimulus")
    lookup = next((group for group in sources.others if key and _describes(group, table, key)), None)
    _left_out([group for group in sources.others if group is not lookup], draft)
    free = [header for header in headers_of(table) if header not in roles.values()]
    if key and lookup:
        draft.set("stimuli", "table", lookup.files, f"it has a row for each {key}")
        table, own = lookup.table, find_roles(lookup.table, NAMES)
        if "category" in own and "category" not in roles:
            draft.set("columns", "category", own["category"], "from the table of stimuli")
        free = [header for header in headers_of(table) if header not in (*own.values(), _key_in(table, key))]
    numbered = r"(dim|dimension|d|f|feat|feature|cue|attr|attribute|x)[ _.]?\d+"
    if names := conventional_dimensions(table) or [
        x for x in free if re.fullmatch(numbered, x, re.IGNORECASE)
    ]:
        draft.set("stimuli", "dimensions", names)
    elif names := _features(table, free, {} if lookup else roles):
        draft.set(
            "stimuli",
            "dimensions",
            names,
            "they vary from stimulus to stimulus, and have no other role",
            sure=False,
        )
    elif key and _is_code(table.labels(key).names):
        names = [f"dim{i + 1}" for i in range(len(split_codes(table.labels(key).names)[0]))]
        draft.set("stimuli", "dimensions", names, f"one for each place in the code {key}", sure=False)
    elif key:
        draft.suggest(
            "stimuli",
            "table",
            "stimuli.csv",
            f"make a table with a row for each {key} and a column for each dimension",
        )
        draft.suggest("stimuli", "dimensions", ["...", "..."], "that table's columns of features")
    else:
        draft.suggest("stimuli", "dimensions", ["...", "..."], "the columns that describe a stimulus")
    for name in names:
        values = np.unique(table.try_numbers(name)) if name in table else np.empty(0)
        if 2 < len(values) <= 10 and (values % 1 == 0).all():
            draft.doubts.append(
                f"{name} is read as numeric. If its {len(values)} values are only labels, list it under "
                "[stimuli] nominal."
            )
    return names


def _key_in(lookup: Table, key: str) -> str:
    return (
        lookup.headers[fold(key)] if key in lookup else lookup.headers.get("stimulus", headers_of(lookup)[0])
    )


def _describes(group: Group, table: Table, key: str) -> bool:
    known = group.table.labels(_key_in(group.table, key)).names
    return len(group.table.files) == 1 and bool((table.labels(key).index_in(known) >= 0).mean() > 0.5)


def _features(table: Table, free: list[str], roles: Roles) -> list[str]:
    names = [
        header for header in free if len(table.labels(header).names) > 1 and not mentions(header, MEASURED)
    ]
    names = [
        x for x in names if not any(mentions(y, f"{NOT_TRIALS}|{TESTS}") for y in table.labels(x).names[:20])
    ]
    if "subject" in roles:
        between = constant_within(table, names, roles["subject"])
        names = [name for name in names if name not in between]
    if "stimulus" in roles:
        names = constant_within(table, names, roles["stimulus"])
    return [x for x in names if len(table.labels(x).names) <= 20 or np.isfinite(table.try_numbers(x)).all()]


def _is_code(labels: list[str]) -> bool:
    """Ids such as 1 to 16 use many digits; a code repeats a few values in each place."""
    values = split_codes(labels)
    if (
        len({len(value) for value in values}) > 1
        or len(values[0]) < 2
        or any("." in label for label in labels)
    ):
        return False
    return all(1 < len(set(place)) <= 4 for place in zip(*values, strict=True))


def guess_design(table: Table, roles: Roles, sources: Sources, draft: Draft) -> None:
    """For counts or curves, which do not say what people saw."""
    listing = next((group for group in sources.others if "category" in group.table), None)
    _left_out([group for group in sources.others if group is not listing], draft)
    conditions = table.labels(roles["condition"]).names if "condition" in roles else [""]
    if "n_correct" not in roles:
        draft.suggest(
            "data",
            "block_size",
            16,
            "the trials in a block, if it was more than one pass through the stimuli",
        )
    if listing:
        draft.set("design", "file", listing.files, "it lists stimuli with their categories")
        guess_stimuli(listing.table, find_roles(listing.table, NAMES), sources._replace(others=[]), draft)
    elif all(re.fullmatch(r"type[1-6]", fold(name)) for name in conditions):
        draft.set(
            "design", "name", "shepard", "the conditions are named like Shepard's six types", sure=False
        )
    else:
        reason = "make a table of each condition's stimuli (condition, dim1, dim2, ..., category)"
        draft.suggest("design", "file", "design.csv", f"{reason}, and remove the # before [design] too")


def _left_out(groups: list[Group], draft: Draft) -> None:
    if groups:
        files = listed(file for group in groups for file in group.table.files)
        draft.doubts.append(f"Left out, because their columns are unlike the data's: {files}.")
