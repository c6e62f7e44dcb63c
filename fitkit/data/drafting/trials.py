"""The order in which a table of trials is worked out, and what is written down about its columns."""

import numpy as np

from fitkit.data.drafting import rows as steps
from fitkit.data.drafting.answers import Reading, answered, is_code, readings
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.keys import guess_keys
from fitkit.data.drafting.names import MEASURED, hint, mentions, named
from fitkit.data.drafting.rows import Rows
from fitkit.data.drafting.sources import Sources, note_left_out
from fitkit.data.drafting.values import Values
from fitkit.data.drafting.viewing import guess_viewing
from fitkit.data.reshaping import combined
from fitkit.data.stimuli import conventional_dimensions, split_codes
from fitkit.data.study import Columns
from fitkit.errors import listed

CLOSE = 0.4  # two readings whose scores differ by less are left to the user


def guess_trials(sources: Sources, draft: Draft) -> None:
    rows = Rows(sources, draft)
    steps.guess_people(rows)
    steps.guess_wide(rows)
    steps.guess_phases(rows)
    steps.guess_side_tables(rows)
    note_left_out(sources.others, draft)

    # The parts of a trial may be on different rows. If so, the table reads better with them joined.
    best, uncombined = readings(rows.values)[0], None
    if trial := steps.spanning_counter(rows):
        joined = Values(combined(rows.values.table, steps.stretches(rows.values, trial)), rows.values.subject)
        if readings(joined)[0].merit > best.merit + 0.5:
            uncombined = steps.combine_rows(rows, trial)
    elif not (best.score and (best.dimensions or best.stimulus)):
        steps.carry_stimuli_down(rows)
    best = readings(rows.values)[0]
    if (shown := next(iter(best.dimensions), best.stimulus)) and (answer := best.response or best.correct):
        steps.drop_screens(rows, answered(rows.values, best.category, answer), shown)
    if not uncombined and (trial := steps.spanning_counter(rows)):
        uncombined = steps.combine_rows(rows, trial)
    steps.guess_counters(rows)
    best = _guess_answers(rows, readings(rows.values))
    guess_viewing(rows, _guess_stimuli(rows, best), uncombined)
    for role in Columns.model_fields:
        if role in rows.values.table and role not in (
            *rows.roles,
            "subject",
            "stimulus",
            "n",
            "error",
            "accuracy",
            *draft.questions.get("columns", ()),
        ):
            draft.set("columns", role, "", f"the column of that name does not seem to hold the {role}")
    if "condition" not in rows.roles and (groups := rows.values.between_people()):
        draft.ask(
            "columns",
            "condition",
            "...",
            "Were people in different conditions? If so, which column says so?",
            groups,
        )
    if "block" not in rows.roles:
        draft.ask(
            "data", "block_size", 8, "How many trials make a block? Unless you say, fitkit picks a size."
        )


def _guess_answers(rows: Rows, found: list[Reading]) -> Reading:
    best, values = found[0], rows.values
    for role, what in (("category", "the right answer"), ("response", "what people chose")):
        header = getattr(best, role)
        rivals = [
            x for x in dict.fromkeys(getattr(y, role) for y in found if y.score > best.score - CLOSE) if x
        ]
        if any(
            not (values.settles([header], x) and values.settles([x], header)) for x in rivals if x != header
        ):
            rows.draft.ask(
                "columns", role, "...", f"Which column holds {what}? The values fit more than one.", rivals
            )
        elif header:
            rows.assign(role, header, "the category follows the stimulus, and the response the category")
        elif not (
            best.correct and (best.category or (best.response and len(values[best.response].values) == 2))
        ):
            rows.draft.ask(
                "columns",
                role,
                "...",
                f"Which column holds {what}?",
                [x for x in values.varied() if x in rows.free()],
            )
    # A column called correct that disagrees with the reading stays in, so that the loader warns of it.
    if correct := best.correct or next(
        (x for x in named(rows.free(), "correct") if values[x].yes_or_no and x.casefold() == "correct"), None
    ):
        rows.assign("correct", correct, "it says whether the response was right")
    flags = [
        x
        for x in named(rows.free(), "feedback")
        if values[x].yes_or_no and values[x].rate and values[x].filled.all()
    ]
    if flags and not (
        best.category and best.response and values.settles([best.category, best.response], flags[0])
    ):
        rows.assign("feedback", flags[0])
    if best.category and best.response:
        guess_keys(values, best.category, best.response, best.correct, rows.draft)
    return best


def _guess_stimuli(rows: Rows, best: Reading) -> list[str]:
    """The dimensions' names."""
    values, draft, names = (
        rows.values,
        rows.draft,
        [x for x in best.dimensions if x not in rows.roles.values()],
    )
    unused = [
        x
        for x in values.varied()
        if x in rows.free()
        and x not in (*names, best.category, best.response)
        and not mentions(x, MEASURED)
        and hint(x, "stimulus") < 1
    ]
    if names:
        reason = "they vary from trial to trial, and are no outcome" + f". Left out: {listed(unused)}" * bool(
            unused
        )
        sure = names == conventional_dimensions(values.table)
        draft.set("stimuli", "dimensions", names, "" if sure else reason, sure=sure)
    elif key := best.stimulus:
        rows.assign("stimulus", key, "it tells the stimuli apart")
        if is_code(values[key].values):
            stem = "place" if conventional_dimensions(values.table) else "dim"
            names = [f"{stem}{i + 1}" for i in range(len(split_codes(values[key].values)[0]))]
            draft.set("stimuli", "dimensions", names, f"one for each place in the code {key}", sure=False)
        else:
            draft.ask(
                "stimuli",
                "table",
                "stimuli.csv",
                f"Which table has a row for each {key}, with its features in columns dim1, dim2, ...?",
            )
    else:
        draft.ask("stimuli", "dimensions", ["...", "..."], "Which columns describe the stimulus?", unused)
    for name in (x for x in names if x in values.table):
        if 2 < len(values[name].values) <= 10 and np.all(values[name].numbers % 1 == 0):
            draft.doubts.append(
                f"{name} is read as numeric. If its numbers are only labels, list it under [stimuli] nominal."
            )
    return names
