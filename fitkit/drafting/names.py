"""What labs call their columns, and what PsychoPy, jsPsych, Gorilla, OpenSesame, E-Prime and EyeLink do.

A name is only a hint. What a column holds is settled by its values.
"""

import re
from collections.abc import Iterable
from functools import cache

from fitkit.data.cells import words

# For each role, its usual names with the likeliest first. After the bar come names that are ambiguous.
NAMES = {
    "subject": "subject participant participantprivate participantpublic subj sub pp ppt ppn pid person "
    "sid sbj prt vp ptcp worker prolificpid observer recordingsession sujet sujeto proband teilnehmer "
    "participante | id s",
    "condition": "condition cond structure shjtype problemtype problem type group grp bedingung gruppe "
    "condición conditie groupe grupo |",
    "session": "session sess day sitzung sesión sessie run |",
    "block": "block blk blocks epoch bloc bloque blok thisrepn repeatcycle run |",
    "trial": "trial trialtotal trl trials trialinblock thistrialn durchgang essai ensayo |",
    "correct": "correct acc accuracy corr iscorrect wascorrect respcorr respacc responsecorrect hit korrekt "
    "richtig correcto | score outcome feedback fb ok",
    "category": "category cat correctcategory correctcat truecategory truecat correctanswer corrans "
    "keyanswer correctresponse correctresp corrresp correctkey keycorrect corrkey cresp truelabel "
    "kategorie catégorie categoría categorie categoria | label class "
    "target correct truth species family answer outcome feedback",
    "response": "response resp respkeys keypress keypressed key keys choice chosen pressed clickedname "
    "buttonpressed antwort réponse respuesta antwoord | answer button guess",
    "stimulus": "stimulus stim image img picture pic item exemplar imagefile stimfile stimulusfile pattern |",
    "feedback": "feedback fb feedbackgiven showfeedback |",
    "n_trials": "ntrials numtrials trials total |",
    "n_correct": "ncorrect numcorrect nright sumcorrect totalcorrect |",
    "error": "error errors errorrate perror meanerror |",
    "accuracy": "accuracy acc pcorrect meanaccuracy |",
    "area": "area aoi roi ia interestarea region box fixinterestarea | location",
    "duration": "duration dur dwell dwelltime fixationduration fixduration fixdur iadwelltime "
    "boxtime | ms time",
}
AFFIXES = (
    r"^(i|cur|current|count|num) | ?id$| (nr|no|num|number|index|idx|name|label|code|ms|this n|sequence)$"
)

TESTS = r"(pre|post)?test|transfer|generali[sz]ation"
STAGES = rf"{TESTS}|train\w*|learn\w*|study|pre|post"
NOT_TRIALS = (
    r"practi[cs]e|prac|instructions?|instr|fixation|welcome|consent|debrief\w*|break|warmup|iti|demo|preload|"
    r"übung|uebung|práctica|oefen\w*"
)
OTHER_TRIALS = r"next|prev|previous|last|lag|lagged"
VIEWING = r"view|viewing|dwell|gaze|look|looking|looktime|dwelltime|fixdur|aoi|roi"
ELSEWHERE = r"none|outside|other|background|blank|center|centre|cross|fixation|feedback|off|offscreen"
PHASES = r"phase|stage|part|task|mode"
FEATURES = (
    r"size|shade|shape|colou?r|hue|saturation|brightness|length|width|height|angle|orientation|ori|frequency|"
    r"freq|sf|x|y|pitch|texture|fill|dim|dimension|feature|cue"
)
PLACES = r"side|position|pos|location|loc|left|right"  # a stimulus's place is seldom one of its dimensions
KEY_MAPS = r"keys?|map\w*|counterbal\w*|cb|hand"
ABOUT_PEOPLE = r"sex|gender|age|hand\w*|date|frame|version|browser|os|device|screen|monitor|experimenter"
MEASURED = (
    rf"{VIEWING}|rt|ms|times?|timestamp|latency|duration|onset|offset|started|stopped|date|elapsed|this|"
    r"index|order|\w*view\w*|look\w*|fix\w*|pupil|feedback|phase|session|confidence|rating|points|reward|list|cycle|"
    r"\w*zeit|dauer|temps|tiempo|tijd|"
    rf"sample|running|procedure|c?resp|response|acc|accuracy|corr|correct|keys|mouse|{OTHER_TRIALS}|iti|isi|row"
)


@cache
def hint(header: str, role: str) -> float:
    """About 1 for a usual name of the role, 0.5 for a name that only may be one, and else 0."""
    usual, shared = (part.split() for part in NAMES[role].split("|"))
    whole, last = " ".join(words(header)), " ".join(words(header.rpartition(".")[2]))  # as in key_resp.corr
    spellings = {x.replace(" ", "") for x in (whole, re.sub(AFFIXES, "", whole), last)}
    if mentions(header, f"{NOT_TRIALS}|{OTHER_TRIALS}") and role not in ("area", "duration"):
        return 0
    if ranks := [i for i, name in enumerate(usual) if name in spellings]:
        return 1 + 0.1 / (1 + ranks[0]) + 0.1 * (header.casefold() == role)
    inside = set(words(header)) & set(usual) or whole.endswith(tuple(x for x in usual if len(x) > 2))
    return 0.5 if inside or spellings & set(shared) else 0


def named(headers: Iterable[str], role: str, least: float = 1) -> list[str]:
    """The headers that hint at a role, the likeliest first."""
    return sorted((x for x in headers if hint(x, role) >= least), key=lambda x: -hint(x, role))


def is_dimension(header: str) -> bool:
    return bool(
        re.fullmatch(r"(dim|dimension|d|f|feat|feature|cue|attr|attribute|x|y)[ _.]?\d+", header.lower())
    )


def mentions(text: str, pattern: str) -> bool:
    """Whether one of the words in a header or a cell matches the pattern."""
    return any(re.fullmatch(pattern, word) for word in words(text))
