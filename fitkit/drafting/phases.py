"""Which rows are training, which are tests, and which are no trials at all."""

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import YES, words
from fitkit.data.tables.labels import combinations
from fitkit.drafting.dimensions import shown_stimuli
from fitkit.drafting.draft import Question
from fitkit.drafting.names import NOT_TRIALS, PHASES, TESTS, hint, mentions, named
from fitkit.drafting.reading import Candidate, Reading, Rule
from fitkit.drafting.sources import FEWEST_TRIALS
from fitkit.drafting.values import MANY, Column
from fitkit.errors import counted, listed

FLAGS = frozenset({"0", "1", "true", "false", "yes", "no", "y", "n", "t", "f"})
MOST_PRACTICE = 0.25  # a larger share of the answers is training, whatever it is called


def merge_loops(reading: Reading) -> None:
    """Other rows may have their answers in another column, as when PsychoPy runs a second loop."""
    values, response, shown = reading.values, reading.roles["response"], shown_stimuli(reading).columns
    if not (response and shown):
        return
    first, merged, category = values[response], [response], reading.roles["category"]
    for other in (values[x] for x in reading.free()):
        rows = other.filled
        if (rows & first.filled).any() or not (other.varies and first.shares_labels(other)):
            continue
        is_correct_key = category and values.on(rows).settles([category], other.header)
        if is_correct_key or hint(other.header, "category") >= 1 or not values[shown[0]].filled[rows].all():
            continue
        merged.append(other.header)
        if mentions(other.header, TESTS):
            # A column of the first loop alone also marks the test trials that got no answer.
            own = [x for x in values.columns.values() if x.filled[first.filled].all() and x is not first]
            blanks = [{x.header: x.marks(rows)} for x in own if not x.filled[rows].any()]
            reading.extend("test", [*blanks, {other.header: other.values}][0], "the rows of the test loop")
    if len(merged) > 1:
        reading.assign("response", "response")
        reading.change("data.merge", {"response": merged}, "each loop has a column of its own", sure=False)


def _called(column: Column, pattern: str) -> list[str]:
    """The values that mention a word, or the yeses of a column that is named for it."""
    if not column.rate or len(column.values) > 60:
        return []
    if mentions(column.header, pattern) and len(words(column.header)) <= 2 and column.yes_or_no:
        return [x for x in column.values if x.casefold() in YES]
    return [x for x in column.values if mentions(x, pattern)]


def _label_columns(reading: Reading) -> list[Column]:
    other_roles = "category", "response", "stimulus", "area"
    return [reading.values[x] for x in reading.free() if all(hint(x, role) < 1 for role in other_roles)]


def drop_other_rows(reading: Reading) -> None:
    """Drop practice, rows without a stimulus, and the screens of a trial that never hold its answer."""
    values, roles, shown = reading.values, reading.roles, shown_stimuli(reading).columns
    category, answer = roles["category"], roles["response"] or roles["correct"]
    if not (shown and answer):
        return
    trials, rule = values.answered(category, answer), Rule()
    possible = [*values[answer].marks(trials), *(values[category].values if category else ())]
    has_answer = values[answer].filled & values[answer].labels.among(possible)
    has_stimulus = np.any([values[x].filled for x in shown], axis=0)
    left = has_stimulus.copy()
    key = max((values[x] for x in shown), key=lambda x: x.filled.sum())
    if not left.all() and (key.filled == left).all():
        rule[key.header] = key.marks(~left)
    for column in _label_columns(reading):
        marks = _called(column, NOT_TRIALS)
        if marks and column.labels.among(marks)[trials].mean() < MOST_PRACTICE:
            rule.setdefault(column.header, []).extend(marks)
            left &= ~column.labels.among(marks)

    # A row without an answer is spare if it has no category, or repeats a trial that has the answer.
    trial = np.append(0, np.cumsum(np.diff(values.group([*shown, *filter(None, [category])])) != 0))
    spare = np.bincount(trial, has_answer)[trial] > 0
    if category:
        spare |= ~values[category].filled
    kinds = [values[x] for x in reading.free() if x not in shown and len(values[x].values) <= MANY]
    for column in sorted(kinds, key=lambda x: not x.filled.all()) + [values[x] for x in [category] if x]:
        for code in np.unique(column.labels.codes[left & ~has_answer]):
            own = left & (column.labels.codes == code)
            enough = own.sum() >= len(np.unique(values.person[left]))
            if enough and not has_answer[own].any() and spare[own].mean() > 0.8:
                rule.setdefault(column.header, []).append(column.labels.names[code])
                left &= ~own
    reading.drop(_unless_kept(reading, rule, has_answer, has_stimulus))


def _unless_kept(reading: Reading, rule: Rule, has_answer: Array, has_stimulus: Array) -> Rule:
    """Ask before rows that hold answers are left out. Those without a stimulus could not be read anyway."""
    values, fewest = reading.values, FEWEST_TRIALS * len(np.unique(reading.values.person))
    for other in (values[x] for x in named(reading.free(), "response", 0.5)):
        elsewhere = other.filled & ~values[reading.roles["response"] or reading.roles["correct"]].filled
        if elsewhere.sum() >= fewest / 2 and other.on(elsewhere).varies and len(other.values) <= MANY:
            has_answer = has_answer | elsewhere
    rows = {x: values[x].labels.among(marks) & has_answer for x, marks in rule.items()}
    lost = np.any([*rows.values()], axis=0)
    if not lost.any():
        return rule
    text = f"The draft would leave out {counted(int(lost.sum()), 'row')} with answers. Should it?"
    choices = {f"yes, drop {rule}": rule, "no": {x: rule[x] for x in rule if not rows[x].any()}}
    required = bool((lost & has_stimulus).any())
    if not required:
        reading.draft.remarks.append(
            f"{lost.sum():,} rows with answers are left out, as they lack a stimulus."
        )
    return dict(reading.draft.ask(Question("data.drop", text, rule, choices, required=required)))


def choose_tests(reading: Reading) -> None:
    """Find the trials without feedback, and ask about any phase whose part is unclear."""
    values, roles = reading.values, reading.roles
    flags = [_as_feedback(reading, x) for x in named(reading.free(), "feedback")]
    reading.choose("feedback", [x for x in flags if x])
    answer = roles["response"] or roles["correct"]
    if not answer:
        return
    given = values[answer].filled & ~values[answer].labels.among(reading.draft.study().data.missing)
    counters = [values[roles[x]] for x in ("session", "block") if roles[x]]
    training = _training(reading)
    for column in [*_label_columns(reading), *counters]:
        marks = _called(column, TESTS) or _only_answered_in(column, given)
        if marks and 0 < column.labels.among(marks)[training].mean() < 1:
            reading.extend("test", {column.header: marks}, "taken as trials without feedback")
            training = _training(reading)

    unchosen = _never_chosen(reading)
    if unchosen and roles["correct"]:
        marked = values[roles["category"]].labels.among(unchosen)
        if not values[roles["correct"]].filled[marked].any():
            reason = "nobody gives this answer, and its trials are not scored"
            reading.extend("test", {roles["category"]: unchosen}, reason)
            unchosen = []
    _ask_about_tests(reading, unchosen)


def _training(reading: Reading) -> Array:
    """The rows that nothing marks as tests so far."""
    values, roles = reading.values, reading.roles
    rows = values.answered(roles["category"], "")
    for header, marks in reading.draft.study().data.test.items():
        rows &= ~values[header].labels.among(marks)
    return rows & values[roles["feedback"]].yes if roles["feedback"] else rows


def _ask_about_tests(reading: Reading, unchosen: list[str]) -> None:
    values, roles, training = reading.values, reading.roles, _training(reading)
    guess = [(roles["category"], mark) for mark in unchosen]
    suspect = list(guess)
    if training.any() and not roles["feedback"]:
        counters = [values[roles[x]] for x in ("session", "block") if mentions(roles[x], PHASES)]
        phases = [x for x in [*_label_columns(reading), *counters] if _is_phase(reading, x, training)]
        suspect += [(x.header, mark) for x in phases for mark in x.marks(training)]
    if not suspect:
        return
    sizes = [counted(int(values[x].labels.among([mark]).sum()), "row") for x, mark in suspect]
    choices = {f"{x} = '{mark}' ({n})": (x, mark) for (x, mark), n in zip(suspect, sizes, strict=True)}
    text = (
        "Which of these, if any, mark test trials, on which there was no feedback? Rows that are no trials "
        "at all belong under [data] drop."
    )
    if guess:
        text = f"Nobody ever answers {listed(unchosen)}, which {roles['category']} has. {text}"
    for header, mark in reading.draft.ask(Question("data.test", text, guess, choices)):
        reading.extend("test", {header: [mark]}, "trials without feedback")
    if "data.test" in reading.draft.questions and "data.test" not in reading.draft.settings:
        reading.draft.set("data.test", {})


def _as_feedback(reading: Reading, header: str) -> Candidate | None:
    """Words such as Correct are the feedback's content. So may 0 and 1 be, if they change by the trial."""
    values, column = reading.values, reading.values[header]
    if not (column.yes_or_no and column.filled.all() and column.vocabulary <= FLAGS and column.rate):
        return None
    answers = [x for x in (reading.roles["category"], reading.roles["response"]) if x]
    if values.settles(answers, header):
        return None
    return Candidate(header, 1, sure=column.rate < 0.1)


def _only_answered_in(column: Column, given: Array) -> list[str]:
    """If everyone begins with a long stretch in which they only watch, what follows is a test."""
    begins_with_answer = given[np.diff(column.person, prepend=-1) != 0].any()
    if begins_with_answer or given.mean() > 0.8 or not column.filled.all() or not 0 < column.rate < 0.2:
        return []
    marks = column.marks(given)
    return marks if given[column.labels.among(marks)].mean() > 0.8 else []


def _never_chosen(reading: Reading) -> list[str]:
    """The categories that nobody ever answers, which may be a code for 'no right answer'."""
    category, response = reading.roles["category"], reading.roles["response"]
    if not (category and response):
        return []
    taught, given = reading.values[category], reading.values[response]
    keys = reading.draft.study().responses.keys.values()
    answers = [x for key in keys for x in (key.values() if isinstance(key, dict) else [key])]
    if not (answers or taught.shares_labels(given)):
        return []
    return taught.marks(taught.filled & ~taught.labels.among(answers or given.values))


def _is_phase(reading: Reading, everywhere: Column, training: Array) -> bool:
    """Whether a column divides people's training into a few long parts."""
    column, condition = everywhere.on(training), reading.roles["condition"]
    parts = len(np.unique(column.labels.codes))
    if not 1 < parts <= 6 or not column.rate:
        return False
    tasks = [reading.values[condition].codes[training]] if condition else []
    if combinations(column.person, *tasks).max() == combinations(column.person, *tasks, column.codes).max():
        return False
    return mentions(column.header, PHASES) or (column.rate < 0.1 and not column.returns)
