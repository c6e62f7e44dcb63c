"""A study file in the making: its settings with their reasons, and the questions that are still open."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import tomlkit

from fitkit.data.study import FORMAT, Study
from fitkit.data.study_file import OPEN
from fitkit.errors import listed


class Setting(NamedTuple):
    value: Any
    reason: str = ""
    sure: bool = True


# Each section, with examples that stand as comments unless a setting replaces them.
EXAMPLES = {
    "data": {
        "drop": Setting({"phase": ["practice"]}, "rows to leave out"),
        "test": Setting({"phase": "test"}, "trials without feedback"),
        "missing": Setting(["timeout", "-99"], "what marks a missing value, besides a blank, NA, NaN and ."),
        "block_size": Setting(8, "trials in a block, where no column gives the blocks"),
    },
    "columns": {},
    "stimuli": {"nominal": Setting(["shape"], "dimensions whose numbers are only labels")},
    "responses": {"keys": Setting({"f": "A", "j": "B"}, "the category that each response stands for")},
    "viewing": {"areas": Setting({"dwell_left": "dim1"}, "each viewing column's dimension")},
    "design": {},
    "criterion": {
        "window": Setting(32, "people stopped once they reached `accuracy` over this many trials"),
        "accuracy": Setting(1.0),
        "every": Setting(8, "checked after every so many trials"),
        "max_blocks": Setting(30, "the most that anyone was allowed"),
    },
    "fit": {
        "models": Setting(["alcove", "alcove-sal"], "see `fitkit models`"),
        "targets": Setting(["error"], "of error, viewing, individuals and transfer; all if unset"),
    },
}


@dataclass(frozen=True)
class Question:
    """Something that the data do not settle. Without `choices`, the answer is typed."""

    name: str  # of the setting, as in "columns.subject"
    text: str
    guess: Any  # what drafting goes on with meanwhile; a list if several choices may be taken
    choices: Mapping[str, Any] = field(default_factory=dict)  # by their descriptions, the likeliest first
    items: tuple[str, ...] = ()  # if there are any, each of them gets one of the choices
    required: bool = True  # whether loading must wait for the answer

    def in_full(self) -> str:
        if not self.choices or self.items:
            return self.text
        return f"{self.text} The candidates are: {listed(self.choices, 12)}."


@dataclass
class Draft:
    path: Path
    answers: Mapping[str, Any] = field(default_factory=dict)  # the user's, by the name of the question
    settings: dict[str, Setting] = field(default_factory=dict)
    questions: dict[str, Question] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def copy(self) -> Self:
        return replace(
            self, settings={**self.settings}, questions={**self.questions}, remarks=[*self.remarks]
        )

    def set(self, name: str, value: Any, reason: str = "", *, sure: bool = True) -> None:
        if name in self.answers:
            reason, sure = "your answer", True
        self.settings[name] = Setting(value, reason, sure)

    def ask(self, question: Question) -> Any:
        """The user's answer if there is one. Otherwise the question stays open, and this gives its guess."""
        if question.name in self.answers:
            return self.answers[question.name]
        self.questions[question.name] = question
        return question.guess

    def open_questions(self) -> dict[str, Question]:
        return {name: question for name, question in self.questions.items() if question.required}

    def study(self) -> Study:
        """The settings so far, with a guess for each open question."""
        sections: dict[str, dict[str, Any]] = {}
        for name, setting in self.settings.items():
            section, key = name.split(".")
            sections.setdefault(section, {})[key] = setting.value
        return Study.model_validate(sections)

    def described(self, sure: bool) -> list[str]:
        """The settings that are sure, or those that should be checked, each with its reason."""
        lines = []
        for name, setting in self.settings.items():
            if setting.sure == sure and name not in self.open_questions():
                section, key = name.split(".")
                line = textwrap.shorten(f"[{section}] {_entry(key, setting.value)}", 300, placeholder=" ...")
                lines.append(f"{line}: {setting.reason}" if setting.reason else line)
        return lines

    def text(self) -> str:
        settings = dict(self.settings)
        for name, question in self.open_questions().items():
            example = settings[name].value if name in settings else question.guess
            advice = f"replace the question with its answer, such as: {_value(example)}"
            settings[name] = Setting(f"{OPEN} {question.in_full()}", advice)
        lines = [
            "# Drafted by `fitkit init`. Check it with `fitkit summarize`. Paths start from this folder.",
            f"format = {FORMAT}",
            '# title = "What the report is headed"',
        ]
        for section, examples in EXAMPLES.items():
            own = {name.split(".")[1]: x for name, x in settings.items() if name.split(".")[0] == section}
            if own or examples:
                # An empty [criterion] would be an error, so its header is a comment too.
                lines += ["", "# [criterion]" if section == "criterion" and not own else f"[{section}]"]
            lines += [_line(key, setting) for key, setting in own.items()]
            lines += [f"# {_line(key, setting)}" for key, setting in examples.items() if key not in own]
        return "\n".join(lines) + "\n"


def _line(key: str, setting: Setting) -> str:
    comment = " ".join(setting.reason.split())
    if not setting.sure:
        comment = f"CHECK: {comment}"
    return f"{_entry(key, setting.value)}  # {comment}" if comment else _entry(key, setting.value)


def _entry(key: str, value: Any) -> str:
    return f"{tomlkit.key(key).as_string()} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_entry(*item) for item in value.items()) + " }"
    return str(tomlkit.item(value).as_string())
