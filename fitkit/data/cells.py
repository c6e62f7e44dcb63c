"""What the text in a cell means: a label, a number, yes or no, or nothing."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitkit.saving import unguarded

MISSING = frozenset({"", "na", "nan", ".", "n/a", "#n/a", "<na>", "none", "null"})
YES = frozenset({"1", "true", "t", "yes", "y", "correct", "c", "right", "hit", "wahr", "vrai"})
NO = frozenset(
    {"0", "-1", "false", "f", "no", "n", "incorrect", "i", "wrong", "error", "miss", "falsch", "faux"}
)
# How labs commonly mark a trial without an answer. It only ever guides a guess or a warning.
NO_ANSWER = re.compile(
    r"time.?d?.?out|slow|late|miss|no.?(resp|ans|key)|^(-\d+|9{2,}|nr|\[\]|-+)$", re.IGNORECASE
)


def fold(header: str) -> str:
    """A header without its letter case, spaces and underscores."""
    return "".join(normalize("NFC", header).casefold().replace("_", " ").split())


def header_of(named: str | tuple[str, ...] | None) -> str | None:
    """Where a study names several columns for one role, they become one, whose header names them all."""
    return " and ".join(named) if isinstance(named, tuple) else named


def as_text(value: object) -> str:
    """A cell of a workbook or DataFrame as its user would type it."""
    if isinstance(value, str):
        return unguarded(value.strip())
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return "" if pd.isna(value) else str(value)


@lru_cache(4096)
def plain(label: str) -> str:
    """A label without its letter case, and a whole number without its padding: '07' and '7.0' are '7'."""
    whole = re.fullmatch(r"\+?(-?)0*(\d+)(?:[.,]0*)?", label)
    return whole[1] + whole[2] if whole else " ".join(normalize("NFC", label).casefold().split())


def words(text: str) -> list[str]:
    """The words and numbers in a header or label, in lower case: 'corrAns_2' has corr, ans and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return [word.casefold() for word in re.findall(r"[^\W\d_]+|\d+", spaced)]


def match(labels: Iterable[str], known: Sequence[str]) -> NDArray[np.intp]:
    """Each label's position in `known`, or -1. An exact match comes first, then a single `plain` one."""
    exact = {label: i for i, label in enumerate(known)}
    loose: dict[str, int] = {}
    for label, i in exact.items():
        loose[plain(label)] = -1 if plain(label) in loose else i
    return np.array([exact[x] if x in exact else loose.get(plain(x), -1) for x in labels], dtype=np.intp)


def decimal_mark(numerals: Iterable[str]) -> str | None:
    """The decimal mark, if any numeral settles it. '1,5' and '0.250' do; '1,234' does not."""
    for numeral in numerals:
        marks = re.findall(r"[.,]", numeral)
        if not marks or not re.fullmatch(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?", numeral):
            continue
        if len(marks) > 1 and len(set(marks)) == 1:
            return "," if marks[0] == "." else "."
        if not re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", numeral):
            return str(marks[-1])
    return None


def parse_numbers(numerals: Sequence[str], decimal: str) -> NDArray[np.float64]:
    """Numerals as numbers, with NaN for any that is not a finite one."""
    grouped = re.compile(
        rf"-?[1-9]\d{{0,2}}([{'.' if decimal == ',' else ','}'’\s]\d{{3}})+([{decimal}]\d*)?"
    )
    ungroup = re.compile(rf"[^-\d{decimal}]")

    def parse(numeral: str) -> float:
        numeral = numeral.replace("−", "-")
        if grouped.fullmatch(numeral):
            numeral = ungroup.sub("", numeral)
        try:
            return np.nan if "_" in numeral else float(numeral.replace(decimal, "."))
        except ValueError:
            return np.nan

    values = np.array([parse(numeral) for numeral in numerals], dtype=float)
    return np.where(np.isfinite(values), values, np.nan)
