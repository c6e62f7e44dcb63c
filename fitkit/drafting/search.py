"""Whole readings of a table of trials, tried against the loader's own checks.

The first reading gives each role its best candidate. If the loader refuses it, the other candidates are
tried in turn, for one that passes and raises no new question. A close rival that the loader also accepts is
left to the user.
"""

from collections.abc import Mapping

from fitkit.data.doubts import OF_BEHAVIOUR, Doubt
from fitkit.data.trials.read import read_trials
from fitkit.drafting import layout, people, phases
from fitkit.drafting.answers import choose_answers
from fitkit.drafting.dimensions import choose_stimuli
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.keys import choose_keys
from fitkit.drafting.names import hint, named
from fitkit.drafting.reading import Reading
from fitkit.drafting.sources import Sources
from fitkit.errors import InputError, listed

CLOSE = 1.0  # scores that differ by less than this do not decide between two candidates
MOST_RIVALS = 5  # each costs a load
# If every reading fails one of these checks, this role is in doubt.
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
}


def best_reading(sources: Sources, draft: Draft) -> Reading:
    kept = first = _tried(sources, draft, {})
    suspect = SUSPECTS.get(first.refusal.check) if isinstance(first.refusal, Doubt) else None
    why = f"The likeliest reading was refused: {first.refusal}"
    for gap, role, header in _rivals(first) if first.refusal else ():
        # A poor candidate may pass only because it leaves out the column that showed the fault.
        if gap < CLOSE or suspect in (None, role):
            other = _tried(sources, draft, {role: header})
            if not other.refusal and other.draft.questions.keys() <= first.draft.questions.keys():
                kept = other
                if gap < CLOSE:
                    kept.draft.remarks.append(why)
                else:
                    kept.doubt(role, why)
                break
    if suspect and kept is first and kept.roles[suspect].casefold() != suspect:
        kept.doubt(suspect, why)
    _doubt_close_rivals(kept, draft)
    _doubt_other_headers(kept)
    people.check_people(kept)
    return kept


def _doubt_close_rivals(kept: Reading, draft: Draft) -> None:
    for gap, role, header in _rivals(kept):
        if gap < CLOSE and f"columns.{role}" not in kept.draft.questions:
            rival = _tried(kept.sources, draft, {**kept.picks, role: header})
            if kept.refusal or not rival.refusal:
                for differing in kept.ranked:
                    if rival.roles.get(differing, "") != kept.roles[differing]:
                        kept.doubt(differing)


def _doubt_other_headers(kept: Reading) -> None:
    """Ask where values chose one column for a role, while an unused one has the role's name."""
    for role in ("subject", "category", "response"):
        header, values = kept.roles.get(role), kept.values
        others = [x for x in named(kept.free(), role, 0.5 if role == "subject" else 1) if values[x].is_full]
        others = [x for x in others if header and hint(x, role) > hint(header, role) + 0.05]
        if any(len(values[x].values) > 1 and not values.are_twins(x, str(header)) for x in others):
            kept.doubt(role)


def _rivals(reading: Reading) -> list[tuple[float, str, str]]:
    """The other candidates for all roles, by how far their scores fall below those of the chosen."""
    rivals = []
    for role, ranked in reading.ranked.items():
        if f"columns.{role}" not in reading.draft.answers:
            score = max((x.score for x in ranked if x.header == reading.roles[role]), default=0)
            rivals += [(score - x.score, role, x.header) for x in ranked if x.header != reading.roles[role]]
    return sorted(rivals)[:MOST_RIVALS]


def _tried(sources: Sources, draft: Draft, picks: Mapping[str, str]) -> Reading:
    reading = Reading(sources, draft.copy(), picks)
    try:
        layout.lengthen(reading)
        people.choose_subject(reading)
        layout.join_side_tables(reading)
        layout.join_split_trials(reading)
        choose_answers(reading)
        phases.merge_loops(reading)
        phases.drop_other_rows(reading)
        layout.join_repeated_rows(reading)
        people.choose_counters(reading)
        choose_keys(reading)
        phases.choose_tests(reading)
        people.ask_about_groups(reading)
        choose_stimuli(reading)
        _load(reading)
    except InputError as error:
        reading.refusal = error
    return reading


def _load(reading: Reading) -> None:
    """Load the reading, with the settings that the loader's doubts suggest. Each is tried once."""
    draft, tried = reading.draft, set[str]()
    while True:
        try:
            table = reading.table()
            reading.data = read_trials("draft", table, draft.study(), draft.path.parent)
            excused = OF_BEHAVIOUR if reading.data.simulated else ()
            doubts = [x for x in table.notes if isinstance(x, Doubt) and x.check not in excused]
        except Doubt as doubt:
            doubts = [doubt]
        mended = next((x for x in doubts if x.mend and x.check not in tried), None)
        if not mended:
            reading.refusal = next((x for x in doubts if x.stops == "load"), None)
            return
        tried.add(mended.check)
        for name, value in mended.mend.items():
            if name in MENDS_TO_ASK:
                choices = {} if name == "data.order" else {"yes": value, "no": {}}
                value = draft.ask(Question(name, MENDS_TO_ASK[name].format(listed(value)), value, choices))
            draft.set(name, value, f"as the check {mended.check} suggests", sure=False)
