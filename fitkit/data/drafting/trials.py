"""The order in which a table of trials is worked out, and what is written down about its columns."""

import numpy as np

from fitkit.data.drafting import rows as steps
from fitkit.data.drafting.answers import Reading, answered, is_code, readings
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.keys import guess_keys
from fitkit.data.drafting.names import MEASURED, is_dimension, mentions, named
from fitkit.data.drafting.rows import Rows
from fitkit.data.drafting.sources import Sources, note_left_out
from fitkit.data.drafting.values import Values
from fitkit.data.drafting.viewing import guess_viewing
from fitkit.data.reshaping import combined
from fitkit.data.stimuli import conventional_dimensions, split_codes
from fitkit.errors import listed

READ_BY_NAME = "condition", "session", "block", "trial", "category", "response", "correct", "feedback"
CLOSE = 0.4  # two readings whose scores differ by less are left to the user


def guess_trials(sources: Sources, draft: Draft) -> None:
    rows = Rows(sources, draft)
    steps.guess_people(rows)
    steps.guess_wide(rows)
    steps.guess_phases(rows)
    steps.guess_side_tables(rows)
    note_left_out(sources.others, draft)

    uncombined = _one_row_a_trial(rows)
    steps.guess_counters(rows)

    found = readings(rows.values)
    rivals = _write_answers(rows, found)
    guess_viewing(rows, _write_stimuli(rows, found[0], rivals), uncombined)
    for role in READ_BY_NAME:
        if role in rows.values.table and role not in (*rows.roles, *draft.questions.get("columns", ())):
            draft.set(
                "columns", role, "", f"the column of that name does not seem to hold the {role}", sure=False
            )
    if "condition" not in rows.roles and (groups := rows.values.between_people()):
        draft.ask(
            "columns", "condition", "...", "If people had different tasks, which column says so?", groups
        )
    if "block" not in rows.roles:
        draft.ask("data", "block_size", 8, "How many trials make a block? Unless you say, fitkit picks.")


def _one_row_a_trial(rows: Rows) -> Values | None:
    """Join or drop a trial's extra rows. If they are joined, this gives them as they were."""

    def joined_by(trial: str) -> Values:
        return Values(combined(rows.values.table, steps.stretches(rows.values, trial)), rows.values.subject)

    # If the parts of a trial are on different rows, the table reads better with them joined.
    best, trial = readings(rows.values)[0], steps.spanning_counter(rows)
    if trial and readings(joined_by(trial))[0].merit > best.merit + 0.5:
        uncombined = steps.combine_rows(rows, trial)
        steps.drop_screens(rows, readings(rows.values)[0])
        return uncombined
    if not (best.score and (best.dimensions or best.stimulus)):
        steps.carry_stimuli_down(rows)
        best = readings(rows.values)[0]
    steps.drop_screens(rows, best)
    # Rows that still share a number and an answer are copies of one trial, as in a report of fixations.
    answers = {best.category, best.response or best.correct} - {None}
    if (trial := steps.spanning_counter(rows)) and answers <= set(joined_by(trial).headers):
        return steps.combine_rows(rows, trial)
    return None


def _write_answers(rows: Rows, found: list[Reading]) -> list[str]:
    """Gives the columns that may yet turn out to be the category or the response."""
    best, values, undecided = found[0], rows.values, []
    two_choices = best.response and len(values[best.response].values) == 2
    for role, what in (("category", "the right answer"), ("response", "what people chose")):
        header = getattr(best, role)
        close = dict.fromkeys(getattr(x, role) for x in found if x.score > best.score - CLOSE)
        rivals = [x for x in close if x != header and not values.are_twins(header, x)]
        if header and not rivals:
            rows.assign(role, header, "the category follows the stimulus, and the response the category")
        elif header or not best.correct or (role == "category" and not two_choices):
            candidates = [header, *rivals] if header else [x for x in values.varied() if x in rows.free()]
            rows.draft.ask("columns", role, "...", f"Which column holds {what}?", candidates)
            undecided += candidates
    # A column called correct stays in even if it disagrees with the reading, so that the loader warns of it.
    usual = [x for x in rows.free() if x.casefold() == "correct" and values[x].yes_or_no]
    if correct := best.correct or next(iter(usual), None):
        rows.assign("correct", correct, "it says whether the response was right")
    answers = [x for x in (best.category, best.response or best.correct) if x]
    for header in named(rows.free(), "feedback")[:1]:
        column, scored = (
            values[header],
            values.on(answered(values, best.category, best.response or best.correct)),
        )
        # It may hold the accuracy or, if it differs only between people, the kind of feedback that they had.
        is_outcome = scored[header].rate and scored.settles(answers, header)
        if column.yes_or_no and column.complete and not is_outcome and (column.rate or column.yes.all()):
            rows.assign("feedback", header)
    if "feedback" not in rows.roles and (answer := best.response or best.correct):
        steps.guess_observation(rows, answer)
    if best.category and best.response and not undecided:
        guess_keys(values, best.category, best.response, best.correct, rows.draft)
    return undecided


def _write_stimuli(rows: Rows, best: Reading, undecided: list[str]) -> list[str]:
    """Gives the dimensions' names."""
    values, draft, key = rows.values, rows.draft, best.stimulus
    names = [x for x in best.dimensions if x not in rows.roles.values()]
    unused = [x for x in values.varied() if x in rows.free() and x not in (*names, *undecided, key)]
    unused = [x for x in unused if not mentions(x, MEASURED)]
    if names and all(map(is_dimension, names)):
        draft.set("stimuli", "dimensions", names)
    elif names and not set(names) & set(undecided):
        left_out = f". Left out: {listed(unused)}" if unused else ""
        draft.set("stimuli", "dimensions", names, f"they vary, and are no outcome{left_out}", sure=False)
    elif names or not key:  # the models must not be given the answer as a dimension
        draft.ask(
            "stimuli", "dimensions", ["...", "..."], "Which columns describe the stimulus?", names + unused
        )
    elif is_code(values[key].values):
        rows.assign("stimulus", key, "it tells the stimuli apart")
        stem = "place" if conventional_dimensions(values.table) else "dim"
        names = [f"{stem}{i + 1}" for i in range(len(split_codes(values[key].values)[0]))]
        draft.set("stimuli", "dimensions", names, f"one for each place in the code {key}", sure=False)
    else:
        rows.assign("stimulus", key, "it tells the stimuli apart")
        question = f"Which table has a row for each {key}, with its features as dim1, dim2, ...?"
        draft.set("stimuli", "table", "stimuli.csv", question, sure=False)
    for column in (values[x] for x in names if x in values.table):
        if 2 < len(column.values) <= 10 and np.all(column.numbers % 1 == 0):
            advice = "If its numbers are only labels, list it under [stimuli] nominal."
            draft.doubts.append(f"{column.header} is read as numeric. {advice}")
    return names
