"""Guesses about the rows: whose they are, which of them are trials, and how they are numbered."""

from dataclasses import dataclass, field, replace

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import YES, fold, words
from fitkit.data.drafting.answers import Reading, answered
from fitkit.data.drafting.draft import Draft
from fitkit.data.drafting.names import NOT_TRIALS, TESTS, hint, mentions, named
from fitkit.data.drafting.sources import Sources, numberless
from fitkit.data.drafting.values import MANY, Column, Values, runs
from fitkit.data.load import prepared
from fitkit.data.ordering import interleaved
from fitkit.data.stimuli import stimulus_header, with_stimulus_table
from fitkit.data.table import combinations


@dataclass
class Rows:
    """The trials as the draft reads them so far."""

    sources: Sources
    draft: Draft
    roles: dict[str, str] = field(default_factory=dict)
    values: Values = field(init=False)

    def __post_init__(self) -> None:
        self.values = Values(self.sources.main.table, None)

    def change(self, section: str, key: str, value: object, reason: str, *, sure: bool = True) -> None:
        """Write a setting down, and read the table again by the loader's own rules."""
        self.draft.set(section, key, value, reason, sure=sure)
        self.reread()

    def reread(self) -> None:
        study, folder = self.draft.study(), self.draft.path.parent
        table = prepared(replace(self.sources.main.table, notes=[]), study, folder)
        self.values = Values(with_stimulus_table(table, study, folder), table.role("subject", study.columns))

    def assign(self, role: str, header: str, reason: str = "") -> None:
        self.roles[role] = header
        sure = hint(header, role) >= 1
        self.draft.set("columns", role, header, "" if sure else reason, sure=sure)

    def add(self, key: str, rule: dict[str, list[str]], reason: str) -> None:
        """Extend [data] drop or [data] test."""
        old = getattr(self.draft.study().data, key)
        if rule := {x: [*old.get(x, ()), *rule.get(x, ())] for x in (*old, *rule) if rule}:
            self.change("data", key, rule, reason, sure=False)

    def free(self) -> list[str]:
        return [x for x in self.values.headers if x not in self.roles.values()]


def guess_people(rows: Rows) -> None:
    values, main = rows.values, rows.sources.main
    files, others = len(main.table.files), ("condition", "session", "block", "trial", "category", "stimulus")

    def in_one_stretch(header: str) -> bool:
        column = values[header]
        changes = np.count_nonzero(np.diff(column.codes[column.filled]))
        return bool(files < len(column.values) == changes + 1 <= len(column.codes) / 8)

    unnamed = [x for x in values.headers if in_one_stretch(x) and all(hint(x, role) < 1 for role in others)]
    unnamed.sort(key=lambda x: (-len(values[x].values), -values[x].filled.sum(), -hint(x, "subject")))
    if main.wide_patterns():
        unnamed = [x for x in values.headers if len(values[x].values) == len(main.table)]
        unnamed = [x for x in unnamed if numberless(x) not in main.wide_patterns()]
    usual = sorted(
        (x for x in named(values.headers, "subject") if values[x].values), key=lambda x: not values[x].rate
    )
    if found := unnamed + usual if "{subject}" in main.files else usual + unnamed:
        rows.assign("subject", found[0], "each of its values has one stretch of rows")
    elif files > 1:
        rows.draft.guesses.append("There is no subject column, so each file is one subject.")
    else:
        rows.draft.ask("columns", "subject", "...", "Which column tells the people apart?", values.headers)

    def heads_blanks(header: str) -> bool:
        """As a merged cell does, once it is saved as text."""
        filled = values[header].filled
        return bool(filled[0] and np.diff(np.flatnonzero(filled), append=len(filled)).min() > 3)

    labels = [*found[:1], *(x for role in others[:3] for x in named(values.headers, role)[:1])]
    if sparse := list(filter(heads_blanks, labels)):
        rows.draft.set("data", "fill", sparse, "they are given once, above blank cells", sure=False)
    rows.reread()


def guess_wide(rows: Rows) -> None:
    """A column for each trial, and perhaps another file that says what each trial showed."""
    forms, trial = rows.sources.main.wide_patterns(), "trial"
    order = next(
        (x for x in rows.sources.others if len(x.table.files) == 1 and (forms or x.has("trial"))), None
    )
    if order:
        listing = Values(order.table, None)
        counters = [x for x in listing.headers if listing[x].counts_by_one and listing[x].rate == 1]
        trial = [*named(listing.headers, "trial"), *counters, trial][0]
    if forms:
        counter = fold(trial) if fold(trial).isalnum() else "trial"
        patterns = {}
        for form in forms:
            name = "_".join(x for x in words(form) if not hint(x, "trial") and not hint(x, "block"))
            by_block = form.replace("#", "{block}", form.count("#") - 1)
            patterns[name or "value"] = by_block.replace("#", "{" + counter + "}")
        rows.change("data", "wide", patterns, "the table is wide, with a column for each trial")
    if order and trial in rows.values.table:
        rows.assign("trial", rows.values.table.headers[fold(trial)], "both tables have it")
        rows.change("data", "trial_table", order.files, "it says what each trial showed")
        rows.sources.others.remove(order)
    elif forms and not named(rows.values.headers, "category"):
        rows.draft.ask(
            "data", "trial_table", "order.csv", "Which table gives each trial's stimulus and category?"
        )


def guess_side_tables(rows: Rows) -> None:
    """Join a table of participants and one of stimuli."""
    subject = rows.values.subject
    for group in [x for x in rows.sources.others if len(x.table.files) == 1]:
        table, values = group.table, rows.values
        keys = [
            x for x in (*named(values.headers, "stimulus"), *values.varied()) if len(values[x].values) > 2
        ]
        keys = [
            x
            for x in keys
            if (values[x].labels.index_in(table.labels(stimulus_header(table, x)).names) >= 0).mean() > 0.5
        ]
        if subject and subject in table and len(table.labels(subject).names) == len(table) > 1:
            rows.change("data", "participant_table", group.files, "it has one row for each subject")
        elif keys and "stimulus" not in rows.roles:
            rows.add("drop", {} if values[keys[0]].complete else {keys[0]: [""]}, "these rows are not trials")
            rows.assign("stimulus", keys[0], f"{group.files} lists its values")
            rows.change("stimuli", "table", group.files, f"it has a row for each {keys[0]}")
        else:
            continue
        rows.sources.others.remove(group)


def guess_phases(rows: Rows) -> None:
    """Practice, instructions and tests, where the table calls them so."""
    responses = [x for x in named(rows.values.headers, "response") if len(rows.values[x].values) > 1]
    tests = [x for x in responses if mentions(x, TESTS)]
    if tests and (training := [x for x in responses if x not in tests]):  # as from two of PsychoPy's loops
        merge, trial = {"response": [training[0], tests[0]]}, named(rows.values.headers, "trial") or training
        rows.change("data", "merge", merge, "training and test have a column each", sure=False)
        rows.add("test", {trial[0]: [""]}, "rows outside the training loop")
    rows.add("drop", _rows_called(rows, NOT_TRIALS), "these rows are not trials")
    # A value that a person has throughout, such as a condition called transfer, marks no test.
    rule = {
        x: marks for x, marks in _rows_called(rows, TESTS).items() if x not in rows.values.between_people()
    }
    rows.add("test", rule, "taken as trials without feedback")


def guess_observation(rows: Rows, answer: str) -> None:
    """If everyone begins with a long stretch in which they only watch, what follows is usually a test."""
    values, given = rows.values, rows.values[answer].filled
    if (
        rows.draft.study().data.test
        or given.mean() > 0.8
        or given[np.diff(values.person, prepend=-1) != 0].any()
    ):
        return
    phases = [values[x] for x in values.headers if values[x].complete and 0 < values[x].rate < 0.2]
    for column in sorted(phases, key=lambda x: len(x.values)):
        tests = [column.labels.names[i] for i in np.unique(column.codes[given])]
        if given[column.labels.among(tests)].mean() > 0.8:
            rows.add("test", {column.header: tests}, "people answer only here, so it is taken as a test")
            return


def _rows_called(rows: Rows, pattern: str) -> dict[str, list[str]]:
    """The values that mention a word, and the yeses of a column that is named for it."""
    rule, roles = {}, ("category", "response", "stimulus", "area")
    for header in rows.free():
        labels = rows.values[header].labels
        if len(labels.names) <= 60 and all(hint(header, role) < 1 for role in roles):
            flag = mentions(header, pattern) and len(words(header)) <= 2 and len(labels.names) <= 3
            marks = [x for x in labels.names if (x.casefold() in YES if flag else mentions(x, pattern))]
            if 0 < labels.among(marks).mean() < 1:
                rule[header] = marks
    return rule


def drop_screens(rows: Rows, reading: Reading) -> None:
    """Rows without a stimulus, and kinds of row that come with every trial but never hold its answer."""
    values, rule = rows.values, dict[str, list[str]]()
    shown, answer = next(iter(reading.dimensions), reading.stimulus), reading.response or reading.correct
    if not shown or not answer:
        return
    trials, left = answered(values, reading.category, answer), np.ones(len(values.person), bool)
    for header in filter(None, (shown, reading.category)):
        blank = left & ~values[header].filled
        if blank.any() and not (trials if header == shown else values[answer].filled)[blank].any():
            rule[header] = [x for x in values[header].labels.names if x not in values[header].values]
            left &= ~blank
    for header in sorted(rows.free(), key=lambda x: not values[x].complete):
        labels = values[header].labels
        for i, name in enumerate(labels.names if len(labels.names) <= MANY else ()):
            own = left & (labels.codes == i)
            # Trials that people only watch come in long stretches, and missed trials are few.
            alternates = np.count_nonzero(np.diff(own, prepend=False) & own) > 0.7 * trials.sum()
            if (
                alternates
                and not (own & trials).any()
                and (name in values[header].values or not values[header].rate)
            ):
                rule.setdefault(header, []).append(name)
                left &= ~own
    rows.add("drop", rule, "these rows are not trials")


def stretches(values: Values, header: str) -> Array:
    """For each row, the number of the stretch over which the person and this column stay the same."""
    return np.append(0, np.cumsum((np.diff(values[header].codes) != 0) | (np.diff(values.person) != 0)))


def spanning_counter(rows: Rows) -> str | None:
    """A trial number that stands on several rows. Unlike a block's, those rows agree on most things."""
    values = rows.values

    def is_steady(header: str, trial: Array) -> bool:
        filled = values[header].filled
        trials, variants = (
            len(np.unique(x[filled])) for x in (trial, combinations(trial, values[header].codes))
        )
        return bool(0.3 * trial.max() < trials and variants <= 1.02 * trials)

    changing = [x for x in rows.free() if values[x].rate > 0.02 and not values[x].counts]
    counters = [
        x for x in values.headers if values[x].counts and values[x].rate < 0.8 and len(values[x].values) > 3
    ]
    for header in sorted(counters, key=lambda x: (-hint(x, "trial"), values[x].rate)):
        trial = stretches(values, header)
        if sum(is_steady(x, trial) for x in changing) >= 3:
            return header
    return None


def combine_rows(rows: Rows, trial: str) -> Values:
    """Join the rows that share a trial's number. Gives them as they were."""
    rows.add("drop", {} if rows.values[trial].complete else {trial: [""]}, "these rows are not trials")
    before, lengths = rows.values, runs(rows.values[trial])
    rows.assign("trial", trial, "it counts the trials")
    guess_counters(rows)
    two = np.median(lengths) == 2 == lengths.max()
    several = "two rows" if two else "several rows, such as fixations or screens"
    rows.change("data", "combine", trial, f"a trial has {several}")
    return before


def carry_stimuli_down(rows: Rows) -> None:
    """Where a trial has two rows and no number, bring the first row's cells to the one with the answer."""
    values = rows.values
    for answer in sorted(values.varied(), key=lambda x: -hint(x, "response")):
        here = values[answer].filled
        above = [x for x in values.headers if values[x].rate and not (values[x].filled & here).any()]
        if above := [x for x in above if values[x].filled[np.flatnonzero(here) - 1].mean() > 0.9]:
            fill = [*rows.draft.study().data.fill, *above]
            rows.change("data", "fill", fill, "a trial has two rows, and these are on the first", sure=False)
            return


def guess_counters(rows: Rows) -> None:
    """The condition, and the numbers of blocks, sessions and trials."""
    values, rules = rows.values, rows.draft.study().data

    def is_condition(column: Column) -> bool:
        marks_rows = column.header in (*rules.drop, *rules.test) and len(column.values) <= 2
        returns = interleaved(values.table, values.subject or column.header, column.header, []).sum()
        return not marks_rows and bool(returns <= 3 * (values.person.max() + 1))

    def is_block(column: Column) -> bool:
        lengths = runs(column)
        return column.counts_by_one and bool(np.median(lengths) >= 4 and lengths.std() < lengths.mean() / 2)

    def is_session(column: Column) -> bool:
        """The blocks start again with it."""
        if "block" not in rows.roles or not 0 < column.rate < min(0.1, values[rows.roles["block"]].rate):
            return False
        keys = [values[rows.roles[x]].codes for x in ("condition", "block") if x in rows.roles]
        return bool(stretches(values, rows.roles["block"]).max() > combinations(values.person, *keys).max())

    def is_trial(column: Column) -> bool:
        keys = [values[rows.roles[x]].codes for x in ("condition", "session", "block") if x in rows.roles]
        distinct = combinations(values.person, column.codes, *keys).max() + 1
        return column.counts_by_one and bool(distinct == len(values.person))

    tests = {"condition": is_condition, "block": is_block, "session": is_session, "trial": is_trial}
    for role, fits in tests.items():
        columns = [values[x] for x in rows.free() if values[x].complete or (role == "block" and rules.test)]
        by_name = [x for x in columns if hint(x.header, role) >= 1]
        unnamed = [x for x in columns if all(hint(x.header, y) < 1 for y in ("block", "session", "trial"))]
        if role == "condition":
            found = list(filter(fits, by_name))
        else:
            ordinal = [x for x in by_name if x.rate and (role != "trial" or x.numeric or x.counts)]
            found = [x for x in by_name if x in ordinal or x.header.casefold() == role]
            found = found or list(filter(fits, unnamed))
        if found and role not in rows.roles:
            best = max(found, key=lambda x: (hint(x.header, role), x.rate))
            rows.assign(role, best.header, f"it counts as {role}s do")
