"""The settings that bring a table to one full row for each trial."""

import numpy as np

from fitkit.data.cells import fold, words
from fitkit.data.tables.labels import combinations
from fitkit.data.trials.stimuli import stimulus_header
from fitkit.drafting.draft import Question
from fitkit.drafting.names import hint, named
from fitkit.drafting.people import choose_counters
from fitkit.drafting.reading import Reading
from fitkit.drafting.sources import Group, note_left_out
from fitkit.drafting.values import Column, Values
from fitkit.errors import InputError


def lengthen(reading: Reading) -> None:
    """Stack a table that has a column for each trial, and fill in labels that are given only once."""
    values, patterns = reading.values, {}
    for form in reading.sources.main.wide_patterns():
        name = "_".join(x for x in words(form) if not hint(x, "trial") and not hint(x, "block"))
        by_block = form.replace("#", "{block}", form.count("#") - 1)
        patterns[name or "value"] = by_block.replace("#", "{trial}")
    if patterns:
        reading.change("data.wide", patterns, "the table has a column for each trial")
        return
    labels = [x for role in ("subject", "condition", "session", "block") for x in named(values.headers, role)]
    sparse = [x for x in labels if _heads_blanks(values[x])]
    if sparse:
        reading.change("data.fill", sparse, "they are given once, above blank cells", sure=False)


def _heads_blanks(column: Column) -> bool:
    """As a merged cell does, once it is saved as text."""
    gaps = np.diff(np.flatnonzero(column.filled), append=len(column.filled))
    return bool(column.filled[0] and gaps.min() > 3)


def join_side_tables(reading: Reading) -> None:
    """Join tables of participants, stimuli and trial order. One that does not fit is left out."""
    left_out = []
    for group in reading.sources.others:
        before = reading.draft.copy(), dict(reading.roles)
        try:
            if not isinstance(group.files, str) or not _joined(reading, group):
                left_out.append(group)
            elif reading.failed_checks:
                raise reading.failed_checks[0]
        except InputError as error:
            reading.draft, reading.roles = before
            reading.draft.remarks.append(f"Left out {group.files}, which does not fit the trials. {error}")
            reading.reread()
    note_left_out(left_out, reading.draft)
    data = reading.draft.study().data
    if 0 < len(data.wide) < 3 and not data.trial_table:
        text = "Which table gives each trial's stimulus and category?"
        name = reading.draft.ask(Question("data.trial_table", text, "order.csv"))
        if "data.trial_table" in reading.draft.answers:
            reading.change("data.trial_table", name, "")


def _joined(reading: Reading, group: Group) -> bool:
    table, values, settings = group.table, reading.values, reading.draft.settings
    subject = reading.roles["subject"] or "subject"
    ids = [x.header for x in group.values.columns.values() if len(x.values) == len(table)]
    ids = [x for x in ids if hint(x, "subject") or group.values[x].vocabulary == values[subject].vocabulary]
    if ids and "data.participant_table" not in settings:
        if subject not in table:
            reading.draft.set("data.participant_id", ids[0], "it lists the subjects", sure=False)
        reading.change("data.participant_table", group.files, "it has one row for each subject")
        return True
    if subject in table and len(table.files) == 1:
        return False
    trials = named(values.headers, "trial")
    if trials and not named(values.headers, "category") and ("data.wide" in settings or trials[0] in table):
        reading.assign("trial", trials[0])
        reading.change("data.trial_table", group.files, "it says what each trial showed")
        return True
    for key in [*named(values.headers, "stimulus"), *(x for x in values.headers if values[x].varies)]:
        column, known = values[key], table.labels(stimulus_header(table, key)).names
        is_listed = column.labels.index_in(known)[column.filled] >= 0
        if len(column.values) > 2 and is_listed.mean() > 0.5 and "stimuli.table" not in settings:
            if not column.filled.all():
                reading.drop({key: column.marks(~column.filled)})
            reading.assign("stimulus", key, f"{group.files} lists its values")
            reading.change("stimuli.table", group.files, f"it has a row for each {key}")
            return True
    return False


def join_split_trials(reading: Reading) -> None:
    """Bring each trial's rows together, where no row has both the stimulus and the answer."""
    values, counter = reading.values, _spanning_counter(reading)
    if counter:
        _combine(reading, counter)
        return
    varied = [x for x in values.headers if values[x].varies]
    for answer in sorted(varied, key=lambda x: -hint(x, "response")):
        here = values[answer].filled
        elsewhere = [x for x in varied if not (values[x].filled & here).any()]
        above = [x for x in elsewhere if values[x].filled[np.flatnonzero(here) - 1].mean() > 0.9]
        if above:
            fill = [*reading.draft.study().data.fill, *above]
            reading.change("data.fill", fill, "a trial has two rows, and these are on the first", sure=False)
            return


def join_repeated_rows(reading: Reading) -> None:
    """Rows that share a trial's number and its answer are copies of it, as in a report of fixations."""
    answers = [reading.roles[x] for x in ("category", "response") if reading.roles[x]]
    counter = _spanning_counter(reading)
    if counter and all(_is_steady(reading.values, x, counter) for x in answers):
        _combine(reading, counter)


def _is_steady(values: Values, header: str, counter: str) -> bool:
    """Whether a column has one value for each number of the counter."""
    trial, column = values[counter].stretch, values[header]
    trials = len(np.unique(trial[column.filled]))
    variants = len(np.unique(combinations(trial, column.codes)[column.filled]))
    return bool(0.3 * trial.max() < trials and variants <= 1.02 * trials)


def _spanning_counter(reading: Reading) -> str | None:
    """A trial number that stands on several rows. Unlike a block's, those rows agree on most things."""
    values = reading.values.sample
    changing = [x for x in reading.free() if values[x].rate > 0.02 and not values[x].counts]
    counters = [x for x in values.columns.values() if x.counts and x.rate < 0.8 and len(x.values) > 3]
    for counter in sorted(counters, key=lambda x: (-hint(x.header, "trial"), x.rate)):
        if sum(_is_steady(values, x, counter.header) for x in changing) >= 3:
            return counter.header
    return None


def _combine(reading: Reading, counter: str) -> None:
    column = reading.values[counter]
    if not column.filled.all():
        reading.drop({counter: column.marks(~column.filled)})
    reading.assign("trial", counter, "" if fold(counter) == "trial" else "it counts the trials")
    choose_counters(reading)
    reading.uncombined = reading.values
    reading.change("data.combine", counter, "a trial has several rows, such as fixations or screens")
