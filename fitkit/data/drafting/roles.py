"""What columns are usually called, in hand-made tables and by PsychoPy, jsPsych, E-Prime and eye trackers."""

import re
from collections.abc import Iterable

from fitkit.data.cells import MISSING, NO, YES
from fitkit.data.table import Table

# The likeliest first. A header is compared in lower case, without separators or an ending such as "_id".
NAMES = {
    "n_trials": "ntrials numtrials trials total",
    "n_correct": "ncorrect numcorrect nright sumcorrect totalcorrect",
    "subject": "subject participant subj sub pp ppt ppn pid person sid vp worker prolificpid observer id "
    "recordingsessionlabel",
    "condition": "condition cond structure shjtype problemtype problem type group grp",
    "session": "session day",
    "block": "block blk blocks epoch thisrepn",
    "trial": "trial trialtotal trl trials trialinblock",
    "correct": "correct acc accuracy corr iscorrect wascorrect respcorr respacc responsecorrect hit score "
    "outcome",
    "category": "category cat correctcategory correctcat truecategory truecat correctanswer corrans "
    "correctresponse correctresp corrresp correctkey corrkey cresp truelabel label class target correct "
    "truth species family",
    "response": "response resp respkeys keypress keypressed key keys choice chosen answer button guess",
    "stimulus": "stimulus stim image img picture pic item exemplar imagefile stimfile stimulusfile pattern",
}
CURVES = {
    "error": "error errors errorrate perror meanerror",
    "accuracy": "accuracy acc pcorrect meanaccuracy",
}
LOOKS = {
    "area": "area aoi roi ia ialabel interestarea region box boxname currentfixinterestarealabel location",
    "duration": "duration dur dwell dwelltime fixationduration fixduration fixdur currentfixduration "
    "iadwelltime boxtime ms time",
}
ENDING = r"(id|nr|no|num|number|index|idx|name|code|ms|thisn)$"


NOT_TRIALS = (
    r"practi[cs]e|prac|instructions?|instr|fixation|welcome|consent|debrief\w*|break|warmup|iti|demo|preload"
)


def words(header: str) -> list[str]:
    return [
        word.casefold() for word in re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
    ]


def _spellings(header: str) -> set[str]:
    whole, last = "".join(words(header)), "".join(words(header.rpartition(".")[2]))  # as in key_resp.corr
    return {whole, re.sub(ENDING, "", whole), last} - ({"id", "name"} if "." in header else set())


def find_roles(table: Table, names: dict[str, str]) -> dict[str, str]:
    """The header that plays each role, where one seems to."""
    roles: dict[str, str] = {}
    for role, usual in names.items():
        free = [
            header
            for key, header in table.headers.items()
            if key in table.columns and header not in roles.values()
        ]
        named = [header for name in usual.split() for header in free if name in _spellings(header)]
        # An experiment's other screens leave columns of their own, which are mostly blank.
        named = [header for header in named if not mentions(header, NOT_TRIALS)]
        filled = {header: (~table.labels(header).among([""])).mean() for header in named}
        named.sort(key=lambda x: (filled[x] < max(filled.values()) / 2, x.casefold() != role))
        if header := next((header for header in named if _suits(table, role, header)), None):
            roles[role] = header
    if "n_trials" in roles and "n_correct" not in roles:
        return find_roles(table, {role: usual for role, usual in names.items() if role != "n_trials"})
    return roles


def _suits(table: Table, role: str, header: str) -> bool:
    labels = table.labels(header)
    if role == "correct":
        return bool(labels.among([*YES, *NO, *MISSING]).mean() > 0.9 and labels.among(YES).any())
    if role in ("session", "block") and header.casefold() != role:
        return len(set(labels.names) - {""}) > 1
    return any(labels.names) and (role != "category" or len(labels.names) <= 100)


def mentions(text: str, pattern: str) -> bool:
    """Whether one of the words in a header or a cell matches the pattern."""
    return any(re.fullmatch(pattern, word) for word in words(text))


def constant_within(table: Table, headers: Iterable[str], group: str) -> list[str]:
    """The columns that never change while `group` stays the same."""
    groups = table.labels(group)

    def constant(header: str) -> bool:
        labels = table.labels(header)
        return len(set(groups.codes * len(labels.names) + labels.codes)) == len(groups.names)

    return [header for header in headers if constant(header)]


def headers_of(table: Table) -> list[str]:
    return [table.headers[key] for key in table.columns]
