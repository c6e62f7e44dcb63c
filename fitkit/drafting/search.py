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
from fitkit.drafting.draft import Draft
from fitkit.drafting.keys import choose_keys
from fitkit.drafting.reading import Reading
from fitkit.drafting.sources import Sources
from fitkit.errors import InputError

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
        table, study = reading.table(), reading.draft.study()
        reading.data = read_trials("draft", table, study, draft.path.parent)
        excused = OF_BEHAVIOUR if reading.data.simulated else ()
        doubts = (x for x in table.notes if isinstance(x, Doubt) and x.check not in excused)
        reading.refusal = next(doubts, None)
    except InputError as error:
        reading.refusal = error
    return reading
