"""One whole reading of a table of trials, which is built up role by role."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fitkit.data.dataset import Dataset
from fitkit.data.failed_checks import FailedCheck
from fitkit.data.tables.preparing import prepared
from fitkit.data.tables.table import Table
from fitkit.data.trials.stimuli import with_stimulus_table
from fitkit.drafting.draft import Draft, Question
from fitkit.drafting.sources import Sources
from fitkit.drafting.values import Values

Rule = dict[str, list[str]]  # as [data] drop and [data] test have: some values for each of some columns

CLOSE = 1.0  # scores that differ by less than this do not decide between two candidates
# For each role, its question and what it means to name no column.
ROLES = {
    "subject": ("Which column tells the people apart?", "each file is one person"),
    "condition": ("If people had different tasks, which column says so?", "there was one task"),
    "session": ("Which column numbers the sessions?", "there was one session"),
    "block": ("Which column numbers the blocks?", "fitkit makes the blocks"),
    "trial": ("Which column numbers the trials?", "the rows are in order"),
    "category": ("Which column holds the right answer?", "it follows from the response and its accuracy"),
    "response": ("Which column holds what people chose?", "only their accuracy was saved"),
    "correct": (
        "Which column says whether the answer was right?",
        "none does; models are taught the category, even where people had false feedback",
    ),
    "feedback": ("Which column says whether any feedback was given?", "none does"),
}


class Candidate(NamedTuple):
    header: str  # empty for none
    score: float
    sure: bool = True  # whether its evidence would be enough if it had no rival
    reason: str = ""


@dataclass
class Reading:
    sources: Sources
    draft: Draft
    roles: dict[str, str] = field(default_factory=dict)
    ranked: dict[str, list[Candidate]] = field(default_factory=dict)
    values: Values = field(init=False)
    failed_checks: list[FailedCheck] = field(default_factory=list)  # that arose in putting the table together
    uncombined: Values | None = None  # the rows as they were, if several make one trial
    data: Dataset | None = None  # what the loader makes of it

    def __post_init__(self) -> None:
        self.values = self.sources.main.values

    def table(self) -> Table:
        """The trials, by the loader's own rules for the settings so far."""
        as_read = replace(self.sources.main.table, notes=[])
        return prepared(as_read, self.draft.study(), self.draft.path.parent)

    def reread(self) -> None:
        study = self.draft.study()
        table = with_stimulus_table(self.table(), study, self.draft.path.parent)[0]
        self.values = Values.of(table, table.role("subject", study.columns))
        self.failed_checks = [note for note in table.notes if isinstance(note, FailedCheck)]

    def change(self, name: str, value: object, reason: str, *, sure: bool = True) -> None:
        self.draft.set(name, value, reason, sure=sure)
        self.reread()

    def extend(self, key: str, rule: Rule, reason: str) -> None:
        """Add to [data] drop or [data] test."""
        if rule:
            old = getattr(self.draft.study().data, key)
            both = {x: list(dict.fromkeys([*old.get(x, ()), *rule.get(x, ())])) for x in (*old, *rule)}
            self.draft.set(f"data.{key}", both, reason, sure=False)

    def drop(self, rule: Rule) -> None:
        if rule:
            self.extend("drop", rule, "these rows are not trials")
            self.reread()

    def free(self) -> list[str]:
        return [x for x in self.values.headers if x not in self.roles.values()]

    def choose(self, role: str, candidates: Sequence[Candidate]) -> str:
        """Give a role to the best candidate, and ask if its evidence is weak or it has a close rival."""
        ranked = self.ranked[role] = sorted(candidates, key=lambda x: -x.score) or [Candidate("", 0)]
        chosen, *rivals = ranked
        header = self.draft.answers.get(f"columns.{role}", chosen.header)
        self.assign(role, header, chosen.reason)
        if not chosen.sure or any(chosen.score - x.score < CLOSE for x in rivals):
            self.flag(role)
        return str(header)

    def assign(self, role: str, header: str, reason: str = "") -> None:
        self.roles[role] = header
        if header or role == "subject":
            self.draft.set(f"columns.{role}", header, reason, sure=not reason)
        elif role in self.sources.main.table:  # the loader would take a column for the role of its name
            self.draft.set(f"columns.{role}", "", f"the column of that name is not the {role}", sure=False)

    def flag(self, role: str, why: str = "") -> None:
        """Ask about a role, offering its candidates first and then any other column that could have it."""
        text, meaning_of_none = ROLES[role]
        guess = self.draft.settings.get(f"columns.{role}")
        if why:
            text += f" {why}"
        elif guess and guess.value:
            text += f" The guess is {guess.value}: {guess.reason or 'its header says so'}."
        likely = [x.header for x in self.ranked[role] if x.header in self.values.headers]
        others = [x for x in self.free() if len(self.values[x].values) > 1]
        choices = self.values.choices(likely) | {f'"" ({meaning_of_none})': ""} | self.values.choices(others)
        self.draft.ask(Question(f"columns.{role}", text, self.roles[role], choices))
