"""A study file in the making, with the reason for each of its lines."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from fitkit.data.study import FORMAT, Study
from fitkit.errors import listed

# Each section, with examples that stand as comments unless a guess replaces them.
EXAMPLES: dict[str, dict[str, tuple[Any, str]]] = {
    "data": {
        "drop": ({"phase": ["practice"]}, "rows to leave out"),
        "test": ({"phase": "test"}, "trials without feedback"),
        "missing": (["timeout", "-99"], "what marks a missing value, besides a blank, NA, NaN and ."),
    },
    "columns": {},
    "stimuli": {"nominal": (["shape"], "dimensions whose numbers are only labels")},
    "responses": {"keys": ({"f": "A", "j": "B"}, "the category that each response stands for")},
    "viewing": {"areas": ({"dwell_left": "dim1", "dwell_right": "dim2"}, "each viewing column's dimension")},
    "design": {},
    "criterion": {
        "window": (32, "people stopped once they reached `accuracy` over this many trials"),
        "accuracy": (1.0, ""),
        "every": (8, "checked after every so many trials"),
        "max_blocks": (30, "the most that anyone was allowed, if more than anyone took"),
    },
    "fit": {
        "models": (["alcove", "alcove-sal"], "see `fitkit models`"),
        "targets": (
            ["error"],
            "of error, viewing, individuals and transfer; all that the data allow if unset",
        ),
    },
}


@dataclass
class Draft:
    path: Path
    guesses: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # from loading the draft
    error: str = ""  # why the draft does not load yet
    reading: str = ""  # what it gives if it does
    entries: dict[str, dict[str, tuple[Any, str]]] = field(default_factory=dict)
    questions: dict[str, dict[str, tuple[Any, str]]] = field(default_factory=dict)

    def set(self, section: str, key: str, value: Any, reason: str = "", *, sure: bool = True) -> None:
        self.entries.setdefault(section, {})[key] = value, reason if sure else f"CHECK: {reason}"
        start = f"[{section}] {key} = "
        self.guesses, self.doubts = (
            [x for x in lines if not x.startswith(start)] for lines in (self.guesses, self.doubts)
        )
        said = textwrap.shorten(f"[{section}] {_entry(key, value)}", 300, placeholder=" ...")
        (self.guesses if sure else self.doubts).append(f"{said}: {reason}" if reason else said)

    def ask(self, section: str, key: str, example: Any, question: str, among: Iterable[str] = ()) -> None:
        """Something that only the user can know, as a line to fill in."""
        question += f" The candidates are {names}." if (names := listed(among, 20)) else ""
        self.questions.setdefault(section, {})[key] = example, f"FILL IN: {question}"
        self.doubts.append(f"[{section}] {key}: {question}")

    def study(self) -> Study:
        """What has been settled so far."""
        sections = {name: {key: x[0] for key, x in own.items()} for name, own in self.entries.items()}
        return Study.model_validate(sections)

    def text(self) -> str:
        lines = [
            "# Drafted by `fitkit init`. Check it with `fitkit summarize`. Paths start from this folder."
        ]
        lines += [f"format = {FORMAT}", '# title = "What the report is headed"']
        for section, examples in EXAMPLES.items():
            entries = self.entries.get(section, {})
            offered = examples | self.questions.get(section, {})
            if not entries and not offered:
                continue
            # An empty [criterion] or [design] would be an error, so its header is a comment too.
            lines += ["", f"{'# ' * (not entries and section in ('criterion', 'design'))}[{section}]"]
            lines += [_line(key, *entry) for key, entry in entries.items()]
            lines += [f"# {_line(key, *entry)}" for key, entry in offered.items() if key not in entries]
        return "\n".join(lines) + "\n"


def _line(key: str, value: Any, reason: str) -> str:
    return _entry(key, value) + (f"  # {' '.join(reason.split())}" if reason else "")


def _entry(key: str, value: Any) -> str:
    if isinstance(value, dict):
        text = "{ " + ", ".join(_entry(*item) for item in value.items()) + " }"
    else:
        text = tomlkit.item(value).as_string()
    return f"{tomlkit.key(key).as_string()} = {text}"
