"""Readings that are probably wrong. Each is refused, unless someone who knows better accepts it by name.

A reader that meets one adds a `Doubt` to its notes and goes on. When all is read, `settled` raises
the first that was not accepted.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import TypeAlias

from fitkit.errors import InputError, unknown

# The checks of what people did. Simulated learners may do any of these things.
OF_BEHAVIOUR = (
    "feedback-is-accuracy",
    "several-rows-a-trial",
    "no-errors",
    "category-is-accuracy",
    "category-varies",
    "response-is-accuracy",
    "below-chance",
    "swapped-keys",
    "outcome-as-dimension",
    "copied-session",
    "pooled-counterbalancing",
    "criterion-undeclared",
)
# The checks of how the tables are laid out.
OF_LAYOUT = (
    "constant-dimension",
    "lookalike-labels",
    "interleaved-conditions",
    "common-answer-missing",
    "correct-disagrees",
    "never-answered",
    "training-answers-unused",
    "files-are-not-people",
    "trial-table-too-long",
    "tests-in-summaries",
    "missing-or-label",
    "lone-predictor-value",
    "ids-as-codes",
    "two-valued-measurement",
    "outlying-value",
    "late-start",
    "missing-block",
    "criterion-did-not-stop",
    "criterion-not-met",
    "max-blocks-unknown",
    "viewing-blanks",
    "fixations-shifted",
    "fixations-unmatched",
    "unmatched-filter",
    "tables-disagree",
    "misspelt-column",
    "taught-test-items",
    "condition-without-order",
    "item-in-some-copies",
    "proportions-below-one",
)
CHECKS = OF_BEHAVIOUR + OF_LAYOUT


class Doubt(InputError):
    """The data can be read, but probably not rightly. `check` is the name that `[data] accept` takes."""

    def __init__(self, check: str, message: str) -> None:
        super().__init__(check, message)
        self.check = check

    def __str__(self) -> str:
        return str(self.args[1])


# What the readers of one study have skipped, assumed or doubted so far.
Notes: TypeAlias = list[str | Doubt]
# The name of each check that failed, and what to tell the user.
Findings: TypeAlias = Iterator[tuple[str, str]]


def known_checks(names: Iterable[str]) -> tuple[str, ...]:
    """The names, if every one is a check's."""
    names = (names,) if isinstance(names, str) else tuple(names)
    for name in names:
        if name not in CHECKS:
            raise InputError(unknown("check", name, CHECKS))
    return names


def settled(notes: Notes, accepted: Collection[str], excused: Collection[str], advice: str) -> list[str]:
    """The notes as text, if no doubt is left among them.

    An accepted doubt stays as a note that says so, and an excused one as it is. `advice` tells someone who
    has no study file where a setting goes, and may have `{check}` in it.
    """
    texts = []
    for note in notes:
        if isinstance(note, str) or note.check in excused:
            texts.append(str(note))
            continue
        setting = f'accept = ["{note.check}"]'
        if note.check not in accepted:
            message = f"{note} To go on with this reading as it is, say so: [data] {setting}. {advice}"
            raise Doubt(note.check, message.replace("{check}", note.check).strip())
        texts.append(f"{note} This reading was accepted, with {setting}.")
    return texts
