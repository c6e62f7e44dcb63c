"""Labels that count as different, but may be one label typed in two ways."""

import re
from collections.abc import Iterator
from itertools import combinations
from unicodedata import normalize

import numpy as np

from fitkit.arrays import Array
from fitkit.data.cells import plain, words
from fitkit.data.tables.labels import Labels
from fitkit.data.tables.table import Table
from fitkit.errors import counted, listed

MOST_LABELS = 1000  # with more than this, some are alike by chance
MOST_STRAYS, COMMON = 2, 24  # rows with a label
SHORTEST_WORD = 4  # shorter ones differ by a letter on purpose, as in "type II" and "type III"


def check_lookalikes(table: Table, header: str, labels: Labels, rare: float = 0.1) -> None:
    """A label with one letter amiss is flagged if it has at most `rare` times the other's rows."""
    names, rows = labels.names, np.bincount(labels.codes, minlength=len(labels.names))
    alike: dict[tuple[str, ...], dict[int, None]] = {}
    for i, name in enumerate(names):
        alike.setdefault(("punctuation", _bare(name)), {})[i] = None
        for shortened in _one_letter_less(name) if len(names) <= MOST_LABELS else ():
            alike.setdefault(("letter", *shortened), {})[i] = None
    pairs = {
        f"'{names[a]}' ({counted(int(rows[a]), 'row')}) is nearly the same as '{names[b]}'": None
        for (slip, *_), members in alike.items()
        for a, b in combinations(sorted(members, key=lambda i: (rows[i], -len(names[i]))), 2)
        if slip == "punctuation" or rows[a] <= rare * rows[b]
    }
    if pairs:
        table.flag(
            "lookalike-labels",
            f"in {header}, {listed(pairs, 5)}. They would count as different. If they are not, retype them.",
        )


def check_strays(table: Table, header: str, labels: Labels, rows: Array) -> None:
    """A label on only one or two of these rows, beside others that are all common, is probably a slip."""
    counts = np.bincount(labels.codes[rows], minlength=len(labels.names))
    stray, common = (counts > 0) & (counts <= MOST_STRAYS), counts[counts > MOST_STRAYS]
    if stray.any() and len(common) and common.min() >= COMMON and stray.sum() <= len(common):
        names = listed(f"'{labels.names[i]}'" for i in np.flatnonzero(stray))
        message = f"{header} is {names}, which hardly any other row has. If that is a slip, retype it."
        table.flag("stray-label", message, rows & stray[labels.codes])


def _bare(label: str) -> str:
    """Without letter case and stray punctuation. Signs stay, and so do marks inside numbers such as 1.5."""
    stray = r"(?<!\d)[ ._,;'`](?!\d)|(?<=[^\W\d])[-_ ](?=\w)|[ ._,;'`]+$"
    return re.sub(stray, "", plain(normalize("NFKC", label))) or label


def _one_letter_less(label: str) -> Iterator[tuple[str, ...]]:
    """Two labels share one of these if a letter was added, dropped, replaced or moved in a longer word."""
    parts = words(label)
    signs = "".join(re.findall(r"[^\w ]", label))
    yield (signs, *parts)
    for i, word in enumerate(parts):
        if len(word) >= SHORTEST_WORD and not word.isdigit():
            for k in range(len(word)):
                yield (signs, *parts[:i], word[:k] + word[k + 1 :], *parts[i + 1 :])
