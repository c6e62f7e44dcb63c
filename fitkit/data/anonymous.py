"""Warnings about the data, without anything that could tell who a participant is.

A message may name people in three ways: by their files, in a list after a count of learners, and by quoting a
cell. Each new message must keep to those.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from fitkit.data.dataset import Dataset


def anonymous(warnings: Iterable[str], data: Dataset) -> list[str]:
    """Files go by their number among those read. Only the design's own labels stay in quotes."""
    numbered = _numbered_files(data)
    files = re.compile(rf"(?<!\w)({_any_of(numbered)})(?!\w)")
    someone = _any_of(data.subjects)
    people = re.compile(rf"(\blearners?) \((?:{someone})(?:, (?:{someone}))*(?: and [\d,]+ more)?\)")
    labels = {*data.categories, *data.conditions, *(x for name, own in data.dimensions for x in (name, *own))}

    def cleaned(text: str) -> str:
        text = people.sub(r"\1", files.sub(lambda found: numbered[found[0]], text))
        return re.sub(r"(?<!\w)'(.*?)'(?!\w)", lambda found: found[0] if found[1] in labels else "'…'", text)

    return [cleaned(text) for text in warnings] if data.subjects else list(warnings)


def _numbered_files(data: Dataset) -> dict[str, str]:
    """What stands for each file's path and name. One table of everyone's trials keeps its own."""
    trials = [] if data.account is None else list(data.account.index)
    shared = trials if len(trials) == 1 and data.participants != 1 else []
    files = [
        x for x in dict.fromkeys([*trials, *data.files]) if x not in shared and Path(x).suffix != ".toml"
    ]
    return {name: f"file {i}" for i, file in enumerate(files, 1) for name in (Path(file).name, file)}


def _any_of(texts: Iterable[str]) -> str:
    """A pattern that prefers the longest, and that matches nothing if there are none."""
    return "|".join(map(re.escape, sorted(set(texts), key=len, reverse=True))) or "(?!)"
