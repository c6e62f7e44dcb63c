"""Readings that are probably wrong. Each is refused, unless someone who knows better accepts it by name.

A reader that meets one adds a `FailedCheck` to its notes and goes on. When all is read, `settled` raises
the first that was not accepted. One that matters only to some analyses waits in the Dataset for those.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, TypeAlias

from fitkit.errors import InputError, unknown

# The checks of what people did. Simulated learners may do any of these things.
OF_BEHAVIOUR = (
    "feedback-is-accuracy",
    "several-rows-a-trial",
    "no-errors",
    "category-is-accuracy",
    "category-varies",
    "swapped-columns",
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
    "tests-unanswered",
    "stray-answers",
    "trial-gaps",
    "order-unknown",
    "tests-first",
    "uneven-rows",
    "cues-in-slots",
    "stray-label",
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


# What a failure stops: every use of the data, any model that learns from them, or only a fit to group curves.
Stops: TypeAlias = Literal["load", "learning", "group"]


class FailedCheck(InputError):
    """The data can be read, but probably not rightly.

    `check` is the name that `[data] accept` takes. `mend` has the settings that would probably put it right,
    by names such as "data.order", for `fitkit init`.
    """

    def __init__(
        self, check: str, message: str, stops: Stops = "load", mend: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(check, message)
        self.check, self.stops, self.mend = check, stops, mend or {}

    def __str__(self) -> str:
        return str(self.args[1])


# What the readers of one study have skipped, assumed or flagged so far.
Notes: TypeAlias = list[str | FailedCheck]
# The name of each check that failed, and what to tell the user.
Findings: TypeAlias = Iterator[tuple[str, str]]


def known_checks(names: Iterable[str]) -> tuple[str, ...]:
    """The names, if every one is a check's."""
    names = (names,) if isinstance(names, str) else tuple(names)
    for name in names:
        if name not in CHECKS:
            raise InputError(unknown("check", name, CHECKS))
    return names


def raise_now(failed_check: FailedCheck, accepted: Collection[str]) -> None:
    """For a failure that cannot wait, since reading on would fail with a wrong cause."""
    settled([failed_check], accepted, (), "")


def settled(
    notes: Notes, accepted: Collection[str], excused: Collection[str], advice: str
) -> tuple[list[str], tuple[FailedCheck, ...]]:
    """The notes as text, and the failed checks that wait for a fit. One that stops the load is raised.

    An accepted one stays as a note that says so, and an excused one as it is. `advice` tells someone who
    has no study file where a setting goes, and may have `{check}` in it.
    """
    texts, waiting = [], []
    for note in notes:
        if isinstance(note, str) or note.check in excused:
            texts.append(str(note))
            continue
        setting = f'accept = ["{note.check}"]'
        if note.check in accepted:
            texts.append(f"{note} This reading was accepted, with {setting}.")
            continue
        message = f"{note} To go on with this reading as it is, say so: [data] {setting}. {advice}"
        refusal = FailedCheck(
            note.check, message.replace("{check}", note.check).strip(), note.stops, note.mend
        )
        if note.stops == "load":
            raise refusal
        waiting.append(refusal)
        if note.stops == "learning":  # the group's measures have a warning of their own
            texts.append(f"{note} Until then, no learning model will run on these data.")
    return texts, tuple(waiting)
