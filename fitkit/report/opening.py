"""A run's verdict in words. Its page opens with them, and the terminal and `finding` give the same ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fitkit.errors import counted
from fitkit.fitting.about import AboutData

MOST_WORDS = 70  # in a finding


class Worry(NamedTuple):
    what: str
    remedy: str
    section: str = ""  # the one that says more
    general: bool = False  # whether it holds for every run of its kind, and so is given only on the page
    grave: bool = False  # whether it must be mended before the answer can be used

    @property
    def text(self) -> str:
        return f"{self.what} {self.remedy}"


class Opening(NamedTuple):
    """It is written for a reader who knows nothing of fitkit."""

    answer: str
    sureness: Sequence[str]  # sentences, the chief first. Those without room are left to the page's sections
    step: str  # what to do next, unless a worry is grave
    worries: Sequence[Worry]  # the gravest first

    @property
    def after_answer(self) -> str:
        """The rest of the finding."""
        step = next((x.text for x in self.worries if x.grave), self.step)
        kept, room = [], MOST_WORDS - len(f"{self.answer} {step}".split())
        for sentence in filter(None, self.sureness):
            room -= len(sentence.split())
            if room < 0:
                break
            kept.append(sentence)
        return " ".join([*kept, step])

    @property
    def finding(self) -> str:
        return f"{self.answer} {self.after_answer}"

    @property
    def cautions(self) -> list[Worry]:
        """The worries that the finding does not give."""
        return [x for x in self.worries if x.what not in self.finding]

    def unsaid(self, sentences: Sequence[str]) -> str:
        """Those of a section's sentences that the page's opening does not have."""
        said = " ".join([self.finding, *(x.what for x in self.worries)])
        return " ".join(x for x in sentences if x not in said)


def reading_worries(data: AboutData) -> Iterator[Worry]:
    if data.warnings:
        what = f"Reading the data raised {counted(len(data.warnings), 'warning')}."
        yield Worry(what, "Check that the data were read as you meant.", "warnings")
