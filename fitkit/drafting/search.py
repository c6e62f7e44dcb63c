"""A reading of a table of trials, built role by role, and then held to the loader's own checks.

Each role gets its best candidate. The user is asked if that has a close rival, or if the loader objects.
"""

from fitkit.data.failed_checks import OF_BEHAVIOUR, FailedCheck
from fitkit.data.trials.read import read_trials
from fitkit.drafting import layout, people, phases
from fitkit.drafting.answers import choose_answers, ranked_pairs
from fitkit.drafting.criterion import choose_criterion
from fitkit.drafting.dimensions import choose_stimuli
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.keys import choose_keys
from fitkit.drafting.names import hint, named
from fitkit.drafting.reading import Reading
from fitkit.drafting.sources import Sources
from fitkit.errors import InputError

# If the reading fails one of these checks, this role is unsure.
SUSPECTS = {
    "category-is-accuracy": "category",
    "category-varies": "category",
    "no-errors": "response",
    "response-is-accuracy": "response",
    "interleaved-conditions": "condition",
    "feedback-is-accuracy": "feedback",
    "correct-disagrees": "correct",
}
# The settings that the loader may suggest, but that only the user can know. Each has its question.
MENDS_TO_ASK = {
    "data.order": "In which order were these run: {}?",
    "data.unscored": "Few training trials have an answer. Was training observational, and are those stray?",
    "criterion.max_blocks": "How many blocks were people allowed? The slowest met the criterion in block {}.",
}


def best_reading(sources: Sources, draft: Draft) -> Reading:
    reading = Reading(sources, draft)
    try:
        layout.lengthen(reading)
        people.choose_subject(reading)
        layout.join_side_tables(reading)
        pairs = ranked_pairs(reading)
        if not any(pair.is_whole for pair in pairs):
            layout.join_split_trials(reading)
            pairs = ranked_pairs(reading)
        choose_answers(reading, pairs)
        phases.merge_loops(reading)
        phases.drop_other_rows(reading)
        layout.join_repeated_rows(reading)
        people.choose_counters(reading)
        choose_keys(reading)
        phases.choose_tests(reading)
        people.ask_about_groups(reading)
        choose_stimuli(reading)
        _load(reading)
        if reading.data and choose_criterion(reading.data, reading.draft):
            _load(reading)
    except InputError as error:
        suspect = SUSPECTS.get(error.check) if isinstance(error, FailedCheck) else None
        if suspect and (len(reading.ranked[suspect]) > 1 or reading.roles[suspect].casefold() != suspect):
            reading.flag(suspect, f"The likeliest reading was refused: {error}")
    _check_other_headers(reading)
    if reading.data:
        people.ask_about_ids(reading, reading.data)
    return reading


def _check_other_headers(reading: Reading) -> None:
    """Ask where values chose one column for a role, while an unused one has the role's name."""
    for role in ("subject", "category", "response"):
        header, values, least = reading.roles.get(role), reading.values, 0.5 if role == "subject" else 1
        others = [x for x in named(reading.free(), role, least) if values[x].is_full]
        others = [x for x in others if header and hint(x, role) > hint(header, role) + 0.05]
        if any(len(values[x].values) > 1 and not values.are_twins(x, str(header)) for x in others):
            reading.flag(role)


def _load(reading: Reading, mended: tuple[str, ...] = ()) -> None:
    """Load the reading, with the settings that its failed checks suggest. Raise any that is left."""
    draft = reading.draft
    try:
        table = reading.table()
        reading.data = read_trials("draft", table, draft.study(), draft.path.parent)
        excused = OF_BEHAVIOUR if reading.data.simulated else ()
        failed_checks = [x for x in table.notes if isinstance(x, FailedCheck) and x.check not in excused]
    except FailedCheck as error:
        failed_checks = [error]
    if failed_check := next((x for x in failed_checks if x.mend and x.check not in mended), None):
        for name, value in failed_check.mend.items():
            if name in MENDS_TO_ASK:
                choices = {"yes": value, "no": {}} if name == "data.unscored" else {}
                value = draft.ask(Question(name, MENDS_TO_ASK[name].format(value), value, choices))
            draft.set(name, value, f"as the check {failed_check.check} suggests", sure=False)
        _load(reading, (*mended, failed_check.check))
    elif failed_check := next((x for x in failed_checks if x.stops == "load"), None):
        raise failed_check
