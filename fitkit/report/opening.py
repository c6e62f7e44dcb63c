"""A run's verdict in words. Its page opens with them, and the terminal and `finding` give the same ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fitkit.errors import counted
from fitkit.fitting.about import AboutData


class Worry(NamedTuple):
    what: str
    remedy: str
    section: str = ""  # the one that says more
    general: bool = False  # whether it holds for every run of its kind, and so is no part of the finding


class Opening(NamedTuple):
    """It is written for a reader who knows nothing of fitkit."""

    answer: str
    sureness: Sequence[str]  # paragraphs on how sure the answer is
    worries: Sequence[Worry]  # the gravest first
    background: Sequence[str] = ()  # paragraphs that explain the method, for which only a page has room

    @property
    def paragraphs(self) -> list[str]:
        return [x for x in (*self.sureness, *self.background) if x]

    @property
    def finding(self) -> str:
        worries = [worry.what for worry in self.worries if not worry.general]
        return " ".join(x for x in (self.answer, *self.sureness, *worries) if x)


def reading_worries(data: AboutData) -> Iterator[Worry]:
    if data.warnings:
        what = f"Reading the data raised {counted(len(data.warnings), 'warning')}."
        yield Worry(what, "Check that the data were read as you meant.", "warnings")
