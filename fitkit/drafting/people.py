"""Candidates for the columns that say whose a trial is, and where it stands in their training."""

import numpy as np
import pandas as pd

from fitkit.data.dataset import Dataset
from fitkit.data.tables.labels import combinations
from fitkit.drafting.draft import Question
from fitkit.drafting.names import ABOUT_PEOPLE, NOT_TRIALS, TESTS, hint, mentions
from fitkit.drafting.reading import Candidate, Reading
from fitkit.drafting.sources import FEWEST_TRIALS
from fitkit.drafting.values import Column, Values
from fitkit.errors import listed

COUNTERS = "session", "block", "trial"


def choose_subject(reading: Reading) -> None:
    found = [x for x in (_as_subject(reading, x) for x in reading.values.columns.values()) if x]
    distinct = {}  # of columns that tell the same people apart, only the best is a candidate
    for candidate in sorted(found, key=lambda x: x.score):
        distinct[pd.factorize(reading.values[candidate.header].codes)[0].tobytes()] = candidate
    sure = len(reading.sources.main.table.files) > 1 and "{number}" not in reading.sources.main.files
    by_file = Candidate("", 0, sure, "each file is one person")
    header = reading.choose("subject", list(distinct.values()) or [by_file])
    if header:
        reading.values = reading.values.by(header)
    else:
        reading.reread()


def _as_subject(reading: Reading, column: Column) -> Candidate | None:
    """A person has many rows, usually in one stretch, and meets all sorts of trials within them."""
    header, people = column.header, len(column.values)
    if header == "subject" and "{subject}" in reading.sources.main.files:
        return Candidate(header, 2)
    if hint(header, "subject") >= 1 and column.filled.mean() > 0.5:
        return Candidate(header, 3 + hint(header, "subject") if people > 1 else 1)
    other_role = any(hint(header, x) >= 1 for x in ("condition", *COUNTERS, "category", "stimulus"))
    files = len(reading.sources.main.table.files)
    if other_role or column.filled.mean() < 0.9 or not files < people <= len(column.codes) / FEWEST_TRIALS:
        return None
    rows = np.bincount(column.codes[column.filled])
    in_one_stretch = np.count_nonzero(np.diff(column.codes[column.filled])) + 1 == people
    shares = rows[rows > 0]
    like_shares = people > 4 and shares.min() > 0.8 * shares.max()
    if not (in_one_stretch or like_shares):
        return None
    variety = sum(x.varies and x.rate > 0.15 for x in reading.values.by(header).sample.columns.values())
    if variety < 3 and not hint(header, "subject"):
        return None
    # Ids that are mixed up in the table may as well be trial numbers, so they come after ids in stretches.
    score = 2 * in_one_stretch + hint(header, "subject") + np.log10(people) / 4
    may_be_blocks = {"1", "2"} <= column.vocabulary and not hint(header, "subject")
    sure = people > 2 and not may_be_blocks and bool(in_one_stretch or shares.min() == shares.max())
    return Candidate(header, score, sure, "each of its values has a whole series of trials")


def ask_about_ids(reading: Reading, data: Dataset) -> None:
    if len(set(data.subjects)) < len(data.subjects):
        choices = {"false (the same person)": False, "true (another person)": True}
        text = "Some ids are in several conditions. Is an id another person in each condition?"
        restart = reading.draft.ask(Question("data.ids_restart", text, False, choices, required=False))
        reason = (
            f"an id in several conditions is taken for one person, which gives {data.participants} people. "
            f"If ids start again in each condition, write true, which gives {len(data.subjects)}"
        )
        reading.draft.set("data.ids_restart", restart, reason, sure=False)


def choose_counters(reading: Reading) -> None:
    """The condition, and the numbers of blocks, sessions and trials."""
    tests = {"condition": _as_condition, "block": _as_block, "session": _as_session, "trial": _as_trial}
    for role, test in tests.items():
        if role in reading.roles:
            continue
        free = [reading.values[x] for x in reading.free()]
        by_name = [x for x in free if hint(x.header, role) >= 1]
        unnamed = [x for x in free if all(hint(x.header, y) < 1 for y in ("condition", *COUNTERS))]
        found = [x for x in (test(reading, x) for x in by_name) if x]
        if not found and role != "condition":
            found = [x for x in (test(reading, x) for x in unnamed) if x]
        distinct = {_divided_by(reading, x.header).tobytes(): x for x in sorted(found, key=lambda x: x.score)}
        reading.choose(role, list(distinct.values()))


def _divided_by(reading: Reading, header: str) -> np.ndarray:
    """Two counters are the same candidate if they divide the rows alike, whatever their numbers."""
    column = reading.values[header]
    return column.stretch if column.rate else pd.factorize(column.codes)[0]


def _known(reading: Reading, *roles: str) -> list[str]:
    return [reading.roles[role] for role in roles if reading.roles.get(role)]


def _scored(column: Column, role: str, sure: bool = True) -> Candidate:
    """The role's own name decides, and any other usual name only makes a candidate."""
    reason = "" if hint(column.header, role) >= 1 else f"it counts as {role}s do"
    own_name = column.header.casefold() == role
    return Candidate(column.header, hint(column.header, role) + 2 * own_name, sure, reason)


def _as_condition(reading: Reading, column: Column) -> Candidate | None:
    """Each condition is learned from scratch, so a person who has several must start again in each."""
    if not column.is_full or (len(column.values) < 2 and column.header.casefold() != "condition"):
        return None
    if column.rate == 0:
        return _scored(column, "condition")
    if any(mentions(x, f"{TESTS}|{NOT_TRIALS}") for x in column.values):
        return None
    # Rows may be shuffled, so a counter that starts again with the condition is the better evidence.
    counters = [x for x in reading.free() if hint(x, "trial") >= 1 or hint(x, "block") >= 1]
    values = reading.values
    restarts = any(values.group([x, column.header]).max() > 1.4 * values.group([x]).max() for x in counters)
    is_one_task = not counters or any(_is_unique(values, [x]) for x in counters)
    if is_one_task and column.returns > column.stretch.max() / 2:
        return None
    return _scored(column, "condition", restarts and not column.returns)


def _is_unique(values: Values, headers: list[str]) -> bool:
    return bool(values.group(headers).max() + 1 == len(values.person))


def _as_block(reading: Reading, column: Column) -> Candidate | None:
    """Blocks change within a task, and have several trials each."""
    values, task = reading.values, _known(reading, "condition")
    training = column.filled
    tasks, blocks = (len(pd.unique(values.group(x)[training])) for x in (task, [*task, column.header]))
    if not tasks < blocks <= training.sum() / 2:
        return None
    if hint(column.header, "block") >= 1:
        return _scored(column, "block")
    lengths = np.bincount(column.stretch)
    regular = training.all() and np.median(lengths) >= 4 and lengths.std() < lengths.mean() / 2
    return _scored(column, "block", blocks > 2 * tasks) if regular and column.counts_by_one else None


def _as_session(reading: Reading, column: Column) -> Candidate | None:
    """Under any other name, a column with which the numbers start again may as well mark a new task."""
    if not column.is_full or column.rate == 0:
        return None
    if hint(column.header, "session") >= 1:
        return _scored(column, "session")
    if column.returns or column.rate > 0.1 or any(mentions(x, TESTS) for x in column.values):
        return None
    values, task = reading.values, _known(reading, "condition")
    trials = [x for x in reading.free() if hint(x, "trial") >= 1]
    for counter in _known(reading, "block") or trials[:1]:
        if values.group([*task, counter, column.header]).max() > 1.2 * values.group([*task, counter]).max():
            return _scored(column, "session", sure=False)
    return None


def _as_trial(reading: Reading, column: Column) -> Candidate | None:
    """All the counters that give each trial a number of its own order the rows alike, so one is enough."""
    if not column.is_full or column.rate == 0 or not (column.numeric or column.counts):
        return None
    unique = _is_unique(reading.values, [column.header, *_known(reading, "condition", "session", "block")])
    if hint(column.header, "trial") < 1 and not (unique and column.counts_by_one):
        return None
    candidate = _scored(column, "trial")
    return candidate._replace(score=candidate.score + 3 * unique + column.counts)


def ask_about_groups(reading: Reading) -> None:
    """A column that sorts people into groups, and has no other use, may be the condition."""
    values, by = reading.values, reading.draft.study().responses.by
    own = [x for x in values.between_people() if x in reading.sources.main.table and x in reading.free()]
    groups = [x for x in own if x != by and not mentions(x, ABOUT_PEOPLE)]
    if groups and reading.roles["condition"]:
        condition = values[reading.roles["condition"]].codes
        pooled = [x for x in groups if combinations(condition, values[x].codes).max() >= len(set(condition))]
        if pooled:
            reading.draft.remarks.append(
                f"People of one condition also differ in {listed(pooled)}, and are pooled. If they had "
                "different tasks, list those columns too under [columns] condition."
            )
    elif groups:
        reading.ranked["condition"] = [Candidate(x, -len(values[x].values)) for x in groups]
        reading.flag("condition")
